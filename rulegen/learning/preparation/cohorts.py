"""What can make a table of events mislead: a follow-up among the inputs, and too few events."""

import re
from shlex import quote

import polars as pl

from rulegen.advice.outcomes import CENSORED_WORDS, EVENT_WORDS, IN_UNIT
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.objectives.base import Objective
from rulegen.learning.objectives.choice import ChosenObjective
from rulegen.learning.objectives.risk import Risk
from rulegen.learning.options import Options
from rulegen.learning.preparation.inputs import wanted_columns
from rulegen.model import Rulebase
from rulegen.model.text import plural
from rulegen.outcomes.event_columns import follow_up_column, status_word

MOST_STATUSES = 3  # censored, the event, and one that competes with it
NAMES_STATUS = re.compile(r"(.*[ ._-]|f)?(status|stat|event|death|dead|died|cens|censor|censored)", re.IGNORECASE)
NAMES_ANY_TIME = re.compile(rf"(time|days|months){IN_UNIT}", re.IGNORECASE)
NAMES_PERIOD = re.compile(r"(hour|day|week|month|year)s?|time|duration", re.IGNORECASE)
NAMES_LONG_PERIOD = re.compile(r"years|duration", re.IGNORECASE)  # not weeks, which are few in a baby at risk
NAMES_LAST_DAY = re.compile(
    r"(date[ ._-]?(of[ ._-]?)?)?(last[ ._-]?(seen|contact|follow.?up)|follow.?up|death|exit|censor\w*)([ ._-]?date)?",
    re.IGNORECASE,
)
SOONER = 0.85  # the mean time of the cases with the event, over that of the others
SAME_ORDER = 0.9  # a rank correlation with the follow-up, far above that of anything known at its start
FEW_EXCEPTIONS = 0.1  # of the rarer status
FEWEST_COMPARED = 30
ROWS_COMPARED = 2000
EVENTS_AN_INPUT = 10  # Peduzzi and others, 1996


def stray_follow_up(
    frame: pl.DataFrame, chosen: ChosenObjective, options: Options, kept: Rulebase
) -> tuple[dict[str, str], list[str]]:
    """Columns to leave out, with the reason, and cautions. A follow-up is known only once the outcome is."""
    name = options.target
    spoken_of = {*wanted_columns(options, kept), *chosen.used_up, options.weight, options.group} - {name}
    frame = frame.select(column for column in frame if column.name not in spoken_of)
    if chosen.objective.task == "regression":
        statuses = [column.name for column in frame if NAMES_STATUS.fullmatch(column.name) and _is_status(column)]
        status = next((each for each in statuses if each != name and follow_up_column(frame[[each, name]], each)), None)
        if status is None:
            return {}, []
        caution = (
            f"{name} looks like a follow-up time, and {status} like its status. Learned as a plain number, the cases "
            f"still well when last seen count as if they had the event then. "
            f"Use --target {quote(status)} --time {quote(name)}."
        )
        return {status: "looks like the status at the end of the follow-up"}, [caution]
    if not _is_status(frame[name]):
        return {}, []
    found = _follow_up_in(frame, name)
    suspects = [found[0]] if found else []
    if chosen.follow_up is not None:
        suspects += _copies_of(pl.Series(chosen.follow_up), frame)
        return _giving_away(frame, suspects) | _restated_statuses(frame, name), []
    if found is None:
        return {}, []
    column, spelled = found
    if column == spelled:
        suspects += _copies_of(frame[column], frame)
    caution = (
        f"{column} looks like the follow-up of {name}, so it is no input. Cases that were followed only briefly count "
        f"as free of the event, which understates the risks. Add --time {quote(spelled)}. If it is no follow-up, add "
        f"--type {quote(column)}={'number' if column == spelled else 'date'}."
    )
    return _giving_away(frame, suspects), [caution]


def _giving_away(frame: pl.DataFrame, names: list[str]) -> dict[str, str]:
    kinds = {name: "number" if frame[name].dtype.is_numeric() else "date" for name in names}
    return {
        name: f"looks like the follow-up, which gives the outcome away (if it is not, add --type {quote(name)}={kind})"
        for name, kind in kinds.items()
    }


def _copies_of(follow_up: pl.Series, frame: pl.DataFrame) -> list[str]:
    """The columns that hold the same time in another unit, or the time to another event of the same follow-up."""
    times = follow_up.head(ROWS_COMPARED)
    return [
        column.name
        for column in frame.head(ROWS_COMPARED).select(pl.selectors.numeric())
        if column.count() >= FEWEST_COMPARED
        and not _is_status(column)
        and (pl.select(pl.corr(column, times, method="spearman")).fill_nan(0).item() or 0) > SAME_ORDER
    ]


def _restated_statuses(frame: pl.DataFrame, status: str) -> dict[str, str]:
    """Such as `censored` beside `died`, or `died` beside `died or relapsed`. Nothing known beforehand does that."""
    rarer = len(frame) - int(frame[status].unique_counts().to_numpy().max())
    reasons = {}
    for column in filter(_is_status, frame.drop(pl.selectors.by_name(status))):
        pairs = pl.DataFrame({"value": column, "status": frame[status]}).group_by("value", "status").len()
        exceptions = len(column) - pairs.group_by("value").agg(pl.col("len").max())["len"].sum()
        if not exceptions and NAMES_STATUS.fullmatch(column.name):
            reasons[column.name] = f"only restates {status}"
        elif rarer >= FEWEST_COMPARED and exceptions <= FEW_EXCEPTIONS * rarer:
            kind = "number" if column.dtype.is_numeric() else "category"
            reasons[column.name] = f"all but restates {status} (to use it, add --type {quote(column.name)}={kind})"
    return reasons


def _is_status(column: pl.Series) -> bool:
    return column.head(1000).drop_nulls().n_unique() <= MOST_STATUSES >= column.drop_nulls().n_unique()


def _is_plainly_a_status(column: pl.Series) -> bool:
    """By its name and its values. The `status` of a loan, good or bad, is none."""
    values = {status_word(value) for value in column.drop_nulls().unique()}
    return bool(NAMES_STATUS.fullmatch(column.name) and values & (EVENT_WORDS | CENSORED_WORDS))


def _follow_up_in(frame: pl.DataFrame, status: str) -> tuple[str, str] | None:
    """The column that plainly holds the follow-up or its end, and what to give `--time`."""
    while name := follow_up_column(frame, status):
        if (
            not NAMES_ANY_TIME.fullmatch(name)
            or _is_plainly_a_status(frame[status])
            or _events_come_sooner(frame, name, status)
        ):
            return name, name
        frame = frame.drop(name)
    for name in frame.drop(pl.selectors.by_name(status)).select(pl.selectors.numeric()).columns:
        if NAMES_PERIOD.fullmatch(name) and _ends_together(frame[name], frame[status]):
            return name, name
        is_span = NAMES_LONG_PERIOD.fullmatch(name) and _is_plainly_a_status(frame[status])
        if is_span and _events_come_sooner(frame, name, status):
            return name, name
    dates = [column for column in frame if column.dtype in (pl.Date, pl.Datetime)]
    for end in (column for column in dates if NAMES_LAST_DAY.fullmatch(column.name)):
        starts = (each for each in dates if each is not end and (each.dt.date() <= end.dt.date()).all())
        if start := next((each.name for each in starts), None):
            return end.name, f"{start},{end.name}"
    return None


def _events_come_sooner(frame: pl.DataFrame, time: str, status: str) -> bool:
    """As they do where the time ends with the event. A loan's term in months is so named, but has no such effect."""
    means = frame.drop_nulls(time).group_by(status).agg(pl.col(time).mean()).rows()
    events = {"2"} if {status_word(value) for value, _ in means} == {"1", "2"} else EVENT_WORDS
    with_event = [mean for value, mean in means if status_word(value) in events]
    return bool(with_event) and min(with_event) < SOONER * max(mean for _, mean in means)


def _ends_together(time: pl.Series, status: pl.Series) -> bool:
    """Whether all the cases without the event have the longest time, as where a study stops after a set period."""
    cut_short = status.filter(time < time.max())
    if _is_status(time) or len(cut_short) < FEWEST_COMPARED or cut_short.n_unique() > 1:
        return False
    return status_word(cut_short[0]) not in CENSORED_WORDS


def too_few_events(data: Dataset, objective: Objective) -> list[str]:
    if not isinstance(objective, Risk) or not data.columns:
        return []
    seen = int(data.outcome.sum())
    rarer = seen if data.follow_up is not None else min(seen, len(data) - seen)
    worth = round(rarer / data.design_effect)
    inputs = len({column.name for column in data.columns})
    if worth >= EVENTS_AN_INPUT * inputs:
        return []
    counted = plural(rarer, "event") if rarer == seen else f"{plural(rarer, 'case')} without the event"
    if worth < rarer:
        counted += f", worth about {worth:,} independent ones,"
    return [
        f"There are too few events to choose among so many inputs: {counted} for {plural(inputs, 'input')}, where "
        f"{EVENTS_AN_INPUT} an input is the usual least. Other cases would give other rules. Add cases, or --ignore "
        "the inputs that are unlikely to matter."
    ]
