import pytest

from rulegen.errors import RulebaseError
from rulegen.language import FORMS, dumps, load, loads
from rulegen.language.limits import MAX_CHAIN, MAX_DEPTH, MAX_LINES, MAX_MISTAKES, MAX_SIZE, MAX_WORDS
from rulegen.language.syntax.grammar import parse, scan
from rulegen.language.syntax.parsing import COMMON_MISTAKES, SHAPES

DECLARED = """\
input age: number
input born: date
input smoker: one of {no, yes}
output risk: one of {low, high}
output dose: number
input seen: time
input icd: text
input signs: any of {cough, fever}
output score: sum
output reasons: any of {old, ill}
let old = age > 80
"""
YAML = dumps(loads(DECLARED), "yaml")


def mistakes(text, form="rules"):
    with pytest.raises(RulebaseError) as caught:
        loads(text, form, "my.file")
    return caught.value.diagnostics


def assert_marked(marked, words, form="rules"):
    """There is one mistake, where the § is, and it is explained with these words."""
    before = marked[: marked.index("§")].split("\n")
    text = marked.replace("§", "")
    (found,) = mistakes(text, form)
    assert (found.span.file, found.span.line, found.span.column) == ("my.file", len(before), len(before[-1]) + 1)
    assert found.span.text == text.split("\n")[len(before) - 1]
    assert found.help
    assert words in f"{found.message}. {found.help}"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("§agee > 3", "Did you mean 'age'?"),
        ("smoker = §Yes", "Did you mean 'yes'?"),
        ("smoker in {no, §maybe}", "'no', 'yes'"),
        ("smoker = §3", "not a value of 'smoker'"),
        ("smoker = §`yes`", "not a name"),
        ('§age = "3"', "a number is compared with a category"),
        ("§age = smoker", "a number is compared with a category"),
        ("§smoker > no", "no order"),
        ("age + §smoker > 1", "not a category"),
        ("§born > 2020-01-01", 'date "2024-01-31"'),
        ('born > date §"2020-02-30"', "not a date"),
        ("§born * 2 > 1", "date * number"),
        ("age §=> 3", "Write >="),
        ("age §== 3", "Write ="),
        ("age §≤ 3", "Write <="),
        ("smoker = §“yes”", "straight double quotes"),
        ('smoker = §"yes', "Close it"),
        ('smoker = §"y\\es"', "backslash"),
        ("age > 3§,5", "1234.5"),
        ("age > §3mg", "without its unit"),
        ("age > §1e999", "too large"),
        ("§smoker", "not a condition"),
        ("smoker is §yes", "'is missing'"),
        ("§dose is missing", "only an input"),
        ("§1 < age > 3", "same way"),
        ("§age in {}", "empty"),
        ("age > §cost", "`cost` in backticks"),
        ("age = §missing", "'is missing'"),
        ("age §** 2 > 1", "Write ^"),
        ("age > 1 §&& age < 9", "Write and"),
        ("§max(age) > 1", "max(a, b)"),
        ("§log(age) > 1", "ln(x)"),
        ("§sqr(age) > 1", "Did you mean 'sqrt'?"),
        ("2 §(age + 1) > 1", "write *"),
        ("round(age, §0.5) > 1", "whole number"),
        ("years_between(§age, born) > 1", "takes a date or a time"),
        ("hours_between(§born, seen) > 1", "takes a time"),
        ("§seen - seen > 4", "hours_between"),
        ('§seen > date "2024-01-31"', 'time "2024-01-31 08:30"'),
        ('seen > §time "2024-01-31"', "not a time"),
        ('§smoker "yes"', "sign is missing"),
        ("§signs = cough", "symptoms has fever"),
        ("§signs contains cough", "symptoms has fever"),
        ("signs has §cogh", "Did you mean 'cough'?"),
        ('§smoker starts with "y"', "no such test"),
        ('§icd > "E11"', "no order"),
        ('icd §startswith "E"', "starts with"),
        ('icd contains §""', "is missing"),
        ("icd = §smoker", "this is a name"),
        ("§old = yes", "name of a condition alone"),
        ("age + §old > 1", "not a condition"),
        ("§score += 1", "after 'then'"),
        ("age §between 1 and 5", "18 <= age"),
        ("age in {1,§000}", "split one number"),
        ("my §age > 3", "backticks"),
        ("age >= 65 and §< 75", "65 <= age < 75"),
        ("age > 14§%", "0.14"),
        ("signs has §not fever", "not symptoms has fever"),
        ('icd not §contains "E"', "before the whole test"),
        ("fever in §signs", "symptoms has fever"),
        ("signs has §{cough, fever}", "one value at a time"),
        ('icd starts with §{"E10", "E11"}', "one text at a time"),
        ("signs has fever or §cough", "signs has cough"),
        ("§count(signs) > 1", "as a sum"),
        ("§months_between(born, seen) > 1", "days_between"),
    ],
)
def test_a_mistake_in_a_condition(form, condition, words):
    text = {
        "rules": f"{DECLARED}rule r: if {condition} then risk = low\n",
        "yaml": f"# Größe 😀\n{YAML}rules:\n- id: r\n  if:\n  - {condition}\n  then: risk = low\n",
    }
    assert_marked(text[form], words, form)


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("rule r: if age > 1 then risk = low\n§rule r: if age > 2 then risk = low", "line 12 already"),
        ("otherwise risk = low\n§otherwise risk = high", "line 12 already"),
        ("input §age: date", "line 1 already"),
        ("input x: one of {a, §a}", "twice"),
        ('input x: number, unit "a", unit §"b"', "twice"),
        ("input x: number, range §5 to 0", "lowest"),
        ("input x: one of {a}, range §0 to 5", "no range"),
        ("input §unit: number", "`unit` in backticks"),
        ("input x: one of {a, §cost}", '"cost"'),
        ("output x: §date", "cannot have the type 'date'"),
        ("otherwise §age = 3", "not an output"),
        ("otherwise dose = §born", "is a date"),
        ("otherwise §risk > low", "gives an output its value"),
        ("otherwise risk = low and §risk = high", "twice"),
        ("rule r: if old then dose §+= 1", "output dose: sum"),
        ("rule r: if old then risk §+= low", "any of"),
        ("rule r: if old then score §= 1", "+= or -="),
        ("rule r: if old then score =§+ 1", "write +="),
        ("rule r: if old then score §=- 1", "+= or -="),
        ("rule r: if old then reasons §-= old", "Add to it with +="),
        ("rule r: if old then reasons += §young", "not a value of 'reasons'"),
        ("otherwise §score += 1", "rule without 'if'"),
        ("rule §r: risk = low", "no conditions"),
        ("rule r: score += 1 for each §0 of age over 50", "above zero"),
        ("rule r: score += 1 for each 10 of age over 50 up to §40", "end before they begin"),
        ("rule r: score += 1 for each 10 of age under 50 §up to 60", "down to"),
        ("rule r: score += 1 for each 10 §years of age over 50", "stepped item"),
        ("rule r: score += 1 for each 10 of §age", "stepped item"),
        ("rule r: score += 1 §per 10 of age", "stepped item"),
        ("input x: §sum", "cannot have the type 'sum'"),
        ("output x: §text", "cannot have the type 'text'"),
        ("output x: number, at least §0", "only a sum"),
        ("output x: risk of death = yes by days = §0", "above zero"),
        ('input x: time, range §time "2024-01-01 00:00" to time "2025-01-01 00:00Z"', "offset"),
        ('example "a": expect score undecided, §score = 1', "twice"),
        ("let a = not b\n§let b = a or age > 1", "circle"),
        ("rule §`otherwise`: if age > 1 then risk = low", "id"),
        ("rule r: if age > 1 §then\notherwise risk = low", "missing after 'then'"),
        ("rule r: if age > 1 then risk = low §else risk = high", "otherwise"),
        ("§if age > 1 then risk = low", "Begin a rule"),
        ("rule r: if age > 1 then risk = low§, score += 1", "join conclusions"),
        ("rule r: if age > 1 then reasons += §{old, ill}", "one value at a time"),
        ("rule r: if age > 1 then score+§+", "+= 1"),
        ("let k = §if smoker = yes then 1 else 2", "declare an output"),
        ('example "a": age = §<5 expect risk = low', "in quotes"),
        ("§rul r: if age > 1 then risk = low", "Did you mean 'rule'?"),
        ("§let a = b\nlet b = a", "circle: 'a' -> 'b' -> 'a'"),
        ('example "a": §risk = low expect risk = low', "not an input"),
        ('example "a": age = §"old" expect risk = low', "a number is needed"),
        ('§@note "a"', "under the rule"),
        ("otherwise risk = low\n@shares §low = 1", "evidence"),
        ('otherwise risk = low\n@evidence decides §1 (2 right), seal ""', "impossible"),
    ],
)
def test_a_mistake_in_a_statement(statements, words):
    assert_marked(DECLARED + statements, words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rules: []\n§rules: []", "'rules' is repeated"),
        ("rules:\n- id: r\n  if: [age > 1]\n  §if: [age > 2]\n  then: risk = low", "'if' is repeated"),
        ("rules:\n- id: r\n  if: [age > 1]\n  §than: risk = low", "Did you mean 'then'?"),
        ("rules:\n- §id: r\n  if: [age > 1]", "no 'then'"),
        ("rules:\n- id: §r\n  then: risk = low", "conditions"),
        ("rules:\n- id: r\n  if: §age > 1\n  then: risk = low", "a list is needed"),
        ("rules:\n- id: r\n  if:\n  - §`age` > 1\n  then: risk = low", "single quotes"),
        ("rules:\n- id: r\n  if:\n  - §>\n    age > 1 # old\n    and age < 9\n  then: risk = low", "comment"),
        ("examples:\n- {title: a, given: {age: 1, §age: 2}, expect: {risk: low}}", "twice"),
        ("rules:\n- id: r\n  if:\n  - age > 1\n    §- dose > 2\n  then: risk = low", "Line up"),
        ("title: §*b", "alias"),
        ("title: §!!python/object/apply:os.getcwd []", "tags"),
        ("§---\ntitle: a", "second YAML document"),
    ],
)
def test_a_mistake_in_yaml(text, words):
    assert_marked(YAML + text, words, "yaml")


def test_outputs_in_a_circle_are_named():
    rules = "rule a: if dose > 1 then risk = low\nrule b: if risk = low then dose = 1\notherwise dose = 0"
    assert_marked(DECLARED.replace("output risk", "§output risk") + rules, "circle: 'risk' -> 'dose' -> 'risk'")


def test_a_number_that_is_used_needs_an_otherwise():
    assert_marked(DECLARED.replace("output dose", "§output dose") + "let double = dose * 2", "'otherwise'")


@pytest.mark.parametrize("form", FORMS)
def test_an_empty_file_is_refused(form):
    assert_marked("§", "no output", form)


def test_a_newer_format_is_the_only_mistake_reported():
    assert_marked("# new\nformat §4\ntable of things", "upgrade")
    assert_marked("tables: []\nformat: §4", "upgrade", "yaml")


@pytest.mark.parametrize(
    "statement",
    [
        "output total: sum",
        "input code: text",
        "input glucose: number, missing {0}",
        "let old = age > 80",
        "let square = age ^ 2",
        "rule r: if abs(age) > 1 then y = 1",
        "rule r: if age > 1 then y = 1 and z = 2",
        "otherwise y = 1 and z = 2",
        'example "a": expect y undecided',
    ],
)
def test_a_new_construct_under_format_1_says_to_change_that_line(statement):
    text = f"format 1\ninput age: number\noutput y: number\noutput z: number\n§{statement}"
    assert_marked(text, "Change the format on line 1 to: format 2")
    assert loads(text.replace("§", "").replace("format 1", "format 2")) == loads(text.replace("§", "")[9:])


def test_all_mistakes_are_reported_at_once_and_none_twice():
    text = """\
        input x: numbr
        rule a: if age => 1 then risk = low
            @note "belongs to a broken rule"
        rule b: if x > 1 and agee > 1 and smoker = maybe then risk = low
        rule b: if age > 1 then risk = low
        rule c: if age > 1 then risk = “low”
    """
    assert [found.span.line - 11 for found in mistakes(DECLARED + text)] == [1, 2, 4, 4, 5, 6]


def test_control_characters_do_not_reach_the_terminal():
    assert "\x1b" not in str(mistakes(DECLARED + 'otherwise risk = "\x1b[2J"')[0])


@pytest.mark.parametrize(("remedy", "texts"), COMMON_MISTAKES.items())
def test_each_common_mistake_gets_its_remedy(remedy, texts):
    assert {mistakes(text)[0].help for text in texts} == {remedy}


@pytest.mark.parametrize("text", SHAPES.values())
def test_the_shapes_that_messages_offer_are_sound(text):
    seen = []
    parse(scan(text), "statement", {}, seen)
    assert seen[-1].end == len(text)


def chain(links):
    lets = [f"let v{n + 1} = v{n} + 1" for n in range(links - 1)]
    return "\n".join(["input v0: number", "output y: number", *lets, f"otherwise y = v{links - 1}"])


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40))


PAST_A_LIMIT = {
    "sum": (lambda: DECLARED + "let a = age" + " + 1" * MAX_DEPTH, "levels deep"),
    "long sum": (lambda: DECLARED + "let a = age" + " + 1" * 20_000, "levels deep"),
    "signs": (lambda: DECLARED + "let a = " + "-" * 5000 + "age", "levels deep"),
    "not": (lambda: DECLARED + "rule r: if " + "not " * 5000 + "age > 1 then risk = low", "levels deep"),
    "or": (lambda: DECLARED + f"rule r: if {'(age > 1 or ' * 500} age > 1 {')' * 500} then risk = low", "levels deep"),
    "words": (lambda: DECLARED + "let a = " + "(" * MAX_WORDS, "words and signs"),
    "plain rule": (
        lambda: DECLARED + f"rule r: if {'age > 1 and ' * (MAX_WORDS // 4)}age > 1 then risk = low",
        "words and signs",
    ),
    "chain": (lambda: chain(MAX_CHAIN // 2 + 1), "chain"),
    "size": (lambda: "#" * (MAX_SIZE + 1), "20,000,000 bytes"),
    "lines": (lambda: "\n" * (MAX_LINES + 1), "lines"),
    "yaml nesting": (lambda: "- " * 100_000, "nested"),
    "yaml brackets": (lambda: "title: " + "[" * 100_000, "nest"),
    "yaml list": (lambda: "missing: [" + "a, " * (MAX_WORDS + 1), "items"),
    "yaml aliases": (alias_bomb, "aliases"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(name):
    text, words = PAST_A_LIMIT[name]
    assert words in mistakes(text(), "yaml" if "yaml" in name else "rules")[0].message


@pytest.mark.parametrize("text", [chain(MAX_CHAIN // 2), DECLARED + "let a = age" + " + -1" * (MAX_DEPTH - 1)])
@pytest.mark.parametrize("form", FORMS)
def test_right_up_to_a_limit(text, form):
    rulebase = loads(text)
    assert loads(dumps(rulebase, form), form) == rulebase


@pytest.mark.parametrize(("form", "text"), [("rules", DECLARED), ("yaml", YAML)])
def test_the_words_of_a_whole_file_are_limited(form, text, monkeypatch):
    monkeypatch.setattr("rulegen.language.source.MAX_FILE_WORDS", 20)
    assert "more than 20 words" in mistakes(text, form)[0].message


def test_a_file_that_is_no_rulebase_gets_a_short_report(tmp_path):
    assert len(mistakes("rule 1 2\n" * 1000)) == MAX_MISTAKES + 1
    (tmp_path / "big.rules").write_bytes(bytes(MAX_SIZE + 1))
    with pytest.raises(RulebaseError, match="20,000,000 bytes"):
        load(tmp_path / "big.rules")
