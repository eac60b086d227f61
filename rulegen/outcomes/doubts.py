"""Signs, in the other columns of a table, that it answers another question than the one that was put.

Where two readings are plausible and would give different rules, the user is asked which is meant.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from shlex import quote

import numpy as np
import polars as pl

from rulegen.advice.outcomes import NO_WORDS, YES_WORDS, names_a_follow_up, names_a_status, status_word
from rulegen.outcomes.base import Outcomes
from rulegen.outcomes.classes import ClassOutcomes
from rulegen.outcomes.events import EventOutcomes
from rulegen.outcomes.numbers import NumberOutcomes
from rulegen.outcomes.status import rows_by_value, unclear_event, usual_event
from rulegen.statistics import Cohort, Floats, Mask, concordance

ROWS_COMPARED = 5000
FEWEST_COMPARED = 30
MOST_STATUSES = 3  # censored, the event, and one that competes with it
FEW_TIMES = 5
SOONER = 0.55  # the least chance, in its interval, that a case with the event has the shorter time of a pair
MUCH_SOONER = 0.65
EARLY, LONG_TAIL = 0.15, 3  # times the usual follow-up of a case without the event
SAME_ORDER = 0.9  # a rank correlation with the follow-up, far above that of anything known at its start
SAME_TIMES = 0.3  # of the rows, in which the time to another event is the follow-up itself
FEW_EXCEPTIONS = 0.1  # of the rarer status
LUCKY_ORDER = 0.05  # of the rows; by chance at least so many would have an entry after their follow-up's end
SLIPS = 0.005  # of the rows
FORETOLD = 4  # standard errors


@dataclass
class Screening:
    """`left_out` has the columns that cannot be inputs, and `suspects` those that may give the outcome away, each with
    words that read on from its name. `questions` are for the user to settle with an option.
    """

    left_out: dict[str, str] = field(default_factory=dict)
    suspects: dict[str, str] = field(default_factory=dict)
    questions: list[str] = field(default_factory=list)


def screened(outcomes: Outcomes, inputs: pl.DataFrame, is_event_named: bool, is_task_named: bool) -> Screening:
    """`inputs` has the rows of the `outcomes`, and the columns that the user has not spoken of."""
    if len(inputs) > ROWS_COMPARED:
        rows = np.sort(np.random.default_rng(0).choice(len(inputs), ROWS_COMPARED, replace=False))
        outcomes, inputs = outcomes.at(rows), inputs[rows]
    found = Screening()
    if isinstance(outcomes, EventOutcomes) and outcomes.time is not None:
        _screen_beside_a_follow_up(found, outcomes, inputs, is_event_named)
    elif isinstance(outcomes, NumberOutcomes):
        _screen_for_a_status(found, outcomes, inputs, is_task_named)
    elif isinstance(outcomes, EventOutcomes | ClassOutcomes) and _is_status(outcomes.column):
        _screen_for_a_follow_up(found, outcomes.column, inputs)
    return found


def _screen_for_a_follow_up(found: Screening, status: pl.Series, inputs: pl.DataFrame) -> None:
    """Ask about a column that is plainly the follow-up, and name each that is shaped like one."""
    rows_of = rows_by_value(status)
    if len(rows_of) < 2:
        return
    counts = {value: int(rows.sum()) for value, rows in rows_of.items()}
    event = rows_of[usual_event(counts)]
    for name, option, times in _spans(inputs):
        is_named = names_a_follow_up(name, status.name)
        is_shaped_so = _is_cut_short(times, event)
        sooner = _sooner(times, event) if is_named or is_shaped_so else 0.5
        if is_named and names_a_status(status.name):  # either value may then be the event
            sooner = max(sooner, _sooner(times, ~event))
        if _ends_together(times, event) or (is_named and sooner > SOONER):
            found.questions.append(
                f"{name} may be the follow-up of {status.name}, since it is shorter where the event happened. If so, "
                f"add --time {quote(option)}: as an input it gives the outcome away. If it is known beforehand, "
                f"add {_as_input(inputs[name])}. Or leave it out with --ignore {quote(name)}."
            )
        if is_shaped_so and sooner > MUCH_SOONER:
            found.suspects[name] = (
                f"is much shorter where the event happened, as a follow-up is. If it is one, add --time {quote(option)}"
            )


def _spans(inputs: pl.DataFrame) -> Iterator[tuple[str, str, Floats]]:
    """Each column that could be a follow-up, what to give `--time` for it, and its times."""
    dates = [column for column in inputs if column.dtype in (pl.Date, pl.Datetime)]
    for column in inputs.select(pl.selectors.numeric()):
        if column.n_unique() > FEW_TIMES and column.count() >= FEWEST_COMPARED and not (column < 0).any():
            yield column.name, column.name, _floats(column)
    for end in dates:
        starts = [each for each in dates if each is not end and (each.dt.date() <= end.dt.date()).all()]
        spans = {start.name: end.dt.epoch("d") - start.dt.epoch("d") for start in starts}
        if spans := {name: span for name, span in spans.items() if span.n_unique() > FEW_TIMES}:
            start = min(spans, key=lambda name: float(np.nanmean(_floats(spans[name]))))
            yield end.name, f"{start},{end.name}", _floats(spans[start])


def _sooner(times: Floats, event: Mask) -> float:
    """The least chance that the data allow for a row with the event to have a shorter time than one without."""
    rows = np.isfinite(times)
    found = concordance(-times[rows], Cohort(event[rows]))
    return found.interval[0] if found and rows.sum() >= FEWEST_COMPARED else 0.5


def _is_cut_short(times: Floats, event: Mask) -> bool:
    """Whether events come from the very start, while the other times have no long tail, as a study has an end."""
    events, others = (times[rows & np.isfinite(times)] for rows in (event, ~event))
    if min(len(events), len(others)) < FEW_TIMES:
        return False
    usual, longest = np.quantile(others, [0.5, 0.99])
    return bool(np.quantile(events, 0.1) < EARLY * usual and longest <= LONG_TAIL * usual)


def _ends_together(times: Floats, event: Mask) -> bool:
    """Whether all the cases without the event have the longest time, as where a study stops after a set period."""
    cut_short = event[times < np.nanmax(times)]
    return bool(len(cut_short) >= FEWEST_COMPARED <= (~event).sum() and cut_short.all())


def _screen_for_a_status(found: Screening, outcomes: NumberOutcomes, inputs: pl.DataFrame, is_stated: bool) -> None:
    target = outcomes.column.name
    for status in (each for each in inputs if names_a_status(each.name) and _is_status(each)):
        if not names_a_follow_up(target, status.name) or outcomes.truth.min() < 0:
            continue
        remedy = f"--target {quote(status.name)} --time {quote(target)}"
        if not is_stated and any(_sooner(outcomes.truth, rows) > SOONER for rows in rows_by_value(status).values()):
            found.questions.append(
                f"{target} may be a follow-up time, and {status.name} its status. As a plain number, the cases still "
                f"well when last seen would count as if they had the event then. If so, use {remedy}. If it is a "
                "plain number, add --task regression."
            )
        found.suspects[status.name] = f"may be the status at the end of {target}. If it is, use {remedy}"


def _screen_beside_a_follow_up(
    found: Screening, outcomes: EventOutcomes, inputs: pl.DataFrame, is_event_named: bool
) -> None:
    time = outcomes.time
    assert time is not None
    status = outcomes.column.name
    numbers = {each.name: _floats(each) for each in inputs.select(pl.selectors.numeric()) if not _is_status(each)}
    other_times = {name: values for name, values in numbers.items() if _is_often_the_same(values, time)}
    if outcomes.question.entry is None:
        _ask_about_entry(
            found, {name: each for name, each in numbers.items() if name not in other_times}, outcomes, inputs
        )
    copies = [
        name for name, values in numbers.items() if name in other_times or _rank_correlation(values, time) > SAME_ORDER
    ]
    found.left_out = {
        name: f"looks like the follow-up, which gives the outcome away (if it is not, add {_as_input(inputs[name])})"
        for name in copies
    }
    flags = [column for column in inputs if _is_status(column)]
    restated = {status: outcomes.column} | {name: pl.Series(values < time) for name, values in other_times.items()}
    if outcomes.competed is not None:
        restated[f"{status} or its competing event"] = pl.Series(outcomes.cohort.ended)
    for flag in flags:
        if source := next((name for name, each in restated.items() if _restates(flag, each)), None):
            found.left_out[flag.name] = f"all but restates {source} (to use it, add {_as_input(flag)})"
    inputs = inputs.drop(list(found.left_out))
    if outcomes.entry is None:
        _screen_ways_of_ending(found, outcomes, [flag for flag in flags if flag.name in inputs], bool(other_times))
    if not is_event_named:
        _ask_about_direction(found, outcomes, inputs)


def _is_often_the_same(values: Floats, time: Floats) -> bool:
    by_chance = np.mean(np.roll(values, len(time) // 2) == time)
    return bool(len(time) >= FEWEST_COMPARED and np.mean(values == time) > SAME_TIMES + by_chance)


def _ask_about_entry(
    found: Screening, numbers: dict[str, Floats], outcomes: EventOutcomes, inputs: pl.DataFrame
) -> None:
    """Ask about each column that is never later than the follow-up, although by chance it often would be."""
    assert outcomes.time is not None
    ends = np.sort(outcomes.time)
    for name, values in numbers.items():
        filled = values[np.isfinite(values)]
        if len(filled) < FEWEST_COMPARED or filled.min() < 0 or np.mean(values > outcomes.time) > SLIPS:
            continue
        by_chance = np.searchsorted(ends, filled).mean() / len(ends)
        is_proportional = _rank_correlation(values, outcomes.time) > 0.999
        if by_chance > max(LUCKY_ORDER, 10 / len(filled)) and not is_proportional:
            found.questions.append(
                f"{name} is never later than {outcomes.question.time}. If it is known only afterwards, add --ignore "
                f"{quote(name)}. If it is the time from which a row was at risk, add --entry {quote(name)}. If it "
                f"is an input that is known from the start, add {_as_input(inputs[name])}."
            )


def _screen_ways_of_ending(
    found: Screening, outcomes: EventOutcomes, flags: list[pl.Series], has_other_times: bool
) -> None:
    """The flags that tell which of the censored cases were cut short, as one for death does beside one for relapse."""
    assert outcomes.time is not None
    censored = ~outcomes.cohort.ended
    for flag in flags:
        for value, rows in rows_by_value(flag).items():
            sooner = _sooner(outcomes.time[censored], rows[censored])
            option = f"--competing {quote(f'{flag.name}={value}')}"
            is_named = status_word(value) not in NO_WORDS and names_a_status(flag.name)
            is_shaped_so = sooner > MUCH_SOONER and _is_cut_short(outcomes.time[censored], rows[censored])
            if (is_named and sooner > SOONER) or (is_shaped_so and has_other_times and outcomes.competed is None):
                found.questions.append(
                    f"{flag.name} may say how the follow-up ended: the censored cases with {flag.name} = {value} were "
                    f"followed less long. If it is an event that rules out {outcomes.column.name}, add {option}. If it "
                    f"is known from the start, add {_as_input(flag)}. Or leave it out with --ignore {quote(flag.name)}."
                )
            elif is_shaped_so:
                found.suspects[flag.name] = f"may say how the follow-up ended. If it is a competing event, add {option}"


def _ask_about_direction(found: Screening, outcomes: EventOutcomes, inputs: pl.DataFrame) -> None:
    """Ask if yes may mean still well: the supposed events come late, or the inputs foretell the other value."""
    assert outcomes.time is not None
    values = list(rows_by_value(outcomes.column))
    is_flag = all(status_word(value) in (*YES_WORDS, *NO_WORDS, "2") for value in values) and len(values) == 2
    is_plain = outcomes.entry is None and outcomes.competed is None
    if not (is_flag and is_plain) or _sooner(outcomes.time, outcomes.happened) > 0.5:
        return
    as_read, reversed_ = (
        _best_foretelling(inputs, outcomes.time, each) for each in (outcomes.happened, ~outcomes.cohort.ended)
    )
    comes_late = _sooner(outcomes.time, ~outcomes.cohort.ended) > MUCH_SOONER
    if reversed_ > max(FORETOLD, 1.5 * as_read) or (comes_late and as_read < max(FORETOLD, reversed_)):
        reason = f"The rows with {outcomes.question.event} look like cases that were still well when last seen. "
        found.questions.append(str(unclear_event(outcomes.column.name, values, reason)))


def _best_foretelling(inputs: pl.DataFrame, time: Floats, event: Mask) -> float:
    """The largest z of any one input against the martingale residuals of an event."""
    _, moment, leaving = np.unique(time, return_inverse=True, return_counts=True)
    residuals = event - np.cumsum(np.bincount(moment, event) / leaving[::-1].cumsum()[::-1])[moment]
    ranks = [column.rank() for column in inputs.select(pl.selectors.numeric())]
    ranks += (each == each.drop_nulls().mode().min() for each in inputs.select(pl.selectors.string()) if each.count())
    return float(max((abs(_correlation(each, residuals)) for each in ranks), default=0) * np.sqrt(len(time)))


def _restates(flag: pl.Series, status: pl.Series) -> bool:
    """Whether a flag all but determines a status, as `censored` does `died`. No input known beforehand does."""
    rarer = len(status) - int(status.unique_counts().to_numpy().max())
    pairs = pl.DataFrame({"value": flag, "status": status}).group_by("value", "status").len()
    exceptions = len(flag) - int(pairs.group_by("value").agg(pl.col("len").max())["len"].sum())
    return exceptions <= FEW_EXCEPTIONS * rarer if rarer >= FEWEST_COMPARED else rarer >= 10 and not exceptions


def _is_status(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.drop_nulls().n_unique() <= MOST_STATUSES


def _rank_correlation(first: Floats, second: Floats) -> float:
    rows = np.isfinite(first)
    return (
        _correlation(pl.Series(first[rows]).rank(), pl.Series(second[rows]).rank())
        if rows.sum() >= FEWEST_COMPARED
        else 0.0
    )


def _correlation(first: pl.Series, second: pl.Series | Floats) -> float:
    return float(pl.select(pl.corr(first.cast(pl.Float64), pl.Series(second))).fill_nan(0).item() or 0)


def _floats(column: pl.Series) -> Floats:
    return column.cast(pl.Float64).to_numpy()


def _as_input(column: pl.Series) -> str:
    kind = "number" if column.dtype.is_numeric() else "date" if column.dtype.is_temporal() else "category"
    return f"--type {quote(f'{column.name}={kind}')}"
