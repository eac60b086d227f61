import numpy as np
import polars as pl

import rulegen
from rulegen.learning.data.binning import bin_columns
from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.objectives.classes import Classes
from rulegen.learning.objectives.number import Median, Number
from rulegen.learning.objectives.risk import RiskObjective
from rulegen.learning.objectives.survival import Survival
from rulegen.model import count_conditions

CLASSES = Classes(target="y", classes=("p", "q", "r"))
NUMBER = Number(target="y")
MEDIAN = Median(target="y")
RISK = RiskObjective(target="y", event="1", score_name="y_score", risk_name="y_risk")
SURVIVAL = Survival(**vars(RISK), time="days", horizons=(1.0,))


def size(rulebase):
    rules = [rule for rule in rulebase.rules if not rule.is_otherwise]
    return len(rules), sum(count_conditions(*rule.conditions) for rule in rules)


def guesses(rulebase, frame):
    target = rulebase.outputs[0].name
    return rulegen.Engine(rulebase).run_table(frame)[f"{target}_guess"]


def accuracy(rulebase, frame):
    return (guesses(rulebase, frame).cast(pl.String) == frame[rulebase.outputs[0].name].cast(pl.String)).mean()


def inputs(rulebase):
    return {each.name for each in rulebase.inputs}


def screening(rows=1500, seed=0, ill_from=1.6):
    """A rare illness that two noisy markers hint at."""
    draw = np.random.default_rng(seed)
    a, b, noise = draw.normal(size=(3, rows))
    ill = (a + b + 0.8 * noise) / 1.6 > ill_from * 0.8
    return pl.DataFrame({"a": a.round(2), "b": b.round(2), "state": np.where(ill, "ill", "well")})


def small_dataset(seed, rows, objective=CLASSES, blanks=0.1):
    """Two numbers and a category; with their bins, and targets for a tree."""
    draw = np.random.default_rng(seed)
    values = [draw.integers(0, 12, rows), draw.normal(size=rows).round(1), draw.integers(0, 5, rows)]
    outcome = (values[0] // 4 + (values[2] == 1) + (draw.random(rows) < 0.3)) % 3
    a, b, c = (np.where(draw.random(rows) < blanks, np.nan, each) for each in values)
    columns = [Column("a", "number", a), Column("b", "number", b), Column("c", "category", c, tuple("vwxyz"))]
    if objective.task == "regression":
        outcome = outcome + draw.normal(size=rows)
    elif objective.task == "risk":
        outcome = 0.1 + 0.3 * outcome + 0.1 * draw.random(rows)  # soft labels
    follow_up = draw.exponential(size=rows) if objective is SURVIVAL else None
    data = objective.with_exposure(Dataset(columns, outcome, np.ones(rows), np.arange(rows), follow_up))
    return data, bin_columns(columns, None, np.ones(rows)), objective.tree_targets(data)


def cohort(rows=3000, seed=0):
    """Three groups, whose true risk by day 100 is in `truth`. Follow-up ends between days 100 and 120."""
    draw = np.random.default_rng(seed)
    age = draw.uniform(30, 90, rows).round(1)
    shock = draw.random(rows) < 0.15
    truth = np.select([shock, age > 70], [0.6, 0.25], 0.04)
    until = draw.exponential(-100 / np.log(1 - truth))
    end = draw.uniform(100, 120, rows)
    table = {"age": age, "shock": shock, "pulse": draw.normal(80, 10, rows).round(), "days": np.minimum(until, end)}
    return pl.DataFrame(table | {"died": np.where(until < end, "yes", "no")}), truth
