import datetime
import subprocess
import sys

import pytest

from rulegen.errors import FileError, RulebaseError
from rulegen.language import FORMS, dumps, load, loads, parse_conditions
from rulegen.model import And, Arithmetic, Between, Compare, Constant, Member, Name, Not, Or

BASE = loads("""
input a: number
input b: number
input born: date
input code: one of {0, 010, 1e3, -1, a, right}
output y: one of {no, yes}
let due = born + 280
""")
A, B, CODE, ONE = Name("a"), Name("b"), Name("code"), Constant(1.0)
A1, B1 = Compare(A, ">", ONE), Compare(B, ">", ONE)


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("a>1 AND b>1", [A1, B1]),
        ("a > 1 or b > 1 and not a > 1", [Or((A1, And((B1, Not(A1)))))]),
        ("(a > 1 or b > 1) and ((a) > 1)", [Or((A1, B1)), A1]),
        (
            "a - b - 1 = a + b * 1",
            [Compare(Arithmetic(Arithmetic(A, "-", B), "-", ONE), "=", Arithmetic(A, "+", Arithmetic(B, "*", ONE)))],
        ),
        ("a -1 > --1", [Compare(Arithmetic(A, "-", ONE), ">", ONE)]),
        ("b >= a > 1", [Between(ONE, "<", A, "<=", B)]),
        ("a = b", [Compare(A, "=", B)]),
        ("code = a", [Compare(CODE, "=", Constant("a"))]),
        ("right != code", [Compare(CODE, "!=", Constant("right"))]),
        ("code = 0", [Compare(CODE, "=", Constant("0"))]),
        ("code not in {010, 1e3, -1,}", [Member("code", ("010", "1e3", "-1"), negated=True)]),
        ("a in {010, -1}", [Member("a", (10.0, -1.0))]),
        ('due < Date "2024-01-31"', [Compare(Name("due"), "<", Constant(datetime.date(2024, 1, 31)))]),
    ],
)
def test_conditions(text, conditions):
    assert parse_conditions(text, BASE) == tuple(conditions)


@pytest.mark.parametrize("text", ["", "# a", "a", "a >", "c > 1", "a > 1 then y = no", "a > 1 rule"])
def test_unsound_conditions_are_refused(text):
    with pytest.raises(RulebaseError):
        parse_conditions(text, BASE)


def test_a_rule_may_span_lines_in_any_letter_case():
    rule = loads(dumps(BASE) + "# why\nRULE 7: IF a > 1\n  AND b > 1 THEN y = yes").rules[-1]
    assert (rule.id, rule.conditions, rule.conclusion, rule.comments) == ("7", (A1, B1), Constant("yes"), ("why",))


def test_statements_may_come_in_any_order_and_share_a_line():
    rulebase = loads("otherwise y = b let b = a * 2 output y: number let a = x input x: number")
    assert rulebase.order == ("a", "b", "y")


def test_unquoted_yaml_is_read_by_the_declared_type():
    rulebase = loads(
        """
        inputs:
          - {name: on, values: &answers [no, on, 010, 1e3, null]}
          - {name: size, type: number, range: [010, 1e3], unit: null}
        outputs:
          - {name: no, values: *answers}
        rules:
          - id: 010
            if:
              - on = 010
              - >
                size > 010
                or size < 1e3
            then: no = on
        examples:
          - {title: 1e3, given: {on: 010, size: 010}, expect: {no: no}}
        """,
        "yaml",
    )
    assert rulebase == loads("""
        input on: one of {"no", "on", "010", "1e3", "null"}
        input size: number, range 10 to 1000
        output no: one of {"no", "on", "010", "1e3", "null"}
        rule `010`: if on = "010" and (size > 10 or size < 1000) then no = "on"
        example "1e3": on = "010", size = 10 expect no = "no"
    """)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["size", "Größe"])
def test_files_load_however_they_were_saved(tmp_path, form, ending, encoding, name):
    rulebase = loads(f"# {name}\ninput {name}: number output y: number otherwise y = {name}  # €5 – “{name}”")
    path = tmp_path / f"saved.{form}"
    path.write_bytes(dumps(rulebase, form).replace("\n", ending).encode(encoding))
    assert load(path) == rulebase


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(FileError, match=r"absent\.rules"):
        load(tmp_path / "absent.rules")


def test_loading_imports_nothing_that_it_does_not_need(rulebases):
    program = "import sys, rulegen; rulegen.load(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, rulebases / "animals.rules"], capture_output=True, text=True)
    modules = set(done.stdout.split())
    assert modules & {"lark", "yaml", "charset_normalizer", "numpy", "polars", "rich"} == {"lark"}
