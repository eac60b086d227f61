"""DMN models, against the results that the standard gives them."""

import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest

import rulegen
from rulegen.errors import RulegenError
from rulegen.importers import import_rules

NAMESPACES = {
    "1.1": "http://www.omg.org/spec/DMN/20151101/dmn.xsd",
    "1.3": "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "1.5": "https://www.omg.org/spec/DMN/20230324/MODEL/",
}


def text(tag, feel, more=""):
    return f"<{tag} {more}><text>{escape(feel)}</text></{tag}>"


def table(name, policy, inputs, *rules, outputs=("",), values="", default=""):
    """`inputs` maps each expression to its type, and a rule is its cells between bars."""
    policy, _, aggregation = policy.partition(":")
    parts = [f"<input>{text('inputExpression', each, f'typeRef={kind!r}')}</input>" for each, kind in inputs.items()]
    more = (values and text("outputValues", values)) + (default and text("defaultOutputEntry", default))
    parts += [f"<output name={each!r}>{more if at == 0 else ''}</output>" for at, each in enumerate(outputs)]
    for cells in (rule.split("|") for rule in rules):
        tags = ["inputEntry"] * len(inputs) + ["outputEntry"] * len(outputs)
        parts.append(f"<rule>{''.join(map(text, tags, cells))}</rule>")
    attributes = f"hitPolicy={policy!r} {aggregation and f'aggregation={aggregation!r}'}"
    return f"<decision name={name!r}><decisionTable {attributes}>{''.join(parts)}</decisionTable></decision>"


def expression(name, feel):
    return f"<decision name={name!r}>{text('literalExpression', feel)}</decision>"


def context(name, *steps):
    """Each step is a decision, whose name is the step's. The result has none."""
    entries = [
        re.sub(r"<decision name='(.*?)'>", r"<contextEntry><variable name='\1'/>", each, count=1) for each in steps
    ]
    body = "".join(entries).replace("</decision>", "</contextEntry>").replace("<variable name=''/>", "")
    return f"<decision name={name!r}><context>{body}</context></decision>"


def limited(name, kind, allowed):
    definition = (
        f"<itemDefinition name='t{name}'><typeRef>{kind}</typeRef>{text('allowedValues', allowed)}</itemDefinition>"
    )
    return definition + given(name, f"t{name}")


def given(name, kind):
    return f"<inputData name={name!r}><variable name={name!r} typeRef={kind!r}/></inputData>"


@pytest.fixture
def imported(tmp_path):
    def run(*elements, version="1.3"):
        path = tmp_path / "model.dmn"
        path.write_text(f'<definitions xmlns="{NAMESPACES[version]}">{"".join(elements)}</definitions>', "utf-8")
        return import_rules(path)

    return run


def answers(rulebase, output, name, *values):
    engine = rulegen.Engine(rulebase)
    return [engine.run({name: value})[output].answer for value in values]


def expected_value(element):
    if (items := element.find("{*}list")) is not None:
        return tuple(map(expected_value, items))
    value = element.find("{*}value")
    return float(value.text) if "decimal" in "".join(value.attrib.values()) else value.text


def test_the_conformance_kits_models_give_their_expected_results(shared_data):
    models = sorted((shared_data / "dmn").glob("*.dmn"))
    assert models
    for model in models:
        engine = rulegen.Engine(import_rules(model).rulebase)
        for case in ElementTree.parse(model.with_name(f"{model.stem}-test-01.xml")).iterfind("{*}testCase"):
            result = engine.run({each.get("name"): expected_value(each) for each in case.iterfind("{*}inputNode")})
            for node in case.iterfind("{*}resultNode"):
                expected = node.find("{*}expected")
                parts = {each.get("name"): each for each in expected.iterfind("{*}component")}
                for output, part in (parts or {node.get("name"): expected}).items():
                    assert result[output].answer == expected_value(part), (model.name, case.get("id"))


@pytest.mark.parametrize(
    ("kind", "cell", "meet", "fail"),
    [
        ("number", "[1..5)", [1, 4.9], [0.9, 5]),
        ("number", "]1..5]", [1.1, 5], [1]),
        ("number", "(1 .. 5[", [2], [1, 5]),
        ("number", "<-2, 7, >= 10 // remark", [-3, 7, 10], [-2, 8]),
        ("number", "not([1..2], 4)", [0, 3], [1.5, 4]),
        ("number", "not(null)", [0], [None]),
        ("number", "null, 3", [None, 3], [4]),
        ("number", "? * 2 > 0.6", [0.31], [0.3]),
        ("number", "> -2 ** 2", [5], [4]),
        ("string", r'"a, b", "say \"\u00e9\""', ["a, b", 'say "é"'], ["a"]),
        ("string", 'not("EU", "NA")', ["UK"], ["EU", "NA"]),
        ("string", '"a", "A"', ["a", "A"], []),
        ("string", 'starts with(?, "E1")', ["E11"], ["J18"]),
        ("boolean", "false", [False], [True]),
        ("", "not(true)", [False], [True]),
        ("date", '[date("2024-01-01")..@"2024-01-31"]', ["2024-01-31"], ["2024-02-01"]),
        ("dateTime", '< date and time("2024-01-01T12:00:00")', ["2024-01-01 11:59"], ["2024-01-01 12:00"]),
    ],
)
def test_simple_tests(imported, kind, cell, meet, fail):
    rulebase, _ = imported(table("y", "FIRST", {"the x": kind}, f"{cell}|1", "-|0"))
    assert answers(rulebase, "y", "the x", *meet, *fail) == [1] * len(meet) + [0] * len(fail)


@pytest.mark.parametrize(
    ("policy", "results"),
    [
        ("FIRST", [7, 20, 20, 20]),
        ("PRIORITY", [7, 20, 30, 10]),
        ("COLLECT:SUM", [7, 20, 50, 60]),
        ("COLLECT:COUNT", [7, 1, 2, 3]),
        ("COLLECT:MIN", [7, 20, 20, 10]),
        ("COLLECT:MAX", [7, 20, 30, 30]),
        ("COLLECT", [("7",), ("20",), ("20", "30"), ("20", "30", "10")]),
        ("RULE ORDER", [("7",), ("20",), ("20", "30"), ("20", "30", "10")]),
        ("OUTPUT ORDER", [("7",), ("20",), ("30", "20"), ("10", "30", "20")]),
    ],
)
def test_hit_policies(imported, policy, results):
    rulebase, _ = imported(
        table("y", policy, {"x": "number"}, ">0|20", ">1|30", ">2|10", values="10,30,20,7", default="7")
    )
    assert answers(rulebase, "y", "x", 0, 1, 2, 3) == results


@pytest.mark.parametrize("policy", ["UNIQUE", "ANY"])
def test_rules_that_overlap_and_disagree_are_reported_and_give_no_answer(imported, policy):
    rulebase, notes = imported(table("y", policy, {"x": "number"}, '[0..10]|"a"', '[10..20]|"b"', default='"c"'))
    assert answers(rulebase, "y", "x", 5, 10, 15, 25) == ["a", None, "b", "c"]
    assert notes == [
        f'decision "y", rule 1 and rule 2 overlap (as for x = 10), which {policy} forbids. '
        "They disagree, so there is no answer there."
    ]


@pytest.mark.parametrize(("policy", "count"), [("UNIQUE", 1), ("ANY", 0)])
def test_rules_that_overlap_and_agree_are_reported_only_under_unique(imported, policy, count):
    rulebase, notes = imported(table("y", policy, {"s": "string"}, '"p","q"|1', 'not("p","r")|1', '"r"|2'))
    assert answers(rulebase, "y", "s", "p", "q", "r") == [1, 1, 2]
    assert len(notes) == count


@pytest.mark.parametrize("version", NAMESPACES)
def test_chained_decisions_with_structures_and_expressions(imported, version):
    prefix = "feel:" * (version == "1.1")
    rulebase, _ = imported(
        "<itemDefinition name='tLoan'><itemComponent name='Monthly Income'>"
        f"<typeRef>{prefix}number</typeRef></itemComponent></itemDefinition>",
        given("Loan", "tLoan"),
        given("age", f"{prefix}number"),
        table(
            "Offer", "FIRST", {"Pre-check.Band": "", "Yearly": ""}, '"gold"|>30000|Yearly * Rate', '"none"|-|1', "-|-|0"
        ),
        table(
            "Pre-check", "UNIQUE", {"age >= 18": ""}, 'true|"gold"|0.1', 'false|"junior"|0', outputs=("Band", "Rate")
        ),
        expression("Yearly", "if age in [18..65] then 12 * Loan.Monthly Income else 0"),
        expression("Retired", "age > 65"),
        version=version,
    )
    result = rulegen.Engine(rulebase).run({"age": 40, "Loan": {"Monthly Income": 3000}})
    assert [result[name].answer for name in ("Offer", "Band", "Rate", "Retired")] == [3600, "gold", 0.1, "false"]


def test_a_total_of_tables_and_cells_that_name_other_inputs(imported):
    rulebase, _ = imported(
        *(given(name, "number") for name in ("Age", "Years of Service", "low", "high")),
        expression("Total Days", "Base Days + max( Extra 1, Extra 2 )"),
        expression("Base Days", "22"),
        table("Extra 1", "COLLECT:MAX", {"Age": "", "Years of Service": ""}, "<18,>=60|-|5", "-|>=30|8", default="0"),
        table("Extra 2", "PRIORITY", {"Age": ""}, "-|0", "[low..high]|6", values="6,0"),
    )
    engine = rulegen.Engine(rulebase)
    cases = [
        {"Age": age, "Years of Service": years, "low": 40, "high": 45}
        for age, years in ((16, 1), (30, 1), (45, 1), (61, 30))
    ]
    assert [engine.run(case)["Total Days"].answer for case in cases] == [27, 22, 28, 30]


def test_a_result_may_pass_on_a_string_or_a_boolean(imported):
    rulebase, _ = imported(
        table("band", "UNIQUE", {"x": ""}, '<0|"low"', '[1..9]|"high"'),
        context("y", expression("big", "x > 5"), expression("", 'if big then "top" else band')),
        expression("z", "if x < 0 then true else y.big"),
    )
    assert answers(rulebase, "y", "x", -1, 0, 1, 6) == ["low", None, "high", "top"]
    assert answers(rulebase, "z", "x", -1, 1, 6) == ["true", "false", "true"]


def test_a_context_is_an_output_for_each_step(imported):
    rulebase, _ = imported(
        given("income", "number"),
        context(
            "Offer",
            expression("income", "income * 12"),
            context("Bands", expression("low end", "1000"), expression("high end", "low end * 5")),
            table("Tier", "FIRST", {"income": ""}, '> Bands.high end|"gold"|2', '-|"tin"|1', outputs=("name", "rate")),
            context("Fee", expression("base", "10"), expression("", "base * Tier.rate")),
            expression("", 'if Tier.name = "gold" then Fee else 0'),
        ),
        context(
            "Verdict", expression("word", 'if Offer > 0 and income > 450 then "yes" else "no"'), expression("", "word")
        ),
    )
    assert answers(rulebase, "Offer", "income", 100, 420) == [0, 20]
    assert answers(rulebase, "Verdict", "income", 420, 500) == ["no", "yes"]
    assert answers(rulebase, "Offer.Bands.high end", "income", 1) == [5000]


@pytest.mark.parametrize("policy", ["COLLECT", "RULE ORDER"])
def test_columns_that_would_fall_out_of_step_are_also_listed_together(imported, policy):
    rules = '>1|"a"|1', '>2|"a"|2', ">3||3", '>4|"b, c"|1'
    rulebase, notes = imported(table("y", policy, {"x": ""}, *rules, outputs=("p", "q")))
    assert answers(rulebase, "y", "x", 0, 3, 5) == [(), ("a, 1", "a, 2"), ("a, 1", "a, 2", "-, 3", '"b, c", 1')]
    assert answers(rulebase, "p", "x", 3) == [("a",)]
    assert "stay paired" in notes[-1]


@pytest.mark.parametrize("blank", ["", "null"])
def test_a_rule_that_leaves_an_output_empty_gives_it_no_value(imported, blank):
    rules = f"<1|{blank}|1", f"<2|{blank}|{blank}", '<3|"b"|3', f'=5|"e"|{blank}', '-|"z"|9'
    rulebase, _ = imported(table("y", "FIRST", {"x": ""}, *rules, outputs=("p", "q")))
    assert answers(rulebase, "p", "x", 0, 1, 2, 5, 6) == [None, None, "b", "e", "z"]
    assert answers(rulebase, "q", "x", 0, 1, 2, 5, 6) == [1, None, 3, None, 9]
    rulebase, _ = imported(table("y", "UNIQUE", {"x": ""}, f"1|{blank}", "2|5", default="7"))
    assert answers(rulebase, "y", "x", 1, 2, 3) == [None, 5, 7]


@pytest.mark.parametrize("policy", ["FIRST", "COLLECT:SUM"])
@pytest.mark.parametrize(
    ("kind", "allowed", "within", "outside"),
    [
        ("number", "(0..10)", [0.1, 9.9], [0, 10, 11]),
        ("number", "[0..10]", [0, 10], [-1, 11]),
        ("number", "> 0", [0.1], [0]),
        ("number", "1,2,3", [1, 3], [0, 2.5, 7]),
        ("number", "<0, [5..6], null", [-1, 5], [0, 7]),
        ("number", "not(0)", [1], [0]),
        ("date", '> date("2024-01-01")', ["2024-01-02"], ["2024-01-01"]),
        ("string", 'not("x")', ["y"], ["x"]),
    ],
)
def test_a_value_that_is_not_allowed_gets_no_answer(imported, policy, kind, allowed, within, outside):
    rules = table("y", policy, {"x": ""}, "not(null)|1", default="2")
    in_column = table("y", policy, {"x": kind}, "not(null)|1", default="2")
    in_column = in_column.replace("</input>", f"{text('inputValues', allowed)}</input>")
    for model in [limited("x", kind, allowed), rules], [in_column]:
        rulebase, _ = imported(*model)
        assert answers(rulebase, "y", "x", None, *within, *outside) == [2] + [1] * len(within) + [None] * len(outside)


def test_each_table_keeps_to_its_own_allowed_values(imported):
    def allowing(name, values):
        return table(name, "FIRST", {"x": ""}, ">0|1").replace("</input>", f"{text('inputValues', values)}</input>")

    rulebase, _ = imported(allowing("wide", "[0..100]"), allowing("narrow", "[0..10]"))
    assert answers(rulebase, "wide", "x", 50, 101) + answers(rulebase, "narrow", "x", 5, 50) == [1, None, 1, None]


def test_a_list_that_cannot_keep_the_order_of_its_rules_is_reported(imported):
    _, notes = imported(table("y", "RULE ORDER", {"x": ""}, '<0|"a"', '>1|"b"', '>2|"a"'))
    assert ["rule 2 and rule 3" in note and "first names" in note for note in notes] == [True]


def test_no_string_is_null(imported):
    rulebase, _ = imported(table("y", "FIRST", {"x": "string"}, "null|1", '"EU"|2', "-|3"))
    assert answers(rulebase, "y", "x", None, "EU", "NA", "null", "?") == [1, 2, 3, 3, 3]


@pytest.mark.parametrize(
    ("inputs", "same", "other"),
    [
        ([limited("a", "string", '"01","1"'), given("b", "string")], "01", "1"),
        ([given("a", "Any"), limited("b", "string", '"north","south"')], "north", "south"),
        ([given("a", "date"), given("b", "Any")], "2024-01-01", "2024-01-02"),
        ([given("a", "boolean"), given("b", "boolean")], True, False),
    ],
)
def test_an_input_is_compared_with_another(imported, inputs, same, other):
    engine = rulegen.Engine(imported(*inputs, table("y", "UNIQUE", {"a": ""}, "b|1", "not(b)|0")).rulebase)
    assert [engine.run({"a": same, "b": each})["y"].answer for each in (same, other)] == [1, 0]


def test_an_output_is_also_read_by_its_columns_name(imported):
    rulebase, _ = imported(
        table("Dish", "UNIQUE", {"season": "string"}, '"Fall"|"Ribs"', outputs=("dish",)),
        table("Drinks", "COLLECT", {"dish": "string"}, '"Ribs"|"Beer"', '-|"Water"'),
    )
    assert answers(rulebase, "Drinks", "season", "Fall", "Spring") == [("Beer", "Water"), ("Water",)]


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ([table("y", "FIRST", {"x": "number"}, "1|1", ">> 2|2")], 'decision "y", rule 2, column "x": ">> 2" cannot'),
        (
            [table("y", "FIRST", {"x": "number"}, '"a"|1')],
            "rule 1, column .* is a number, but is compared with a string",
        ),
        ([table("y", "FIRST", {"x": ""}, '> duration("P1D")|1')], r"rule 1, column .* duration\(\)"),
        ([table("y", "FIRST", {"x": ""}, '"m"|1', '"M"|2', 'contains(?, "z")|3')], "another letter case"),
        ([table("y", "FIRST", {"x": ""}, 'contains(?, "m")|1', '"Male"|2')], "another letter case"),
        ([table("y", "FIRST", {"x": ""}, 'starts with(?, "e")|1', 'starts with(?, "E1")|2')], "another letter case"),
        ([table("y", "FIRST", {"a": "string"}, '"EU"|1', "b|2")], "List the allowed values"),
        ([expression("y", "a.region = b.region")], "are compared, but have no type"),
        ([given("a", "string"), given("b", "string"), expression("y", "a != b")], "List the allowed values"),
        ([table("y", "FIRST", {"x": ""}, '1|"a"', "2|2")], 'rule 2, output "y": this is no string'),
        ([table("y", "FIRST", {"x": "string"}, '"a"|x')], 'rule 1, output "y"'),
        ([table("y", "PRIORITY", {"x": ""}, "1|1")], "PRIORITY needs the output's values in order"),
        ([table("y", "UNIQUE", {"x": ""}, "1|1", "-|2")], "rule 2: it applies to every case"),
        ([table("y", "COLLECT:MIN", {"x": ""}, "1|x")], "rule 1: .* plain numbers"),
        ([given("x", "string"), table("y", "FIRST", {"x": ""}, "Gold|1")], "Gold is no input or decision"),
        ([given("x", "dayTimeDuration"), expression("y", "x + 1")], 'x is of the type "dayTimeDuration"'),
        ([expression("a", "b + 1"), expression("b", "a + 1")], 'decision "[ab]": .*circle'),
        ([expression("y", "(" * 2000 + "1" + ") + 1" * 2000)], "nested too deeply"),
        (["<decision name='y'><relation/></decision>"], 'decision "y": its logic is a boxed relation'),
        ([], "no decision"),
    ],
)
def test_what_cannot_keep_its_meaning_is_refused_with_its_place(imported, elements, message):
    with pytest.raises(RulegenError, match=message):
        imported(*elements)


def test_no_entity_is_read(cli, tmp_path):
    (tmp_path / "private.txt").write_text("confidential")
    model = expression("y", '"NAME"').replace("NAME", "&x;")
    doctype = '<!DOCTYPE definitions [<!ENTITY x SYSTEM "private.txt">]>'
    (tmp_path / "m.dmn").write_text(f"{doctype}<definitions>{model}</definitions>")
    done = cli("import", "m.dmn")
    assert done.exit_code == 1
    assert "DOCTYPE" in done.stderr
    assert "confidential" not in done.output


def test_the_command_writes_either_form_and_says_what_it_read(cli, tmp_path):
    (tmp_path / "m.dmn").write_text(
        f"<definitions>{table('y', 'UNIQUE', {'x': ''}, '>1|1', '>2|2')}</definitions>", "utf-16"
    )
    done = cli("import", "m.dmn", "-o", "m.yaml")
    assert "Imported 2 rules, from x to y." in done.stderr
    assert "overlap" in done.stderr
    assert rulegen.load(tmp_path / "m.yaml") == rulegen.loads(cli("import", "m.dmn").stdout)
    assert "--force" in cli("import", "m.dmn", "-o", "m.yaml").stderr
