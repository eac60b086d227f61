"""What the exports refuse, what they hold, and the command. tests/conformance runs them in their consumers."""

import ast
import datetime
import io
import math
import subprocess
import sys
from decimal import Decimal
from functools import partial

import numpy as np
import pytest

import rulegen
from rulegen.errors import ExportError, OptionError
from rulegen.export import DIALECTS, export
from rulegen.language import loads
from tests.conformance.consumers import DMN_ENGINE, result_columns
from tests.conformance.corpus import formula, long_rulebase, named, point_score

RUNNABLE = [
    *(("sql", dialect) for dialect in DIALECTS),
    ("python", None),
    ("clips", None),
    ("pmml", None),
    ("dmn", None),
]


def one_rule(name="x", category="a", output="y", more=""):
    return loads(
        f'format 1\ninput `{name}`: one of {{"{category}", z}}\noutput `{output}`: number\n{more}\n'
        f'rule first: if `{name}` = "{category}" then `{output}` = 1\n'
    )


def points(count, weight):
    """A total of several outputs, each of which concludes 0 or its weight."""
    lines = ["format 1", "output total: number"]
    for at in range(count):
        lines += [f"input x{at}: number", f"output p{at}: number"]
        lines += [f"rule r{at}: if x{at} > 0 then p{at} = {weight(at)}", f"otherwise p{at} = 0"]
    return loads("\n".join([*lines, f"rule sum: if x0 < 9 then total = {' + '.join(f'p{at}' for at in range(count))}"]))


def decider(rulebase):
    exec(export(rulebase, "python"), module := {})
    return module["decide"]


@pytest.mark.parametrize(
    ("to", "dialect", "rulebase", "message"),
    [
        ("sql", "sqlite", {"category": r"a\u0000"}, "rule first.*NUL"),
        ("sql", "sqlserver", {"category": "a "}, "rule first.*spaces at the end"),
        ("sql", "duckdb", {"name": "Y_Answer"}, '"Y_Answer" and "y_answer" would be one column'),
        ("sql", "postgresql", {"output": "ö" * 30}, "length"),
        ("sql", "spark", {"name": "${java.version}"}, "variable"),
        ("clips", None, {"category": r"a\u0008"}, "rule first.*backspace"),
        ("pmml", None, {"name": r"a\u0001"}, "rule first.*control character"),
        ("pmml", None, {"category": " "}, "rule first.*blank"),
        ("pmml", None, {"name": "y_rule"}, "y_rule"),
        ("dmn", None, {"category": r"\u001b"}, "rule first.*control character"),
        ("xlsx", None, {"category": "a" * 40_000}, "first"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(to, dialect, rulebase, message):
    with pytest.raises(ExportError, match=message):
        export(one_rule(**rulebase), to, dialect=dialect)


def test_names_that_differ_in_case_are_refused_only_where_they_would_merge():
    rulebase = one_rule(more="input X: number\nrule second: if X > 1 then y = 2")
    assert '"X"' in export(rulebase, "sql", dialect="postgresql")
    with pytest.raises(ExportError, match="one column in SQLite"):
        export(rulebase, "sql", dialect="sqlite")


def test_a_score_of_many_outputs_is_summed_without_trying_every_combination():
    decide = decider(points(25, lambda at: 1 + at % 3))
    case = {f"x{at}": 1 for at in range(25)}
    assert decide(case)["total"]["answer"] == 49
    assert decide(case | {"x3": None})["total"] == {"answer": None, "guess": 48, "rule": "sum"}


def test_too_many_combinations_or_columns_are_refused():
    with pytest.raises(ExportError, match=r"rule sum .* combinations"):
        export(points(20, lambda at: 2**at), "python")
    with pytest.raises(ExportError, match="1,664 that PostgreSQL allows"):
        export(point_score(900), "sql", dialect="postgresql")


@pytest.mark.parametrize("make", [point_score, partial(formula, inputs=10)])
@pytest.mark.parametrize("to", ["sql", "pmml"])
def test_size_grows_in_line_with_the_items_of_a_sum(make, to):
    assert len(export(make(160), to)) < 4.2 * len(export(make(40), to))


def test_boxes_that_an_export_cannot_tell_apart_are_refused():
    text = "format 2\ninput s: any of {a, A}\noutput y: sum\nrule r: if s has a then y += 1"
    with pytest.raises(ExportError, match=r'input s: .* "a"'):
        export(loads(text), "python")


@pytest.mark.parametrize(("to", "dialect"), [each for each in RUNNABLE if each[1] in (None, "sqlite")])
def test_size_grows_in_line_with_the_rules(to, dialect):
    small, large = (len(export(long_rulebase(n, classes=n // 4), to, dialect=dialect)) for n in (40, 400))
    assert large < 11 * small


@pytest.mark.parametrize(("to", "dialect"), [*RUNNABLE, ("markdown", None), ("xlsx", None)])
def test_an_output_without_rules_exports(to, dialect):
    assert export(loads("format 1\ninput x: number\noutput y: one of {a}\n"), to, dialect=dialect)


def test_python_imports_only_the_standard_library_and_takes_values_as_the_engine_does():
    rulebase = named("readings.rules")
    imports = [node for node in ast.walk(ast.parse(export(rulebase, "python"))) if isinstance(node, ast.Import)]
    assert {node.names[0].name for node in imports} <= sys.stdlib_module_names
    decide, engine = decider(rulebase), rulegen.Engine(rulebase)
    values = [True, 1, 1.0, "1.0", 10**400, Decimal("2.5"), np.float32(2.7), np.int64(1), math.nan, "1_0", b"1", [1]]
    values += [20240131, "20240131", "2024-02-30", datetime.datetime(2024, 1, 31, 23), np.datetime64("2024-01-31")]
    for value in [*values, np.datetime64("NaT"), np.True_, " ward a\n", None]:
        case = dict.fromkeys(["amount", "seen", "code"], value)
        for output, fields in decide(case).items():
            assert fields == {field: getattr(engine.run(case)[output], field) for field in fields}, (value, output)


@pytest.mark.parametrize(
    "name", ["hostile.rules", "scores.rules", "readings.rules", "everything.rules", "loan.rules", "deep"]
)
def test_sql_server_parses_and_keeps_to_its_limits(name):
    from sqlglot import exp, parse_one

    query = parse_one(export(named(name), "sql", dialect="sqlserver"), "tsql")
    assert not query.find(exp.Boolean)
    assert not any(isinstance(alias.this, exp.Predicate | exp.Connector) for alias in query.find_all(exp.Alias))

    def nesting(node):
        return isinstance(node, exp.Case) + nesting(node.parent) if node else 0

    assert max(map(nesting, query.find_all(exp.Case))) <= 10
    assert query.named_selects[-1] == result_columns(named(name))[-1]


@pytest.mark.parametrize("name", ["hostile.rules", "scores.rules", "everything.rules"])
def test_dmn_fits_the_standards_schema(name):
    etree = pytest.importorskip("lxml.etree")
    schema = DMN_ENGINE / "node_modules/dmn-moddle/resources/dmn/xsd/DMN13.xsd"
    if not schema.is_file():
        pytest.skip("the DMN schema is absent: with Node.js, run `npm install --prefix tests/conformance/dmn`")
    model = etree.fromstring(export(named(name), "dmn").encode())
    etree.XMLSchema(file=str(schema)).assertValid(model)
    assert {each[1:] for each in model.xpath("//@href")} <= set(model.xpath("//@id"))
    drawn = model.xpath("*[@name]/@id | //*[contains(local-name(), 'Requirement')]/@id")
    assert sorted(model.xpath("//@dmnElementRef")) == sorted(drawn)
    assert all(each.get("id") for each in model.iter("{*}input", "{*}output", "{*}rule", "{*}inputEntry"))


def test_importing_the_package_is_enough_to_export(rulebases):
    program = "import rulegen, sys; print(rulegen.export.export(rulegen.load(sys.argv[1]), 'sql'))"
    assert b"SELECT" in subprocess.check_output([sys.executable, "-c", program, rulebases / "curb65.rules"])


def test_markdown_shows_each_rule_as_a_row_and_marks_nothing_up():
    from markdown_it import MarkdownIt

    assert "| p2 | > 90 and <= 130 | 1 |" in export(named("scores.rules"), "markdown")
    text = export(one_rule(name="a|b *c*", category="<script>[x](y) _z_"), "markdown")
    page = MarkdownIt().enable("table").render(text)
    assert "<th>a|b *c*</th>" in page
    assert "<td>= &quot;&lt;script&gt;[x](y) _z_&quot;</td>" in page


def test_a_sum_is_a_score_card_with_what_each_total_means():
    text = export(named("curb65.rules"), "markdown")
    assert "| urea (mmol/L) | 7 or less | 0 |\n|  | over 7 | 1 |" in text
    assert "| 2 | intermediate |" in text
    assert "| 8 | 4% | maybe |" in export(point_score(4), "markdown")


def test_a_workbook_holds_no_formula():
    book = pytest.importorskip("openpyxl").load_workbook(io.BytesIO(export(named("hostile.rules"), "xlsx")))
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"}
    assert "= nil" in [cell.value for cell in cells]


def test_tables_show_evidence_only_while_it_is_fresh():
    import polars as pl

    from rulegen.evaluation.evidence import with_evidence
    from rulegen.language import dumps

    counted = with_evidence(one_rule(), pl.DataFrame({"x": ["a", "a", "z"], "y": [1.0, 2.0, 0.0]}))
    assert "| first | = a | 1 | 2 | 0.5 |" in export(counted, "markdown")
    assert "out of date" in export(loads(dumps(counted).replace("x = a", "x = z")), "markdown")


def test_a_table_stays_a_name():
    assert 'FROM "a; DROP TABLE b" AS t' in export(one_rule(), "sql", dialect="duckdb", table="a; DROP TABLE b")
    with pytest.raises(OptionError, match="not a table's name"):
        export(one_rule(), "sql", dialect="duckdb", table="f(1)")


def test_the_command_writes_each_kind_of_file_and_replaces_none(cli, rulebases, tmp_path):
    rules = rulebases / "curb65.rules"
    query = cli("export", rules, "--to", "sql", "--dialect", "PostgreSQL", "--table", 'a."My ward"', "--keep", "id")
    assert 'FROM a."My ward" AS t' in query.stdout
    assert 't."id"' in query.stdout
    assert loads(cli("export", rules, "--to", "yaml").stdout, "yaml") == rulegen.load(rules)
    assert cli("export", rules, "--to", "xlsx", "-o", "out").exit_code == 0
    assert "--force" in cli("export", rules, "--to", "python", "-o", "out").stderr
    assert (tmp_path / "out").read_bytes().startswith(b"PK")


def test_sql_is_for_sqlite_unless_told_and_says_so(cli, rulebases):
    done = cli("export", rules := rulebases / "curb65.rules", "--to", "sql")
    assert done.stdout == export(rulegen.load(rules), "sql", dialect="sqlite")
    assert "for SQLite" in done.stdout
    assert "--dialect" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["python", "--dialect", "spark"], "only to sql"),
        (["xlsx"], "-o rules.xlsx"),
        (["yaml", "-o", "a.rules"], "in .yaml"),
    ],
)
def test_the_command_says_what_is_wanted(cli, rulebases, words, message):
    done = cli("export", rulebases / "curb65.rules", "--to", *words)
    assert done.exit_code == 1
    assert message in done.stderr
