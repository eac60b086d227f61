"""The programs that run a rulebase or an export of it.

Each takes a rulebase and a polars frame, and gives for each row a flat tuple of `results(rulebase)`.
Each is a fixture of the same name, which skips the test if the program is absent.
"""

import datetime
import json
import math
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import rulegen
from rulegen.export import export
from rulegen.export.lowering import lower
from rulegen.model.links import has_range
from tests.conformance.local_spark import need_java

DMN_ENGINE = Path(__file__).parent / "dmn"
EPOCH = datetime.date(1970, 1, 1)


def results(rulebase):
    """Each output's answer, guess and rule, and the bounds of a sum, a risk or a rate."""
    return [
        (output.name, field)
        for output in rulebase.outputs
        for field in ("answer", "guess", "rule", *["low", "high"] * has_range(output))
    ]


def result_columns(rulebase):
    return [f"{output}_{field}" for output, field in results(rulebase)]


def as_exported(value):
    """Exports have no lists and no infinity."""
    if isinstance(value, tuple | list | pl.Series):
        return "; ".join(value)
    return None if value in (math.inf, -math.inf) else value


def flattened(rulebase, outcomes):
    """The row for one case, from the engine's outcomes or the reference's."""

    def value(outcome, field):
        if field in ("low", "high"):
            return outcome.bounds and outcome.bounds[field == "high"]
        found = getattr(outcome, field)
        return ",".join(found) or None if field == "rule" and isinstance(found, tuple) else found

    return tuple(as_exported(value(outcomes[output], field)) for output, field in results(rulebase))


def as_text(value):
    """For consumers that have no type for a date or a list."""
    if isinstance(value, list):
        return "; ".join(value) or "none"
    return value.isoformat() if isinstance(value, datetime.date) else value


def numbered(frame):
    return frame.with_row_index("row").cast({"row": pl.Int64})


def query(rulebase, dialect):
    return export(rulebase, "sql", dialect=dialect, keep=["row"])


def in_order(rulebase, rows):
    return [tuple(row)[-len(results(rulebase)) :] for row in sorted(rows, key=lambda row: row[0])]


def through_dbapi(connection, dialect, mark, rulebase, frame):
    types = {pl.Float64: "DOUBLE PRECISION", pl.Int64: "BIGINT", pl.Date: "DATE", pl.Datetime: "TIMESTAMP"}
    types |= {pl.Float32: "REAL", pl.Boolean: "BOOLEAN"}
    types |= {pl.Datetime("us", "UTC"): "TIMESTAMPTZ"}
    frame = numbered(frame)
    columns = [
        '"' + name.replace('"', '""') + f'" {types.get(dtype) or types.get(dtype.base_type(), "TEXT")}'
        for name, dtype in frame.schema.items()
    ]
    connection.execute("DROP TABLE IF EXISTS cases")
    connection.execute(f"CREATE TABLE cases ({', '.join(columns)})")
    rows = [list(map(as_text, row)) for row in frame.rows()]
    connection.cursor().executemany(f"INSERT INTO cases VALUES ({', '.join([mark] * frame.width)})", rows)
    return fetched(connection, dialect, rulebase)


def fetched(connection, dialect, rulebase):
    """Only the results are read, and from PostgreSQL in binary, since a session may round them or garble the inputs."""
    columns = ", ".join('"' + name.replace('"', '""') + '"' for name in ["row", *result_columns(rulebase)])
    options = {"binary": True} if dialect == "postgresql" else {}
    rows = connection.execute(f"SELECT {columns} FROM ({query(rulebase, dialect)}) AS decided", **options)
    return in_order(rulebase, rows.fetchall())


@pytest.fixture
def one_case():
    def run(rulebase, frame):
        return [flattened(rulebase, each) for each in map(rulegen.Engine(rulebase).run, frame.to_dicts())]

    return run


@pytest.fixture
def one_table():
    def run(rulebase, frame):
        table = rulegen.Engine(rulebase).run_table(frame)
        columns = (map(as_exported, table[name]) for name in result_columns(rulebase))
        return list(zip(*columns, strict=True))

    return run


@pytest.fixture
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield lambda rulebase, frame: through_dbapi(connection, "sqlite", "?", rulebase, frame)


@pytest.fixture
def session():
    """The statements that a database's session starts with. A test may give others as a parameter."""
    return ""


@pytest.fixture
def duckdb(session):
    def run(rulebase, frame):
        connection.register("cases", numbered(frame).to_arrow())
        return fetched(connection, "duckdb", rulebase)

    with pytest.importorskip("duckdb").connect() as connection:
        connection.execute(session)
        yield run


@pytest.fixture
def postgresql(postgres_url, session):
    with pytest.importorskip("psycopg").connect(postgres_url) as connection:
        connection.execute(session)
        yield lambda rulebase, frame: through_dbapi(connection, "postgresql", "%s", rulebase, frame)


@pytest.fixture
def spark_sql(spark):
    def run(rulebase, frame):
        spark.createDataFrame(numbered(frame).to_arrow()).createOrReplaceTempView("cases")
        text = query(rulebase, "spark")
        for setting in re.findall(r"first run: (.*)", text):
            spark.sql(setting)
        return in_order(rulebase, spark.sql(text).collect())

    return run


@pytest.fixture
def spark_table(spark):
    def run(rulebase, frame):
        cases = spark.createDataFrame(numbered(frame).to_arrow())
        rows = sorted(rulegen.Engine(rulebase).run_table(cases).collect())
        return [tuple(as_exported(row[name]) for name in result_columns(rulebase)) for row in rows]

    return run


@pytest.fixture
def python():
    def run(rulebase, frame):
        exec(export(rulebase, "python"), module := {})
        decided = map(module["decide"], frame.to_dicts())
        return [tuple(each[output][field] for output, field in results(rulebase)) for each in decided]

    return run


@pytest.fixture
def clips(tmp_path):
    library = pytest.importorskip("clips")

    def run(rulebase, frame):
        (path := tmp_path / "rules.clp").write_bytes(export(rulebase, "clips").encode())
        environment = library.Environment()
        environment.load(str(path))
        case = environment.find_template("case")
        slots = dict(
            zip([each.name for each in lower(rulebase).inputs], [slot.name for slot in case.slots][1:], strict=True)
        )
        for at, row in enumerate(frame.to_dicts()):
            case.assert_fact(
                id=at, **{slot: as_text(row[name]) for name, slot in slots.items() if row[name] is not None}
            )
        environment.run()
        found = {(fact["id"], fact["output"]): fact for fact in environment.find_template("conclusion").facts()}
        rows = [[found[at, output][field] for output, field in results(rulebase)] for at in range(frame.height)]
        return [tuple(None if isinstance(cell, library.Symbol) else cell for cell in row) for row in rows]

    return run


def as_field(value):
    """PMML takes dates and times as numbers."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()
    return (value - EPOCH).days if isinstance(value, datetime.date) else as_text(value)


@pytest.fixture
def pmml():
    need_java()
    library = pytest.importorskip("jpmml_evaluator")

    def run(rulebase, frame):
        model = library.make_evaluator(export(rulebase, "pmml").encode(), backend="py4j")
        inputs = [each.getName() for each in model.getInputFields()]
        rows = (model.evaluate({name: as_field(row[name]) for name in inputs}) for row in frame.to_dicts())
        return [tuple(row[name] for name in result_columns(rulebase)) for row in rows]

    return run


@pytest.fixture
def pypmml():
    need_java()
    library = pytest.importorskip("pypmml")

    def run(rulebase, frame):
        model, columns = library.Model.fromString(export(rulebase, "pmml")), result_columns(rulebase)
        inputs, outputs = model.inputNames, model.outputNames
        rows = [[as_field(row[name]) for name in inputs] for row in frame.to_dicts()]
        return [tuple(map(dict(zip(outputs, model.predict(row), strict=True)).get, columns)) for row in rows]

    return run


@pytest.fixture
def dmn():
    if not (shutil.which("node") and (DMN_ENGINE / "node_modules").is_dir()):
        pytest.skip("the DMN engine is absent: with Node.js, run `npm install --prefix tests/conformance/dmn`")

    def as_feel(value):
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        if isinstance(value, datetime.date):
            function = "date and time" if isinstance(value, datetime.datetime) else "date"
            return {"feel": f'{function}("{value.isoformat()}")'}
        return value

    def run(rulebase, frame):
        xml = export(rulebase, "dmn")
        labelled = {each.get("label"): each.attrib for each in ElementTree.fromstring(xml)}
        inputs = {name: labelled[name]["name"] for name in frame.columns if name in labelled}
        cases = [{inputs[name]: as_feel(row[name]) for name in inputs} for row in frame.to_dicts()]
        decisions = [labelled[each.name]["id"] for each in rulebase.outputs]
        job = json.dumps({"xml": xml, "decisions": decisions, "cases": cases})
        done = subprocess.run(
            ["node", DMN_ENGINE / "decide.js"], input=job.encode(), stdout=subprocess.PIPE, check=True
        )
        rows = [dict(zip(rulebase.rules_for, row, strict=True)) for row in json.loads(done.stdout)]
        return [tuple(row[output][field] for output, field in results(rulebase)) for row in rows]

    return run
