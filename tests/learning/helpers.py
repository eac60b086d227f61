import numpy as np
import polars as pl

import rulegen
from rulegen.model import count_conditions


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
