import json
import sys
from datetime import date, datetime
from decimal import Decimal
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from rulegen.errors import DataError, FileError, MissingExtraError, OptionError
from rulegen.language import loads
from rulegen.tables import ReadOptions, read_table
from rulegen.tables.frames import with_columns
from rulegen.tables.guards import fingerprint


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "json", "sav", "dta", "xpt"])
def test_every_format_gives_the_same_table(tmp_path, rulebases, suffix):
    heart = read_table(rulebases / "heart.csv").frame.rename(lambda name: name.replace(" ", "").replace(">", ""))
    path = tmp_path / f"heart.{suffix.upper()}"
    if own := {"xlsx": "write_excel", "parquet": "write_parquet", "jsonl": "write_ndjson", "json": "write_json"}.get(
        suffix
    ):
        getattr(heart, own)(path)
    else:
        getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")(heart.to_pandas(), path)
    frame = read_table(path).frame
    assert frame.equals(heart)
    assert fingerprint(frame, heart.columns) == fingerprint(heart, heart.columns)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet", "jsonl", "sav", "dta", "sas7bdat", "db"])
def test_a_damaged_file_gets_one_line(read, suffix):
    with pytest.raises((FileError, DataError)) as raised:
        read(b"PK\3\4 not what it says" * 20, name=f"table.{suffix}")
    assert "\n" not in str(raised.value)


def write_xls(frame, path):
    xlwt = pytest.importorskip("xlwt")
    sheet = (book := xlwt.Workbook()).add_sheet("cases")
    for row, cells in enumerate([frame.columns, *frame.to_numpy()]):
        for place, cell in enumerate(cells):
            sheet.write(row, place, cell, xlwt.easyxf(num_format_str="dd/mm/yy" if place == 2 else "General"))
    book.save(path)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xls", write_xls),
        ("ods", partial(pd.DataFrame.to_excel, index=False)),
        ("zsav", partial(pyreadstat.write_sav, compress=True)),
        ("por", pyreadstat.write_por),
    ],
)
def test_older_formats(tmp_path, suffix, write):
    if suffix == "ods":
        pytest.importorskip("odf")
    rows = [(1.5, "007", date(2024, 1, 31)), (None, "ward", date(1950, 3, 1)), (-2.0, None, None)]
    write(pd.DataFrame(rows, columns=["DOSE", "CODE", "SEEN"], dtype=object), path := tmp_path / f"a.{suffix}")
    assert read_table(path).frame.rows() == rows


def test_a_sheet_as_people_lay_it_out(tmp_path):
    rows = [
        [None, "Clinic"],
        [],
        [None, "dose", "code", "seen", "smoker"],
        [None, 1.234, "007", datetime(2024, 1, 31, 9), True],
        [],
        [None, "2,5", 12, "13/02/2024", False],
        [None, 1.23456789012e-9, "NA", "?", None],
    ]
    table = read_table(workbook(tmp_path / "a.xlsx", notes=[["About"], ["this"]], data=rows))
    assert table.frame.rows() == [
        (1.234, "007", date(2024, 1, 31), "true"),
        (2.5, "12", date(2024, 2, 13), "false"),
        (1.23456789012e-9, None, None, None),
    ]
    assert "The sheet 'data' was read." in table.notes


def test_merged_cells(tmp_path):
    rows = [["ward", "pressure"], [None, "high", "low"], ["east", 120, 80], [None, 130, 85], [None, 140, 90]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", data=rows))
    for cells in "A1:A2", "B1:C1", "A3:A4", "F3:F9":
        book.active.merge_cells(cells)
    book.save(path)
    frame = read_table(path).frame
    assert (frame.columns, frame["ward"].to_list()) == (["ward", "high", "low"], ["east", "east", None])


def test_formatting_far_from_the_table_costs_nothing(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", data=[["a"], [1]]))
    book.active["AMJ1048576"].number_format = "0.00"
    book.save(path)
    assert read_table(path).frame.rows() == [(1,)]


def test_two_tables_need_a_choice_of_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", first=[["a", "b"], [1, 2]], second=[["a", "b"], [3, 4]])
    with pytest.raises(OptionError, match=r"'first', 'second'\. Choose one with --sheet"):
        read_table(path)
    with pytest.raises(OptionError, match="Did you mean 'second'"):
        read_table(path, ReadOptions(sheet="secnd"))
    assert [read_table(path, ReadOptions(sheet=sheet)).frame["a"].item() for sheet in ("Second", 1)] == [3, 1]


def test_an_option_for_another_format_is_refused(read):
    with pytest.raises(OptionError, match="--sheet is for a workbook"):
        read("a\n1\n", sheet="x")


def test_json_records_may_differ(read, small_blocks):
    records = [{"a": n} for n in range(99)] + [{"b": [1], "a": "2.5"}]
    frame = read("\n".join(map(json.dumps, records)), name="a.jsonl").frame
    assert frame.rows()[-2:] == [(98, None), (2.5, "[1]")]
    with pytest.raises(DataError, match="line 100 "):
        read('{"a": 1}\n' * 99 + "{oops}", name="a.jsonl")


@pytest.mark.parametrize("content", ["", "[]", "[1]", '{"a": "\\ud800"}', pytest.param("[" * 100_000, id="nested")])
def test_json_that_is_no_table_is_refused(read, content):
    with pytest.raises(DataError):
        read(content, name="a.jsonl")


def test_parquet_text_is_a_category(tmp_path):
    pl.DataFrame({"grade": ["1", "2", "NA"]}).write_parquet(path := tmp_path / "a[1].parquet")
    assert read_table(path).frame["grade"].to_list() == ["1", "2", None]


@pytest.fixture
def survey(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"grade": [2, 1, 9, 3, 1], "age": [50, 999, 61, 998, 40], "pain": [0, 3, 5, 7, 10]}),
        path := tmp_path / "survey.sav",
        column_labels={"age": "Age in years"},
        variable_value_labels={
            "grade": {1: "mild", 2: "moderate", 3: "bad", 9: "refused"},
            "pain": {0: "no", 10: "top"},
        },
        missing_ranges={"grade": [9], "age": [{"lo": 990, "hi": 999}]},
        variable_measure={"grade": "ordinal"},
    )
    return path


def test_spss_labels_and_missing_codes(survey):
    table = read_table(survey)
    assert table.frame.to_dict(as_series=False) == {
        "grade": ["moderate", "mild", None, "bad", "mild"],
        "age": [50, None, 61, None, 40],
        "pain": [0, 3, 5, 7, 10],
    }
    assert (table.labels, table.orders) == ({"age": "Age in years"}, {"grade": ("mild", "moderate", "bad")})
    assert table.cells["grade"].to_list() == [2, 1, 9, 3, 1]


@pytest.mark.parametrize(("kind", "first"), [("number", 2), ('one of {"1", "2"}', "2"), ("one of {mild}", "moderate")])
def test_a_rulebase_chooses_between_codes_and_labels(survey, kind, first):
    rulebase = loads(f"input grade: {kind}\noutput y: number\notherwise y = 0")
    assert read_table(survey, rulebase=rulebase).frame["grade"][0] == first


def test_stata_labels_and_lettered_missing_values(tmp_path):
    settings = {
        "variable_value_labels": {"sex": {1: "f", 2: "m", "a": "refused"}},
        "missing_user_values": {"sex": ["a"]},
    }
    pyreadstat.write_dta(pd.DataFrame({"sex": [1, "a", 2]}), path := tmp_path / "a.dta", **settings)
    assert read_table(path).frame["sex"].to_list() == ["f", None, "m"]


def test_an_absent_library_is_named(survey, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(MissingExtraError, match=r"pip install .*\[stats\]"):
        read_table(survey)


def test_pandas_columns_of_every_type():
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["low", None, "high"], ["low", "mid", "high"], ordered=True),
            "ward": pd.Categorical([3, 1, None]),
            "count": pd.array([1, None, 3], "Int8"),
            "flag": pd.array([True, None, False], "boolean"),
            "seen": pd.to_datetime(["2024-01-31 23:30", None, "2024-02-01 00:10"]).tz_localize("Asia/Tokyo"),
            "born": np.array(["2024-01-31", "NaT", "1950-01-01"], "datetime64[s]"),
            "price": [Decimal("0.10"), None, Decimal("NaN")],
            "text": ["NA", None, " 12"],
            "mixed": [1, "a", np.nan],
            "stay": pd.to_timedelta([36, None, 0], unit="h"),
            7: np.array([0.5, np.nan, np.inf], np.float32),
        },
        index=[9, 8, 7],
    )
    table = read_table(frame)
    assert table.frame.row(0) == ("low", "3", 1, "true", *[date(2024, 1, 31)] * 2, 0.1, "NA", "1", 1.5, 0.5)
    assert table.frame.row(1) == (None, "1", None, None, None, None, None, None, "a", None, None)
    assert table.frame.row(2) == (
        "high",
        None,
        3,
        "false",
        date(2024, 2, 1),
        date(1950, 1, 1),
        None,
        " 12",
        None,
        0,
        None,
    )
    assert table.orders == {"size": ("low", "mid", "high")}


def test_a_pandas_period_is_its_first_day():
    frame = pd.DataFrame({"month": pd.PeriodIndex(["2024-02", None], freq="M")})
    assert read_table(frame).frame["month"].to_list() == [date(2024, 2, 1), None]


def test_an_ordered_arrow_dictionary_keeps_its_order():
    sizes = pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True)
    assert read_table(pa.table({"size": sizes})).orders == {"size": ("low", "high")}


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_frames_are_taken_at_their_word_and_come_back_in_kind(make):
    original = make({"a": ["Yes", "yes", "?"], "b": [1.0, float("nan"), None]})
    assert read_table(original).frame.rows() == [("Yes", 1.0), ("yes", None), ("?", None)]
    extended = with_columns(original, pl.DataFrame({"c": ["x", None, "z"]}))
    assert type(extended) is type(original)
    assert read_table(extended).frame["c"].to_list() == ["x", None, "z"]
    assert read_table(original).frame.width == 2


@pytest.mark.parametrize("source", [42, pd.DataFrame([[1, 2]], columns=["a", "a"])])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(DataError):
        read_table(source)
