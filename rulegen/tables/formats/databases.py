"""A table or a query in a database, read without the power to change anything."""

import datetime
import re
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.errors import DataError, OptionError, suggest
from rulegen.files import require
from rulegen.tables.frames import column_of
from rulegen.tables.limits import check_names, numbered
from rulegen.tables.table import ReadOptions, Table

BATCH_ROWS = 20_000


def read_database(source: str | Path, options: ReadOptions) -> Iterator[Table]:
    """The table or query in batches. An error is not chained to the driver's own, which may quote the password."""
    if options.table and options.query:
        raise OptionError("--table and --query both say what to read. Give only one.")
    sql = require("sqlalchemy", "database")
    address = sql.URL.create("sqlite", database=str(source)) if isinstance(source, Path) else _parsed(sql, source)
    try:
        with _engine(sql, address).connect() as connection:
            connection.execution_options(postgresql_readonly=True, no_parameters=True)
            if address.get_backend_name() == "postgresql":  # whatever the server's settings, no digit may be lost
                connection.exec_driver_sql("SET LOCAL extra_float_digits = 3; SET LOCAL DateStyle = ISO")
            query = options.query or _select_all(sql, connection, options.table)
            yield from _batches(connection.execution_options(stream_results=True).exec_driver_sql(query))
    except sql.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", None) or error).strip().splitlines()[0]
        in_query = address.query.get("password", ())
        for secret in filter(None, [address.password, *([in_query] if isinstance(in_query, str) else in_query)]):
            cause = cause.replace(secret, "***")
        raise DataError(f"cannot read from the database: {cause}. Check the URL, and the table or query.") from None


def _parsed(sql: Any, url: str) -> Any:
    remedy = "Write it as postgresql://user:password@host/name or sqlite:///file.db, with %40 for @ in a password."
    try:
        address = sql.make_url(re.sub(r"^postgres(ql)?:", "postgresql+psycopg:", url))
    except (sql.exc.ArgumentError, ValueError):
        address = None
    if address is None or (address.get_backend_name() != "sqlite" and url.count("@") > 1):
        raise OptionError(f"the database URL is malformed. {remedy}")
    return address


def _engine(sql: Any, address: Any) -> Any:
    if address.get_backend_name() == "sqlite":
        file = Path(address.database or "").resolve().as_uri()
        return sql.create_engine("sqlite://", creator=lambda: _open_sqlite(file), poolclass=sql.NullPool)
    if address.drivername == "postgresql+psycopg":
        require("psycopg", "database")
        address = address.update_query_dict({"connect_timeout": "15", **address.query})
    try:
        return sql.create_engine(address, poolclass=sql.NullPool)
    except (ImportError, sql.exc.NoSuchModuleError):
        remedy = "Install one for SQLAlchemy, or give a file on this computer."
        raise OptionError(f"no database driver is installed for {address.drivername}:// URLs. {remedy}") from None


def _open_sqlite(file: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{file}?mode=ro", uri=True)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # attaching would create a file
    return connection


def _select_all(sql: Any, connection: Any, table: str | None) -> str:
    inspector = sql.inspect(connection)
    names = [*inspector.get_table_names(), *inspector.get_view_names()]
    if table is None and len(names) != 1:
        raise OptionError(f"say what to read with --table or --query. {suggest('', names)}")
    name, schema = table or names[0], None
    if name not in names and "." in name:
        schema, name = name.split(".", 1)
    if not inspector.has_table(name, schema):
        raise OptionError(f"the database has no table {table!r}. {suggest(name, names)}")
    select = sql.select(sql.text("*")).select_from(sql.table(name, schema=schema))
    return str(select.compile(dialect=type(connection.dialect)(paramstyle="named")))


def _batches(result: Any) -> Iterator[Table]:
    names, repeats = numbered(list(result.keys()))
    check_names(names)
    while True:
        rows = result.fetchmany(BATCH_ROWS)
        values = zip(*rows, strict=True) if rows else [()] * len(names)
        cells = pl.DataFrame([column_of(name, _in_utc(column)) for name, column in zip(names, values, strict=True)])
        yield Table(cells, cells, repeats=repeats)
        if len(rows) < BATCH_ROWS:
            return


def _in_utc(values: Sequence[Any]) -> Sequence[Any]:
    """The values with any zoned times in UTC. A database gives them in its session's zone, which means nothing."""
    first = next((value for value in values if value is not None), None)
    if not isinstance(first, datetime.datetime) or first.tzinfo is None:
        return values
    return [value and value.astimezone(datetime.UTC) for value in values]
