from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.errors import DataError, OptionError
from rulegen.language import loads
from rulegen.tables import ReadOptions, read_table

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


@pytest.mark.parametrize("cell", ["<0.01", "12%", "see note", "inf", "#DIV/0!", "10³", "1e999", "5 mg"])
@pytest.mark.parametrize("others", [MEASURED, MEASURED[:5], ["0", "1"] * 50])
def test_a_slip_among_numbers_gets_a_message(column, cell, others):
    with pytest.raises(DataError, match=f'row {len(others) + 2} has .*--type "v=number"') as raised:
        column(*others, cell)
    assert repr(cell) in str(raised.value)
    assert column(*others, cell, types={"v": "number"})[-1] is None


def test_many_bounds_or_mixed_units_never_become_categories(column):
    for cells in [f"<{n}" for n in range(40)] + MEASURED, [f"{n} {'kg' if n % 2 else 'lb'}" for n in range(40)]:
        with pytest.raises(DataError, match="holds numbers"):
            column(*cells)


def test_tickets_that_are_often_numbers_are_categories(column):
    assert column(*map(str, range(100, 200)), *(f"PC {n}" for n in range(40)))[0] == "100"


@pytest.mark.parametrize("last", ["see note", "2.5", "NA", " na "])
def test_the_whole_of_a_long_column_counts(read, small_blocks, last):
    text = "v,w\n" + "".join(f"{n},x\n" for n in range(400)) + f"{last},x\n\n"
    if last == "see note":
        with pytest.raises(DataError, match="row 402"):
            read(text)
    else:
        assert read(text).frame["v"].to_list() == [*range(400), 2.5 if last == "2.5" else None]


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
    assert read('a,b\n1.234,"1,2"\n').frame["a"].item() == 1.234


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "2024-01-31T23:30:00+02:00", "31/01/2024", "1/31/2024 9:05 PM", "31.01.2024"),
        *("31-01-24", "31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31, 2024", "31st January 2024"),
    ],
)
def test_dates_in_the_usual_spellings(column, cell):
    assert column(cell, "") == [date(2024, 1, 31), None]


def test_day_or_month_in_doubt(column):
    with pytest.raises(DataError, match=r"01 February 2024 or 02 January 2024\. Add --dates dmy or --dates mdy"):
        column("01/02/2024", "03/04/2024")
    with pytest.raises(DataError, match="--dates"):
        column("01/02/2024", "13/04/2024", "04/13/2024")
    assert column("01/02/2024", dates="mdy") == [date(2024, 1, 2)]
    assert column("01/02/2024", "13/04/2024")[0] == date(2024, 2, 1)


def test_whole_numbers_are_integers_however_written(read):
    assert read("v\n0.0\n1.0\n").frame.schema == {"v": pl.Int64}


@pytest.mark.parametrize(("types", "message"), [({"vv": "number"}, "Did you mean 'v'"), ({"v": "int"}, "no type")])
def test_a_wrong_override_is_refused(column, types, message):
    with pytest.raises(OptionError, match=message):
        column("1", types=types)


def test_declared_types_govern_a_one_row_file(column):
    assert column("123", rulebase=declaring('one of {"007", "123"}')) == ["123"]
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
