"""What changed between two rulebases, and for whom."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any, Literal, Unpack

import polars as pl

from rulegen.errors import OptionError
from rulegen.evaluation.evidence import one_sided
from rulegen.evaluation.metrics import OutputScores, scores_by_output
from rulegen.evaluation.trial import Trial, trial_of
from rulegen.model import Condition, Input, Let, Member, Output, Rule, Rulebase, TextTest, names_in
from rulegen.model.expressions import conjuncts
from rulegen.model.text import name_text, node_text, quoted, set_text, type_text, value_text
from rulegen.outcomes import AS_DECLARED
from rulegen.outcomes.declared import sum_behind
from rulegen.outcomes.question import QuestionKeywords, split_options
from rulegen.report.json import plain
from rulegen.report.parts import Figure
from rulegen.statistics import Share
from rulegen.tables import read_table
from rulegen.values.spelling import caseless

Compared = Share | float | None


@dataclass(frozen=True, slots=True)
class RuleChange:
    """`old` is `None` for a rule that was added, and `new` for one that was removed."""

    kind: Literal["added", "removed", "changed", "moved", "changed and moved"]
    old: Rule | None
    new: Rule | None


@dataclass(frozen=True, slots=True)
class Diff:
    """Comments, notes, evidence and ids are no difference: they cannot change a result.

    `declarations` pairs the old and the new text, either of which may be `None`.
    `figures` pairs the old and the new value of each figure of each output that the table can score.
    `concordance_changes` has the change in each score's AUC or Harrell's C, with a paired interval.
    `unfitted` has each risk that is unchanged although the points behind it changed, with their sum.
    `flips` has, for each output, the cases whose answer or guess changed: `row` (from 1), `truth` (if known),
    `old_answer`, `old_guess`, `old_rule` and the same three for `new`.
    """

    rules: tuple[RuleChange, ...]
    declarations: tuple[tuple[str | None, str | None], ...]
    unfitted: dict[str, str] = field(default_factory=dict)
    figures: dict[str, dict[str, tuple[Compared, Compared]]] = field(default_factory=dict)
    concordance_changes: dict[str, Figure] = field(default_factory=dict)
    flips: dict[str, pl.DataFrame] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.rules or self.declarations)

    @property
    def cases_changed(self) -> int:
        """The cases for which any output changes."""
        return pl.concat(flips["row"] for flips in self.flips.values()).n_unique() if self.flips else 0

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def diff(old: Rulebase, new: Rulebase, data: object = None, **options: Unpack[QuestionKeywords]) -> Diff:
    """Compare the logic, and with `data` (a path or a table) the results too. The options are those of `evaluate`."""
    question, reading = split_options(options)
    if data is None:
        if question != AS_DECLARED:
            raise OptionError("there are no cases to score the two rulebases on. Give a table too.")
        return _logic_diff(old, new)
    shared = _read_alike(old, new)
    tables = [read_table(data, reading, rulebase) for rulebase in ([shared] if shared else [old, new])]
    question = question.with_defaults(new, tables[-1].frame, {}).with_defaults(old, tables[0].frame, {})
    found = diff_of(trial_of(old, tables[0], question), trial_of(new, tables[-1], question))
    if (rows := question.row_of_each_case(tables[-1].frame)) is None:
        return found
    in_table = pl.lit(pl.Series(rows + 1)).gather(pl.col("row") - 1)
    return replace(found, flips={name: flips.with_columns(row=in_table) for name, flips in found.flips.items()})


def _read_alike(old: Rulebase, new: Rulebase) -> Rulebase | None:
    """A rulebase by which one reading of a table serves both, if they agree on how to read it."""
    before, after = (
        {given.name: (given.kind, given.unit, given.missing) for given in each.inputs} for each in (old, new)
    )
    if old.missing != new.missing or any(before[name] != after[name] for name in before.keys() & after.keys()):
        return None
    return replace(new, inputs=(*new.inputs, *(given for given in old.inputs if given.name not in new.declared)))


def diff_of(old: Trial, new: Trial) -> Diff:
    before, after = (scores_by_output(trial) if trial.scored else {} for trial in (old, new))
    shared = [output.name for output in new.rulebase.outputs if _has_like(old.rulebase, output)]
    restated = {name for name, outcome in new.scored.items() if new.figures_for(outcome) is not outcome}
    pairs = {name: (name, name) for name in shared if name in before and name in after and name not in restated}
    if not pairs.keys() & new.risks.keys():
        pairs |= _rival_scores(old, new)
    changes = {label: _concordance_change(old, new, *names) for label, names in pairs.items()}
    return replace(
        _logic_diff(old.rulebase, new.rulebase),
        figures={label: _paired_figures(before[was], after[now]) for label, (was, now) in pairs.items()},
        concordance_changes={label: change for label, change in changes.items() if change},
        flips={name: _flips(old, new, name) for name in shared},
    )


def _rival_scores(old: Trial, new: Trial) -> dict[str, tuple[str, str]]:
    """The two scores to compare where their names differ: each rulebase's risk, or else its last number."""

    def leading(trial: Trial) -> list[str]:
        outputs = [each.output for each in trial.risks.values() if each.known.any()]
        numbers = [output.name for output in reversed(outputs) if output.kind == "number"]
        return [*(output.name for output in outputs if output.risk), *numbers][:1]

    return {f"{was} → {now}": (was, now) for was in leading(old) for now in leading(new)}


def _concordance_change(old: Trial, new: Trial, was: str, now: str) -> Figure | None:
    before, after = old.scored[was], new.scored[now]
    events = [each.outcomes.against and replace(each.outcomes.against, horizon=None) for each in (before, after)]
    if events[0] != events[1]:
        return None
    return after.outcomes.ranking_change(before.predictions, after.predictions, before.known & after.known)


def _has_like(rulebase: Rulebase, output: Output) -> bool:
    return any((other.name, other.kind) == (output.name, output.kind) for other in rulebase.outputs)


def _paired(old: dict[str, Any], new: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {key: (old.get(key), new.get(key)) for key in new | old}


def _paired_figures(old: OutputScores, new: OutputScores) -> dict[str, tuple[Compared, Compared]]:
    has_guesses = any(each.scores.answered.rest.count for each in (old, new))

    def figures(scored: OutputScores) -> dict[str, Compared]:
        cost = {} if scored.mean_cost is None else {"Mean test cost a case": scored.mean_cost}
        return scored.scores.compared(has_guesses) | cost

    return _paired(figures(old), figures(new))


def _flips(old: Trial, new: Trial, output: str) -> pl.DataFrame:
    results = {
        f"{side}_{part}": getattr(trial.decisions[output], part)
        for side, trial in (("old", old), ("new", new))
        for part in ("answer", "guess", "rule")
    }
    truth = {"truth": new.frame[output]} if output in new.frame else {}
    if output in new.risks:
        truth = {"truth": new.risks[output].outcomes.column.cast(pl.String)}
    table = pl.DataFrame(truth | results).with_columns(
        pl.selectors.enum().cast(pl.String), pl.selectors.list().cast(pl.List(pl.String)).list.sort().list.join(", ")
    )
    differs = [pl.col(f"old_{part}").ne_missing(pl.col(f"new_{part}")) for part in ("answer", "guess")]
    return table.with_row_index("row", 1).filter(pl.any_horizontal(differs))


def _logic_diff(old: Rulebase, new: Rulebase) -> Diff:
    sums = {output.name for output in new.outputs if output.is_sum}
    rules = tuple(
        change
        for output, (before, after) in _paired(old.rules_for, new.rules_for).items()
        for change in _rule_changes(before or (), after or (), order_matters=output not in sums)
    )
    texts = _paired(_declarations(old), _declarations(new)).values()
    changed = {rule.output for change in rules for rule in (change.old, change.new) if rule}
    risks = (output.name for output in new.outputs if output.risk and output.name not in changed)
    unfitted = {name: score for name in risks if (score := sum_behind(new, name)) and score in changed}
    return Diff(rules, tuple((before, after) for before, after in texts if before != after), unfitted)


def _declarations(rulebase: Rulebase) -> dict[Any, str]:
    markers = {} if rulebase.missing is None else {None: f"missing {set_text(tuple(sorted(rulebase.missing)))}"}
    return {name: _declaration_text(declared) for name, declared in rulebase.declared.items()} | markers


def _declaration_text(declared: Input | Let | Output) -> str:
    """The parts of a declaration that bear on results."""
    if isinstance(declared, Let):
        return f"let {name_text(declared.name)} = {node_text(declared.expression)}"
    categories = f" {set_text(tuple(sorted(declared.categories)))}" if declared.categories else ""
    parts = [type_text(declared) + categories]
    if declared.unit:
        parts.append(f"unit {quoted(declared.unit)}")
    if isinstance(declared, Input) and declared.range:
        parts.append(f"range {' to '.join(map(value_text, declared.range))}")
    if isinstance(declared, Input) and declared.missing:
        parts.append(f"missing {set_text(tuple(sorted(declared.missing)))}")
    if isinstance(declared, Output) and declared.least is not None:
        parts.append(f"at least {value_text(declared.least)}")
    return f"{type(declared).__name__.lower()} {name_text(declared.name)}: {', '.join(parts)}"


def _logic(rule: Rule) -> Hashable:
    """What a rule says, whatever the order of its conditions and of their values."""
    return _conditions(rule), rule.amount


def _conditions(rule: Rule) -> Hashable:
    return frozenset(map(_meaning, one_sided(tuple(conjuncts(rule.conditions)))))


def _meaning(test: Condition) -> Hashable:
    match test:
        case Member(name, values, negated):
            return name, frozenset(values), negated
        case TextTest(name, comparator, values):
            return name, frozenset(map(caseless, values)), comparator
    return test


# Learning again renumbers the rules, so an id is the weakest sign that two rules are the same one.
LIKENESSES: tuple[Callable[[Rule], Hashable], ...] = (
    _logic,
    lambda rule: (frozenset(names_in(*rule.conditions)), rule.amount),
    lambda rule: (_conditions(rule), names_in(rule.conclusion)),
    lambda rule: rule.id,
)


def matching_rules(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> dict[int, int]:
    """For the position of each new rule that has one, the position of its old self."""
    found: dict[int, int] = {}
    for likeness in LIKENESSES:
        waiting = defaultdict[Hashable, deque[int]](deque)
        taken = set(found.values())
        for position, rule in enumerate(old):
            if position not in taken:
                waiting[likeness(rule)].append(position)
        for position, rule in enumerate(new):
            if position not in found and (alike := waiting[likeness(rule)]):
                found[position] = alike.popleft()
    return dict(sorted(found.items()))


def _rule_changes(old: tuple[Rule, ...], new: tuple[Rule, ...], order_matters: bool) -> Iterator[RuleChange]:
    matches = matching_rules(old, new)
    order = list(matches.values())
    blocks = SequenceMatcher(None, order, sorted(order), autojunk=False).get_matching_blocks()
    in_place = {position for start, _, size in blocks for position in order[start : start + size]}
    yield from (RuleChange("removed", old[position], None) for position in sorted(set(range(len(old))) - set(order)))
    for position, rule in enumerate(new):
        if position not in matches:
            yield RuleChange("added", None, rule)
            continue
        before = old[matches[position]]
        moved = order_matters and matches[position] not in in_place
        if _logic(before) != _logic(rule):
            yield RuleChange("changed and moved" if moved else "changed", before, rule)
        elif moved:
            yield RuleChange("moved", before, rule)
