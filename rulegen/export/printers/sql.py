"""One query, with a stage for each layer of steps. sqlglot writes all names and texts."""

import math
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from sqlglot import exp
from sqlglot.dialects import Dialect
from sqlglot.errors import SqlglotError
from sqlglot.generator import Generator

from rulegen.errors import ExportError, OptionError
from rulegen.export.lowering import lower
from rulegen.export.lowering.builder import Names
from rulegen.export.lowering.steps import UNUSUAL, Program, Ref, Step, StepKind, sources
from rulegen.export.printers.printer import INFIX, Printer, heading, refuse_text, template
from rulegen.model import Rulebase
from rulegen.model.text import number_text, quoted

# Clients read these even inside quotes: line ends, the variables of Spark and sqlcmd, and in some sessions a backslash.
UNQUOTABLE = re.compile(r"([\x01-\x1f\x7f\\]|\$(?=[{(]))")
FEWEST_IN_BATCH = 50  # with less room than this, the stages would be too many


class Stage(NamedTuple):
    steps: list[Step]
    kept: list[str] | None = None  # the columns that it passes on, if not all


class Sql(Printer):
    def __init__(self, dialect: str) -> None:
        dialects = tomllib.loads(template("sql.toml"))
        self.settings: dict[str, Any] = dialects["all"] | dialects[dialect]
        self.generator: Generator = Dialect.get_or_raise(self.settings["sqlglot"]).generator(comments=False)
        self.forms = INFIX | dialects["all"]["forms"] | dialects[dialect]["forms"] | {"letters": UNUSUAL}
        self.separators = {"and": " AND ", "or": " OR "}
        self.separators |= {"join": self.forms["joiner"], "largest": self.forms["between_sizes"]}
        self.forms = {name: self._spelled_out(form) for name, form in self.forms.items()}
        self.name: Callable[[str], str] = cache(
            lambda name: self.generator.generate(exp.Identifier(this=name, quoted=True))
        )

    def _spelled_out(self, form: str) -> str:
        """The form, with the other forms that it names as <name> put in."""
        return re.sub(r"<([a-z_]+)>", lambda match: self._spelled_out(self.forms[match[1]]), form)

    def ref(self, name: str) -> str:
        return self.name(name)

    def cell(self, name: str) -> str:
        return self.name(name)

    def text(self, text: str) -> str:
        pieces = [
            self.forms["character"].format(ord(piece)) if at % 2 else self._literal(piece)
            for at, piece in enumerate(UNQUOTABLE.split(text))
        ]
        return pieces[0] if len(pieces) == 1 else f"({self.forms['joiner'].join(pieces)})"

    def _literal(self, text: str) -> str:
        literal = exp.National(this=text) if self.settings["national"] else exp.Literal.string(text)
        return self.generator.generate(literal)

    def number(self, number: float) -> str:
        """A literal of type double. SQLite gets more digits, if it could round the decimal the wrong way."""
        text = number_text(number)
        if abs(Decimal(text) - Decimal(number)) > 0.49 * math.ulp(number) and self.settings["sqlglot"] == "sqlite":
            text = f"{number:.18g}"
        return text if "e" in text or ("." not in text and abs(number) < 2**31) else f"{text}e0"

    def column(self, step: Step) -> str:
        branches = [f"WHEN {self(condition)} THEN {self(value)}" for condition, value in step.branches]
        gap, end = ("\n      ", "\n    ") if len(branches) > 1 else (" ", " ")
        value = self(step.default)
        if branches:
            value = gap.join(["CASE", *branches, *[f"ELSE {value}"] * (value != "NULL")]) + f"{end}END"
        return f"{self.typed(value, step.kind)} AS {self.name(step.name)}"

    def results(self, program: Program) -> list[str]:
        names = [self.name(each.column) for each in program.results]
        values = [
            self(e.term) if isinstance(e.term, Ref) else self.typed(self(e.term), e.kind) for e in program.results
        ]
        if self.settings["stacks"] and names:
            return [
                "STACK(\n    1,\n    " + ",\n    ".join(values) + "\n  ) AS (\n    " + ",\n    ".join(names) + "\n  )"
            ]
        return [value if value == name else f"{value} AS {name}" for value, name in zip(values, names, strict=True)]

    def typed(self, value: str, kind: StepKind) -> str:
        return self.forms[f"as {kind}"].format(value)

    def table(self, table: str) -> exp.Table:
        try:
            parsed = exp.to_table(table, dialect=self.settings["sqlglot"])
        except (SqlglotError, ValueError):
            parsed = None
        if parsed is None or parsed.alias or not all(isinstance(part, exp.Identifier) for part in parsed.parts):
            raise OptionError(f"{table!r} is not a table's name. Write it as in a query, with quotes if it needs them.")
        return parsed


def to_sql(rulebase: Rulebase, dialect: str, table: str, keep: Sequence[str], reasons: int) -> str:
    write = Sql(dialect)
    refuse_text(rulebase, r"\x00", "SQL cannot hold a NUL")
    if write.settings["pads_text"]:
        refuse_text(rulebase, r" \Z", "SQL Server ignores spaces at the end of a text")
    program = lower(rulebase, taken=keep, inline=True, reasons=reasons)
    carried = list(dict.fromkeys([*keep, *(each.name for each in program.inputs)]))
    _refuse_columns(write, program, carried)
    # SQLite takes an unknown name in double quotes for a text, unless it follows its table's name.
    selects = [[f"t.{write.name(name)} AS {write.name(name)}" for name in carried] or ["1 AS one"]]
    for stage in _stages(write, program, carried):
        passed_on = ["*"] if stage.kept is None else map(write.name, stage.kept)
        selects.append([*passed_on, *map(write.column, stage.steps)])
    selects.append([*map(write.name, carried), *write.results(program)])
    more = f"This query is for {write.settings['title']}. For another database, export it again with --dialect."
    if len(selects) > write.settings["most_stages"]:
        more += "\n" + write.settings["for_more_stages"].format(2 * len(selects))
    guide = heading(rulebase, more, "-- ").replace("$", "\\u0024")
    return f"{guide}\n{(_nested if write.settings['nests'] else _chained)(write, selects, write.table(table))}\n"


def _select(columns: list[str]) -> str:
    return "SELECT\n    " + ",\n    ".join(columns) + "\n  FROM"


def _chained(write: Sql, selects: list[list[str]], table: exp.Table) -> str:
    """The query with each SELECT but the last as a common table expression, which the next one reads."""
    names = Names([table.name])
    origin = f"{write.generator.generate(table)} AS t"
    expressions = []
    for at, columns in enumerate(selects[:-1]):
        name = names.fresh(f"stage_{at}" if at else "inputs")
        pause = write.settings["pause"] if at and at % write.settings["longest_run"] == 0 else ""
        expressions.append(f"{name} AS{pause} (\n  {_select(columns)} {origin}{write.settings['fence'] * bool(at)}\n)")
        origin = name
    return f"WITH {', '.join(expressions)}\n{_select(selects[-1])} {origin}"


def _nested(write: Sql, selects: list[list[str]], table: exp.Table) -> str:
    """The query with each SELECT inside the one that reads it."""
    closings = "".join(f"\n) AS stage_{at}" for at in range(len(selects) - 1))
    return " (\n  ".join(map(_select, reversed(selects))) + f" {write.generator.generate(table)} AS t{closings}"


def _stages(write: Sql, program: Program, carried: list[str]) -> Iterator[Stage]:
    """The steps, split into stages that keep within the limit on columns by dropping those that are done with."""
    readers = Counter(source.name for step in program.steps for source in sources(*step.terms))
    readers.update(source.name for source in sources(*(result.term for result in program.results)))
    made: list[str] = []
    number = 0
    while len(made) < len(program.steps):
        room = write.settings["most_columns"] - max(1, len(carried) + sum(readers[name] > 0 for name in made))
        if room < FEWEST_IN_BATCH and (made or room < 1):
            raise _too_wide(write)
        batch = program.steps[len(made) : min(len(made) + room, len(program.steps))]
        for at, steps in enumerate(_layers(batch)):
            number += 1
            readers.subtract(source.name for step in steps for source in sources(*step.terms))
            drops = made and (at == 0 or number % write.settings["longest_run"] == 0)
            yield Stage(steps, [*carried, *(name for name in made if readers[name] > 0)] if drops else None)
            made += [step.name for step in steps]


def _layers(steps: Sequence[Step]) -> list[list[Step]]:
    """The steps in layers, each in the first that comes after all that it reads."""
    levels: dict[str, int] = {}
    layers = defaultdict(list)
    for step in steps:
        above = (levels.get(source.name, 0) for source in sources(*step.terms) if isinstance(source, Ref))
        levels[step.name] = 1 + max(above, default=0)
        layers[levels[step.name]].append(step)
    return [layers[level] for level in sorted(layers)]


def _refuse_columns(write: Sql, program: Program, carried: list[str]) -> None:
    settings = write.settings
    seen: dict[str, str] = {}
    for name in [*carried, *(result.column for result in program.results)]:
        if not 0 < len(name.encode(settings["name_encoding"])) <= settings["longest_name"]:
            raise ExportError(f"the name {quoted(name)} has a length that {settings['title']} refuses. Rename it.")
        if settings["variable"] and settings["variable"] in name:
            raise ExportError(f"{settings['title']} would take part of {quoted(name)} for a variable. Rename it.")
        if (key := name if settings["minds_case"] else name.lower()) in seen:
            raise ExportError(
                f"{quoted(seen[key])} and {quoted(name)} would be one column in {settings['title']}. Rename one."
            )
        seen[key] = name
    if len(carried) + len(program.results) > settings["most_columns"]:
        raise _too_wide(write)


def _too_wide(write: Sql) -> ExportError:
    return ExportError(
        f"the query would need more columns at once than the {write.settings['most_columns']:,} that "
        f"{write.settings['title']} allows. Split the rulebase, or export it for DuckDB or to python."
    )
