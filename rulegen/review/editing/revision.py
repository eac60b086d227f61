"""One state of a rulebase, with its figures on the table."""

from dataclasses import replace
from functools import cached_property

from rulegen.checks.check import logic_findings
from rulegen.checks.findings import Finding
from rulegen.engine import CaseEngine
from rulegen.evaluation.evidence import with_dropped_inputs, with_evidence
from rulegen.evaluation.metrics import Evaluation, evaluation_of, is_training_data
from rulegen.evaluation.seen import with_seen
from rulegen.evaluation.trial import Trial
from rulegen.model import Input, Let, Origin, Rule, Rulebase, as_written
from rulegen.outcomes import StudyQuestion
from rulegen.review.editing.review_table import ReviewTable
from rulegen.tables.guards import fingerprint


class Revision:
    """`evaluation` is None where the table holds no outcomes."""

    def __init__(self, rulebase: Rulebase, table: ReviewTable) -> None:
        self.rulebase = rulebase
        self.table = table
        self.trial = Trial(rulebase, table.frame_for(rulebase), table.question)
        self.frame = self.trial.frame
        has_outcomes = any(each.outcomes.column.count() for each in self.trial.scored.values())
        self.evaluation: Evaluation | None = evaluation_of(self.trial) if has_outcomes else None
        self.scored = self.evaluation.outputs if self.evaluation else {}

    @cached_property
    def faults(self) -> list[Finding]:
        """What `check` finds wrong with the logic itself, or could not check."""
        return logic_findings(CaseEngine(self.rulebase), firing=self._firing())

    def _firing(self) -> set[str]:
        """The rules that apply to some case whose inputs are all there and valid."""
        is_valid = self.trial.decisions.problems.is_null()
        for name in self.rulebase.inputs_behind(*self.rulebase.rules_for):
            is_valid &= self.frame[name].is_not_null()
        valid = is_valid.to_numpy()
        return {
            rule.id
            for output, rules in self.rulebase.rules_for.items()
            for rule, rows in zip(rules, self.trial.applying(output), strict=True)
            if (rows & valid).any()
        }

    @cached_property
    def written(self) -> dict[int, tuple[Rule, ...]]:
        """By the `id` of each rule, all the conclusions that it is written with."""
        return {id(rule): group for group in as_written(self.rulebase.rules) for rule in group}

    @cached_property
    def path_trial(self) -> Trial:
        """A trial that can also test the conditions dropped from the rules."""
        wider = with_dropped_inputs(self.rulebase, self.frame)
        return self.trial if wider.inputs == self.rulebase.inputs else Trial(wider, self.frame, self.trial.question)

    @cached_property
    def testable(self) -> dict[str, Input]:
        """What a new condition can test, each described as an input: the declared names, then the other columns."""
        found = {}
        for name, declared in self.rulebase.declared.items():
            if isinstance(declared, Let):
                found[name] = Input(name, self.rulebase.kinds[name])
            else:
                found[name] = Input(name, declared.kind, declared.categories, declared.unit)
        return found | {name: given for name, given in self.table.declarations.items() if name not in found}

    @property
    def weight_column(self) -> str | None:
        return self.rulebase.origin.weight if self.rulebase.origin else None

    @property
    def lacks_weights(self) -> bool:
        return bool(self.scored) and self.weight_column not in (None, *self.frame.columns)

    @cached_property
    def countable(self) -> set[str]:
        """The outputs whose evidence can be counted here. Counting without the weights would change the shares."""
        if self.lacks_weights or not self.scored:
            return set()
        return self.scored.keys() & self.declared_trial.scored.keys()

    @cached_property
    def declared_trial(self) -> Trial:
        """The trial against the outcomes and horizons that the rulebase declares, whichever the page is showing."""
        asked = self.trial.question
        shown = (each.outcomes.question for each in self.trial.risks.values())
        if any(question.declared and not question.is_declared for question in shown):
            asked = StudyQuestion(group=asked.group, units=asked.units)
        own = replace(asked, column=None, event=None, horizon=None, weight=self.weight_column)
        return self.trial if own == self.trial.question else Trial(self.rulebase, self.frame, own)

    @cached_property
    def recounted(self) -> Rulebase:
        """The rulebase with its evidence counted on this table."""
        if not self.countable:
            return self.rulebase
        trial = self.declared_trial
        counted = with_evidence(self.rulebase, self.frame, trial.weight, trial.question)
        if any(output.seen for output in counted.outputs) and not all(given.seen for given in counted.inputs):
            pairs = zip(counted.inputs, with_seen(counted, self.frame).inputs, strict=True)
            counted = replace(counted, inputs=tuple(old if old.seen else new for old, new in pairs))
        return replace(counted, origin=self.origin_with_table)

    @cached_property
    def origin_with_table(self) -> Origin | None:
        """The origin with this table added, since cases that guided an edit are no longer a fair test."""
        origin = self.rulebase.origin
        if origin is None or not self.scored or is_training_data(origin, self.trial.table):
            return origin
        if not set(origin.columns) <= set(self.trial.table.columns):
            # No digest can match, so nothing is claimed of either table. The weights must still be known.
            return replace(origin, rows=self.trial.table.height) if self.weight_column else None
        digests = dict.fromkeys([*origin.fingerprint.split(), fingerprint(self.trial.table, origin.columns)])
        return replace(origin, rows=self.trial.table.height, fingerprint=" ".join(digests))
