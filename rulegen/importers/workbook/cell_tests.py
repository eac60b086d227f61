"""What one cell says, in the forms of the DMN standard's simple tests, of an export, and a few in words.

A cell is read by itself, and whatever fits no form, or fits two, is refused.
"""

import math
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from rulegen.importers.workbook.grid import SheetCell
from rulegen.language.literals import text_of
from rulegen.language.source import Mistake, Word
from rulegen.model import Value
from rulegen.values.dates import date_readings, time_readings
from rulegen.values.numbers import number_readings
from rulegen.values.reading import as_number, shown

QUOTED = r'"(?:[^"\\]|\\.)*+"|“[^”]*”'
SIGNS = r'<>=≤≥≠{}\[\]()"“”*%/?!|~$€£¥,;'
# It has no sign, call or open range, and no space after leading digits: E11.9, 2A, A+, Food (hot), or a code.
BARE_WORD = rf"(?!.*\w\(|.*\d\s*[-–+]$|.*\.\.)\d*[^\W\d](?:[^{SIGNS}]|\([\w ]+\))*|[\d.]+"
NUMBER = r"[-+]?(?!0\d)(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
DATE = (
    r"(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|\d\d? [a-z]{3,9} \d{4})(?:[ T]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:\d\d)?)?"
)
AMOUNT = rf"(?>{DATE}|{NUMBER}|[-+]?inf(?:inity)?\b)"
IN_SIGNS = {  # each way to write a comparison, and the same in signs, in the order in which they are replaced
    r'(?:date(?: and time)?\s*\(|@)"([^"]*)"\)?': r"\1",
    r"at least|≥|=>": ">=",
    r"at most|up to|≤|=<": "<=",
    rf"^({AMOUNT})\s*(?:\+|(?:or|and) (?:more|over|above|older|later))$": r">= \1",
    rf"^({AMOUNT})\s*(?:or|and) (?:less|under|below|younger|earlier)$": r"<= \1",
    r"over|above|more than|greater than|after": ">",
    r"under|below|less than|before": "<",
    r"<>|≠": "!=",
    rf"^between\s*({AMOUNT})\s*and|^(?:from)?\s*({AMOUNT})\s*(?:to|-|\.\.|~)": r">= \1\2 and <=",
    rf"^({AMOUNT})\s*<(=?)\s*(?=<)": r">\2 \1 and ",
    rf"^([\[\](])\s*({AMOUNT})\s*(?:\.\.|[~,;])\s*({AMOUNT})\s*([\[\])])$": r"\1\2 and \4\3",
    r"^\[": ">=",
    r"^[(\]]": ">",
    r"and \]": "and <=",
    r"and [)\[]": "and <",
}
NEGATED = r'(<>|!=|≠|not in(?=\s*[{(])|(?:not|except)(?=[\s({"]))\s*(.+)'
GROUP = r"(?:in\s*)?(?:\{(.*)\}|\((.*)\))"
SEPARATOR = r"[,;\n]|\sor\s(?!\s*(?:more|over|above|older|later|less|under|below|younger|earlier)\s*(?:$|[,;]))"
EXPORTED = r"!?= |(not )?in \{|is (missing|known)$|has "  # these outrank a category of the same spelling
BEGINS_LIKE_A_TEST = (
    r"(any|anything|all|everything|other|is|not|does|don['’]t|begins|ends|over|under|above|below|at|up|from|between"
    r"|greater|less|more|fewer|min|max)\.? "
)
FLAGS = re.IGNORECASE | re.DOTALL
FORMS = 'Write 18, >= 18, 18 to 64, 2024-01-31 or gold, silver, with no unit. Put any other word in "double quotes".'


class CellTest(NamedTuple):
    """One test in a cell: an operator of the language, and its value if it takes one."""

    operator: str
    value: Value | None = None
    is_bare: bool = False  # a word without quotes, whose spelling may vary


class CellTests(NamedTuple):
    """The tests in a cell. It is met where all the tests of one of the `ways` hold; or, with a `negation`, of none."""

    ways: list[list[CellTest]]
    negation: str = ""


def tests_in(cell: SheetCell, name: str, as_words: bool, categories: Collection[str]) -> CellTests:
    """The tests in a cell of the column `name`. With `as_words`, nothing is taken for a number or a date."""
    if re.match(EXPORTED, cell.text):
        categories = [each for each in categories if each != cell.text]
    elif cell.text in categories:
        return CellTests([[CellTest("=", cell.text)]])
    negation, text = match.groups() if (match := re.fullmatch(NEGATED, cell.text, FLAGS)) else ("", cell.text)
    if negation in ("<>", "!=") and " and " in text and not as_words and comparisons(cell.text, cell, name):
        negation, text = "", cell.text
    group = re.fullmatch(GROUP, text, FLAGS) if negation or text[0] != "(" else None
    if group and re.fullmatch(rf"\s*{AMOUNT}\s*\.\.\s*{AMOUNT}\s*", group[2] or "", FLAGS):
        raise cell.refusal("could take the range's ends in, or leave them out", "Write not([1..5]) or not((1..5)).")
    if group:
        negation, text = negation and "not()", group[1] or group[2] or "{}"
    if not as_words:
        _refuse_commas(cell)
    ways = [
        (not as_words and comparisons(item, cell, name)) or [_word_test(item, cell, categories)]
        for item in items_in(text)
    ]
    if not ways:
        raise cell.refusal("cannot be read", FORMS)
    if len(ways) > 1 and any(term.operator not in ("=", "is missing") for way in ways for term in way):
        first, second = ways[0][0], ways[1][0]
        may_share_search = first.operator in ("starts with", "contains") and second.operator == "="
        if negation not in ("", "not()") or may_share_search or _overlap(ways):
            remedy = 'Join with "and" what must all hold, put not(…) around what is denied, and repeat a search.'
            raise cell.refusal("could mean that one of its tests holds, or that all do", remedy)
    return CellTests(ways, negation.lower())


def items_in(text: str) -> Iterator[str]:
    """The items of a list, which is not split within quotes or brackets."""
    start = 0
    for match in re.finditer(rf"{QUOTED}|[\[(][^\[\]()]*[\])]|({SEPARATOR}|\Z)", text, FLAGS):
        if match[1] is not None:
            yield from filter(None, [text[start : match.start()].strip()])
            start = match.end()


def _refuse_commas(cell: SheetCell) -> None:
    text = re.sub(QUOTED, "", cell.text)
    without_ranges = re.sub(r"\[[^\]]*\)|\([^)]*\]", "", text)
    for numeral in re.findall(r"(?<![\w.])(?:\d[\d.]*,[\d.,]*\d|\d+(?:\.\d{3}){2,})", without_ranges):
        if readings := number_readings(numeral):
            remedy = "Write a number with a decimal point and no commas, and a list as 1, 2."
            raise cell.refusal(f"could be a list, or the number {' or '.join(map(shown, readings.values()))}", remedy)


def comparisons(item: str, cell: SheetCell, name: str = "") -> list[CellTest]:
    """The comparisons with numbers, dates or times that an item such as 18-64 makes. Empty if it is no such item."""
    text = re.sub(r"[−–—]", "-", re.sub(r"[$€£¥%]", "", item)).replace("∞", "inf")
    if re.fullmatch(r"\[[^;,]*\d\s*[,;][^;,]*\d\s*\]|\([^;,]*\d\s*[,;][^;,]*\d\s*\)", text):
        raise cell.refusal("could be a range or a list", "Write a range as [18..26], and a list as 18, 26.")
    text = re.sub(rf"(?<!\w)(?:\?|{re.escape(name or '?')})\s*(?=[<>=!≤≥≠])", "", text, flags=FLAGS)
    for words, signs in IN_SIGNS.items():
        text = re.sub(words, signs, text.strip(), flags=FLAGS)
    parts = [re.fullmatch(rf"\s*([<>!]?=|[<>]|)\s*({AMOUNT})\s*", each, FLAGS) for each in re.split(r"(?i)and|&", text)]
    found = [part for part in parts if part and (part[1] or len(parts) == 1)]
    if len(found) < len(parts):
        return []
    return [CellTest(part[1] or "=", _amount(part[2], cell)) for part in found if "inf" not in part[2].lower()]


def _amount(text: str, cell: SheetCell) -> Value:
    values: list[Value] = []
    if re.match(DATE, text, FLAGS):
        values = [*(time_readings(text) or date_readings(text)).values()]
    if re.fullmatch(NUMBER, text, FLAGS):
        values = [*number_readings(text).values()] if text.endswith("0") else [float(text)]  # 1.500, but not 1.234
    if len(set(values)) != 1:
        raise cell.refusal(f"could be {' or '.join(map(shown, values)) or 'no date or number'}", "Write it plainly.")
    return values[0]


def _word_test(item: str, cell: SheetCell, categories: Collection[str]) -> CellTest:
    if item in categories:
        return CellTest("=", item)
    if match := re.fullmatch(r"(?:is )?(?:missing|blank|empty|null)|(is known)", item, FLAGS):
        return CellTest("is known" if match[1] else "is missing")
    match = re.fullmatch(rf"(?:(starts with|contains|has)\s+|=\s*)?(?:({QUOTED})|({BARE_WORD}))", item, FLAGS)
    if not match or re.match(BEGINS_LIKE_A_TEST, match[3] or "", FLAGS):
        raise cell.refusal("cannot be read, or could be read in two ways", FORMS)
    return CellTest(
        (match[1] or "=").lower(), unquoted(match[2]) if match[2] else " ".join(match[3].split()), not match[2]
    )


def extent(way: list[CellTest]) -> tuple[float, float]:
    """The least and the greatest float that meets all these comparisons."""
    least, greatest = -math.inf, math.inf
    for operator, value, _ in way:
        if operator in ("=", ">=", ">"):
            least = max(least, math.nextafter(as_number(value), math.inf) if operator == ">" else as_number(value))
        if operator in ("=", "<=", "<"):
            last = math.nextafter(as_number(value), -math.inf) if operator == "<" else as_number(value)
            greatest = min(greatest, last)
    return least, greatest


def _overlap(ways: list[list[CellTest]]) -> bool:
    extents = sorted(extent(way) for way in ways if not isinstance(way[0].value, str | None))
    return any(second[0] <= first[1] for first, second in pairwise(extents))


def unquoted(text: str, marks: str = '"“') -> str:
    """The text without the quotation marks round it, if it stands in one of these `marks`."""
    if len(text) < 2 or text[0] not in marks or text[-1] != text[0].replace("“", "”"):
        return text
    try:
        return text_of(Word("STRING", text, 0))
    except Mistake:  # a backslash that is no escape
        return text[1:-1]
