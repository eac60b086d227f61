"""Decision tables in workbooks: as people type them, and as `export` writes them."""

import datetime

import pytest
import xlsxwriter

import rulegen
from rulegen.errors import RulegenError
from rulegen.export import export
from rulegen.importers import import_rules, overlaps
from rulegen.solver.search import solutions
from tests.conformance.corpus import RULEBASES, awkward_table, drawn, named


@pytest.fixture
def imported(tmp_path):
    def run(*sheets, prepare=None, **options):
        with xlsxwriter.Workbook(path := tmp_path / "table.xlsx", {"strings_to_formulas": False}) as book:
            for rows in sheets:
                page = book.add_worksheet()
                for at, row in enumerate(rows):
                    page.write_row(at, 0, row)
                if prepare:
                    prepare(book, page)
        return import_rules(path, **options)

    return run


def answers(rulebase, output, name, *values):
    engine = rulegen.Engine(rulebase)
    return [engine.run({name: value})[output].answer for value in values]


def assert_round_trip(rulebase, path):
    path.write_bytes(export(rulebase, "xlsx"))
    back = import_rules(path).rulebase
    assert [(each.name, each.kind, each.range) for each in back.inputs] == [
        (each.name, each.kind, each.range) for each in rulebase.inputs
    ]
    engines = [rulegen.Engine(rulebase), rulegen.Engine(back)]
    for case in awkward_table(rulebase, 30).to_dicts():
        before, after = ([(each.answer, each.guess, each.bounds) for each in e.run(case).values()] for e in engines)
        assert before == after, case


@pytest.mark.parametrize("name", [name for name in RULEBASES if name.endswith((".rules", "items", "deep"))])
def test_an_exported_workbook_gives_the_same_answers(tmp_path, name):
    assert_round_trip(named(name), tmp_path / "rules.xlsx")


def test_so_do_those_of_random_rulebases(tmp_path):
    for seed in range(40):
        assert_round_trip(drawn(seed), tmp_path / "rules.xlsx")


def test_so_does_one_whose_names_and_values_are_the_tables_own_words(tmp_path):
    text = """@missing {"-9"}
    input `Rule`: one of {any, "-", other, "not in", "1,5", "a/b", a}
    input Note: number
    input `min age`: number
    input `Then y`: number
    output `Cases (all)`: one of {"-", "5", otherwise_}
    rule default: if `Rule` = any and Note > 1.234 then `Cases (all)` = "-"
    rule `1`: if `Rule` in {"-", "a/b"} and `min age` = 1 then `Cases (all)` = "5"
    rule r1: if `Rule` != other and `Then y` in {1, 2} then `Cases (all)` = otherwise_"""
    assert_round_trip(rulegen.loads(text), tmp_path / "rules.xlsx")
    text = """input a: one of {blank, default, null, else, "= blank"}
    input t: text
    input description: number
    input no: number
    input `then x`: date
    output y: number, unit "mg (oral)"
    output s: sum
    rule else: if a != blank and t in {blank, "n/a", empty} and description < 3 and description > 5 then y = 3 - 5
    rule r2: if a in {null, default} and t != null and no = 1e-9 and `then x` >= date "2024-01-31" then y = -1.25
    rule r3: if a = blank and t contains "over 5" and no not in {1.5, 250} then y = no * 2
    rule r4: if a = else and t = empty then y = 1.234
    rule default: s += 2"""
    assert_round_trip(rulegen.loads(text), tmp_path / "rules.xlsx")


def test_an_edit_to_an_exported_workbook_is_taken_in(tmp_path, rulebases):
    (path := tmp_path / "rules.xlsx").write_bytes(export(rulegen.load(rulebases / "curb65.rules"), "xlsx"))
    book = pytest.importorskip("openpyxl").load_workbook(path)
    (cell,) = [cell for row in book.worksheets[0] for cell in row if cell.value == "age >= 65"]
    cell.value = "age >= 70"
    book.save(path)
    assert "age >= 70" in str(import_rules(path).rulebase)
    cell.value = "agee >= 70"
    book.save(path)
    with pytest.raises(RulegenError, match=f"cell {cell.coordinate}: 'agee' is not declared. Did you mean 'age'"):
        import_rules(path)


@pytest.mark.parametrize(
    ("cells", "meet", "fail"),
    [
        (
            ["18-64", "18 – 64", "18 to 64", "[18..64]", "between 18 and 64", "from 18 to 64", "[18, 65)"],
            [18, 64],
            [17, 65],
        ),
        ([">17 and <65", "(17..65)", "17 < x < 65", "x > 17 and x < 65", "over 17 & under 65"], [18, 64], [17, 65]),
        (["65+", "≥ 65", "=>65", "65 or more", "65 and over", "at least 65", "not < 65"], [65], [64]),
        (["≤ 5", "up to 5", "5 or less", "<= 5%", "<=$5", "not(>5)"], [5], [5.1]),
        (["1, 2", "1;2", "1 or 2", "in {1, 2}", "1,2,7", "1\n2"], [1, 2], [1.2, 12]),
        (["> 1000", "> €1000.00", "> 1e3"], [1001], [2]),
        (["<1.5", "< 1.50", "< 1.499"], [1.4], [1.5]),
        (["<> 7, 8", "!= 7 or 8", "not 7; 8", "not(7, 8)", "except 7, 8", "<> 7 and <> 8"], [6, 9], [7, 8]),
        (["[18, 26)", "[18,26)", "[18; 26)", "[18..26[", "[18 ~ 26)", "(17.9, 25.9]"], [18, 25], [17, 26]),
        (["[-inf ~ 28)", "(-inf, 28)", "(-∞..28)", "(-Inf,27]"], [-5, 27], [28]),
        (["[28, inf)", "[28, inf]", "[28 ~ +inf)"], [28, 99], [27]),
        (["<5, >10", "< 5 or > 10", "not([5..10])", "4 or less, 11 or more"], [4, 11], [5, 10]),
        (["missing, <5", "null or < 5"], [None, 4], [5]),
        (["not missing", "not(null)", "is known", "<> blank"], [1], [None]),
        (['< date("2024-01-31")', '< @"2024-01-31"', "2024-01-01 to 2024-01-30"], ["2024-01-30"], ["2024-01-31"]),
        (["A+, AB-"], ["A+", "AB-"], ["A-"]),
        (["हिन्दी"], ["हिन्दी"], ["x"]),
        (['"M"', '"M", "F"'], ["M"], ["x"]),
        (["-5 - -1", "-5..-1"], [-5, -1], [0]),
        (["missing", "is missing", "blank"], [None], [1]),
        ([">= 2024-01-31", "after 30 Jan 2024", ">= 31/01/2024"], ["2024-01-31"], ["2024-01-30"]),
        (["Gold, Silver", "gold or silver", '"Gold";"Silver"', "“Gold”, “Silver”"], ["Gold", "SILVER"], ["Bronze"]),
        (["<> Gold", "!= Gold", 'not("Gold")', "except Gold", "not in {Gold, Tin}"], ["Silver"], ["gold"]),
        (["Food and drink (hot)"], ["food and drink (hot)"], ["Food"]),
        (["007"], ["007"], ["07"]),
        (["NA"], ["NA"], ["EU"]),
        (["Yes", "yes "], ["yes"], ["No"]),
        ([True, "TRUE"], [True], [False]),
        (["starts with E11"], ["e11.9"], ["J18"]),
    ],
)
def test_cells_as_people_type_them(imported, cells, meet, fail):
    for cell in cells:
        rulebase, _ = imported([["x", "y"], [cell, 1], ["-", 0]])
        assert answers(rulebase, "y", "x", *meet, *fail) == [1] * len(meet) + [0] * len(fail), cell


def test_a_table_with_a_title_merged_cells_and_percentages(imported):
    def prepare(book, page):
        page.merge_range("B6:B7", "Gold")
        page.write_column("E6", [0.1, 0.075, 0.05, 0], book.add_format({"num_format": "0.0%"}))

    rulebase, notes = imported(
        [
            ["Discounts"],
            ["Owner:", "Sales"],
            [],
            [],
            ["No.", "Customer", "Order", "Then Shipping", "Output: Discount", "Comments"],
            [1, "", ">= 500", "Free", "", "Agreed in May"],
            [2, "", "< 500", "free "],
            [3, "Not gold", "500+", "Paid"],
            ["Else", "", "", "Paid"],
            [],
            ["Amounts are before tax."],
        ],
        prepare=prepare,
    )
    engine = rulegen.Engine(rulebase)
    cases = [("Gold", 500), ("gold", 499), ("Tin", 600), ("Tin", 5)]
    results = [engine.run({"Customer": customer, "Order": order}) for customer, order in cases]
    assert [(each["Shipping"].answer, each["Discount"].answer) for each in results] == [
        ("Free", 10),
        ("Free", 7.5),
        ("Paid", 5),
        ("Paid", 0),
    ]
    assert rulebase.declared["Discount"].unit == "%"
    assert rulebase.rules[0].note == "Agreed in May"
    assert notes == []


def test_the_manuals_table(imported):
    rulebase, notes = imported(
        [
            ["No.", "Customer", "Order", "Then Discount", "Note"],
            [1, "Gold", ">= 500", "10%", "Agreed in May"],
            [2, "Gold, Silver", "100-499.99", "5%"],
            [3, "-", "-", 0],
        ]
    )
    cases = [{"Customer": "Gold", "Order": 500}, {"Customer": "silver", "Order": 100}, {"Customer": "Tin"}]
    assert [rulegen.Engine(rulebase).run(case)["Discount"].answer for case in cases] == [10, 5, 0]
    assert notes == []


def test_overlaps_are_reported_where_no_policy_is_stated(imported):
    rulebase, notes = imported([["age", "Band"], ["0-18", "child"], ["18+", "adult"]])
    assert answers(rulebase, "Band", "age", 5, 18, 90, -1) == ["child", "child", "adult", None]
    assert notes == ['sheet "Sheet1", row 2 and row 3 overlap (as for age = 18). The upper one decides.']


def test_the_standards_layout_with_allowed_values(imported):
    rulebase, notes = imported(
        [
            ["Applicant risk"],
            ["P", "age", "history", "Rating"],
            ["", "(0..120]", "good, bad", "High, Medium, Low"],
            [1, "-", "good", "Low"],
            [2, "> 60", "-", "Medium"],
            [3, "> 60", "bad", "High"],
        ]
    )
    cases = [(30, "good"), (70, "good"), (70, "bad"), (30, "bad"), (0, "good"), (121, "good"), (70, "fair")]
    results = [rulegen.Engine(rulebase).run({"age": age, "history": history}) for age, history in cases]
    assert [each["Rating"].answer for each in results] == ["Low", "Medium", "High", None, None, None, None]
    assert notes == []


@pytest.mark.parametrize("is_merged", [False, True])
def test_the_standards_layout_with_several_outputs(imported, is_merged):
    def merge(book, page):
        for cells, text in {"A1:A3": "U", "B1:B2": "size", "C1:D1": "Adjustments"}.items():
            page.merge_range(cells, text)

    head = [["U", "size", "Adjustments"], ["", "", "Discount", "Shipping"], ["", ">= 0", "0, 5", "Air, Ground"]]
    rulebase, _ = imported([*head, [1, "<10", 0, "Air"], [2, ">=10", 5, "Ground"]], prepare=is_merged and merge)
    assert answers(rulebase, "Discount", "size", -1, 5, 10) == [None, 0, 5]
    assert answers(rulebase, "Shipping", "size", 5, 10) == ["Air", "Ground"]


@pytest.mark.parametrize(("policy", "results"), [("C+", [1, 3]), ("C#", [1, 2]), ("C>", [1, 2]), ("C<", [1, 1])])
def test_a_last_rule_without_conditions_is_no_default_where_the_policy_weighs_all(imported, policy, results):
    rulebase, _ = imported([[policy, "x", "y"], [1, ">5", 2], [2, "-", 1]])
    assert answers(rulebase, "y", "x", 0, 6) == results


@pytest.mark.parametrize(("policy", "at_nine"), [("FIRST", "Stew"), ("", None)])
def test_camundas_layout_with_five_rows_of_headings(imported, policy, at_nine):
    rulebase, _ = imported(
        [
            ["", "Input", "Input", "Output", "Output"],
            ["", "How many guests", "Room", "Dish", "Table"],
            ["", "feel", "feel"],
            ["", "guests", "room", "dish", "table"],
            [policy, "integer", "string", "string", "string"],
            ["", "[1..9]", 12, "Stew", 1, "In winter"],
            ["", ">= 9", "-", "Salad", 2],
        ]
    )
    engine = rulegen.Engine(rulebase)
    assert [engine.run({"guests": each, "room": "12"})["dish"].answer for each in (1, 9, 10)] == [
        "Stew",
        at_nine,
        "Salad",
    ]
    assert engine.run({"guests": 10})["table"].answer == "2"
    assert rulebase.rules[0].note == "In winter"


def test_camundas_layout_with_no_language_and_its_type_for_times(imported):
    head = [["Input", "Output"], ["Sent", "Late"], [], ["sent", "late"], ["date", "boolean"]]
    rulebase, _ = imported([*head, ['> date and time("2024-01-31T12:00:00")', True]])
    assert answers(rulebase, "late", "sent", "2024-01-31 12:01", "2024-01-31 12:00") == ["true", None]


@pytest.mark.parametrize(
    ("number_format", "meet", "fail"),
    [('">="0', 66, 64), (r"\>\=0", 66, 64), ("0+", 66, 64), ('"under "General', 64, 65), ('0" or more"', 66, 64)],
)
def test_a_cell_means_what_its_format_shows(imported, number_format, meet, fail):
    def prepare(book, page):
        page.write("A2", 65, book.add_format({"num_format": number_format}))

    rulebase, _ = imported([["x", "y"], ["", 1], ["-", 0]], prepare=prepare)
    assert answers(rulebase, "y", "x", meet, fail) == [1, 0]


@pytest.mark.parametrize("number_format", ['0,"k"', '"Yes";;"No"', '[>=65]"old";"young"', '0" plus"'])
def test_a_format_that_shows_something_else_is_refused(imported, number_format):
    def prepare(book, page):
        page.write("A2", 65, book.add_format({"num_format": number_format}))

    with pytest.raises(RulegenError, match="cell A2"):
        imported([["x", "y"], ["", 1], ["-", 0]], prepare=prepare)


def test_so_it_does_in_the_other_kinds_of_workbook(tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    page = book.add_sheet("rules")
    for place, cell in {(0, 0): "x", (0, 1): "y", (1, 1): 1}.items():
        page.write(*place, cell)
    page.write(1, 0, 65, pytest.importorskip("xlwt").easyxf(num_format_str='">="0'))
    book.save(tmp_path / "rules.xls")

    from odf import opendocument, table, text

    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="rules")
    for cells in [("x", None), ("y", None)], [(">=65", 65), ("1", 1)]:
        sheet.addElement(row := table.TableRow())
        for shown, value in cells:
            row.addElement(
                cell := table.TableCell(valuetype="float", value=value)
                if value
                else table.TableCell(valuetype="string")
            )
            cell.addElement(text.P(text=shown))
    document.spreadsheet.addElement(sheet)
    document.save(tmp_path / "rules.ods")
    for name in "rules.xls", "rules.ods":
        assert answers(import_rules(tmp_path / name).rulebase, "y", "x", 70, 64) == [1, None]


def test_a_hidden_table_is_refused_until_the_sheets_are_named(imported):
    def prepare(book, page):
        if page.name == "Sheet2":
            page.hide()

    sheets = [["score", "Then band"], [">=2", "high"], ["-", "low"]], [["age", "Add to score"], [">65", 2]]
    with pytest.raises(RulegenError, match=r'sheet "Sheet2": it is hidden.*--sheet'):
        imported(*sheets, prepare=prepare)
    rulebase, _ = imported(*sheets, prepare=prepare, sheet=["Sheet1", "Sheet2"])
    assert answers(rulebase, "band", "age", 70, 30) == ["high", "low"]


@pytest.mark.parametrize("other", [[["Term", "Meaning"], ["BMI", "Body mass index"]], [["Version", "By"], [1, "QA"]]])
def test_a_sheet_that_may_hold_no_rules_is_refused_until_the_sheets_are_named(imported, other):
    rules = [["x", "Then y"], [">1", 1]]
    with pytest.raises(RulegenError, match=r'sheet "Sheet2": no heading marks an output.*--sheet'):
        imported(rules, other)
    assert [each.name for each in imported(rules, other, sheet="Sheet1").rulebase.outputs] == ["y"]


def test_a_column_named_like_notes_holds_conditions_once_it_says_so(imported):
    rulebase, _ = imported([["If Description", "Then y", "Note"], ["contains casino", 1, "> 5"], ["-", 0]])
    assert answers(rulebase, "y", "Description", "A Casino", "a shop") == [1, 0]


def test_other_is_stated_once_however_many_rows_say_it(imported):
    def size(count):
        rows = [["other" if at % 2 else f"k{at}", at, at] for at in range(count)]
        rulebase, _ = imported([["kind", "x", "y"], *rows])
        cases = [{"kind": "new", "x": 3}, {"kind": "k4", "x": 3}, {"kind": "k4", "x": 4}]
        assert [rulegen.Engine(rulebase).run(case)["y"].answer for case in cases] == [3, None, 4]
        return len(rulegen.dumps(rulebase))

    assert size(200) < 12 * size(20)


def test_the_solver_is_not_asked_about_rules_that_name_different_texts(imported, monkeypatch):
    questions = []
    monkeypatch.setattr(overlaps, "solutions", lambda *arguments: questions.append(1) or solutions(*arguments))
    rows = [["other", 0] if at % 2 else [f"k{at}", at + 1] for at in range(60)]
    _, notes = imported([["kind", "y"], *rows, ["k4, k6", 99]])
    assert [note.partition(" overlap")[0] for note in notes] == [
        f'sheet "Sheet1", row {at} and row 62' for at in (6, 8)
    ]
    assert len(questions) == 3


def test_a_very_small_result_is_a_number(imported):
    assert answers(imported([["x", "y"], [">1", 1e-9]]).rulebase, "y", "x", 2) == [1e-9]


def test_quoted_words_keep_their_letter_case(imported):
    rulebase, _ = imported([["x", "y"], ['"m"', 1], ['"M"', 2]])
    assert answers(rulebase, "y", "x", "m", "M") == [1, 2]


def test_sheets_read_each_other_and_state_their_policy(imported):
    score = [
        ["Hit policy:", "Collect (sum)"],
        ["age", "smoker", "Points"],
        [">= 65", "", 2],
        ["", "Y", 1],
        ["", "no", "-"],
    ]
    band = [["U", "points", "age", "Fee"], [1, "<2", "-", "0.5 * age"], [2, ">=2", "-", 100]]
    engine = rulegen.Engine(imported(score, band, [["Checked in May"]]).rulebase)
    assert [engine.run({"age": age, "smoker": "Y"})["Fee"].answer for age in (40, 70)] == [20, 100]


def test_a_last_row_after_a_gap_is_a_rule_unless_it_is_a_remark(imported):
    rulebase, _ = imported([["Total of order", "Then y"], [">1", 1], [], ["", 2], [], ["Checked in May"]])
    assert answers(rulebase, "y", "Total of order", 2, 0) == [1, 2]


def test_output_columns_can_be_named(imported):
    rulebase, _ = imported([["Team", "Limit", "Size"], ["A", 5, ">1"]], then=["team", "Limit"])
    assert [each.name for each in rulebase.outputs] == ["Team", "Limit"]


def test_outputs_may_come_first_but_a_column_after_both_kinds_must_say_what_it_is(imported):
    rulebase, _ = imported([["Then y", "x", "Reviewer comment"], ["Declined", ">1", "fine"], ["declined.", "<0"]])
    assert answers(rulebase, "y", "x", 2, -1) == ["Declined", "Declined"]
    with pytest.raises(RulegenError, match="cell C1: it could be a condition or an output"):
        imported([["x", "Then y", "z"], [">1", "a", "b"]])


def test_a_value_outside_a_complete_list_is_a_problem(imported):
    rulebase, _ = imported([["tier", "y"], ["gold", 1], ["silver", 2], ["gold or Silver", 3]])
    assert rulebase.declared["tier"].categories == ("gold", "silver")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[">1", "a"], [">1O", "b"]], 'cell A3: ">1O" cannot be read'),
        ([[">1", "a"], ["> 10k", "b"]], "cell A3"),
        ([["Under 18s only", "a"], ["65 plus or so", "b"]], "cell A2"),
        ([["100,200", "a"], ["> 0.5", "b"]], "cell A2: .* a list, or the number"),
        ([["> 0.5", "4,25"]], "cell B2: .* could be"),
        ([["> 0.5", "2.500"]], "cell B2: .* could be 2.5 or 2500"),
        ([["18-64", "a"], ["65-", "b"]], "cell A3"),
        ([["65 -", "b"]], "cell A2"),
        ([["(5)", "b"]], "cell A2"),
        ([[-17, "a"], ["18-64", "b"]], "cell A2: .* a negative number or a limit"),
        ([[">5, <10", "a"]], "cell A2: .* or that all do"),
        ([[">= 5; <= 5", "a"]], "cell A2: .* or that all do"),
        ([["<> 7, <> 8", "a"]], "cell A2: .* or that all do"),
        ([["not <5, >10", "a"]], "cell A2: .* or that all do"),
        ([["contains a, b", "a"]], "cell A2: .* or that all do"),
        ([["<5 and >10", "a"]], "cell A2: .* no value"),
        ([["[18, 26]", "a"]], "cell A2: .* a range or a list"),
        ([["gold/silver", "a"]], "cell A2"),
        *(([[cell, "a"]], "cell A2: .* two ways") for cell in ("E11*", "any value", "all but gold", "ends with x")),
        ([["1.000.000", "a"]], "cell A2: .* the number 1000000"),
        ([["not(1..5)", "a"]], "cell A2: .* the range's ends"),
        ([["gold", "a"], ["gold and silver", "b"]], "cell A3: .* one word or several"),
        ([["paid", "a"], ["default", "b"]], "cell A3"),
        ([["<18", "a"], ["other", "b"]], "row 3: it is unclear what other leaves out"),
        ([["low, high", "accept, refer"], ["low", "accept"], ["high", "refer"]], "cell B2: .* allowed values"),
        ([["low/high", "accept/refer"], ["low", "accept"]], "cell B2: .* allowed values"),
        ([["[0..120]", "0-10"], ["<18", 5]], "cell B[23]"),
        ([["string", "string"], ["low", "accept"]], "row 2: it holds types"),
        ([["years", "kind"], ["<18", "child"]], "cell A3: .* in a column of words"),
        ([["low", "a"], [], ["size", "box"], ["big", "b"]], "cell A4: .* another table"),
        ([["contains m", "a"], ['"Male"', "b"]], "cell A1: .* letter case"),
        ([], "headings but no rule"),
        ([["1,5", "a"]], "cell A2: .* a list, or the number"),
        ([["> 1,250", "a"]], "cell A2: .* 1250 or 1.25"),
        ([["> 01/02/2024", "a"]], "cell A2: .* could be"),
        ([["> $5", "a"], ["> €2", "b"]], "cell A3: .* is in €, and its column in"),
        ([["> 5 million", "a"]], "cell A2: .* with no unit"),
        ([["> 5%", "a"], ["> 0.02", "b"]], "cell A3: .* without a unit, and its column in %"),
        ([["64-18", "a"]], "cell A2: .* met by no value"),
        ([["not UK", "a"]], "cell A2: .* a test or a value's name"),
        ([["1", 5], ["2", 6], ["3", "7O"]], "cell B4"),
        ([["1", "a"], ["2", ""], ["3", "b"]], "cell B3: it gives y no value"),
        ([["1", "a"], ["", "b"], ["3", "c"]], "row 3: it applies to every case"),
        ([["1", "a", "b"]], "cell C2: its column has no heading|cell A2"),
    ],
)
def test_a_mistake_names_its_cell(imported, rows, message):
    with pytest.raises(RulegenError, match=message):
        imported([["x", "y"], *rows])


def test_a_range_that_the_spreadsheet_took_for_a_date_is_a_mistake(imported):
    def prepare(book, page):
        page.write_datetime("A2", datetime.date(2024, 1, 5), book.add_format({"num_format": "d-mmm"}))

    with pytest.raises(RulegenError, match=r"cell A3: .* is a number, in a column of dates"):
        imported([["x", "y"], ["", "a"], ["6-20", "b"]], prepare=prepare)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Age", "<18", ">=18"], [1, 2, 3]], "cell B1: .* no name"),
        ([["Condition", "Rule 1", "Rule 2"], [1, 2, 3]], "cell B1: .* no name"),
        ([["Min age", "x", "y"], [1, 2, 3]], "cell A1: .* one end of a range"),
        ([["Age", "Age", "y"], [1, 2, 3]], "cell A1: .* one end of a range"),
        ([["colour", "red", "blue"], ["act", "stop", "go"], ["U", 1, 2]], "rules that stand in columns"),
        ([["Conditions", "", "Actions"], ["a", "b", "c"], [1, 2, 3]], "what the columns are for"),
        ([["RuleSet", "shop"], [], ["RuleTable Discounts"], ["CONDITION", "ACTION"]], "row 1: .* Drools"),
        ([["RuleTable Discounts"], ["NAME", "CONDITION", "ACTION"], ["a", "b", "c"]], "row 2: .* Drools"),
        ([["Description", "x", "Then y"], ["casino", ">1", 1]], "cell A1: .* notes or conditions"),
        ([["x", "Then y", "Description"], [">1", 1, "contains casino"]], "cell C1: .* notes or conditions"),
        ([["x", "Then y", "Comments"], [">1", 1, "18-64"]], "cell C1: .* notes or conditions"),
        ([["No.", "x", "Then y"], ["", "a, b", "c"], [1, "a", "c"]], "cell A2: this row may be no rule"),
        ([["Input", "Output"], ["colour", "act"], ["red", "stop"]], "what the columns are for"),
        ([["U", "x", "y"], [1, "<1", 1], [3, ">1", 2]], "cell A1: .* do not run 1, 2, 3"),
        ([["U", "x", "y"], ["", "a, b", "c"], [1, "a", "d"]], "cell C3: .*'d'"),
        ([["land", "x", "y"], ["UK", "<1", 1], ["", ">1", 2], ["US", "<2", 3]], "cell A3: .* anything, or as above"),
        ([["land", "x", "y"], ["UK", "<1", 1], ["UK", "else", 2]], "row 3: it says otherwise, but has conditions"),
    ],
)
def test_a_table_of_another_layout_is_refused(imported, rows, message):
    with pytest.raises(RulegenError, match=message):
        imported(rows)


def test_a_test_that_is_merged_across_columns_is_refused(imported):
    with pytest.raises(RulegenError, match="cell A2"):
        imported([["a", "b", "y"], ["", "", 1]], prepare=lambda book, page: page.merge_range("A2:B2", "yes"))
