"""Kernels that say how a rule list treats each row. Sets of rows are bitsets, 64 rows a word."""

from typing import NamedTuple

from rulegen.learning.kernels import MISSING, Array, inlined, kernel, lowest_bit


class Ground(NamedTuple):
    """The cases that a rule list is fitted to."""

    bins: Array  # [column, row]
    offsets: Array  # where each column's bins start in `up_to`
    unordered: Array
    unnamed: Array  # by column: the bin of categories too rare to name in a rule, or 0
    dearness: Array  # by column: the price of a test on it, as a multiple of the price of a condition
    value_price: Array  # by column: the same for each category that a test lists after its first
    up_to: Array  # [bin, word]: the rows with a known value in that bin or below
    everyone: Array
    losses: Array  # [class, row]; or, for a number, each row's outcome and its weight
    power: int  # 0 for classes; 1 or 2 for the absolute or squared error of a number


class Standing(NamedTuple):
    """How a rule list treats each row. Its last rule is the `otherwise`."""

    values: Array  # by rule
    sizes: Array
    covers: Array  # [rule, word]
    reach: Array  # [rule, word]: the rows that no rule above takes
    savings: Array  # by rule: how much the loss would grow without it
    owner: Array  # by row: the first rule that applies
    heir: Array  # the second
    loss: Array
    fallback: Array  # the loss under the heir


@inlined
def loss_of(row: int, value: float, losses: Array, power: int) -> float:
    if power == 0:
        return losses[int(value), row]  # type: ignore[no-any-return]
    error = abs(losses[0, row] - value)
    return losses[1, row] * (error * error if power == 2 else error)  # type: ignore[no-any-return]


@kernel
def index_bins(bins: Array, offsets: Array, up_to: Array) -> None:
    for column in range(len(bins)):
        for row in range(bins.shape[1]):
            if bins[column, row] != MISSING:
                up_to[offsets[column] + bins[column, row], row >> 6] |= 1 << (row & 63)
        for place in range(offsets[column] + 1, offsets[column + 1]):
            for word in range(up_to.shape[1]):
                up_to[place, word] |= up_to[place - 1, word]


@kernel
def settle(ground: Ground, standing: Standing, once: Array, twice: Array) -> float:
    """Fill in a standing from its values and covers, and return its loss."""
    total, losses, power = 0.0, ground.losses, ground.power
    for rule in range(len(standing.values)):
        value = standing.values[rule]
        for word in range(len(once)):
            standing.reach[rule, word] = ~once[word]
            cover = standing.covers[rule, word] & ~twice[word]
            first, second = cover & ~once[word], cover & once[word]
            once[word], twice[word] = once[word] | cover, twice[word] | second
            while first:
                row, first = 64 * word + lowest_bit(first), first & (first - 1)
                standing.owner[row], standing.loss[row] = rule, loss_of(row, value, losses, power)
                total += standing.loss[row]
            while second:
                row, second = 64 * word + lowest_bit(second), second & (second - 1)
                standing.heir[row], standing.fallback[row] = rule, loss_of(row, value, losses, power)
                standing.savings[standing.owner[row]] += standing.fallback[row] - standing.loss[row]
    return total
