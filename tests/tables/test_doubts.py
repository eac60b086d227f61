"""Cells and rows that could be read two ways give no confident answer, and ordinary ones are read."""

import sqlite3
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

import rulegen
from rulegen.errors import DataError
from rulegen.language import loads
from rulegen.tables import read_table

OUTPUT = "output y: one of {no, yes}\n"


def rules(declarations, condition):
    return loads(f"format 2\n{declarations}\n{OUTPUT}rule r: if {condition} then y = yes\notherwise y = no")


def answers(rulebase, table):
    return rulegen.Engine(rulebase).run_table(table.frame)["y_answer"].to_list()


def glucose(unit):
    return rules(f'input v: number, unit "{unit}"', "v > 100")


@pytest.mark.parametrize(
    ("declared", "row", "is_same"),
    [
        ("mg/dL", "mmol/L", False),
        ("g", "(kg)", False),
        ("years", "months", False),
        ("%", "[fraction]", False),
        ("mg/dL", "MG/DL", True),
        ("µmol/L", "umol/l", True),
        ("years", "yrs", True),
        ("kg/m²", "kg/m^2", True),
    ],
)
def test_a_row_of_units_counts_as_the_unit_in_a_cell_does(read, declared, row, is_same):
    table = read(f"name,v,y\ntext,{row},yes or no\nAl,5.5,no\nBo,,no\nCy,120,yes\n", glucose(declared))
    assert answers(glucose(declared), table) == (["no", None, "yes"] if is_same else [None] * 3)


def test_units_that_no_list_has_are_known_by_their_place(read):
    table = read("a,b,c,d\nJahre,Punkte,fL,\n61,3,88,x\n70,4,91,y\n")
    assert (table.units, table.frame.height) == ({"a": "Jahre", "b": "Punkte", "c": "fL"}, 2)
    for first in "refused,refused,refused,", "<5,>9,<60,", "NA,NA,g/L,x":
        assert read(f"a,b,c,d\n{first}\n61,3,88,x\n70,4,91,y\n", types=dict.fromkeys("abc", "number")).frame.height == 3


def test_the_commands_name_another_unit_and_count_no_row_of_units(cli, tmp_path):
    rulegen.save(glucose("mg/dL"), "g.rules")
    (tmp_path / "t.csv").write_text("v,y\nmmol/L,class\n" + "5.5,no\n9.1,yes\n" * 5)
    for command in "run", "evaluate":
        result = cli(command, "g.rules", "t.csv")
        assert "v is in mmol/L here, but the rules take it in mg/dL" in result.output
        assert "10 rows" in result.output
        assert "11 rows" not in result.output


DATES = "input born: date{}\ninput seen: date\n"


@pytest.mark.parametrize(
    "condition",
    [
        "years_between(born, seen) < 18",
        "days_between(born, seen) / 365.25 < 18",
        'born > date "2005-01-01" or born < date "1800-01-01"',
    ],
)
@pytest.mark.parametrize(
    ("born", "limits", "answer"),
    [
        ("25/03/28", "", None),
        ("25 Mar 21", "", None),
        ("25.03.21 08:30", "", None),
        ("25/03/58", "", "no"),
        ("25/03/2021", "", "yes"),
        ("25/03/28", ', range date "1900-01-01" to date "2010-01-01"', "no"),
        ("25/03/21", ', range date "2000-01-01" to date "2030-01-01"', "yes"),
    ],
)
def test_a_century_in_doubt_gives_no_answer(read, condition, born, limits, answer):
    rulebase = rules(DATES.format(limits), condition)
    assert rulegen.Engine(rulebase).run({"born": born, "seen": "14/06/26"})["y"].answer == answer
    assert answers(rulebase, read(f"born,seen\n{born},14/06/26\n01/02/2001,14/06/26\n", rulebase, dates="dmy")) == [
        answer,
        "no",
    ]


def test_a_range_settles_the_century_of_a_time(read):
    rulebase = rules('input v: time, range time "2020-01-01 00:00" to time "2060-01-01 00:00"', "v is missing")
    assert read("v\n25/03/35 08:30\n", rulebase).frame["v"].to_list() == [datetime(2035, 3, 25, 8, 30)]


def test_years_on_both_sides_of_the_turn_are_not_learned_from(column):
    with pytest.raises(DataError, match="'25/03/28' in column 'v' could be in 1928 or in 2028"):
        column("25/03/28", "25/03/31", "25/03/60")
    assert column("25/03/99", "25/03/24") == [date(1999, 3, 25), date(2024, 3, 25)]


@pytest.mark.parametrize(
    "cells", [["4-", "3-", "4", "5"], ["(1)", "(2)", "(3)"], ["2-", "2+", "1", "2.5"], ["(10)", "(11)", "0"]]
)
def test_grades_are_no_negative_numbers(column, cells):
    assert column(*cells * 5) == cells * 5


def test_amounts_may_have_their_sign_behind_or_as_brackets(column):
    assert column("4-", "1250", "(7)") == [-4, 1250, -7]
    assert column("(4)", "(3.50)", "2") == [-4, -3.5, 2]


def test_a_grade_is_no_value_for_a_number(read):
    rulebase = rules("input v: number", "v < 3")
    assert rulegen.Engine(rulebase).run({"v": "4-"})["y"].answer is None
    assert answers(rulebase, read("v\n4-\n2\n(5)\n", rulebase)) == [None, "yes", None]


@pytest.mark.parametrize("content", ['{"a": 1}\n{"a": 1, "a": 2}\n', '[{"b": {"a": 1, "a": 2}}]'])
def test_a_key_twice_in_a_record_is_refused(read, content):
    with pytest.raises(DataError, match=r"line \d: 'a' is given twice"):
        read(content, name="t.jsonl")


@pytest.mark.parametrize("value", [timedelta(hours=6), time(6)])
def test_a_duration_needs_a_unit(tmp_path, value):
    frame = pl.DataFrame({"v": [value]})
    frame.write_parquet(tmp_path / "t.parquet")
    for declaration, answer in ("", None), (', unit "hours"', "yes"):
        rulebase = rules(f"input v: number{declaration}", "v > 4")
        engine = rulegen.Engine(rulebase)
        assert engine.run({"v": value})["y"].answer == engine.run_table(frame)["y_answer"][0] == answer
        assert answers(rulebase, read_table(tmp_path / "t.parquet", rulebase=rulebase)) == [answer]


TWICE = "v,Complete?,y,Complete?\n" + "".join(f"{n},a,{'yes' if n > 9 else 'no'},b\n" for n in range(20))


def test_columns_with_one_name_are_refused_only_where_they_are_needed(cli, tmp_path):
    (tmp_path / "t.csv").write_text(TWICE)
    assert "--ignore" in cli("learn", "t.csv", "--target", "y", "-o", "t.rules").output
    assert cli("learn", "t.csv", "--target", "y", "--ignore", "Complete?", "-o", "t.rules").exit_code == 0
    assert (
        cli("evaluate", "t.rules", "t.csv").exit_code == cli("run", "t.rules", "t.csv", "-o", "out.csv").exit_code == 0
    )
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("0,a,no,b,")
    (tmp_path / "t.csv").write_text(TWICE.replace("Complete?", "V"))
    assert "more than one column is named 'V'" in cli("run", "t.rules", "t.csv").output


def test_a_join_may_repeat_a_name(tmp_path):
    sqlite3.connect(tmp_path / "t.db").execute("CREATE TABLE t (v)").connection.close()
    table = read_table(tmp_path / "t.db", rulebase=glucose("g"), query="SELECT 1 AS id, 120 AS v, 2 AS id")
    assert (table.frame.rows(), table.cells.rows()) == ([(120,)], [(1, 120, 2)])


@pytest.mark.parametrize(
    "above",
    [
        "# exported, as asked, by the registry, today\n",
        '# one, two\n#three; four; five\n\n# a 5" screen\n',
        "# a note\r\n" * 100,
    ],
)
def test_comments_above_the_header_are_skipped(read, above):
    table = read(above + "a,b\n1,x\n2,x\n")
    assert (table.frame.columns, table.frame.height) == (["a", "b"], 2)
    assert table.row_number(0) == above.count("\n") + 2


@pytest.mark.parametrize("content", ["#,b\n1,x\n2,x\n", "# note, a, b\n#,b\n1,x\n2,x\n", "#,b\n#1,x\n#2,x\n"])
def test_a_header_may_begin_with_the_sign_of_a_comment(read, content):
    table = read(content)
    assert (table.frame.columns, table.frame.height) == (["#", "b"], 2)


@pytest.mark.parametrize("remark", ["north\nsince May", "north; since May"])
def test_one_remark_makes_no_ticked_boxes_of_a_category(column, remark):
    assert column(*["north", "south"] * 10, remark)[-2:] == ["south", remark]


def test_a_lone_point_is_a_missing_number_or_date(column):
    assert column("1.5", ".", "2") == [1.5, None, 2]
    assert column("2024-01-31", " . ") == [date(2024, 1, 31), None]
    assert column("+", ".", "-") == ["+", ".", "-"]
    assert not rulegen.Engine(glucose("g")).run({"v": "."}).problems
