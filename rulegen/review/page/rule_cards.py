"""What the page shows of each rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rulegen.evaluation.evidence import counted_changes, one_sided, simplifications, tree_path
from rulegen.evaluation.metrics import RuleScore
from rulegen.model import Change, Compare, Condition, Constant, Rule, Steps, Tally, names_in
from rulegen.model.seals import stale_rules
from rulegen.model.text import plural
from rulegen.outcomes.declared import checklist_rules, cuts_of, risks_behind
from rulegen.plots.threshold import ThresholdPlot
from rulegen.report.parts import withheld
from rulegen.report.rule_words import sentence
from rulegen.report.wording import amount, percent
from rulegen.review.editing.edits import thresholds
from rulegen.review.editing.revision import Revision
from rulegen.review.keys import keyed_rules
from rulegen.review.page.privacy import Privacy
from rulegen.review.page.thresholds import threshold_plot
from rulegen.statistics import Estimate, Share

THIN_SUPPORT = 10
UNSTABLE = 0.5  # an item that fewer of the resamples choose again may be there by chance
ALONE_SHORTFALL = 0.1  # how much less often a rule must be right alone for the rules above to matter
ALONE_ERROR_RATIO = 1.5
CASES_LISTED = 100


def rightness(tally: Tally) -> Share:
    return Share(tally.right or 0, tally.cases)


@dataclass(frozen=True)
class RuleCard:
    """`reaching` counts the cases that get as far as the rule. With no table, `score` is what the file records.

    `observed` is the risk among the rule's cases. With follow-up times it is not the plain share of events.
    """

    revision: Revision
    privacy: Privacy
    rule: Rule
    key: str
    score: RuleScore | None
    observed: Estimate | None
    position: int
    reaching: int
    worst_error: float

    @property
    def name(self) -> str:
        is_shared = self.rule.is_otherwise and len(self.revision.rulebase.outputs) > 1
        return f"{self.rule.id} ({self.rule.output})" if is_shared else self.rule.id

    @property
    def written(self) -> tuple[Rule, ...]:
        """All the conclusions of the rule. The first holds its note."""
        return self.revision.written[id(self.rule)]

    @property
    def is_scored(self) -> bool:
        return self.rule.output in self.revision.scored

    @property
    def stability(self) -> float | None:
        return self.rule.evidence.stability if self.rule.evidence else None

    @cached_property
    def cautions(self) -> list[tuple[str, str]]:
        """Each as a heading and a sentence."""
        return [*self._support_cautions(), *self._alone_cautions()]

    def _support_cautions(self) -> Iterator[tuple[str, str]]:
        decides = self.score.decides if self.score else None
        verb = "decides" if self.rule.sign == "=" else "applies to"
        dead = (fault for fault in self.revision.faults if fault.kind in ("impossible", "shadowed"))
        if fault := next((fault for fault in dead if fault.names[:1] == (self.rule.id,)), None):
            yield "Can never apply", f"{sentence(self.privacy.text(fault.message))}."
        elif decides and not decides.cases:
            yield "Untested", f"It {verb} none of these cases."
        elif decides and decides.cases < THIN_SUPPORT:
            yield "Thin support", f"It {verb} only {plural(decides.cases, 'case')}, too few to judge it by."
        rulebase = self.revision.rulebase
        only_flags = self.rule.output in cuts_of(rulebase) or checklist_rules(rulebase, self.rule.output)
        if decides and decides.right is not None and not only_flags and 2 * decides.right < decides.cases:
            yield "Mostly wrong", "It is wrong for more of its cases than it is right."
        if self.stability is not None and self.stability < UNSTABLE:
            yield "Unstable", "Most resamples of the training cases did not choose it, so it may be there by chance."

    def _alone_cautions(self) -> Iterator[tuple[str, str]]:
        if self.score is None or self.score.alone is None or checklist_rules(self.revision.rulebase, self.rule.output):
            return
        decides = self.score.decides
        alone = self.score.alone
        if decides.error is not None and (alone.error or 0) > ALONE_ERROR_RATIO * decides.error:
            yield "Relies on the rules above", f"Read alone, it is off by {amount(alone.error)} on average."
        if (
            alone.right is not None
            and (rightness(alone).value or 0) < (rightness(decides).value or 0) - ALONE_SHORTFALL
        ):
            yield "Relies on the rules above", f"Read alone, it is right for {percent(rightness(alone).value, 0)}."

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return one_sided(self.rule.conditions)

    @property
    def changes(self) -> tuple[Change, ...]:
        """The steps from the tree path, counted on these cases."""
        recorded = tuple(step.change for step in simplifications(self.rule))
        if not (recorded and self.is_scored):
            return recorded
        return counted_changes(self.revision.path_trial.scored[self.rule.output], self.rule)

    def step_tallies(self, change: Change) -> tuple[Tally, Tally]:
        """A step's counts before and after, without outcomes where they, or their difference, are of too few."""
        return self.privacy.tally(change.before, change.after.cases), self.privacy.tally(change.after, 0)

    @property
    def lacks_columns(self) -> bool:
        """Whether some steps have their counts from the file, for want of a column here."""
        known = {*self.revision.frame.columns, *self.revision.rulebase.uses}
        return not self.is_scored or not known.issuperset(names_in(*tree_path(self.rule)))

    @property
    def path(self) -> list[tuple[Condition, Condition | None]]:
        """Each condition of the tree path, with what it has become."""
        path: list[tuple[Condition, Condition | None]] = [(test, test) for test in tree_path(self.rule)]
        for change, _, _ in simplifications(self.rule):
            at = [now for _, now in path].index(change.old)
            path[at] = (path[at][0], change.new)
        return path

    @property
    def thresholds(self) -> dict[str, tuple[Compare, ThresholdPlot | None]]:
        return {
            name: (test, threshold_plot(self.revision, self.rule, self.position, test, self.privacy))
            for name, test in thresholds(self.rule).items()
        }

    @property
    def steps_plot(self) -> ThresholdPlot | None:
        """A stepped item is drawn about its first step."""
        if not isinstance(item := self.rule.conclusion, Steps):
            return None
        if item.direction == "over":
            first_step = Compare(item.subject, ">=", Constant(item.start + item.step))
        else:
            first_step = Compare(item.subject, "<=", Constant(item.start - item.step))
        return threshold_plot(self.revision, self.rule, self.position, first_step, self.privacy)

    @property
    def misses(self) -> pl.DataFrame | None:
        """The rows that a rule of a list gets wrong, or for a number those that it misses by most."""
        scored = self.revision.trial.scored.get(self.rule.output)
        if scored is None or not self.is_scored or scored.output.adds:
            return None
        rows = scored.outcomes.misses(scored.predictions, (scored.decision.rule_index == self.position) & scored.known)
        if rows is None:
            return None
        rows = rows[:CASES_LISTED]
        results = {"truth": scored.outcomes.column, "answer": scored.decision.answer, "guess": scored.decision.guess}
        return pl.DataFrame({"row": rows + 1} | {name: column.gather(rows) for name, column in results.items()})


def cards(revision: Revision, output: str, privacy: Privacy) -> list[RuleCard]:
    rules = revision.rulebase.rules_for[output]
    reaching = revision.scored[output].scores.cases if output in revision.scored else revision.frame.height
    scores = _disclosed(_scores(revision, output), reaching, privacy)
    tallies = (tally for score in scores if score for tally in (score.decides, score.alone) if tally)
    worst_error = max((tally.error or 0 for tally in tallies), default=0)
    risks = _observed_risks(revision, output, scores)
    found = []
    for position, ((key, rule), score) in enumerate(zip(keyed_rules(rules).items(), scores, strict=True)):
        found.append(RuleCard(revision, privacy, rule, key, score, risks[position], position, reaching, worst_error))
        reaching -= score.decides.cases if score else 0
    return found


def _disclosed(scores: list[RuleScore | None], cases: int, privacy: Privacy) -> list[RuleScore | None]:
    """The scores without the outcomes of too few cases, or any from which those would follow by subtraction."""
    deciding = {place: each.decides.cases for place, each in enumerate(scores) if each and each.rule.sign == "="}
    hidden = withheld(deciding, privacy.least)

    def shown(place: int, score: RuleScore) -> RuleScore:
        if place in hidden:
            return replace(score, decides=Tally(score.decides.cases), alone=score.alone and Tally(score.alone.cases))
        alone = score.alone and privacy.tally(score.alone, cases)
        return replace(score, decides=privacy.tally(score.decides, cases), alone=alone)

    return [score and shown(place, score) for place, score in enumerate(scores)]


def _observed_risks(revision: Revision, output: str, scores: list[RuleScore | None]) -> list[Estimate | None]:
    if output in revision.scored and (scored := revision.trial.scored[output]).scale:
        applying = (np.flatnonzero(rows & scored.known) for rows in revision.trial.applying(output))
        groups = (scored.outcomes.observed(rows, scored.predictions.guess) if len(rows) else None for rows in applying)
        return [group.observed if group else None for group in groups]
    declared = risks_behind(revision.rulebase).get(output)
    risk = declared.risk if declared else None
    if revision.table.source is not None or risk is None or risk.time is not None:
        return [None] * len(scores)
    shares = (Share(score.decides.events or 0, score.decides.cases) if score else Share(0, 0) for score in scores)
    return [None if share.value is None else Estimate(share.value, share.interval) for share in shares]


def _scores(revision: Revision, output: str) -> list[RuleScore | None]:
    """Each rule's tallies. Without outcomes they only count cases, and without a table they are the file's."""
    if output in revision.scored:
        return list(revision.scored[output].rules)
    rules = revision.rulebase.rules_for[output]
    if revision.table.source is None:
        stale = set(map(id, stale_rules(revision.rulebase)))
        recorded = (None if id(rule) in stale else rule.evidence for rule in rules)
        return [
            RuleScore(rule, each.decides, each.alone, 0) if each else None
            for rule, each in zip(rules, recorded, strict=True)
        ]
    is_open = ~revision.trial.decisions[output].settled
    return [
        RuleScore(rule, Tally(int(rows.sum())), None, int((rows & is_open).sum()))
        for rule, rows in zip(rules, revision.trial.applying(output), strict=True)
    ]
