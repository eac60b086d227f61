"""Rows that are stretches of a follow-up: late entries, and a patient's successive visits or intervals."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulegen.model.text import plural
from rulegen.outcomes.question import is_the_patients
from rulegen.statistics import Cohort, Floats, Mask
from rulegen.statistics.cohort import Positions

NEARLY_ALL = 0.95
FEWEST_STEPS = 10  # from a patient's row to their next, to show how the table is laid out
FEWEST_AT_RISK = 10  # before so many have entered, one event could set everybody's risk (Lai and Ying, 1991)


class AtRisk(NamedTuple):
    """A cohort in which nobody is at risk twice at once, the rows that count in it, and notes on what was done."""

    cohort: Cohort
    known: Mask
    notes: tuple[str, ...] = ()


def at_risk(cohort: Cohort, known: Mask, patient: str | None) -> AtRisk:
    """The rows of a table with follow-up times, as the stretches of time for which each was at risk."""
    found = AtRisk(cohort, known)
    if cohort.group is not None:
        found = _by_patient(cohort, known, str(patient))
    return found if found.cohort.entry is None or not found.known.any() else _from_enough_at_risk(found)


def _by_patient(cohort: Cohort, known: Mask, patient: str) -> AtRisk:
    assert cohort.time is not None
    earlier, later = _steps(cohort, known)
    if len(earlier) < FEWEST_STEPS:
        return AtRisk(cohort, known)
    time, entry = cohort.time.copy(), cohort.entry
    ended = cohort.ended
    is_repeated = is_the_patients(ended[known].astype(np.intp), cohort[known].group)
    notes = []
    if entry is None:
        if not _are_periods(time, ended, earlier, later, is_repeated):
            return AtRisk(cohort, known)
        entry = np.zeros(len(time))
        entry[later] = time[earlier]
        notes.append(f"Each row is taken as the period since the one before it with the same {patient}.")
    elif _nearly_all((time[earlier] == time[later]) & (entry[earlier] < entry[later])):
        time[earlier] = entry[later]
        notes.append(f"Each row holds until the next one with the same {patient}.")
    if not _nearly_all(time[earlier] <= entry[later]):  # the rows of a group are then several people, or two eyes
        return AtRisk(cohort, known)
    is_last = np.ones(len(time), bool)
    is_last[earlier] = False
    counted = is_last if is_repeated else np.ones(len(time), bool)  # a status on every row tells how the last one ends
    competing = None if cohort.competing is None else cohort.competing & counted
    cohort = Cohort(cohort.event & counted, time, cohort.weight, cohort.group, entry=entry, competing=competing)
    if (afterwards := known & _after_the_first_event(cohort, known & ended & counted)).any():
        rows = plural(int(afterwards.sum()), "row")
        notes.append(f"Only the first event of each {patient} counts, so {rows} after one are left out.")
    return AtRisk(cohort, known & ~afterwards, tuple(notes))


def _steps(cohort: Cohort, known: Mask) -> tuple[Positions, Positions]:
    """Each row that has a later one of the same patient, and that next row."""
    assert cohort.time is not None and cohort.group is not None
    rows = np.flatnonzero(known)
    clock = cohort.time if cohort.entry is None else cohort.entry
    rows = rows[np.lexsort((cohort.time[rows], clock[rows], cohort.group[rows]))]
    is_same = cohort.group[rows[1:]] == cohort.group[rows[:-1]]
    return rows[:-1][is_same], rows[1:][is_same]


def _are_periods(time: Floats, ended: Mask, earlier: Positions, later: Positions, is_repeated: bool) -> bool:
    """Whether a patient's rows run on in time, and only the last can end the follow-up."""
    if not _nearly_all(time[earlier] < time[later]):
        return False
    if is_repeated:  # the times might also count down to the end, and would then fall down the table
        return _nearly_all(earlier < later)
    return bool(ended[later].sum() >= FEWEST_STEPS and ended[earlier].sum() <= (1 - NEARLY_ALL) * ended[later].sum())


def _after_the_first_event(cohort: Cohort, ended: Mask) -> Mask:
    assert cohort.time is not None and cohort.group is not None
    first = np.full(cohort.group.max() + 1, np.inf)
    np.minimum.at(first, cohort.group[ended], cohort.time[ended])
    return np.asarray(cohort.time > first[cohort.group])


def _from_enough_at_risk(found: AtRisk) -> AtRisk:
    """The cohort, counted from the time when enough cases are at risk at once."""
    cohort, known, notes = found
    assert cohort.time is not None and cohort.entry is not None
    time = after_entry(cohort.time, cohort.entry)
    entries = np.sort(cohort.entry[known])
    present = np.searchsorted(entries, entries, "right") - np.searchsorted(np.sort(time[known]), entries, "right")
    start = entries[np.argmax(present >= min(FEWEST_AT_RISK, present.max() / 2))]
    if (too_early := known & (time <= start)).any():
        rows = plural(int(too_early.sum()), "row")
        notes += (f"Too few cases were at risk before {start:g}, so {rows} that ended by then are left out.",)
    cohort = replace(cohort, time=time, entry=np.maximum(cohort.entry, start), time_code=None)
    return AtRisk(cohort, known & ~too_early, notes)


def after_entry(time: Floats, entry: Floats) -> Floats:
    """The times, where a row that ends as it enters lasts for a moment, and so is at risk with the others."""
    return np.where(time == entry, np.nextafter(time, np.inf), time)


def _nearly_all(flags: Mask) -> bool:
    return bool(flags.mean() >= NEARLY_ALL)
