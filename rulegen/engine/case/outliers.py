"""Valid values that lie so far from those learned from that they may be slips, or in another unit."""

from collections.abc import Iterator

from rulegen.engine.case.result import Result
from rulegen.model import Compare, Constant, Name
from rulegen.model.text import number_text

FAR = 3  # times the width of the usual range, beyond its end
NARROW = 3  # the greatest ratio of the ends of a usual range that keeps well clear of 0


def outlier_cautions(result: Result) -> Iterator[str]:
    """A sentence for each value that lies far outside its usual range. No answer depends on them."""
    for declared in result.rulebase.inputs:
        value = result.readings[declared.name].value
        if declared.usual and isinstance(value, float) and is_far_out(value, *declared.usual):
            code = Compare(Name(declared.name), "=", Constant(value))
            if any(code in rule.conditions for rule in result.rulebase.rules):  # such as -888, with its own line
                continue
            low, high = declared.usual
            yield (
                f"Check {declared.name}: {number_text(value)} is far {'below' if value < low else 'above'} the usual "
                f"{number_text(low)} to {number_text(high)} {declared.unit or ''}".rstrip()
                + ". Is it mistyped, or in another unit?"
            )


def is_far_out(value: float, low: float, high: float) -> bool:
    """Whether a value lies far outside the usual range from `low` to `high`, unless that has no width.

    A pressure of 12 is not many widths below 90 to 174, so the low side of such a range is judged by ratio. A range
    from 1 is spared that, as it is mostly a count that can well be 0.
    """
    margin = FAR * (high - low)
    is_clear_of_zero = 0 < low != 1 and high <= NARROW * low
    least = low * (low / high) ** 2 if is_clear_of_zero else low - margin
    return margin > 0 and not least <= value <= high + margin
