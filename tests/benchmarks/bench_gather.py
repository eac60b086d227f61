"""Gathering ten million records, from file to file, beside the polars query that an analyst would write."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import rulegen
from rulegen.tables import write_table
from tests.benchmarks.harness import Timing, best_seconds

RECORDS = 10_000_000
DRAWS = 20  # for each patient
MEASURES = ("crp", "sodium", "lactate")


def blood_draws(records, seed=0):
    """Made-up draws over each patient's first four days, in the order in which a laboratory got them."""
    draw = np.random.default_rng(seed)
    patients = records // DRAWS
    patient = draw.integers(0, patients, records)
    minute = draw.integers(0, 5 * 365 * 1440, patients)[patient] + draw.integers(0, 4 * 1440, records)
    columns = {
        "patient": patient + 100_000,
        "age": draw.integers(18, 95, patients)[patient],
        "drawn": np.datetime64("2019-01-01", "us") + minute.astype("timedelta64[m]"),
        **{
            name: np.where(draw.random(records) < 0.2, np.nan, draw.gamma(9, 10, records).round(1)) for name in MEASURES
        },
        "died": draw.integers(0, 2, patients)[patient],
    }
    return pl.DataFrame(columns, nan_to_null=True).sort("drawn")


def plain_query(records):
    drawn = pl.col("drawn")
    takes = (
        take
        for name in MEASURES
        for take in (pl.col(name).first(ignore_nulls=True).alias(f"{name}_first"), pl.max(name).alias(f"{name}_max"))
    )
    window = records.filter(drawn <= drawn.min().over("patient") + pl.duration(hours=24))
    return window.sort("drawn", maintain_order=True).group_by("patient").agg(pl.first("age"), *takes, pl.first("died"))


def measure(folder, records=RECORDS):
    draws = blood_draws(records)
    draws.write_parquet(folder / "draws.parquet")
    draws.write_csv(folder / "draws.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    del draws
    scans = {"parquet": pl.scan_parquet, "csv": lambda path: pl.scan_csv(path, try_parse_dates=True)}
    for form, scan in scans.items():
        source, ours, theirs = folder / f"draws.{form}", folder / "ours.csv", folder / "theirs.csv"

        def gather(source=source, ours=ours):
            found = rulegen.gather(source, per="patient", when="drawn", within="24h", take="first,max")
            write_table(found.cells, ours)

        def query(source=source, theirs=theirs, scan=scan):
            plain_query(scan(source)).collect().write_csv(theirs)

        seconds, peer_seconds = best_seconds(gather, 2), best_seconds(query, 2)
        assert_frame_equal(pl.read_csv(ours), pl.read_csv(theirs), check_row_order=False)
        yield Timing(f"gather draws.{form}, {records:,} records", seconds, "a polars query", peer_seconds)
