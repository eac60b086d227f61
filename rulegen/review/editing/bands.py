"""Editing the bands of a card's block. They are rewritten together, so that a case still finds exactly one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rulegen.engine.blocks import Block, blocks
from rulegen.errors import OptionError
from rulegen.model import Compare, Constant, Name, Rule, Rulebase, Steps, Value
from rulegen.report.bands import Band, Edge, Partition, holds_number, number_words, partition_of
from rulegen.review.editing import edits


def with_edge(bands: Sequence[Band], old: Edge, value: float) -> list[Band]:
    """The bands with one edge moved. Its value stays on the same side."""
    new = old._replace(value=value)
    return [
        replace(band, low=new if band.low is old else band.low, high=new if band.high is old else band.high)
        for band in bands
    ]


def split(partition: Partition, value: Value) -> list[Band]:
    """The bands with one that starts at a number, or one for a category alone. It has the points that it had."""
    named = next((band for band in partition.bands if value in band.values), None)
    if named and named.values[1:]:
        rest = tuple(each for each in named.values if each != value)
        return _in_place_of(partition.bands, named, replace(named, values=rest), Band(named.points, values=(value,)))
    for band in partition.stretches:
        is_edge = any(edge and edge.value == value for edge in (band.low, band.high))
        if isinstance(value, float) and holds_number(band, value) and not is_edge:
            edge = Edge(value, _are_closed_below(partition))
            return _in_place_of(partition.bands, band, replace(band, high=edge), Band(band.points, (), edge, band.high))
    raise OptionError("the bands are parted there already. Choose another value.")


def merged(partition: Partition, gone: Band, kept: Band) -> list[Band]:
    """The bands with the cases of one given to another, and so to its points."""
    if gone is kept:
        raise OptionError("that is the same band twice. Choose two.")
    if len(partition.bands) == 2:
        raise OptionError("with one band left, every case would get the same points. Remove the input instead.")
    codes = [value for value in gone.values if isinstance(value, float)]
    if gone.values and kept.values:
        joined = replace(kept, values=(*kept.values, *gone.values))
    elif gone.low and gone.low == kept.high:
        joined = replace(kept, high=gone.high)
    elif gone.high and gone.high == kept.low:
        joined = replace(kept, low=gone.low)
    elif codes and kept.is_stretch and all(holds_number(kept, code) for code in codes):
        joined = kept
    else:
        raise OptionError("those bands are not neighbours. Merge those between them first, or give both one number.")
    return _in_place_of(_in_place_of(partition.bands, gone), kept, joined)


def with_bands(block: Block, old: Partition, bands: Sequence[Band]) -> Rulebase:
    """The block's rulebase with a rule for each band that needs one. Rules keep their ids, notes and places."""
    new = Partition(old.name, tuple(bands))
    _refuse_empty_stretches(new)
    rulebase = block.rulebase
    spare = list(block.rules)
    place = rulebase.rules.index(spare[0])
    for band in _needing_rules(new):
        rules = list(rulebase.rules)
        if rule := next((rule for rule in band.rules if rule in spare), None):
            spare.remove(rule)
            place = rules.index(rule)
            rules[place] = _rewritten(rule, old, new, band)
        else:
            rule = Rule(edits.unused_id(rulebase), new.conditions(band), block.rules[0].output, Constant(0.0))
            rules.insert(place, rule.with_points(band.points))
        rulebase = replace(rulebase, rules=tuple(rules))
        place += 1
    return edits.removing_all(rulebase, spare)


def with_shared_edge(rulebase: Rulebase, rule: Rule, test: Compare, value: Value) -> Rulebase | None:
    """The rulebase with a rule's threshold moved in the next band's rule too; None unless they share it as an edge."""
    block = next(block for block in blocks(rulebase, rule.output) if rule in block.rules)
    partition = partition_of(block) if is_alone(block) else None
    if not (partition and isinstance(value, float) and test.left == Name(partition.name)):
        return None
    if any(isinstance(each.conclusion, Steps) for each in block.rules):
        return None
    if sorted(each.id for band in partition.bands for each in band.rules) != sorted(each.id for each in block.rules):
        return None  # the rules overlap, as the rungs of a ladder do
    for lower, upper in pairwise(partition.stretches):
        is_shared = lower.rules and upper.rules and rule in (*lower.rules, *upper.rules)
        if is_shared and upper.low and test.right == Constant(upper.low.value):
            return with_bands(block, partition, with_edge(partition.bands, upper.low, value))
    return None


def is_alone(block: Block) -> bool:
    """Whether the block's rules conclude nothing else, so that they can be rewritten."""
    return all(len(edits.written_with(block.rulebase, rule)) == 1 for rule in block.rules)


def _in_place_of(bands: Sequence[Band], old: Band, *new: Band) -> list[Band]:
    return [each for band in bands for each in (new if band is old else (band,))]


def _are_closed_below(partition: Partition) -> bool:
    """Whether a new edge's value should be in the upper band, as it is unless all the others' are in the lower."""
    sides = [band.low.is_in_upper for band in partition.stretches if band.low]
    return any(sides) or not sides


def _refuse_empty_stretches(partition: Partition) -> None:
    for band in partition.stretches:
        if band.low and band.high and band.low.value >= band.high.value and not holds_number(band, band.low.value):
            ends = number_words(band.low.value), number_words(band.high.value)
            raise OptionError("a band would run from {} to {}. Keep the edges in order, or merge it.".format(*ends))


def _needing_rules(partition: Partition) -> list[Band]:
    """A band of no points needs no rule, unless it had one, or it could not be told from another that has none."""
    needing: list[Band] = []
    without: list[Band] = []
    for band in partition.bands:
        is_alike = any((band.low and band.low == each.high) or (band.values and each.values) for each in without)
        had_one = [rule.points for rule in band.rules] == [0]
        is_last_chance = band is partition.bands[-1] and not needing
        (needing if band.points or had_one or is_alike or is_last_chance else without).append(band)
    return needing


def _rewritten(rule: Rule, old: Partition, new: Partition, band: Band) -> Rule:
    """The rule of a band. Its conditions stay as they were written, if they still pick out the band's cases."""
    had = [old.conditions(each) for each in old.bands if rule in each.rules]
    if had != [new.conditions(band)] or isinstance(rule.conclusion, Steps):
        rule = replace(rule, conditions=new.conditions(band), conclusion=Constant(0.0))
    return rule if rule.points == band.points else rule.with_points(band.points)
