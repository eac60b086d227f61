"""The inputs that each table gives: fixed columns, takes of measures, and ticked boxes of events."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from rulegen.errors import DataError, OptionError
from rulegen.gathering.detection import measure_names, numbers_rows
from rulegen.gathering.joining import beside, count_cases, first_rows, varies
from rulegen.gathering.recipe import Recipe
from rulegen.gathering.records import CASE, OFFSET, SIDE, WHEN, Records, named
from rulegen.gathering.takes import taken, takes_for
from rulegen.gathering.timeline import Timeline
from rulegen.model.text import plural
from rulegen.tables.inference.box_columns import BOXES, MOST_BOXES

ROWS_TO_SHOW_FIXED = 1.5  # for each case, on average


class NewColumns:
    """Chooses the inputs, or follows the recipe's choice, and makes them."""

    def __init__(self, recipe: Recipe, timeline: Timeline, notes: list[str]) -> None:
        self._recipe = recipe
        self._timeline = timeline
        self._notes = notes
        self._seen: set[str] = set()
        self._events: set[str] = set()
        self._left_out: dict[str, list[str]] = defaultdict(list)  # by the reason
        self.takes: dict[str, Sequence[str]] = {}
        self.units: dict[str, str] = {}

    @property
    def names(self) -> list[str]:
        chosen = self._recipe.columns or self.takes
        return [name for column, takes in chosen.items() for name in _names(column, takes).values()]

    def of(self, tables: Sequence[Records], cases: pl.DataFrame) -> pl.DataFrame:
        """The inputs of every case, in order, from tables that are placed on the timeline."""
        parts: list[pl.DataFrame] = []
        for table in tables:
            parts += self._parts(table, is_first=table is tables[0])
            for measure in table.measures:
                parts += self._parts(measure, is_measure=True)
        parts += self._absent()
        check_distinct([*cases.columns, *self.names])
        self._notes += [f"Left out, {reason}: {', '.join(names)}." for reason, names in self._left_out.items()]
        joined = (beside(cases.select(CASE), part).drop(CASE) for part in parts)
        frame = pl.DataFrame([column for part in joined for column in part])
        counts = [f"{column}_count" for column, takes in self.takes.items() if "count" in takes]
        return frame.with_columns(
            *(pl.col(name).fill_null(0) for name in counts),
            *(pl.col(name).fill_null(pl.lit([], BOXES)) for name in self._events),
        )

    def _parts(self, table: Records, *, is_first: bool = False, is_measure: bool = False) -> Iterator[pl.DataFrame]:
        """The table's inputs for the cases that it has: a part for each fixed column, and one for all the rest."""
        aggregates = []
        measures = []
        for column, key, takes in self._choices(table, is_first, is_measure):
            self.takes[key] = takes
            names = _names(key, takes)
            if unit := table.table.units.get(column):
                self.units |= {name: unit for take, name in names.items() if take != "count"}
            if named(self._recipe.events, [column]):
                aggregates.append(self._boxes(table, column, key))
            elif takes:
                aggregates += [each for take, name in names.items() for each in taken(table.frame, column, take, name)]
                measures.append(column)
            else:
                yield self._fixed(table, column, key, is_first)
        if aggregates:
            self._check_measures(table, measures)
            rows = table.frame.lazy()
            if table.when:
                rows = rows.filter(self._timeline.holds()).sort(WHEN, maintain_order=True)
            yield rows.group_by(CASE).agg(aggregates).collect()

    def _choices(self, table: Records, is_first: bool, is_measure: bool) -> Iterator[tuple[str, str, Sequence[str]]]:
        """Each column that gives inputs, with its name in the result and its takes."""
        recipe = self._recipe
        outcome = named([recipe.target, *recipe.time], table.columns)
        has_only_times = table.when and not (table.columns or table.measures or is_measure)
        for column in table.when[:1] if has_only_times else (name for name in table.columns if name not in outcome):
            key = self._key(table, column)
            values = table.frame[column]
            if recipe.columns and key not in recipe.columns:
                self._left_out["as the recipe does not have it"].append(key)
            elif recipe.columns:
                yield column, key, _suited(values, recipe.columns[key])
            elif has_only_times or named(recipe.events, [column]):
                yield column, key, ("count",) if has_only_times else ()
            else:
                is_fixed = not is_measure and not varies(values, table.frame[CASE])
                if reason := _reason_to_leave_out(table, column, is_fixed, is_first, is_new=key == column):
                    self._left_out[reason].append(f"{column} of {table.name}")
                else:
                    yield column, key, () if is_fixed else takes_for(values, recipe.take)

    def _key(self, table: Records, column: str) -> str:
        """The column's name in the result, which begins with its table's if an earlier table has the name too."""
        key = f"{table.name.partition('.')[0]}_{column}" if column in self._seen else column
        while key in self._seen:
            key += "_"
        self._seen.add(key)
        return next(iter(named([key], [*self._recipe.columns])), key)

    def _check_measures(self, table: Records, columns: Sequence[str]) -> None:
        recipe = self._recipe
        if not table.when and recipe.within != "all":
            raise OptionError(
                f"{table.name} has records, and nothing shows which came after the window. "
                "Name its column of times or visits with --when. If all were known in time, give --within all."
            )
        is_settled = recipe.columns or "" in recipe.names
        if not is_settled and (found := measure_names(table.frame, table.when, columns)):
            names, values = found
            raise OptionError(
                f"{values} in {table.name} seems to hold a different measure for each {names}. If so, add --names "
                f'"{names}" --values "{values}". If it is all one measure, add --names "".'
            )

    def _boxes(self, table: Records, column: str, key: str) -> pl.Expr:
        if table.frame[column].n_unique() > MOST_BOXES:
            raise DataError(f"the limit is {MOST_BOXES:,} kinds of event, and {column} has more. Group its codes.")
        self._events.add(key)
        events = pl.col(column).explode() if table.frame[column].dtype == BOXES else pl.col(column)
        return events.cast(pl.String).drop_nulls().unique().sort().alias(key)

    def _fixed(self, table: Records, column: str, key: str, is_first: bool) -> pl.DataFrame:
        """The column's value for each case, where it was recorded by the end of the window."""
        frame = table.frame
        known = frame.select(self._known(table, column, is_first)).to_series()
        rows = frame.select(CASE, column, *filter(frame.columns.__contains__, [SIDE + column]))
        rows = rows[first_rows(known, frame[CASE]).drop_nulls()]
        has_lost_any = known.count() < frame[column].count()
        if has_lost_any and (lost := count_cases(frame.drop_nulls(column)[CASE]) - rows.height):
            advice = f' If it is the outcome, add --target "{column}".' * (not self._recipe.target)
            self._notes.append(f"{key} is blank for {plural(lost, 'case')}, where it is outside the window.{advice}")
        if SIDE + column in rows:
            return rows.group_by(CASE).agg(taken(rows, column, "first", key))
        return rows.rename({column: key})

    def _known(self, table: Records, column: str, is_first: bool) -> pl.Expr:
        """A fixed column, blank in the rows that cannot have been known in time."""
        timeline, frame, value = self._timeline, table.frame, pl.col(column)
        may_vary = self._recipe.columns and varies(frame[column], frame[CASE])
        if not table.when or (is_first and not may_vary and _is_on_every_row(frame, column)):
            is_known = pl.lit(True)
        elif is_first and frame.height > len(timeline.index):  # such as sex, written once at the top of a case
            is_known = (pl.col(OFFSET) <= timeline.end).fill_null(pl.col(CASE).is_first_distinct() | timeline.holds())
        else:
            is_known = timeline.holds()
        if self._recipe.target and timeline.clock.kind == "dates" and frame[column].dtype.is_temporal():
            is_known &= timeline.clock.read(table, column) - timeline.index.gather(frame[CASE]) <= timeline.end
        return pl.when(is_known).then(value).alias(column)

    def _absent(self) -> list[pl.DataFrame]:
        """Blank columns for the recipe's measures that have no record here."""
        absent = {column: takes for column, takes in self._recipe.columns.items() if column not in self.takes}
        if lacking := [column for column, takes in absent.items() if not (takes and self._recipe.values)]:
            remedy = "Give the tables that it was made from."
            raise DataError(f"the recipe needs {lacking[0]!r}, which no table has. {remedy}")
        self.takes |= absent
        self._notes += [f"There is no record of {', '.join(absent)}."] * bool(absent)
        blanks = {name: pl.Int64 for column, takes in absent.items() for name in _names(column, takes).values()}
        return [pl.DataFrame(schema={CASE: pl.get_index_type(), **blanks})]


def _suited(values: pl.Series, takes: Sequence[str]) -> Sequence[str]:
    if takes and values.count() and takes_for(values, takes) != tuple(takes):
        raise DataError(f'{values.name} held numbers for the recipe, and here not. Add --type "{values.name}=number".')
    return takes


def _reason_to_leave_out(table: Records, column: str, is_fixed: bool, is_first: bool, is_new: bool) -> str:
    values = table.frame[column]
    if is_fixed and not is_new:
        return "as an earlier table has it too"
    if table.measures and not (is_fixed and (is_first or _is_on_every_row(table.frame, column))):
        return "as it describes the records of many measures"
    if not is_fixed and values.dtype.is_temporal():
        return "as it holds the dates of records"
    return "as it numbers the rows" if not is_fixed and numbers_rows(values) else ""


def check_distinct(names: Sequence[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"two columns would be named {twice[0]!r}. Rename one, or leave it out with --ignore.")


def _names(column: str, takes: Sequence[str]) -> dict[str, str]:
    """The name of each new column, by its take."""
    return {take: f"{column}_{take}" for take in takes} or {"": column}


def _is_on_every_row(frame: pl.DataFrame, column: str) -> bool:
    """Whether each case repeats a fixed value in all its rows, which shows that it belongs to no one record."""
    values, cases = frame[column], frame[CASE]
    if values.has_nulls() and varies(values.is_null(), cases):
        return False
    return bool(values.count() >= ROWS_TO_SHOW_FIXED * count_cases(cases.filter(values.is_not_null())))
