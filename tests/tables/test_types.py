import math
from datetime import UTC, date, datetime
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulegen.errors import DataError, OptionError
from rulegen.language import loads
from rulegen.tables import ReadOptions, read_table
from rulegen.tables.formats import delimited, text_files
from rulegen.values.reading import readers

MEASURED = [f"{n}.5" for n in range(30)]


def declaring(declaration, above=""):
    return loads(f"{above}\ninput v: {declaration}\noutput y: one of {{no, yes}}\notherwise y = no")


def test_spellings_of_a_category_are_merged_with_a_note(read):
    table = read("v,w\nYes,1\nyes,1\nYES ,1\nYes,1\nno,1\nｎｏ,1\nno.,1\nno,1\n")
    assert table.frame["v"].to_list() == ["Yes"] * 4 + ["no"] * 4
    assert "'YES' as 'Yes'" in table.notes[0]


def test_spellings_can_be_kept_apart(column):
    assert column("AA", "Aa", "aa", types={"v": "category"}) == ["AA", "Aa", "aa"]


def test_the_usual_markers_are_missing(column):
    markers = ["", " ", "NA", "N/A", "n/a", "NaN", "NULL", "?"]
    assert column(*markers, "None", "Na") == [None] * 8 + ["None", "Na"]
    assert column(*markers, "none", "x") == [None] * 8 + ["none", "x"]
    assert column(*markers, "3") == [None] * 8 + [3]


def test_given_markers_replace_the_usual_ones(read, column):
    assert column("?", "", "no", missing=[""]) == ["?", None, "no"]
    assert column("-999", "-999.0", "unknown", "5", missing=["-999", "unknown"]) == [None, None, None, 5]
    assert (read("v\n1\n").missing, read("v\n1\n", missing=[""]).missing) == (None, ("",))


@pytest.mark.parametrize(
    "cells", [("007", "010", "123"), ("12345678901234567", "1"), ("1", "2", "3+") * 3, ("1st", "2nd")]
)
def test_codes_and_levels_stay_text(column, cells):
    assert column(*cells) == list(cells)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234", 1234),
        ("12,5", 12.5),
        ("−3", -3),
        ("(3.5)", -3.5),
        ("3.5-", -3.5),
        ("+2", 2),
        ("１２", 12),
        ("1.5e-9", 1.5e-9),
        ("20240131", 20240131),
        ("0.30000000000000004", 0.1 + 0.2),
    ],
)
def test_numbers_are_read_where_the_meaning_is_certain(column, cell, number):
    assert column(*MEASURED, cell)[-1] == number


@pytest.mark.parametrize("cell", ["<", "12%", "see note", "inf", "#DIV/0!", "10³", "1e999", "5 mg"])
@pytest.mark.parametrize("others", [MEASURED, MEASURED[:5], ["0", "1"] * 50])
def test_a_slip_among_numbers_gets_a_message(column, cell, others):
    with pytest.raises(DataError, match=f'row {len(others) + 2} has .*--type "v=number"') as raised:
        column(*others, cell)
    assert repr(cell) in str(raised.value)
    assert column(*others, cell, types={"v": "number"})[-1] is None


def test_many_limits_or_mixed_units_never_become_categories(column):
    assert column(*(f"<={n}" for n in range(40)), *MEASURED)[:3] == [0, 1, 2]
    with pytest.raises(DataError, match="holds numbers"):
        column(*(f"{n} {'kg' if n % 2 else 'lb'}" for n in range(40)))


def test_a_limit_is_learned_from_as_just_beyond_its_number(read, column):
    assert column(*["<0.01", "0.01", "0.5", "3"] * 30)[1] == 0.01
    table = read("\n".join(["v", *MEASURED, "<0.01", "< 0.01", ">90", "≥60"]))
    assert table.frame["v"][-4:].to_list() == [math.nextafter(0.01, 0)] * 2 + [math.nextafter(90, 99), 60]
    assert [*map(str, table.limits["v"])] == ["<0.01", ">90", ">=60"]
    assert table.notes == ("v: a limit (<0.01, >90, >=60) is taken as just beyond its number, in 4 cells.",)


@pytest.mark.parametrize("cells", [("<=20", "20-50", ">50"), ("<50", ">=50"), ("0", "1", "2", ">2"), ("1:40", "1:80")])
def test_bands_and_titres_are_categories(column, cells):
    assert column(*cells * 9) == [*cells * 9]


@pytest.mark.parametrize(
    "cells",
    [
        ("038.9", "250.0", "250.00", "1E2"),
        ("038.9", "401.9"),
        ("250.0", "250.00", *(f"4{n:02}.1" for n in range(30))),
        ("1.1", "1.10", "1.2"),
        ("1E2", "100", "3"),
        (*(f"0{n}.9" for n in range(10, 70)), "V45.81"),
    ],
)
@pytest.mark.parametrize("copies", [1, 400])
def test_codes_that_look_like_decimals_are_categories(read, cells, copies):
    table = read("v,w\n" + "".join(f"{cell},x\n" for cell in cells) * copies)
    assert table.frame["v"].to_list() == [*cells] * copies
    assert "was read as codes" in table.notes[0]


def test_measurements_typed_in_two_ways_are_numbers(read, column):
    assert column(*MEASURED, "1.50")[-1] == 1.5
    assert read("temperature,dose,icd\n098.6,0.5,401.9\n101.2,0.50,250.1\n").frame.row(1) == (101.2, 0.5, "250.1")


def test_a_marker_for_one_column(read):
    for missing in ["Glucose=0"], {"glucose": 0}:
        table = read("glucose,births\n0,0\n0.0,1\n5,NA\n", missing=missing)
        assert table.frame.rows() == [(None, 0), (None, 1), (5, None)]
        assert (table.missing, table.markers) == (None, {"glucose": ("0",)})
        assert table.notes == ("The marker '0' emptied 2 cells of glucose.",)
    with pytest.raises(OptionError, match="Did you mean 'glucose'"):
        read("glucose\n1\n", missing=["glucos=0"])


def test_the_notes_count_what_each_marker_emptied(read):
    table = read('ion,ward\n"NA",?\nK,NA\n"NA",east\n')
    assert table.notes[0] == "The marker '?' emptied 1 cell of ward."
    assert table.notes[1].startswith("The marker 'NA' emptied 2 cells of ion, 1 cell of ward.")


def test_a_rulebases_markers_hold_in_a_frame():
    rulebase = declaring("number, missing {0}", "format 2\n@missing {-9}")
    assert read_table(pl.DataFrame({"v": [0, -9, 1]}), rulebase=rulebase).frame["v"].to_list() == [None, None, 1]


def test_tickets_that_are_often_numbers_are_categories(column):
    assert column(*map(str, range(100, 200)), *(f"PC {n}" for n in range(40)))[0] == "100"


@pytest.mark.parametrize("last", ["see note", "2.5", "NA", " na "])
def test_the_whole_of_a_long_column_counts(read, small_blocks, last):
    content = "v,w\n" + "".join(f"{n},x\n" for n in range(400)) + f"{last},x\n\n"
    if last == "see note":
        with pytest.raises(DataError, match="row 402"):
            read(content)
    else:
        assert read(content).frame["v"].to_list() == [*range(400), 2.5 if last == "2.5" else None]


@pytest.mark.parametrize("code", ["007", '"007"', " 007", "12345678901234567"])
@pytest.mark.parametrize("row", ["{0},x", "x,{0}"])
def test_a_code_far_down_a_long_column_stays_text(read, small_blocks, row, code):
    cells = ["v", *range(400), code, 5]
    assert read("\n".join(map(row.format, cells)).replace("x", "w", 1)).frame["v"][-2] == code.strip('" ')


def test_a_unit_on_every_cell_is_recorded(read):
    table = read("share,cost\n12%,$5\n7.5 %,-$2\n")
    assert (table.frame.rows(), table.units) == ([(12, 5), (7.5, -2)], {"share": "%", "cost": "$"})


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_thousands_or_decimals_in_doubt(column, cell, separator):
    with pytest.raises(DataError, match="--decimal point or --decimal comma"):
        column(cell, "5", separator=separator)
    assert {column(cell, separator=separator, decimal=mark)[0] for mark in ("point", "comma")} == {1234, 1.234}


@given(
    st.lists(st.none() | st.decimals(-(10**7), 10**7, places=3).map(float), min_size=1),
    st.sampled_from(
        [("", ".", ","), (",", ".", ","), ("", ",", ";"), (".", ",", ";"), (" ", ",", "\t"), ("", ",", ",")]
    ),
    st.booleans(),
)
def test_numbers_are_never_misread(tmp_path_factory, numbers, locale, stated):
    thousands, mark, separator = locale
    spell = str.maketrans({",": thousands, ".": mark})
    cells = ["NA" if number is None else f"{number:,}".removesuffix(".0").translate(spell) for number in numbers]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("\n".join(f'"{cell}"{separator}x' for cell in ["v", *cells]))
    options = ReadOptions(decimal=("comma" if mark == "," else "point") if stated else None)
    try:
        assert read_table(path, options).frame["v"].to_list() == numbers
    except DataError as error:
        assert not stated
        assert "--decimal" in str(error)


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;2,5\n").frame.row(0) == (1234, 2.5)
    assert read("a;b\n1.234;2.5\n").frame.row(0) == (1.234, 2.5)
    assert read('a,b\n1.234,"1,52"\n').frame["a"].item() == 1.234


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-01-31",
            "2024/1/31",
            "2024-01-31T00:00:00+02:00",
            "31/01/2024",
            "1/31/2024 12:00 AM",
            "20240131",
            "31.01.2024",
        ),
        *("31-01-24", "31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31, 2024", "31st January 2024"),
    ],
)
def test_dates_in_the_usual_spellings(column, cell):
    assert column(cell, "") == [date(2024, 1, 31), None]


def test_eight_digits_are_dates_only_if_nearly_all_can_be(column):
    days = [20240101 + n for n in range(25)]
    assert read_table(pl.DataFrame({"v": days})).frame["v"][-1] == date(2024, 1, 25)
    assert column(*days, 99999999, missing=["v=99999999"])[-2:] == [date(2024, 1, 25), None]
    assert column(20240131, "x", types={"v": "date"}) == [date(2024, 1, 31), None]
    assert column(20240131, rulebase=declaring("number")) == [20240131]
    assert column(202401311430, 20240201000000) == [datetime(2024, 1, 31, 14, 30), datetime(2024, 2, 1)]
    assert column(20240201000000) == [date(2024, 2, 1)]
    assert column(*range(20240101, 20240199))[0] == 20240101
    with pytest.raises(DataError, match="row 27 has '20240231'"):
        column(*days, 20240231)


@pytest.mark.parametrize("cell", ["2024-01-31 21:05", "1/31/2024 9:05 PM", "31JAN2024:21:05:00", "31.01.2024, 21:05"])
def test_times_of_day_are_kept_unless_a_date_is_declared(column, cell):
    assert column(cell, "2024-02-01T00:00", "NA") == [datetime(2024, 1, 31, 21, 5), datetime(2024, 2, 1), None]
    assert column(cell, rulebase=declaring("date")) == column(cell, types={"v": "date"}) == [date(2024, 1, 31)]


def test_times_with_offsets_are_instants(column):
    cells = "2024-01-31T23:30-05:00", "2024-02-01 04:30Z"
    assert column(*cells) == [datetime(2024, 2, 1, 4, 30, tzinfo=UTC)] * 2
    assert column(*cells, rulebase=declaring("date")) == [date(2024, 1, 31), date(2024, 2, 1)]


@pytest.mark.parametrize("other", ["2024-02-01", "2024-02-01 10:00Z"])
def test_times_that_cannot_be_compared_are_dates(read, other):
    table = read(f"v\n2024-01-31 10:00\n{other}\n")
    assert (table.frame.schema, "was read as dates" in table.notes[0]) == ({"v": pl.Date}, True)


def test_clock_times_are_hours(read):
    table = read("v,w\n08:30,1\n9:45 PM,2\n36:15:00,3\n")
    assert (table.frame["v"].to_list(), table.units) == ([8.5, 21.75, 36.25], {"v": "h"})


@pytest.mark.parametrize(
    ("cells", "boxes"),
    [
        (("fever; cough", "Cough", "cough", "", "none"), [["cough", "fever"], ["cough"], ["cough"], None, []]),
        (("a, b", "b, c", "a", "c"), [["a", "b"], ["b", "c"], ["a"], ["c"]]),
        (("a;b", "a, b", "b", "a;pain, chest"), [["a", "b"], ["a", "b"], ["b"], ["a", "pain, chest"]]),
        (("1,3", "2", "1,2,4"), [["1", "3"], ["2"], ["1", "2", "4"]]),
        (("1,3", "1,2", "2,3", "1", "2", "3"), [["1", "3"], ["1", "2"], ["2", "3"], ["1"], ["2"], ["3"]]),
        (("a|b", "b|c", "a", "a|x;y"), [["a", "b"], ["b", "c"], ["a"], ["a", "x;y"]]),
        (("1|3", "2"), [["1", "3"], ["2"]]),
        (("['a', 'b']", "[]"), [["a", "b"], []]),
    ],
)
def test_ticked_boxes(column, cells, boxes):
    assert column(*cells) == boxes
    assert column(*cells, types={"v": "category"})[0] == cells[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("Yes, daily", "Yes, sometimes", "No", "Yes"),
        ("Portland, OR", "Portland, ME", "Salem, OR"),
        ("Smith, John", "Jones, Mary", "John, Elton"),
        ("rested; no pain", "seen twice; sent home"),
        ("[0, 10)", "[10, 20)", "[20, 30]"),
        ("[0-10]", "[11-20]"),
    ],
)
def test_names_with_commas_are_not_boxes(column, cells):
    assert column(*cells) == list(cells)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_two_boxes_or_a_decimal_is_asked(read, column, separator):
    with pytest.raises(DataError, match=r'number 1\.3 or two ticked boxes. Add --decimal comma, or --type "v=set"'):
        column("1,3", "2", "2,4", separator=separator)
    assert column("1,3", "2", separator=separator, decimal="comma") == column("1,3", "2", separator=";") == [1.3, 2]
    assert column("1,3", "2", separator=separator, types={"v": "any of"}) == [["1", "3"], ["2"]]
    assert read(f'v{separator}w\n"1,3"{separator}"70,25"\n').frame.row(0) == (1.3, 70.25)


CELLS = st.sampled_from(
    [
        *("7", "007", "7.0", "5.3", "5,3", "1,234.5", "55%", "5 mg", "<0.01", "≥60", "0", "0.0", "-9", "NA", "Na", ""),
        *("31 Jan 2024", "20240131", "2024-01-31 14:30", "31/01/2024 2:30 PM", "2024-01-31T23:30-05:00", "8:30"),
        *("202401311430", "2024-01-31 25:00", "Straße", "STRASSE", "a; b", "b", "none", "a; z", " x "),
    ]
)


@pytest.mark.parametrize(
    "declaration",
    ['number, unit "%"', 'number, unit "h"', "date", "time", "text", 'one of {"007", Straße, Na}', "any of {a, b}"],
)
@given(cells=st.lists(CELLS, min_size=1, max_size=5))
@settings(max_examples=40)
def test_a_file_and_a_case_read_alike(tmp_path_factory, declaration, cells):
    rulebase = declaring(f"{declaration}, missing {{0}}", "format 2")
    path = tmp_path_factory.getbasetemp() / "alike.csv"
    path.write_text("v,w\n" + "".join(f'"{cell}",x\n' for cell in cells), encoding="utf-8")
    reader = readers(rulebase)["v"]
    for cell, typed in zip(cells, read_table(path, rulebase=rulebase).frame["v"].to_list(), strict=True):
        ours, theirs = reader.read(typed), reader.read(cell)
        assert (ours.value, ours.limit, ours.is_missing) == (theirs.value, theirs.limit, theirs.is_missing)


@given(
    st.sampled_from([",", ";", "\t"]),
    st.lists(st.sampled_from(["12", "2.25", "2,25", "1.234", "NA"]), min_size=2, max_size=2),
    st.lists(
        st.sampled_from(["3", "1.234", "1,234", "0.5", "0,75", "038.9", "07", "1E2", "?", "NA", "<1", "x"]), max_size=3
    ),
)
@settings(max_examples=150)
def test_a_long_file_reads_as_a_short_one_would(tmp_path_factory, separator, usual, late):
    cells = [[usual[0].replace("2", str(n + 1), 1), usual[1], "01/13/2024"] for n in range(70)]
    cells += [[cell, "3", "01/13/2024"] for cell in late]
    path = tmp_path_factory.getbasetemp() / "long.csv"
    path.write_text("\n".join(separator.join(f'"{cell}"' for cell in row) for row in [["p", "q", "r"], *cells]))

    def outcome(size):
        with patch.object(delimited, "BYTES_FOR_SHORTCUT", size), patch.object(text_files, "BLOCK_BYTES", 1900):
            try:
                return read_table(path).frame.rows()
            except DataError as error:
                return str(error)

    assert outcome(0) == outcome(10**9)


def test_the_century_of_a_short_year_is_told(read):
    for rulebase in None, declaring("date"):
        assert read("v\n31-01-24\n", rulebase).notes == ("v: two-digit years were read as 1930 to 2029.",)


def test_day_or_month_in_doubt(column):
    with pytest.raises(DataError, match=r"01 February 2024 or 02 January 2024\. Add --dates dmy or --dates mdy"):
        column("01/02/2024", "03/04/2024")
    with pytest.raises(DataError, match="--dates"):
        column("01/02/2024", "13/04/2024", "04/13/2024")
    assert column("01/02/2024", dates="mdy") == [date(2024, 1, 2)]
    assert column("01/02/2024", "13/04/2024")[0] == date(2024, 2, 1)


def test_whole_numbers_are_integers_however_written(read):
    assert read("v\n0.0\n1.0\n").frame.schema == {"v": pl.Int64}


@pytest.mark.parametrize(
    ("types", "message"),
    [({"vv": "number"}, "Did you mean 'v'"), ({"v": "int"}, "no type"), ({"v": "condition"}, "no type")],
)
def test_a_wrong_override_is_refused(column, types, message):
    with pytest.raises(OptionError, match=message):
        column("1", types=types)


def test_declared_types_govern_a_one_row_file(column):
    assert column("123", rulebase=declaring('one of {"007", "123"}')) == ["123"]
    assert column("7", rulebase=declaring('one of {"007", "123"}')) == ["007"]
    assert column("1.0", rulebase=declaring('one of {"0", "1"}')) == ["1"]
    assert column("01", rulebase=declaring('one of {"0", "1"}')) == ["01"]
    assert column("007", rulebase=declaring("number")) == [7]
    assert column("NA", rulebase=declaring("one of {NA, EU}")) == ["NA"]
    assert column("St. John’s ", rulebase=declaring('one of {"St. John\'s"}')) == ["St. John's"]


def test_only_the_declared_unit_is_taken_off(column):
    assert column("5 mg", "6", rulebase=declaring('number, unit "mg"')) == [5, 6]
    assert column("12%", rulebase=declaring("number")) == ["12%"]


def test_cells_that_do_not_fit_stay_visible(column):
    assert column("1,5", "high", "NA", separator=";", rulebase=declaring("number")) == ["1.5", "high", None]
    assert column("31/01/2024", "31/02/2024", rulebase=declaring("date")) == ["2024-01-31", "31/02/2024"]


def test_columns_that_the_rules_do_not_use_cannot_stop_them(read):
    table = read("V ,seen,lab\n1,01/02/2024,5\n2,,6\n3,,7\n4,,see note\n", declaring("number"))
    assert (table.frame["v"].to_list(), table.cells.columns[0]) == ([1, 2, 3, 4], "V ")


@pytest.mark.parametrize("name", ["visit_date", "DOB", "admitDate"])
def test_dates_that_lost_their_format_in_a_spreadsheet_are_dates(tmp_path, name):
    path = tmp_path / "serials.csv"
    path.write_text(
        f"{name},sales to date,sas date,salary\n45322,45322,23406,45322\nNA,1000,1000,1000\n14611.5,999,999,999\n"
    )
    table = read_table(path)
    assert list(map(str, table.frame[name])) == ["2024-01-31", "None", "1940-01-01"]
    assert table.frame.dtypes[1:] == [pl.Int64] * 3
    assert any("45322 is 2024-01-31" in note for note in table.notes)
    assert read_table(path, types={"salary": "date"}).frame["salary"].dtype == pl.Date
