"""A rulebase in other formats. Those that run give the engine's answer, guess and rule, or are refused."""

from collections.abc import Sequence
from importlib import import_module

from rulegen.errors import OptionError, suggest
from rulegen.model import Rulebase

FORMATS = ("rules", "yaml", "sql", "python", "clips", "pmml", "dmn", "markdown", "xlsx")
DIALECTS = ("sqlite", "duckdb", "postgresql", "sqlserver", "spark")


def export(
    rulebase: Rulebase,
    to: str,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] = (),
    reasons: int = 0,
) -> str | bytes:
    """The file's text, or its bytes for `xlsx`.

    SQL is for SQLite unless another `dialect` is named. Its query reads `table` ("cases" unless told),
    and also returns the columns in `keep` and so many `reasons`.
    """
    if to not in FORMATS:
        raise OptionError(f"{to!r} is not a format. {suggest(to, FORMATS)}")
    if to == "sql":
        from rulegen.export.printers.sql import to_sql

        if (dialect := dialect or "sqlite") not in DIALECTS:
            raise OptionError(f"{dialect!r} is not a dialect. {suggest(dialect, DIALECTS)}")
        return to_sql(rulebase, dialect, table or "cases", [keep] if isinstance(keep, str) else keep, reasons)
    if dialect or table or keep or reasons:
        raise OptionError(f"a dialect, a table, kept columns and reasons apply only to sql, not {to}. Leave them out.")
    if to in ("rules", "yaml"):
        from rulegen.language import dumps

        return dumps(rulebase, "yaml" if to == "yaml" else "rules")
    module = import_module("rulegen.export.sheets" if to in ("markdown", "xlsx") else f"rulegen.export.printers.{to}")
    written: str | bytes = getattr(module, f"to_{to}")(rulebase)
    return written
