"""Decision tables whose cells are already in the rulebase language, as the readers of DMN and workbooks make them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rulegen.errors import Diagnostic, RulebaseError
from rulegen.language import loads
from rulegen.model import Rulebase
from rulegen.model.formats import FORMAT
from rulegen.model.text import quoted, set_text
from rulegen.values.spelling import caseless

Policy = Literal[
    "UNIQUE", "ANY", "FIRST", "PRIORITY", "RULE ORDER", "OUTPUT ORDER", "COLLECT", "SUM", "COUNT", "MIN", "MAX"
]
LISTS = ("RULE ORDER", "OUTPUT ORDER", "COLLECT")
TOTALS = ("SUM", "COUNT")
ADDING = (*LISTS, *TOTALS)
PLACEHOLDER = "`\\u0000`"  # the name of an output that is needed only so that statements load
KINDS = {  # of the types that DMN and Camunda name
    **dict.fromkeys(["number", "integer", "int", "long", "double", "decimal", "float"], "number"),
    **dict.fromkeys(["dateTime", "date and time", "dateAndTime"], "time"),
    **{kind: kind for kind in ("string", "boolean", "date")},
    **dict.fromkeys(["", "Any", "any"], None),
}


class Piece(NamedTuple):
    """Text in the rulebase language, and where in the file it comes from."""

    text: str
    place: str


@dataclass
class TableRow:
    id: str
    place: str
    conditions: list[Piece]
    entries: list[Piece | None]  # one for each output, and None where it is left blank
    note: str = ""


@dataclass
class OutputColumn:
    """An output of a decision table. Its `categories` are None if it is a number."""

    name: str
    categories: list[str] | None = None
    ranking: list[str] = field(default_factory=list)  # entries, the one with the highest priority first
    unit: str = ""
    is_read: bool = False  # by another table
    is_declared: bool = False  # by the file itself, among the draft's statements


@dataclass
class DecisionTable:
    place: str
    policy: Policy
    columns: list[OutputColumn]
    rows: list[TableRow]
    default: TableRow | None = None
    is_policy_assumed: bool = False
    allowed: list[Piece] = field(default_factory=list)  # conditions outside which the table has no result
    name: str = ""  # of its result as a whole

    @property
    def rows_and_default(self) -> list[TableRow]:
        return [*self.rows, self.default] if self.default else self.rows


@dataclass
class ImportDraft:
    statements: list[Piece] = field(default_factory=list)  # all but the tables' outputs and rules
    tables: list[DecisionTable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def mistake(place: str, cause: str, remedy: str) -> RulebaseError:
    return RulebaseError(Diagnostic(f"{place}: {cause}", None, remedy))


def loaded(pieces: list[Piece]) -> Rulebase:
    """The rulebase that the pieces make. Each has a line of its own, so a mistake can be traced to its place."""
    try:
        return loads("\n".join([f"format {FORMAT}", *(" ".join(piece.text.splitlines()) for piece in pieces)]))
    except RulebaseError as error:
        raise RulebaseError(*dict.fromkeys(_placed(each, pieces) for each in error.diagnostics)) from None


def _placed(diagnostic: Diagnostic, pieces: list[Piece]) -> Diagnostic:
    if diagnostic.span is None:
        return diagnostic
    place = pieces[min(max(diagnostic.span.line - 2, 0), len(pieces) - 1)].place
    return Diagnostic(f"{place}: {diagnostic.message}", None, diagnostic.help)


def words_type(place: str, mentioned: list[str], searched: list[str], is_closed: bool) -> str:
    """The type of an input that is compared with words: a category if they are all that it can be, and else text.

    Text ignores letter case, so words that differ only in case make a category too, which cannot be searched.
    """
    words = tuple(dict.fromkeys(mentioned))
    differ_in_case = len(set(map(caseless, words))) < len(words)
    if not searched:
        return f"one of {set_text(words)}" if words and (is_closed or differ_in_case) else "text"
    everything = "\0".join({*words, *searched})
    without_case = caseless(everything)
    for word in {*searched, *(words if differ_in_case else ())}:
        if everything.count(word) != without_case.count(caseless(word)):
            cause = f"{quoted(word)} is also written in another letter case, which a search of text cannot tell apart"
            raise mistake(place, cause, "Spell them alike, or list whole values in place of the search.")
    return "text"
