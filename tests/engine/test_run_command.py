import datetime
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from rulegen import save
from rulegen.cli import run_table
from rulegen.cli.cases import parse_settings
from rulegen.evaluation.evidence import with_evidence
from rulegen.model import Approval, Input, Rulebase
from rulegen.model.seals import logic_seal
from rulegen.tables import read_table
from tests.engine.samples import ILL, THYROID, THYROID_TEXT
from tests.evaluation import cardiac

SETTINGS = [word for name, value in ILL.items() for word in ("--set", f"{name}={value}")]
TABLE = """id,tsh,tt4,t4u,on thyroxine,source
007,1.50,40,1,no,ward
008,?,40,1,no,ward
009,high,40,1,no,ward
010,30,40,1,no,GP clinic
"""
RUN = [sys.executable, "-m", "rulegen", "run", "t.rules"]


@pytest.fixture
def run(cli):
    Path("t.rules").write_text(THYROID_TEXT)
    Path("t.csv").write_text(TABLE)
    return lambda *words, **more: cli("run", "t.rules", *words, **more)


def test_one_case(run):
    assert run(*SETTINGS).stdout == "diagnosis: primary\nrefer: yes\n"
    assert json.loads(run(*SETTINGS, "--json").stdout) == THYROID.run(ILL).to_dict()


def test_the_guess_is_shown_only_on_request(run):
    assert "guess" not in run("--set", "tsh=").stdout
    assert "guess for diagnosis, which may be wrong: compensated" in run("--set", "tsh=", "--guess").stdout


def test_explanations(run):
    assert run(*SETTINGS, "--explain").stdout == f"{THYROID.explain(ILL)}\n"
    report = json.loads(run(*SETTINGS, "--why-not", "refer=no", "--json").stdout)
    assert report["explanation"]["verdict"] == "refer is not no."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_case_from_a_file_with_a_setting_on_top(run, encoding):
    Path("case.json").write_text(json.dumps(ILL, indent=2), encoding)
    assert run("case.json", "--set", "tsh=1").stdout == "diagnosis: negative\nrefer: no\n"


def test_names_and_values_may_hold_an_equals_sign():
    rulebase = Rulebase(inputs=(Input("bp >= 120", "category", ("a=b",)), Input("age", "number")))
    assert parse_settings(["bp >= 120=a=b", "age = 3"], rulebase) == {"bp >= 120": "a=b", "age": " 3"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "TSH=3"], "Did you mean 'tsh'?"),
        (["--set", "tsh"], "NAME=VALUE"),
        (["--set", "refer=yes"], "cannot be set"),
        (["--set", "tsh=1", "--set", "tsh=2"], "set twice"),
        (["--set", "tsh=1", "--why-not", "refer"], "OUTPUT=VALUE"),
        (["--set", "tsh=1", "--rank", "refer=yes"], "--rank does not apply"),
        (["t.csv", "--explain"], "--explain does not apply"),
        (["t.csv", "-o", "t.csv"], "would replace"),
        (["absent.json"], "cannot read"),
        ([], "no case to run"),
    ],
)
def test_mistakes(run, words, message):
    result = run(*words)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_bad_line_does_not_stop_a_stream(run):
    lines = ["oops", json.dumps(ILL), "", "[1]", '{"tsh": 1, "tsh": 30}', "[" * 10**5, '{"tsh": 1}']
    result = run(input="\n".join(lines))
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each.get("error", "")[:6] for each in replies] == ["case 1", "", "case 4", "case 5", "case 6", ""]
    assert replies[-1]["outputs"]["refer"]["answer"] == "no"
    assert result.exit_code == 1 and "4 of the cases" in result.stderr


def test_several_cases_in_a_file_and_one_laid_out_on_standard_input(run):
    Path("cases.json").write_text(json.dumps([ILL, ILL]))
    assert run("cases.json", "-o", "out.jsonl").exit_code == 0
    assert Path("out.jsonl").read_text() == 2 * run(input=json.dumps(ILL, indent=2)).stdout


def test_each_line_is_answered_before_the_next_is_sent(run):
    with subprocess.Popen([*RUN, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for tsh, answer in (1, "no"), (30, "yes"):
            process.stdin.write(json.dumps(ILL | {"tsh": tsh}).encode() + b"\n")
            assert json.loads(process.stdout.readline())["outputs"]["refer"]["answer"] == answer


def test_one_case_loads_no_heavy_library(run):
    words = [sys.executable, "-X", "importtime", *RUN[1:], *SETTINGS, "--explain"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "lark" in loaded and not loaded & {"numpy", "polars", "numba", "rich", "sklearn"}


def test_a_table_keeps_its_cells_and_gets_a_summary(run):
    result = run("t.csv", "-o", "out.csv")
    written = Path("out.csv").read_text().splitlines()
    assert all(line.startswith(f"{cells},") for line, cells in zip(written, TABLE.splitlines(), strict=True))
    assert pl.read_csv("out.csv")["diagnosis_answer"].to_list() == ["negative", None, None, "primary"]
    assert "diagnosis: answered 2 of 4 rows (50.0%)\n  cannot decide 2 rows: needs tsh (2)" in result.stderr
    assert 'row 4: check tsh: "high" is not a number' in result.stderr
    assert "--prefix" in run("out.csv").stderr
    assert json.loads(run("out.csv", "--prefix", "new_", "--json").stdout.splitlines()[0])["new_refer_answer"] == "no"


def test_an_absent_column_is_refused_and_nothing_is_written(run):
    Path("t.csv").write_text(TABLE.replace("t4u", "t4 u"))
    assert "Did you mean 't4 u'?" in run("t.csv", "-o", "out.csv").stderr
    assert sorted(path.name for path in Path().iterdir()) == ["t.csv", "t.rules"]


@pytest.mark.parametrize("words", [("--set", "tsh=1"), ("t.csv", "--json")])
def test_a_workbook_never_holds_text_or_json(run, words):
    assert "another ending" in run(*words, "-o", "out.xlsx").stderr
    assert not Path("out.xlsx").exists()


def test_a_list_of_cases_can_be_written_as_a_table(run):
    Path("cases.json").write_text(pl.read_csv("t.csv").head(1).write_json())
    run("cases.json", "-o", "out.csv")
    assert pl.read_csv("out.csv")["diagnosis_answer"].to_list() == ["negative"]


def test_batches_give_what_the_whole_table_gives(run, monkeypatch):
    whole = run("t.csv")

    def pairs(*arguments):
        table = read_table(*arguments)
        parts = {"frame": table.frame, "cells": table.cells, "row_numbers": table.row_numbers}
        return (replace(table, notes=(), **{name: part[at : at + 2] for name, part in parts.items()}) for at in (0, 2))

    monkeypatch.setattr(run_table, "read_batches", pairs)
    batched = run("t.csv")
    assert (batched.stdout, batched.stderr) == (whole.stdout, whole.stderr)


def test_a_column_in_another_unit_is_named(run):
    tsh, *others = THYROID.rulebase.inputs
    save(replace(THYROID.rulebase, inputs=(replace(tsh, usual=(0.5, 8.0)), *others)), "t.rules")
    pl.DataFrame([ILL | {"tsh": 300 + i} for i in range(30)]).write_csv("t.csv")
    assert "Warning: tsh " in run("t.csv").stderr


def test_ranking(run):
    known = pl.DataFrame([ILL | {"diagnosis": "primary", "refer": "yes"}] * 5)
    known = pl.concat(
        [known, known.with_columns(tsh=pl.col("tsh") - 29, diagnosis=pl.lit("negative"), refer=pl.lit("no"))]
    )
    save(with_evidence(THYROID.rulebase, known), "t.rules")
    result = run("t.csv", "--rank", "diagnosis=primary")
    assert [line[:3] for line in result.stdout.splitlines()[1:]] == ["008", "009", "010", "007"]
    assert "Undecided rows have no rank" in result.stderr


def test_approval_is_shown_and_an_edit_voids_it(run):
    approval = Approval("Reviewer A", datetime.date(2024, 1, 31), logic_seal(THYROID.rulebase))
    save(replace(THYROID.rulebase, approval=approval), "t.rules")
    assert run(*SETTINGS).stderr == "Approved by Reviewer A on 2024-01-31.\n"
    Path("t.rules").write_text(Path("t.rules").read_text().replace("tsh <= 6", "tsh <= 7"))
    assert "is void" in run(*SETTINGS).stderr


@pytest.mark.parametrize(
    ("usual", "ordinary", "far"),
    [
        ("9.7 to 12", ["9", "18", "<1"], ["1.1", "95"]),
        ("90 to 174", ["50", "260"], ["12"]),
        ("1 to 2", ["0"], ["9"]),
        ("0 to 0", ["1"], []),
    ],
)
def test_one_case_gets_a_caution_only_for_a_value_that_is_far_out(cli, usual, ordinary, far):
    Path("a.rules").write_text(f"format 1\ninput x: number\n@usual {usual}\noutput y: number\notherwise y = x\n")
    cautioned = [value for value in ordinary + far if "Check x" in cli("run", "a.rules", "--set", f"x={value}").stderr]
    assert cautioned == far


def test_a_workbook_shows_risks_as_percentages_and_keeps_their_values(cli):
    Path("a.rules").write_text(cardiac.RULES)
    cardiac.patients(5).write_csv("cases.csv")
    for name in ("out.xlsx", "out.parquet"):
        cli("run", "a.rules", "cases.csv", "--prefix", "new_", "-o", name)
    cells = {heading.value: cell for heading, cell, *_ in openpyxl.load_workbook("out.xlsx").active.columns}
    risks = [f"new_death_risk_{field}" for field in ("answer", "low", "high", "guess")]
    assert [name for name, cell in cells.items() if cell.number_format.endswith("0.0%")] == risks
    assert cells[risks[0]].value == pytest.approx(pl.read_parquet("out.parquet")[risks[0]][0], rel=1e-14)


def test_a_ranked_table_has_its_reasons(cli, rulebases):
    done = cli("run", rulebases / "liver.rules", rulebases / "liver.csv", "--rank", "failed_risk", "--reasons", "2")
    table = pl.read_csv(done.stdout.encode(), infer_schema=False)
    assert table.filter(failed_risk_rank="1")["reason_1"][0] == "bilirubin"
