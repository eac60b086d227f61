"""Random chained rulebases with awkward cases: the page must draw, and every edit must work or be refused."""

import random
from contextlib import suppress

import polars as pl
import pytest

from rulegen.errors import RulegenError
from rulegen.language import load, save
from rulegen.model.seals import stale_rules
from rulegen.review.actions import ACTIONS
from rulegen.review.cards import key, rule_key
from rulegen.review.desk import Desk
from rulegen.review.page import Page, View, report
from tests.strategies import as_frame, random_case, random_rulebase

EDITS = ("move_threshold", "drop_condition", "restore_condition", "add_condition", "move_rule", "remove_rule", "undo")


@pytest.mark.parametrize("seed", range(12))
def test_any_rulebase_can_be_reviewed(tmp_path, seed):
    draw = random.Random(seed)
    save(rulebase := random_rulebase(draw), path := tmp_path / "a.rules")
    frame = as_frame(rulebase, [random_case(draw, rulebase, typed=True) for _ in range(60)])
    outcomes = [pl.Series(each.name, draw.choices(each.categories or (0.0, 2.5), k=60)) for each in rulebase.outputs]
    frame.with_columns(draw.sample(outcomes, draw.randint(1, len(outcomes)))).write_parquet(tmp_path / "a.parquet")
    desk = Desk(path, str(tmp_path / "a.parquet"))
    for action in draw.choices(EDITS, k=10):
        choices = {"rule": [*map(rule_key, desk.rulebase.rules), ""], "input": [*map(key, rulebase.declared)]}
        choices |= {"condition": "001", "position": "012", "value": "123", "comparison": "=<"}
        with suppress(RulegenError):
            ACTIONS[action](desk, {field: draw.choice(among) for field, among in choices.items()})
    view = View([*map(rule_key, desk.rulebase.rules)], key(draw.choice(frame.columns)), {})
    for html in (Page(desk, view).render("page.html"), report(desk)):
        assert html.count('<li class="rule"') == len(desk.rulebase.rules) and "nan%" not in html
    desk.save()
    assert load(path) == desk.rulebase
    assert not [rule for rule in stale_rules(desk.rulebase) if rule.output in desk.draft.trial.outcomes]
