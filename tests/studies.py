"""Simulated studies. Each returns the rows' grades, a cohort, a horizon, and the true risk of each grade by then."""

import numpy as np

from rulegen.statistics import Cohort

RATIOS = np.exp(0.6 * np.arange(4))


def whole_years(random, patients):
    grade = random.integers(0, 4, patients)
    time = np.ceil(random.exponential(5 / RATIOS[grade]))
    return grade, Cohort(time <= 8, np.minimum(time, 8)), 2, 1 - np.exp(-0.4 * RATIOS)


def age_as_the_time(random, patients):
    """Gompertz's hazard from 40. Only those who live to their entry are seen."""
    grade = random.integers(0, 4, patients)
    age = 40 + np.log1p(random.exponential(45 / RATIOS[grade])) / 0.09
    entry = random.uniform(40, 80, patients)
    last = entry + random.uniform(3, 12, patients)
    cohort = Cohort(age < last, np.minimum(age, last), entry=entry)
    return grade[age > entry], cohort[age > entry], 70, 1 - np.exp(-RATIOS * np.expm1(2.7) / 45)


def competing_with_late_entry(random, patients):
    """As Fine and Gray simulate it: a fifth of the lowest grade ever has the event."""
    grade = random.integers(0, 4, patients)
    reached = (1 - random.random(patients) ** (1 / RATIOS[grade])) / 0.2
    event = reached < 1
    time = np.where(event, -5 * np.log1p(-reached * event), random.exponential(6 - grade))
    entry = random.uniform(-2, 4, patients).clip(0)
    last = entry + random.uniform(1, 20, patients)
    cohort = Cohort(event & (time < last), np.minimum(time, last), entry=entry, competing=~event & (time < last))
    return grade[time > entry], cohort[time > entry], 8, 1 - (1 + 0.2 * np.expm1(-1.6)) ** RATIOS


def worsening(random, patients):
    """A row for each three months. All start at the lowest grade, and may rise by one at each visit."""
    visit = np.tile(np.arange(12), (patients, 1))
    grade = ((random.random(visit.shape) < 0.3) & (visit > 0)).cumsum(axis=1).clip(max=3)
    wait = random.exponential(125 / RATIOS[grade])
    event = wait < 3
    alive = (event.cumsum(axis=1) == event).ravel()
    time, entry = (3 * visit + np.minimum(wait, 3)).ravel(), 3.0 * visit.ravel()
    cohort = Cohort(event.ravel(), time, group=np.repeat(np.arange(patients), 12), entry=entry)
    return grade.ravel()[alive], cohort[alive], 24, 1 - np.exp(-24 / 125 * RATIOS)


STUDIES = whole_years, age_as_the_time, competing_with_late_entry, worsening
