"""What `rulegen diff` prints."""

import polars as pl

from rulegen.cli.output import say, say_table
from rulegen.evaluation.diff import Diff
from rulegen.evaluation.trial import sum_behind
from rulegen.evaluation.wording import amount, change_text, estimate_text, figure_text, flip_counts
from rulegen.model import Rule, Rulebase
from rulegen.model.text import plural, rule_text
from rulegen.statistics import Share

ROWS_NAMED = 20


def say_diff(found: Diff, new: Rulebase) -> None:
    if not found:
        say("The logic is the same, so every case gets the same result.")
        return
    say_logic(found)
    _say_outdated_risks(found, new)
    risks = {output.name for output in new.outputs if output.risk}
    for output in dict.fromkeys([*found.flips, *found.figures]):
        flips = found.flips.get(output)
        if flips is None:
            say(f"\n{output}", bold=True)
        elif flips.height or output in found.figures or not found.cases_changed:
            _say_flips(output, flips, output in risks)
        if output in found.figures:
            say_changed_figures(found, output)


def say_logic(found: Diff) -> None:
    if found.declarations:
        say("Declarations", bold=True)
    for old, new in found.declarations:
        _say_pair(old, new)
    for kind in dict.fromkeys(change.kind for change in found.rules):
        say(kind.capitalize(), bold=True)
        for change in (each for each in found.rules if each.kind == kind):
            old, new = (rule_text(rule) if rule else None for rule in (change.old, change.new))
            _say_pair(old, new and new + _points_moved(change.old, change.new))


def _points_moved(old: Rule | None, new: Rule | None) -> str:
    """A remark on an item whose points, or whose coefficient, went up or down."""
    if not (old and new) or new.sign == "=" or old.points is None or new.points is None:
        return ""
    change = new.points - old.points
    if not change or old.with_points(1.0).amount != new.with_points(1.0).amount:
        return ""
    return f"  # {'up' if change > 0 else 'down'} by {amount(abs(change))}"


def _say_outdated_risks(found: Diff, new: Rulebase) -> None:
    changed = {rule.output for change in found.rules for rule in (change.old, change.new) if rule}
    for name in (output.name for output in new.outputs if output.risk and output.name not in changed):
        if (score := sum_behind(new, name)) in changed:
            say(f"\nThe points of {score} changed, but not {name}. Fit it to them with `rulegen refit`.", fg="yellow")


def _say_pair(old: str | None, new: str | None) -> None:
    if old == new:
        say(f"    {new}")
        return
    for sign, text, colour in (("-", old, "red"), ("+", new, "green")):
        if text:
            say(f"  {sign} {text}", fg=colour)


def _say_flips(output: str, flips: pl.DataFrame, is_risk: bool) -> None:
    say(f"\n{output}: the result changes for {plural(flips.height, 'case')}", bold=True)
    if flips.height:
        kinds = flip_counts(flips, is_risk)
        say_table(["Was", "Now", "Truly", "Cases"], ((*kind[:3], f"{kind[3]:,}") for kind in kinds), left=3)
        more = f" and {flips.height - ROWS_NAMED:,} more, which --json lists" if flips.height > ROWS_NAMED else ""
        say(f"Rows, counting the first case as 1: {', '.join(map(str, flips['row'].head(ROWS_NAMED)))}{more}")


def say_changed_figures(found: Diff, output: str) -> None:
    figures = found.figures[output]
    say()
    rows = ([name, *map(figure_text, pair), change_text(*pair)] for name, pair in figures.items())
    say_table(["Figure", "Old", "New", "Change"], rows)
    has_guesses = any(isinstance(share, Share) and share.rest.count for share in figures["Answered"])
    if has_guesses and any(name.startswith("Sensitivity") for name in figures):
        say("The figures of each class are of all guesses.")
    if (change := found.concordance_changes.get(output)) and any(change.interval):
        low, high = change.interval
        verdict = "more than chance explains" if low > 0 or high < 0 else "which may be chance"
        measure = next(name for name in reversed(figures) if name.startswith(("AUC", "Harrell's C")))
        say(f"Change in {measure}, with its paired 95% interval: {estimate_text(change)}, {verdict}.")
