"""Steps for free text and for lists of ticked boxes, in consumers that may know the case of only A to Z."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

from rulegen.errors import ExportError
from rulegen.export.lowering.builder import Builder
from rulegen.export.lowering.comparisons import is_known, is_missing, one_of
from rulegen.export.lowering.points import DEEPEST
from rulegen.export.lowering.steps import MISSING, ONE, ZERO, Fixed, Term, any_of, call, depth
from rulegen.model import Input, Rulebase, TextTest, walk
from rulegen.model.text import name_text, quoted
from rulegen.values.categories import NOTHING_TICKED
from rulegen.values.spelling import caseless

MARK = ";"  # stands before and after each box
# In this order, these leave one mark between boxes, also in a list as a database or a language prints it.
AS_MARKS = {"\\'": "'"} | dict.fromkeys([*'[]{}",|\n', "; ", " ;", ";'", "';", ";;;", ";;"], MARK)


def spellings(text: str) -> list[str]:
    """What the usual ways to write a text come to, once a consumer has trimmed them and put them in lower case."""
    text = text.strip()
    cased = {text, text.lower(), text.upper(), text.title(), text.capitalize(), caseless(text)}
    written = {unicodedata.normalize(form, each) for each in cased for form in ("NFC", "NFD")} | {text}
    keys = {key for each in written for key in (each.lower(), each.encode().lower().decode())}
    return sorted(key for key in keys if caseless(key) == caseless(text))


def caseless_text(builder: Builder, rulebase: Rulebase, name: str, text: Term, is_no_text: Term) -> Term:
    """A text input without letter case, as far as the rulebase's tests of it can tell."""
    tests = (node for node in walk(*rulebase.nodes) if isinstance(node, TextTest) and node.name == name)
    letters = {letter for test in tests for value in test.values for letter in caseless(value)}
    swaps = [(capital, small) for capital, small in _cased_letters().items() if letters.intersection(small)]
    folded = call("fold", _replaced(builder, name, text, swaps))
    return builder.step(name, "value", "text", [(any_of([is_no_text, call("unusual", text)]), MISSING)], folded)


@cache
def _cased_letters() -> dict[str, str]:
    """Each letter beyond ASCII that changes when its case is taken away."""
    letters = filter(str.isalnum, map(chr, range(128, sys.maxunicode // 8)))  # none lies further out
    return {letter: caseless(letter) for letter in letters if letter.casefold() != letter != caseless(letter)}


def text_test(builder: Builder, test: TextTest, text: Term) -> Term:
    """1 if the test is true, 0 if it is false, or else missing."""
    values = [caseless(value) for value in test.values]
    if test.comparator in ("starts with", "contains"):
        holds = call(test.comparator, text, Fixed(values[0])) if values[0] else is_known(text)
    else:
        holds = one_of(text, values)
    found, lacking = (ZERO, ONE) if test.negated else (ONE, ZERO)
    return builder.step(test.name, "test", "integer", [(is_missing(text), MISSING), (holds, found)], lacking)


def ticked_boxes(builder: Builder, declared: Input, folded: Term, is_absent: Term) -> tuple[Term, dict[str, Term]]:
    """Something that is missing unless the input is valid, and whether each box is ticked.

    The boxes are struck out of the text, those with the most pieces first. It is valid if nothing is left.
    """
    name = declared.name
    keys = {box: list(dict.fromkeys(map(_marked, spellings(box)))) for box in declared.categories}
    _refuse_alike(declared, keys)
    nothing = [
        word for word in ("[]", "{}", *NOTHING_TICKED) if not any([_marked(word)] == each for each in keys.values())
    ]
    listing = _replaced(builder, name, call("join", Fixed(MARK), folded, Fixed(MARK)), AS_MARKS.items())
    is_empty = one_of(folded, nothing)
    branches = [(is_absent, MISSING), (is_empty, Fixed(MARK)), (one_of(listing, [MARK]), MISSING)]
    rest = builder.step(name, "listing", "text", branches, listing)
    is_there: dict[str, Term] = {}
    for pieces in sorted({each[0].count(MARK) for each in keys.values()}, reverse=True):
        boxes = [box for box in keys if keys[box][0].count(MARK) == pieces]
        is_there |= {box: any_of(call("contains", rest, Fixed(key)) for key in keys[box]) for box in boxes}
        rest = _replaced(builder, name, rest, [(key, MARK) for box in boxes for key in keys[box]])
    valid = builder.step(name, "value", "text", [(one_of(rest, [MARK]), rest)])
    return valid, {
        box: builder.step(box, "ticked", "integer", [(is_missing(valid), MISSING), (is_there[box], ONE)], ZERO)
        for box in keys
    }


def _marked(text: str) -> str:
    text = f"{MARK}{text}{MARK}"
    for old, new in AS_MARKS.items():
        text = text.replace(old, new)
    return text


def _refuse_alike(declared: Input, keys: dict[str, list[str]]) -> None:
    counts = Counter(key for each in keys.values() for key in each)
    for box, each in keys.items():
        if any(counts[key] > 1 or key == MARK for key in each):
            raise ExportError(
                f"cannot export the input {name_text(declared.name)}: only letter case or punctuation tells its box "
                f"{quoted(box)} from another. Rename it in the rulebase."
            )


def _replaced(builder: Builder, stem: str, text: Term, swaps: Iterable[tuple[str, str]]) -> Term:
    for old, new in swaps:
        if depth(text) >= DEEPEST:
            text = builder.value(stem, "part", text, "text")
        text = call("replace", text, Fixed(old), Fixed(new))
    return builder.value(stem, "part", text, "text")
