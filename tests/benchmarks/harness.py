"""What the benchmarks share: a clock, a way to run the command, and a table with known rules."""

import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import polars as pl

RULEGEN = [sys.executable, "-m", "rulegen"]


@dataclass(frozen=True)
class Timing:
    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def best_seconds(call, repeats=3):
    """The fastest of a few runs, which is the least disturbed by other work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def process_seconds(*words, repeats=3, input=None):
    return best_seconds(
        lambda: subprocess.run(list(map(str, words)), input=input, check=True, capture_output=True), repeats
    )


def clinic_table(rows, tests=20, seed=0):
    """Made-up patients. `risk` follows four rules, with 4% of its labels redrawn; `test_3` has blanks."""
    draw = np.random.default_rng(seed)
    columns = {f"test_{j}": draw.gamma(9, 10, rows).round(j % 3) for j in range(tests)}
    ward = draw.choice(["north", "south", "east", "west", "day unit"], rows)
    smoker = draw.choice(["no", "yes"], rows, p=[0.7, 0.3])
    a, b, c, d = (columns[f"test_{j}"] for j in range(4))
    rules = [(a > 120) & (smoker == "yes"), (b <= 60) & (c > 90), np.isin(ward, ["east", "west"]) & (d > 105), a <= 55]
    risk = np.select(rules, ["high", "high", "medium", "medium"], "low")
    risk = np.where(draw.random(rows) < 0.04, draw.choice(["low", "medium", "high"], rows), risk)
    table = pl.DataFrame({**columns, "ward": ward, "smoker": smoker, "risk": risk})
    return table.with_columns(pl.when(pl.Series(draw.random(rows) > 0.03)).then("test_3"))
