"""The figures of some groups of cases, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from rulegen.model import Output
from rulegen.report.parts import Cell, Disclosure, Figure, FigureTable, Note, Part, count_figure, withheld
from rulegen.report.wording import decimals, percent
from rulegen.statistics import Share
from rulegen.statistics.cuts import share_ratio

if TYPE_CHECKING:
    from rulegen.outcomes import Scores

WIDEST = 5  # figures in a table, so that their intervals fit a terminal or a sheet of paper
STEADY_GROUP = 30  # cases; the share of a smaller group is too much luck for others to be measured against

Figures = dict[str, dict[str, Figure]]  # by a group's label, and then by name


@dataclass(frozen=True)
class Subgroups:
    """The groups that the column `by` makes. `flagged` has the shares that get each conclusion, and their ratios."""

    by: str
    groups: Figures
    flagged: Figures

    @classmethod
    def of(cls, by: str, scores: Mapping[str, Scores], output: Output, disclosure: Disclosure) -> Self:
        groups = {
            label: {each.name: each for each in (count_figure("Cases", own.cases), *own.by_group(output, disclosure))}
            for label, own in scores.items()
        }
        shares = {label: own.flagged(output, disclosure) for label, own in scores.items()}
        return cls(by, _disclosed(groups, disclosure.least), _with_ratios(shares))

    def named(self, name: str) -> dict[str, Figure]:
        """One figure, by the label of each group that has it."""
        return {label: own[name] for label, own in self.groups.items() if name in own}

    def parts(self) -> Iterator[Part]:
        yield from self._tables(self.groups, WIDEST)
        if any(self.flagged.values()):
            yield from self._tables(self.flagged, WIDEST - 1)
            yield Note(
                "Each ratio is to the group with the highest share. The four-fifths rule questions one under 0.8."
            )

    def _tables(self, figures: Figures, widest: int) -> Iterator[FigureTable]:
        names = list(dict.fromkeys(name for own in figures.values() for name in own))
        for start in range(0, len(names), widest):
            shown = names[start : start + widest]
            rows: list[list[Cell]] = [
                [label, *(own.get(name, "–") for name in shown)] for label, own in figures.items()
            ]
            yield FigureTable("", [self.by, *shown], rows)


def _disclosed(groups: Figures, least: int) -> Figures:
    """The figures, with no value for those that rest on too few cases."""
    names = {name for own in groups.values() for name in own}
    hidden = {
        name: withheld({label: own[name].basis for label, own in groups.items() if name in own}, least)
        for name in names
    }
    return {
        label: {name: Figure(name, None) if label in hidden[name] else figure for name, figure in own.items()}
        for label, own in groups.items()
    }


def _with_ratios(shares: dict[str, dict[str, Share]]) -> Figures:
    figures: Figures = {label: {} for label in shares}
    for name in dict.fromkeys(name for own in shares.values() for name in own):
        by_group = {label: own[name] for label, own in shares.items() if name in own}
        steady = [each for each in by_group.values() if each.cases >= STEADY_GROUP]
        highest = max(steady or by_group.values(), key=lambda each: each.value or 0)
        for label, share in by_group.items():
            ratio = Figure(
                f"{name}: ratio", share_ratio(share, highest), decimals(2), with_interval=share is not highest
            )
            figures[label] |= {name: Figure(name, share, percent), ratio.name: ratio}
    return figures
