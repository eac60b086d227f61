"""Parsing a statement or an expression, with each syntax error put in plain words."""

from collections.abc import Iterator
from itertools import product
from typing import Any, cast

from lark import Tree, UnexpectedToken

from rulegen.errors import nearest
from rulegen.language.source import Mistake, Source, Syntax, Word, shown
from rulegen.language.syntax.grammar import END, OPENERS, OPENING, SPELLINGS, parse, scan
from rulegen.model.text import KEYWORDS

QUOTING = 'A name with spaces or signs goes in `backticks`, and such a value in "double quotes".'
REPLACEMENTS = {
    ">=": ("=>", "≥"),
    "<=": ("=<", "≤"),
    "=": ("==",),
    "!=": ("<>", "≠"),
    "and": ("&", "&&"),
    "or": ("|", "||"),
    "^": ("**",),
    "not": ("!",),
    "-": ("−", "–", "—"),
    "*": ("×",),
    "/": ("÷",),
    "{…}": ("[", "]"),
    'straight double quotes (")': ("“", "”", "„", "‘", "’", "'", "«", "»"),
}
STEPPED_ITEM = "score += 1 for each 10 of age over 50 up to 90"
SHAPES = {
    "format": "format 3",
    "title": 'title "Thyroid screening"',
    "input": 'input age: number, unit "years", range 0 to 120, cost 1, ask "How old?"',
    "output": "output risk: one of {low, high}",
    "let": "let ratio = tt4 / t4u",
    "rule": "rule r1: if age > 60 and smoker = yes then risk = high",
    "otherwise": "otherwise risk = low",
    "example": 'example "a smoker": age = 70, smoker = yes expect risk = high',
    "@missing": '@missing {"", NA}',
    "@origin": '@origin rows 303, columns {age, risk}, fingerprint "…"',
    "@learned": '@learned by rulegen "1.0": time = years, horizon = "5"',
    "@performance": '@performance in "5 folds", seal "…": AUC = 0.84 (0.8 to 0.88)',
    "@design": "@design no event {alive}, competing {transplant}, patient id",
    "@fitted": '@fitted to 418 cases, seal "…"',
    "@confirmed": '@confirmed seal "…"',
    "@approved": '@approved by "Reviewer A", date "2024-01-31", seal "…"',
    "@usual": "@usual 35 to 70",
    "@seen": "@seen 800 cases, blank 0.03: no = 0.7, yes = 0.3",
    "@evidence": '@evidence decides 50 (48 right), alone 60 (55 right), seal "…"',
    "@shares": "@shares high = 0.9, low = 0.1",
    "@dropped": "@dropped age > 60: 41 (40 right) -> 56 (55 right)",
    "@moved": "@moved age > 60 to age > 62: 41 (38 right) -> 37 (36 right)",
    "@stability": "@stability 0.8",
    "@note": '@note "Agreed at the March meeting."',
}
# Each remedy, with statements that go wrong in the same way.
COMMON_MISTAKES = {
    "Give the rule an id, as in: rule r1: if …": ["rule if a", "rule: if a"],
    "Put a colon after the rule's id, as in: rule r1: if …": ["rule r if a", "rule 1 if a"],
    "The conditions begin with 'if', as in: rule r1: if age > 60 then …": ["rule r: a > 1 then"],
    "The type is number, date, time, text, or a list such as: one of {no, yes}": ["input a: x"],
    "The type is number, sum, a list such as one of {no, yes}, or a risk, as in: risk of death = yes": ["output a: x"],
    f"Put a colon and a type after the name. {QUOTING}": ["input a number", "output a number"],
    "An input may have a unit, a range, its own missing, a cost and an ask.": ["input a: number, x"],
    "An output may have a unit. A sum may also have: at least 0, guess 2 if x is missing": ["output a: number, x"],
    "Write a range as in: range 0 to 120": ["input a: number, range 0 - 1", "input a: date, cost 1, range 0 - 1"],
}
# Each remedy, with the two words that call for it. A word is given by its text, or by its type in capitals.
SLIPS = {
    "Write a share as a fraction, such as 0.14, and any other number without its unit.": ["NUMBER %"],
    "Name it again, or write it as in: 65 <= age < 75": ["and COMPARATOR", "or COMPARATOR"],
    "Put 'not' before the whole test, as in: not symptoms has fever": [
        "has not",
        "not has",
        "not contains",
        "not starts",
    ],
    "Test an 'any of' as in: symptoms has fever. Put a list of values in braces.": ["in WORD"],
    "Test one value at a time, as in: symptoms has fever or symptoms has cough": ["has {"],
    'Test one text at a time, as in: icd starts with "E10" or icd starts with "E11"': ["with {", "contains {"],
    "Add one value at a time, as in: reasons += late and reasons += diabetic": ["+= {"],
    "To add one, write += 1.": ["+ +"],
    'In an example, a limit goes in quotes, as in: tsh = "<0.01"': ["= COMPARATOR"],
    "To choose between values, declare an output, and give it rules and an otherwise.": ["= if"],
}
RARER_WAYS_ON = {
    *("PLUS", "MINUS", "TIMES", "POWER", "EQUALS", "LPAR", "DATE"),
    *("IN", "IS", "NOT", "HAS", "STARTS", "CONTAINS", "FOR"),
}
DESCRIPTIONS = {
    "WORD": "a name",
    "STRING": "text in double quotes",
    "NUMBER": "a number",
    "COMPARATOR": "a comparison",
    END: "the end",
}


def _explained(words: Iterator[Word], goal: str, source: Source, seen: list[Word]) -> Any:
    try:
        return parse(words, goal, source.comments, seen)
    except UnexpectedToken as error:
        raise _in_plain_words(error, seen, source) from None
    finally:
        source.count_words(len(seen))


def parse_statement(source: Source, start: int, seen: list[Word]) -> Tree[Any]:
    return cast(Tree[Any], _explained(scan(source.text, start), "statement", source, seen))


def parse_expression(source: Source, code: Word) -> Syntax:
    if all(word.type == "COMMENT" for word in scan(code.text)):
        raise Mistake(code, "this is empty", "Fill it in, or delete it.")
    words = scan(code.text, offset=code.start)
    if not source.text.startswith(code.text, code.start):  # YAML has folded or unescaped it
        words = (Word(word.type, word.text, code.start) for word in words)
    return cast(Syntax, _explained(words, "expression", source, []))


def _in_plain_words(error: UnexpectedToken, seen: list[Word], source: Source) -> Mistake:
    word, opener = cast(Word, error.token), seen[0].text.casefold()
    accepted = cast(Any, error.interactive_parser).accepts()
    place = source.span(word.start)
    begins_line = len(seen) > 1 and source.span(seen[-2].start).line < place.line
    if word.type == END or (begins_line and word.type in OPENING):
        if word.type != END:
            seen.pop()
        advice = _for_steps(seen) or _expectation(accepted, opener)
        return Mistake(seen[-1], f"something is missing after {shown(seen[-1].text)}", advice)
    message = f"unexpected {shown(word.text)}"
    if remedy := _for_word(word, seen, accepted):
        return Mistake(word, message, remedy)
    if "FORMAT" in accepted or (END in accepted and begins_line and opener in SHAPES and place.column == 1):
        return Mistake(word, message, _for_opener(word))
    common = error.match_examples(_parse_example, COMMON_MISTAKES, use_accepts=False) if opener in SHAPES else None
    remedy = common or _expectation(accepted, opener)
    if not common and word.type in ("WORD", "STRAY") and seen[-2:][0].type == "WORD":
        remedy = f"{QUOTING} {remedy}"
    return Mistake(word, message, remedy)


def _parse_example(text: str) -> Tree[Word]:
    return cast(Tree[Word], parse(scan(text), "statement", {}, []))


def _for_word(word: Word, seen: list[Word], accepted: set[str]) -> str | None:
    """The remedy where the word itself is at fault, wherever it stands."""
    text, before = word.text, seen[-2].text.casefold() if len(seen) > 1 else ""
    for right, wrong in REPLACEMENTS.items():
        if text in wrong:
            return f"Write {right} instead."
    if remedy := _for_slip(seen):
        return remedy
    if text in ('"', "`"):
        return f"Close it with another {text} on the same line."
    if text == "," and seen[0].type == "RULE" and any(each.type == "THEN" for each in seen):
        return "Write numbers as in 1234.5, and join conclusions with 'and'."
    if text == "," and "COMPARATOR" in accepted | {seen[-3:][0].type} and seen[-2].type == "NUMBER":
        return "Write numbers as in 1234.5, and join conditions with 'and'."
    if before == "is" or (text.casefold() == "missing" and before in ("=", "!=")):
        return """Write 'is missing' or 'is known', or compare with = or !=. A value spelled "missing" needs quotes."""
    if text == "+" and before == "=":
        return "To add to a sum, write +=. A number above zero takes no sign."
    if text == "(" and "TIMES" in accepted:
        return "To multiply, write * before the parenthesis."
    if text.casefold() in ("startswith", "starts_with", "begins", "ends", "endswith", "like", "matches"):
        return 'Write it as in: icd starts with "E11", or: icd contains "250."'
    if text.casefold() == "between":
        return "Write it as in: 18 <= age <= 65"
    if before == "date" and "STRING" in accepted:
        return 'Write a date as in date "2024-01-31". As a name, write `date` in backticks; as a value, "date".'
    if text.casefold() in KEYWORDS and "WORD" in accepted and before != "rule":
        return f'If it is a name, write `{text}` in backticks, and if a value, "{text}": the word is reserved.'
    if text.casefold() == "else":
        return f"Write it as in: {SHAPES['otherwise']}"
    if word.type == "STRAY" and text[0].isdigit():
        return f"Write a number without its unit. {QUOTING}"
    return _for_steps(seen)


def _for_slip(seen: list[Word]) -> str | None:
    pairs = {" ".join(pair) for pair in product(*((word.text.casefold(), word.type) for word in seen[-2:]))}
    return next((remedy for remedy, slips in SLIPS.items() if pairs.intersection(slips)), None)


def _for_steps(seen: list[Word]) -> str | None:
    is_stepped = any(word.type == "FOR" for word in seen) or seen[-1].text.casefold() in ("per", "each")
    return f"Write a stepped item as in: {STEPPED_ITEM}" if is_stepped else None


def _for_opener(word: Word) -> str:
    if word.text.casefold() == "if":
        return f"Begin a rule with 'rule' and an id, as in: {SHAPES['rule']}"
    if (meant := nearest(word.text[:50], SHAPES)) is not None:
        return f"Did you mean {meant!r}?"
    return f"A statement begins with one of {', '.join(OPENERS)}; a comment begins with #."


def _expectation(accepted: set[str], opener: str) -> str:
    if "COMPARATOR" in accepted or "WORD" in accepted or "TIMES" in accepted:
        accepted = accepted - RARER_WAYS_ON
        accepted -= set() if "WORD" in accepted else {"STRING"}  # which could only follow the word 'time'
    if "WORD" in accepted and "STRING" in accepted:
        choices = ["a name, a number or a value"]
    else:
        names = {name: repr(text) for text, name in SPELLINGS.items()} | DESCRIPTIONS
        choices = sorted(names[name] for name in accepted if name in names)
    return f"Expected {' or '.join(choices)}" + (f", as in: {SHAPES[opener]}" if opener in SHAPES else ".")
