import re
from pathlib import Path

import pytest

from rulegen.language import FORMS, dumps, formatted, load, loads
from rulegen.model.seals import is_approved, stale_rules

UNTIDY = """\
#1
FORMAT 1 #2
OUTPUT y:ONE OF{"a",#3
  b}#4
#5
input x:number
RULE r:IF x>1.50#6
  #7
  AND (x<3) THEN y="a"#8
  #9
  @note "# no comment" #10
#11
"""
TIDY = """\
# 1
# 2
format 1

# 5
input x: number

# 3
output y: one of {a, b}  # 4

# 6
# 7
# 9
# 10
rule r: if x > 1.5 and x < 3 then y = a  # 8
    @note "# no comment"

# 11
"""
UNTIDY_YAML = """\
#1 é😀
---
format: 1 #2
outputs: #3
- name: y #4
  values: [a, #5
    'b #not', c#not] #6
rules:
#7
-   id: r
    note: |- #8
      # not a comment

    #9
    if: ['x>1'] #10
    then: &conclusion #11
      y = a
inputs: [{name: x, type: number}] #12
#13
"""


def test_the_layout_is_canonical_and_keeps_every_comment():
    assert formatted(UNTIDY) == formatted(TIDY) == TIDY


def test_yaml_keeps_every_comment_and_invents_none():
    tidy = formatted(UNTIDY_YAML, "yaml")
    assert sorted(map(int, re.findall(r"# (\d+)", tidy))) == list(range(1, 14))
    rulebase = loads(tidy, "yaml")
    assert (rulebase.outputs[0].remark, rulebase.outputs[0].comments) == ("4", ("3", "5", "6"))
    assert (rulebase.rules[0].note, rulebase.rules[0].comments) == ("# not a comment", ("7", "8", "9", "10", "11"))


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_shows_as_stale_and_void_until_it_is_undone(form):
    text = dumps(load(Path(__file__).parent / "format1" / "everything.rules"), form)
    edited = formatted(text.replace("tsh <= 6", "tsh <= 7", 1), form)
    assert (edited.count("stale"), edited.count("void")) == (3, 1)
    assert (len(stale_rules(loads(edited, form))), is_approved(loads(edited, form))) == (3, False)
    assert formatted(edited.replace("tsh <= 7", "tsh <= 6"), form) == text


def test_the_command_checks_then_edits_in_place(cli, tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(UNTIDY)
    assert (cli("fmt", "--check", path).exit_code, path.read_text()) == (1, UNTIDY)
    assert (cli("fmt", path).exit_code, path.read_text()) == (0, TIDY)
    assert cli("fmt", "--check", path).exit_code == 0


def test_a_mistake_in_one_file_leaves_all_untouched(cli, tmp_path):
    (tmp_path / "a.rules").write_text(UNTIDY)
    (tmp_path / "b.rules").write_text("inptu x: number")
    done = cli("fmt", "a.rules", "b.rules")
    assert (done.exit_code, (tmp_path / "a.rules").read_text()) == (1, UNTIDY)
    assert "b.rules:1:1" in done.stderr
