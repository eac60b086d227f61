"""How well a score puts the cases in order: the AUC or, with follow-up times, Harrell's or Wolbers' C."""

import numpy as np

from rulegen.statistics.cohort import Cohort, Floats, Mask, Positions, distinct
from rulegen.statistics.estimates import Estimate, wilson
from rulegen.statistics.survival import Attrition


def concordance(score: Floats, cohort: Cohort) -> Estimate | None:
    """Of the pairs in which one case is known to have had the event first, the share where it has the higher score.

    Equal scores count a half. Without times this is the AUC, with the interval of DeLong and others (1988).
    `None` if there is no such pair.
    """
    if (found := _with_influence(score, cohort)) is None:
        return None
    value, influence = found
    if min(value, 1 - value) < 1e-12:  # a perfect order has no variance, but a few cases do not prove it
        events = int(cohort.event.sum())
        fewest = events if cohort.time is not None else min(events, len(cohort) - events)
        return Estimate(float(round(value)), wilson(round(value) * fewest, fewest))
    low, high = Estimate.normal(value, cohort.standard_error(influence)).interval
    return Estimate(value, (max(low, 0.0), min(high, 1.0)))


def concordance_change(old: Floats, new: Floats, cohort: Cohort) -> Estimate | None:
    """The new score's concordance less the old one's, with an interval that allows for their sharing the cases."""
    before, after = _with_influence(old, cohort), _with_influence(new, cohort)
    if before is None or after is None:
        return None
    return Estimate.normal(after[0] - before[0], cohort.standard_error(after[1] - before[1]))


def _with_influence(score: Floats, cohort: Cohort) -> tuple[float, Floats] | None:
    """The concordance, and how far each row moves it."""
    rank, alike, place = cohort.condensed(np.unique(score, return_inverse=True)[1])
    assert alike.weight is not None
    if alike.time is None:
        partners, agreeing = _pairs(rank, alike.event, alike.weight)
    else:
        partners, agreeing = _timed_pairs(rank, alike)
    pairs = float((alike.weight * partners).sum()) / 2  # `@` would wait for BLAS to wake its threads
    if pairs <= 1e-12 * float((alike.weight * alike.event).sum()):  # what is left of taking pairs away
        return None
    value = float((alike.weight * agreeing).sum()) / 2 / pairs
    influence = cohort.weights * (agreeing - value * partners)[place] / pairs
    if cohort.time is None:  # DeLong's variances are those of a sample
        sample = np.where(alike.event, np.count_nonzero(cohort.event), np.count_nonzero(~cohort.event))
        influence *= np.sqrt(sample / np.maximum(sample - 1, 1))[place]
    return value, influence


def _pairs(rank: Positions, event: Mask, weight: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of the rows with the other outcome, and of those that the score orders rightly."""
    events = np.bincount(rank, weight * event)
    others = np.bincount(rank, weight * ~event)
    others_below = others.cumsum() - others / 2
    events_above = events[::-1].cumsum()[::-1] - events / 2
    return np.where(event, others.sum(), events.sum()), np.where(event, others_below[rank], events_above[rank])


def _timed_pairs(rank: Positions, cohort: Cohort) -> Floats:
    """As `_pairs`. A case that was last seen at the time of an event outlasted it; two events at once are no pair.

    An event is paired only with rows that had entered by then. It is also paired with the earlier competing events
    (Wolbers and others, 2009), each weighted by its chance of still being observed.
    """
    times, moment = cohort.timeline
    event, weight = cohort.event, cohort.weights
    failing = weight * event
    order = 2 * moment + ~event + 1
    earlier, later = _ordered_pairs(rank, order, failing, weight)
    pairs = earlier + event * later
    if cohort.entry is not None:  # take away the pairs of a copy of each row that is last seen at its entry
        rows, none = len(cohort), np.zeros(len(cohort))
        order = np.append(order, 2 * cohort.first_moment)
        earlier, later = _ordered_pairs(np.tile(rank, 2), order, np.append(failing, none), np.append(none, weight))
        pairs -= earlier[:, rows:] + event * later[:, :rows]
    if cohort.competing is not None:  # these come before the event, so time runs backwards
        observed = Attrition.of(cohort).observed[moment]
        staying = cohort.competing / observed
        earlier, later = _ordered_pairs(rank, len(times) - moment, failing * observed, weight * staying)
        pairs += staying * earlier + event * observed * later
    return np.asarray(pairs)


def _ordered_pairs(rank: Positions, order: Positions, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """For each row, the `first` weight of the rows before it in the order, and the `second` weight of those after it.

    Each has shape (2, rows): all of that weight, and the part in pairs whose earlier row ranks higher.
    Two unequal ranks first differ at one bit, so a pass for each bit meets every pair once.
    """

    def within(block: Positions, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        one_each, place = distinct(block * (order.max(initial=0) + 1) + order)
        starts = np.append(0, np.bincount(block[one_each]).cumsum())
        firsts, seconds = (np.append(0, np.bincount(place, each).cumsum()) for each in (first, second))
        return firsts[place] - firsts[starts][block], seconds[starts[1:]][block] - seconds[place + 1]

    all_earlier, all_later = within(np.zeros_like(rank), first, second)
    higher_earlier, lower_later = (level / 2 for level in within(rank, first, second))
    for bit in range(int(rank.max(initial=0)).bit_length()):
        is_higher = (rank >> bit & 1) == 1
        earlier, later = within(rank >> bit + 1, first * is_higher, second * ~is_higher)
        higher_earlier += earlier * ~is_higher
        lower_later += later * is_higher
    return np.array([all_earlier, higher_earlier]), np.array([all_later, lower_later])
