"""What each control on a rule or a card does. From its form's fields, it gives the edited rulebase and what it did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from rulegen.engine.blocks import Block
from rulegen.errors import OptionError
from rulegen.evaluation.evidence import one_sided
from rulegen.model import (
    Comparator,
    Compare,
    Condition,
    Constant,
    Has,
    Input,
    Kind,
    Name,
    Not,
    Rule,
    Rulebase,
    Steps,
    TextTest,
    Value,
    kind_of,
)
from rulegen.model.expressions import TextComparator
from rulegen.report.bands import Band, Partition
from rulegen.report.card import CardBlock, is_point_score, points_card
from rulegen.report.rule_words import value_words
from rulegen.review.editing import bands, edits
from rulegen.review.editing.merging import both_notes
from rulegen.review.editing.revision import Revision
from rulegen.review.editing.risks import risks_of
from rulegen.review.keys import band_key, block_key, condition_key, key, keyed_rules
from rulegen.values.reading import read_value

Item = TypeVar("Item")
Fields = Mapping[str, str]

ORDERINGS: tuple[Comparator, ...] = ("=", "!=", "<", "<=", ">", ">=")
TEXT_TESTS: tuple[TextComparator, ...] = ("=", "!=", "starts with", "contains")
COMPARATORS: dict[Kind, Sequence[str]] = {
    "number": ORDERINGS,
    "date": ORDERINGS,
    "time": ORDERINGS,
    "category": ("=", "!="),
    "text": TEXT_TESTS,
    "set": ("has", "lacks"),
}


class Edited(NamedTuple):
    rulebase: Rulebase
    words: str


Control = Callable[[Revision, Fields], Edited]
CONTROLS: dict[str, Control] = {}


def control(function: Control) -> Control:
    CONTROLS[function.__name__] = function
    return function


def _chosen(choices: Mapping[str, Item], fields: Fields, field: str) -> Item:
    if not fields.get(field):
        raise OptionError(f"choose the {field}.")
    if fields[field] not in choices:
        raise OptionError(f"that {field} is not there, so nothing was changed. Choose another.")
    return choices[fields[field]]


def _rule(revision: Revision, fields: Fields) -> Rule:
    return _chosen(keyed_rules(revision.rulebase.rules), fields, "rule")


def _among(conditions: Sequence[Condition], fields: Fields) -> Condition:
    return _chosen({condition_key(condition): condition for condition in conditions}, fields, "condition")


def _position(places: int, fields: Fields) -> int:
    return _chosen({str(position): position for position in range(places)}, fields, "position")


def _value(declared: Input, text: str) -> Value:
    """The typed value, read as a case's would be, so with any decimal comma or the declared unit."""
    one_box = replace(declared, kind="category") if declared.kind == "set" else declared
    reading = read_value(one_box, text, missing=())
    if reading.problem:
        raise OptionError(f"{reading.problem}.")
    if reading.value is None or isinstance(reading.value, tuple):
        raise OptionError(f"give one plain value for {declared.name}.")
    return reading.value


def _number(name: str, text: str, unit: str | None = None) -> float:
    number = _value(Input(name, "number", unit=unit), text)
    assert isinstance(number, float)
    return number


def _value_of(revision: Revision, name: str, text: str) -> Value:
    """The value typed for a name. A risk is typed as a percentage."""
    if name not in risks_of(revision.rulebase):
        return _value(revision.testable[name], text)
    if not 0 <= (percent := _number(name, text, "%")) <= 100:
        raise OptionError("a risk lies from 0% to 100%. Give one within those.")
    return float(f"{percent / 100:.15g}")


def _condition(revision: Revision, fields: Fields) -> Condition:
    subjects = {key(name): given for name, given in revision.testable.items() if given.kind in COMPARATORS}
    subject = _chosen(subjects, fields, "input")
    if fields.get("comparison") not in COMPARATORS[subject.kind]:
        raise OptionError(f"{subject.name} is a {subject.kind}, and cannot be compared so. Choose another comparison.")
    value = _value_of(revision, subject.name, fields.get("value", ""))
    if subject.kind == "set":
        has = Has(subject.name, str(value))
        return has if fields["comparison"] == "has" else Not(has)
    if subject.kind == "text":
        return TextTest(
            subject.name, _chosen({str(each): each for each in TEXT_TESTS}, fields, "comparison"), (str(value),)
        )
    comparator = _chosen({str(each): each for each in ORDERINGS}, fields, "comparison")
    return Compare(Name(subject.name), comparator, Constant(value))


def _concluding(revision: Revision, rule: Rule, fields: Fields) -> Rule:
    output = revision.rulebase.output(rule.output)
    typed = fields.get("conclusion", "")
    if output.is_sum:
        return _with_steps(revision, rule.with_points(_number("the amount", typed, output.unit)), fields)
    value = _value_of(revision, rule.output, typed)
    return replace(rule, conclusion=Constant(value), sign="+=" if output.adds else "=")


def _with_steps(revision: Revision, rule: Rule, fields: Fields) -> Rule:
    if not isinstance(steps := rule.conclusion, Steps):
        return rule
    unit = revision.testable[steps.subject.name].unit if isinstance(steps.subject, Name) else None
    step = _number("the step", fields.get("step", ""), unit)
    start = _number("the start", fields.get("start", ""), unit)
    limit = _number("the end", fields["limit"], unit) if fields.get("limit", "").strip() else None
    return replace(rule, conclusion=replace(steps, step=step, start=start, limit=limit))


@control
def move_threshold(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    test = _chosen(edits.thresholds(rule), fields, "condition")
    if isinstance(test.left, Name):
        value = _value_of(revision, test.left.name, fields.get("value", ""))
    else:
        value = _value(Input("the threshold", kind_of(test.right, {})), fields.get("value", ""))
    rulebase = revision.rulebase
    moved = bands.with_shared_edge(rulebase, rule, test, value) if rulebase.output(rule.output).is_sum else None
    moved = moved or edits.replacing(rulebase, rule, edits.with_threshold(rule, test, value))
    return Edited(moved, f"Moved a threshold of {rule.id}.")


@control
def drop_condition(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    shorter = edits.without_condition(rule, _among(one_sided(rule.conditions), fields))
    return Edited(edits.replacing(revision.rulebase, rule, shorter), f"Dropped a condition from {rule.id}.")


@control
def restore_condition(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    longer = edits.with_conditions(rule, _among(edits.dropped(rule), fields))
    return Edited(edits.replacing(revision.rulebase, rule, longer), f"Restored a condition to {rule.id}.")


@control
def add_condition(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    if rule.is_otherwise:
        raise OptionError("an 'otherwise' takes no conditions. Add a rule instead.")
    longer = edits.with_conditions(rule, _condition(revision, fields))
    return Edited(edits.replacing(revision.rulebase, rule, longer), f"Added a condition to {rule.id}.")


@control
def conclude(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    what = "the conclusion of" if rule.sign == "=" else "what is added by"
    return Edited(
        edits.replacing(revision.rulebase, rule, _concluding(revision, rule, fields)), f"Changed {what} {rule.id}."
    )


@control
def move_rule(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    position = _position(len(revision.rulebase.rules_for[rule.output]), fields)
    return Edited(edits.placing(revision.rulebase, rule, position), f"Moved {rule.id} to place {position + 1}.")


@control
def remove_rule(revision: Revision, fields: Fields) -> Edited:
    rule = _rule(revision, fields)
    return Edited(edits.removing(revision.rulebase, rule), f"Removed {rule.id}.")


@control
def add_rule(revision: Revision, fields: Fields) -> Edited:
    rulebase = revision.rulebase
    output = _chosen({key(name): name for name in rulebase.rules_for}, fields, "output")
    position = _position(len(rulebase.rules_for[output]) + 1, fields)
    blank = Rule(edits.unused_id(rulebase), (_condition(revision, fields),), output, Constant(0.0))
    rule = _concluding(revision, blank, fields)
    return Edited(edits.placing(rulebase, rule, position), f"Added {rule.id}.")


def _block(revision: Revision, fields: Fields) -> CardBlock:
    rulebase = revision.rulebase
    cards = (points_card(rulebase, output) for output in rulebase.outputs if is_point_score(rulebase, output))
    return _chosen({block_key(each.block): each for card in cards for each in card.blocks}, fields, "block")


def _banded(revision: Revision, fields: Fields) -> tuple[Block, Partition]:
    shown = _block(revision, fields)
    if shown.partition is None or not bands.is_alone(shown.block):
        raise OptionError(f"the rules on {shown.name} are not plain bands. Edit them one by one.")
    return shown.block, shown.partition


def _band(partition: Partition, fields: Fields, field: str) -> Band:
    return _chosen({band_key(partition, band): band for band in partition.bands}, fields, field)


def _band_value(revision: Revision, partition: Partition, text: str) -> Value:
    """A value typed for a block, which must be one that its input accepts."""
    declared = revision.rulebase.declared[partition.name]
    return _value(declared if isinstance(declared, Input) else revision.testable[partition.name], text)


@control
def change_bands(revision: Revision, fields: Fields) -> Edited:
    """Each band has a field for its points, and one for the edge below it."""
    block, partition = _banded(revision, fields)
    changed = list(partition.bands)
    for place, band in enumerate(partition.bands):
        name = band_key(partition, band)
        if (typed := fields.get(f"points-{name}")) not in (None, value_words(band.points)):
            changed[place] = replace(changed[place], points=_number("the points", str(typed)))
        if band.low and (typed := fields.get(f"edge-{name}")) not in (None, value_words(band.low.value)):
            edge = _band_value(revision, partition, str(typed))
            assert isinstance(edge, float)
            changed = bands.with_edge(changed, band.low, edge)
    is_same = changed == list(partition.bands)
    edited = revision.rulebase if is_same else bands.with_bands(block, partition, changed)
    return Edited(edited, f"Changed the bands of {partition.name}.")


@control
def split_band(revision: Revision, fields: Fields) -> Edited:
    block, partition = _banded(revision, fields)
    parted = bands.split(partition, _band_value(revision, partition, fields.get("at", "")))
    return Edited(bands.with_bands(block, partition, parted), f"Split a band of {partition.name}.")


@control
def merge_bands(revision: Revision, fields: Fields) -> Edited:
    block, partition = _banded(revision, fields)
    joined = bands.merged(partition, _band(partition, fields, "band"), _band(partition, fields, "neighbour"))
    return Edited(bands.with_bands(block, partition, joined), f"Merged two bands of {partition.name}.")


@control
def write_as_bands(revision: Revision, fields: Fields) -> Edited:
    block, partition = _banded(revision, fields)
    return Edited(bands.with_bands(block, partition, partition.bands), f"Wrote {partition.name} as bands.")


@control
def remove_block(revision: Revision, fields: Fields) -> Edited:
    shown = _block(revision, fields)
    return Edited(edits.removing_all(revision.rulebase, shown.block.rules), f"Took {shown.name} off the card.")


@control
def note(revision: Revision, fields: Fields) -> Edited:
    """`was` is the note that the reviewer typed over. If it has changed since, the later one is kept as well."""
    rule = edits.written_with(revision.rulebase, _rule(revision, fields))[0]
    typed = _note_text(fields.get("note", ""))
    typed_over = _note_text(fields["was"]) if "was" in fields else rule.note
    kept = typed if typed_over == _note_text(rule.note or "") else both_notes(typed_over, rule.note, typed)
    words = f"Kept the note on {rule.id}" + ("." if kept == typed else ", with the one that was written meanwhile.")
    return Edited(edits.replacing(revision.rulebase, rule, replace(rule, note=kept)), words)


def _note_text(typed: str) -> str | None:
    return "\n".join(typed.strip().splitlines()) or None
