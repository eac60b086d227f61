"""The reports of `diff` and `refit`: what changed between two rulebases, and for whom."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from rulegen.model import Rule, Rulebase
from rulegen.model.seals import is_approved
from rulegen.model.text import plural, rule_text
from rulegen.report.parts import EVERYTHING, Disclosure, FigureTable, Heading, Note, Part, caution
from rulegen.report.wording import amount, percent, result_text, tally_text
from rulegen.statistics import Share

if TYPE_CHECKING:
    from rulegen.evaluation.diff import Diff
    from rulegen.evaluation.trial import Trial

ROWS_NAMED = 20
MOST_FLIP_KINDS = 12


def diff_report(found: Diff, new: Rulebase) -> Iterator[Part]:
    if not found:
        yield Note("The logic is the same, so every case gets the same result.")
        return
    yield from _logic_parts(found)
    for risk, score in found.unfitted.items():
        yield caution(f"The points of {score} changed, but not {risk}. Fit it to them with `rulegen refit`.")
    risks = {output.name for output in new.outputs if output.risk}
    for output in dict.fromkeys([*found.flips, *found.figures]):
        flips = found.flips.get(output)
        if flips is None:
            yield Heading(output)
        elif flips.height or output in found.figures or not found.cases_changed:
            yield _flips_heading(output, flips)
        if flips is not None and flips.height:
            yield flips_table(flips, output in risks)
            more = f" and {flips.height - ROWS_NAMED:,} more, which --json lists" if flips.height > ROWS_NAMED else ""
            yield Note(
                f"Rows, counting the first case as 1: {', '.join(map(str, flips['row'].head(ROWS_NAMED)))}{more}"
            )
        yield from changed_figures(found, output)


def _logic_parts(found: Diff) -> Iterator[Part]:
    if found.declarations:
        yield Heading("Declarations")
    for old, new in found.declarations:
        yield from _old_and_new(old, new)
    for kind in dict.fromkeys(change.kind for change in found.rules):
        yield Heading(kind.capitalize())
        for change in (each for each in found.rules if each.kind == kind):
            old, new = (rule_text(rule) if rule else None for rule in (change.old, change.new))
            yield from _old_and_new(old, new and new + _points_moved(change.old, change.new))


def _old_and_new(old: str | None, new: str | None) -> Iterator[Note]:
    if old == new:
        yield Note(f"  {new}")
        return
    if old:
        yield Note(f"- {old}", tone="removed")
    if new:
        yield Note(f"+ {new}", tone="added")


def _points_moved(old: Rule | None, new: Rule | None) -> str:
    """A remark on an item whose points, or whose coefficient, went up or down."""
    if not (old and new) or new.sign == "=" or old.points is None or new.points is None:
        return ""
    change = new.points - old.points
    if not change or old.with_points(1.0).amount != new.with_points(1.0).amount:
        return ""
    return f"  # {'up' if change > 0 else 'down'} by {amount(abs(change))}"


def _flips_heading(output: str, flips: pl.DataFrame) -> Heading:
    return Heading(f"{output}: the result changes for {plural(flips.height, 'case')}")


def flips_table(flips: pl.DataFrame, is_risk: bool = False, disclosure: Disclosure = EVERYTHING) -> FigureTable:
    """The cases of each kind of flip, by its old result, new result and true class. The rarest are pooled."""
    truth = pl.col("truth") if flips.schema.get("truth") == pl.String else pl.lit(None, pl.String).alias("truth")
    kinds = flips.group_by("old_answer", "old_guess", "new_answer", "new_guess", truth, maintain_order=True).len()
    kinds = kinds.filter(pl.col("len") >= disclosure.least)
    commonest = kinds.sort("len", descending=True, maintain_order=True).head(MOST_FLIP_KINDS)
    rows: list[list[str | int]] = [
        [
            *map(disclosure.text, (result_text(was, guessed, is_risk), result_text(now, guess, is_risk), truly or "–")),
            cases,
        ]
        for was, guessed, now, guess, truly, cases in commonest.rows()
    ]
    if others := flips.height - int(commonest["len"].sum()):
        rows.append(["(all others)", "", "", others])
    return FigureTable("", ["Was", "Now", "Truly", "Cases"], rows, left=3)


def changed_figures(found: Diff, output: str, disclosure: Disclosure = EVERYTHING) -> Iterator[Part]:
    """Each figure of an output, old beside new, and whether its ranking of the cases changed by more than chance."""
    if not (figures := found.figures.get(output)):
        return
    rows = [[disclosure.text(name), *map(figure_text, pair), change_text(*pair)] for name, pair in figures.items()]
    yield FigureTable("", ["Figure", "Old", "New", "Change"], rows)
    has_guesses = any(isinstance(share, Share) and share.rest.count for share in figures["Answered"])
    if has_guesses and any(name.startswith("Sensitivity") for name in figures):
        yield Note("The figures of each class are of all guesses.")
    if (change := found.concordance_changes.get(output)) and change.interval and any(change.interval):
        low, high = change.interval
        verdict = "more than chance explains" if low > 0 or high < 0 else "which may be chance"
        yield Note(f"Change in {change.name}, with its paired 95% interval: {change}, {verdict}.")


def figure_text(figure: Share | float | None) -> str:
    return percent(figure.value) if isinstance(figure, Share) else amount(figure)


def change_text(old: Share | float | None, new: Share | float | None) -> str:
    before, after = (figure.value if isinstance(figure, Share) else figure for figure in (old, new))
    if before is None or after is None or before == after:
        return ""
    size = f"{percent(abs(after - before))[:-1]} points" if isinstance(new, Share) else amount(abs(after - before))
    return f"{'+' if after > before else '−'}{size}"


def refit_report(before: Trial, after: Trial, found: Diff, amounts: bool) -> Iterator[Part]:
    yield Heading(f"Refitted to {plural(after.frame.height, 'row')}")
    if before.scored:
        yield _evidence_table(before.rulebase, after.rulebase)
        yield from _refit_changes(found, after)
    else:
        yield Note("No output has a column of outcomes, so only the spread of the cases was recorded.")
    for name, scored in after.scored.items():
        if not amounts and (bias := scored.overall.bias_text()):
            yield caution(f"The amounts of {name} were kept, and {bias}. To fit them to these cases, add --amounts.")
    old, new = before.rulebase, after.rulebase
    if new.approval and is_approved(new):
        yield Note(f"The approval by {new.approval.name} still holds.")
    elif old.approval and is_approved(old):
        yield caution(f"The approval by {old.approval.name} is now void, since answers can change.")


def _evidence_table(old: Rulebase, new: Rulebase) -> FigureTable:
    def evidence(rule: Rule | None) -> str:
        return tally_text(rule.evidence.decides) if rule and rule.evidence else "–"

    was = {(rule.output, rule.id): rule for rule in old.rules}
    counted = (rule for rule in new.rules if rule.evidence)
    rows = [[rule.id, rule.output, evidence(was.get((rule.output, rule.id))), evidence(rule)] for rule in counted]
    return FigureTable("", ["Rule", "Output", "Evidence was", "Evidence is"], rows, left=2)


def _refit_changes(found: Diff, after: Trial) -> Iterator[Part]:
    if not found:
        yield Note("Only the evidence changed, so every case gets the same result.")
        return
    yield from _logic_parts(found)
    for name, flips in found.flips.items():
        if flips.height:
            yield _flips_heading(name, flips)
            yield from changed_figures(found, name)
    yield Note("The new figures come from the cases that they were fitted to, so they are optimistic.")
    if any(each.unanswered.any() for each in after.scored.values()):
        yield Note("Only cases with an answer were fitted to, so judge the refit by the figures of the answers.")
