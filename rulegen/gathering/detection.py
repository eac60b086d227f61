"""Telling from its cells that a table holds records, and not cases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from rulegen.gathering.joining import varies
from rulegen.gathering.records import CASE
from rulegen.tables.frames import as_text

SAMPLE_ROWS = 20_000
SAMPLE_CASES = 2_000
FEWEST_ROWS = 30
FEW_VALUES = 10
MOST_LABELS = 30  # the visits or forms of a study
ROWS_A_CASE = 1.5  # on average, from which a table is one of records


class RecordLayout(NamedTuple):
    """What a table of records looks like, and the options of `gather` that suit it."""

    description: str
    options: dict[str, str]
    is_unusable: bool  # whether nothing sound can be learned from it as it stands


def outcome_apart(frame: pl.DataFrame, target: str) -> RecordLayout | None:
    """The layout, if a case's outcome is on one row and most of its inputs on others, as in REDCap's exports."""
    has_outcome = frame[target].is_not_null()
    outcomes = frame[target].count()
    if not 3 <= outcomes <= 0.75 * frame.height:
        return None
    others = [column for column in frame.drop(target) if column.count()]
    filled = frame.filter(has_outcome).count()
    apart = [each.name for each in others if filled[each.name][0] <= 0.05 * min(outcomes, each.count())]
    if not apart:
        return None
    has_inputs = frame.select(pl.any_horizontal(pl.col(apart).is_not_null())).to_series()
    links = [(cases, each.name) for each in others if (cases := _linking(each, has_outcome, has_inputs)) is not None]
    if not links:
        return None
    cases, per = max(links, key=lambda link: link[0].n_unique())
    labels = [each.name for each in others if each.name != per and _labels_rows(each, has_outcome)]
    apart = [name for name in apart if name not in (per, *labels)]
    if 2 * len(apart) < len(others) - len(labels) - 1 or not apart:
        return None
    rows = frame.with_columns(cases.rank("dense").alias(CASE)).drop_nulls(CASE)
    when = next((name for name in [*labels, *_clocks(rows, rows.columns[:-1])] if not rows[name].has_nulls()), "")
    description = f"each {per} has {target} on one row, and inputs such as {apart[0]} on others"
    return RecordLayout(description, {"per": per, "when": when}, is_unusable=True)


def _linking(column: pl.Series, has_outcome: pl.Series, has_inputs: pl.Series) -> pl.Series | None:
    """The column as identifiers, if it ties nearly every outcome to a row of inputs, and few outcomes to each other."""
    if column.dtype.is_nested() or column.dtype.is_temporal():
        return None
    cases = column.forward_fill() if column.count() == column.drop_nulls().n_unique() else column
    ends = cases.filter(has_outcome)
    is_linked = ends.is_in(cases.filter(has_inputs).implode()).sum() >= 0.8 * len(ends)
    return cases if is_linked and ends.n_unique() >= max(3, len(ends) / FEW_VALUES) else None


def _labels_rows(column: pl.Series, has_outcome: pl.Series) -> bool:
    """Whether its few values all but tell which rows have the outcome, as the names of visits do."""
    if column.dtype.is_nested() or not 1 < column.n_unique() <= min(MOST_LABELS, len(column) / 3):
        return False
    shares = pl.DataFrame({CASE: column, "share": has_outcome}).group_by(CASE).mean()["share"]
    return bool((shares == 0).any() and (shares > 0.8).any() and not (column.has_nulls() and column.dtype != pl.String))


def records_of_cases(frame: pl.DataFrame, per: str, outcome: Sequence[str]) -> RecordLayout | None:
    """The layout, if each case has dated rows that all repeat one outcome. `outcome` is the target and its times."""
    rows = frame.drop_nulls(per).with_columns(pl.col(per).rank("dense").alias(CASE))
    rows = rows.filter(pl.col(CASE) <= SAMPLE_CASES)
    if rows.height < max(FEWEST_ROWS, ROWS_A_CASE * rows[CASE].n_unique()):
        return None
    if any(varies(rows[name], rows[CASE]) for name in outcome):
        return None
    varying = [name for name in frame.columns if varies(rows[name], rows[CASE])]
    if not (when := next(_clocks(rows, varying), "")):
        return None
    measures = [name for name in varying if name != when and not numbers_rows(rows[name])]
    description = f"each {per} has a row for each {when}, and one {outcome[0]} for them all"
    if found := measure_names(rows, [when], measures):
        options = {"per": per, "when": when, "names": found[0], "values": found[1]}
        return RecordLayout(f"{description}, and {found[1]} is another measure for each {found[0]}", options, True)
    blanks = sum(rows[name].null_count() for name in measures)
    is_sparse = len(measures) > 1 and 2 * blanks >= len(measures) * rows.height
    description += ", and most measures are blank in each" * is_sparse
    is_timed = len(outcome) > 1  # one follow-up cannot start at each of several times
    return RecordLayout(description, {"per": per, "when": when}, is_sparse or is_timed)


def _clocks(rows: pl.DataFrame, columns: Sequence[str]) -> Iterator[str]:
    """The dates that vary within cases, and then the numbers that only rise down each case's rows."""
    yield from (name for name in columns if rows[name].dtype.is_temporal() and varies(rows[name], rows[CASE]))
    for name in columns:
        if rows[name].dtype.is_numeric() and not numbers_rows(rows[name]):
            steps = rows.select(pl.col(name).diff().over(CASE)).to_series()
            if (steps > 0).sum() >= max(rows[CASE].n_unique() / 2, 50 * (steps < 0).sum(), FEW_VALUES):
                yield name


def numbers_rows(column: pl.Series) -> bool:
    """Whether it rises all the way down a long table, as no measure does."""
    return column.dtype.is_integer() and column.count() > 100 and (column.drop_nulls().diff() > 0).all()


def measure_names(rows: pl.DataFrame, when: Sequence[str], columns: Sequence[str]) -> tuple[str, str] | None:
    """A column of names and its column of values, if these columns seem to have them.

    A name then tells apart the records of one moment, or foretells the size of the value.
    """
    rows = rows.head(SAMPLE_ROWS)
    columns = [name for name in columns if not rows[name].dtype.is_nested()]
    numbers = {name: as_text(rows[name]).cast(pl.Float64, strict=False) for name in columns}
    numeric = [name for name in columns if 2 * numbers[name].count() > rows[name].count()]
    measured = [name for name in numeric if numbers[name].n_unique() > FEW_VALUES or len(numeric) == 1]
    if not 0 < len(measured) <= 2 or rows.height < FEWEST_ROWS:
        return None
    shares_moments = when and len(columns) <= 5 and rows.height >= ROWS_A_CASE * rows.select(CASE, *when).n_unique()
    for names in columns:
        values = next((name for name in reversed(measured) if name != names), None)
        if values is None or not 1 < rows[names].n_unique() <= rows.height / 3:
            continue
        if shares_moments and rows.select(CASE, *when, names).n_unique() >= 0.95 * rows.height:
            return names, values
        if names not in numeric and len(measured) == 1 and _explained(numbers[values].rank(), rows[names]) > 0.6:
            return names, values
    return None


def _explained(numbers: pl.Series, groups: pl.Series) -> float:
    """The share of the numbers' variance that lies between the groups."""
    number = pl.col(numbers.name)
    table = pl.DataFrame([numbers, groups]).drop_nulls()
    return float(table.select((number.mean().over(groups.name).var() / number.var()).fill_nan(0)).item() or 0)
