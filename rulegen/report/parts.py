"""The parts that every report is made of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from rulegen.report.wording import Style, amount, attained, percent, range_text
from rulegen.statistics import Estimate, Share
from rulegen.statistics.meta_analysis import Scale

Label = TypeVar("Label")
Measure = Share | Estimate | float | None


@dataclass(frozen=True)
class Figure:
    """One number, with its 95% interval if it has one.

    Where some cases have only a guess, `measure` is of all the guesses and `of_answers` is of the answers alone.
    A `key` figure is one of the few to keep in sight. A `context` figure is of the cases, whatever the rules are.
    One that says which way is `better` is held against the folds' after learning. One that names a scale to be
    `pooled_on` is pooled across centres. It `rests_on` the cases that privacy counts, if those are not a share's.
    """

    name: str
    measure: Measure
    style: Style = field(default=amount, repr=False)
    of_answers: "Figure | None" = None
    remark: str = ""
    role: Literal["key", "further", "context"] = "further"
    with_interval: bool = True
    better: Literal["higher", "lower"] | None = None
    pooled_on: Scale | None = None
    rests_on: int = 0

    @property
    def basis(self) -> int:
        """The cases that it could tell of, or 0 where that is no concern."""
        return self.rests_on or (self.measure.cases if isinstance(self.measure, Share) else 0)

    @property
    def value(self) -> float | None:
        return self.measure.value if isinstance(self.measure, Share | Estimate) else self.measure

    @property
    def interval(self) -> tuple[float, float] | None:
        if isinstance(self.measure, Share | Estimate) and self.value is not None and self.with_interval:
            return self.measure.interval
        return None

    @property
    def value_text(self) -> str:
        return "–" if self.value is None else self.style(self.value)

    @property
    def interval_text(self) -> str:
        style = percent if self.style is attained else self.style
        return f"({range_text(self.interval, style)})" if self.interval else ""

    @property
    def count_text(self) -> str:
        """`255 of 303`, for a share."""
        share = self.measure
        if not (isinstance(share, Share) and share.cases):
            return ""
        is_weighted = share.weighted is not None and abs(share.weighted - share.count / share.cases) > 1e-9
        return f"{share.count:,} of {share.cases:,}{' (unweighted)' * is_weighted}"

    def __str__(self) -> str:
        return f"{self.value_text} {self.interval_text}".rstrip()


Cell = str | int | Figure


def count_figure(name: str, count: int) -> Figure:
    return Figure(name, count, "{:,.0f}".format, role="context")


def share_cell(share: Share | Estimate | None) -> Figure:
    return Figure("", share, percent)


@dataclass(frozen=True)
class FigureTable:
    """The first `left` columns hold words, and the others counts or figures. `marked` has (row, column) pairs.

    A `detail` is for those who look for it, so a page may fold it away. So is a `card`, whose rows are in blocks:
    only the first of each has a name.
    """

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: int = 1
    marked: Collection[tuple[int, int]] = ()
    style: Literal["plain", "matrix", "detail", "card"] = "plain"


@dataclass(frozen=True)
class Picture:
    title: str
    svg: str
    caption: str
    is_wide: bool = False


@dataclass(frozen=True)
class Note:
    """A sentence or, with a `label`, a finding that is no single number."""

    text: str
    label: str = ""
    tone: Literal["plain", "caution", "removed", "added"] = "plain"


def caution(text: str) -> Note:
    return Note(text, tone="caution")


@dataclass(frozen=True)
class Heading:
    text: str
    tone: Literal["plain", "caution"] = "plain"


Part = Heading | Figure | FigureTable | Picture | Note


class Disclosure:
    """How much a report may show of the table. This one hides nothing."""

    with_cases = True
    least = 1  # the cases that anything drawn or named must rest on
    least_subgroup = 1

    def category(self, name: str, value: str) -> str:
        """What may be shown in place of a value of the column `name`."""
        return value

    def categories(self, name: str, values: tuple[str, ...]) -> list[str]:
        """Those of a column's values that may be listed."""
        return list(values)

    def text(self, message: str) -> str:
        """What may be shown of a message that could quote any value."""
        return message


def withheld(sizes: Mapping[Label, int], least: int) -> set[Label]:
    """The parts of a whole that have under `least` cases, and as many more as keep those from being worked out."""
    hidden: set[Label] = set()
    cases = 0
    for label in sorted(filter(sizes.get, sizes), key=sizes.__getitem__):
        if sizes[label] < least or 0 < cases < least:
            hidden.add(label)
            cases += sizes[label]
    return hidden


class Public(Disclosure):
    """The limits on what is passed on without the cases."""

    with_cases = False
    least = 5
    least_subgroup = 10


EVERYTHING = Disclosure()
PUBLIC = Public()
