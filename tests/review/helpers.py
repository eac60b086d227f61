"""Working a review without a browser, and tables to review on."""

import numpy as np
import polars as pl

from rulegen.evaluation.evidence import with_evidence
from rulegen.language import loads, parse_conditions, save
from rulegen.review.editing.actions import Request, UnconfirmedError, perform
from rulegen.review.editing.edits import thresholds
from rulegen.review.editing.session import Session
from rulegen.review.keys import condition_key, key, keyed_rules
from rulegen.review.page.page import Page


def do(session, action, rule=None, tab="", consenting=False, **fields):
    """`rule` is an id, `condition` the text of one, and `threshold` a place among the rule's thresholds."""
    named = {each.id: (name, each) for name, each in reversed(keyed_rules(session.rulebase.rules).items())}
    if rule in named:
        fields["rule"] = named[rule][0]
    if "threshold" in fields:
        fields["condition"] = list(thresholds(named[rule][1]))[fields.pop("threshold")]
    elif "condition" in fields:
        fields["condition"] = condition_key(*parse_conditions(fields["condition"], session.current.path_trial.rulebase))
    if "input" in fields:
        fields["input"] = key(fields["input"])
    fields = {name: str(value) for name, value in fields.items()} | {"action": action}
    try:
        return perform(session, Request(fields, tab, session.version))
    except UnconfirmedError as question:
        if not consenting:
            raise
        return perform(session, Request(fields | {"confirmed": question.args[0]}, tab, session.version))


def retype(session, old, new):
    assert old in Page(session).text
    do(session, "rewrite", text=Page(session).text.replace(old, new))


def open_session(folder, text, frame, counted=True, **more):
    save(with_evidence(loads(text), frame) if counted else loads(text), folder / "a.rules")
    frame.write_csv(folder / "a.csv")
    return Session(folder / "a.rules", str(folder / "a.csv"), **more)


def again(session):
    """Another review of the same files."""
    return Session(session.path, session.current.table.source)


def restarted(session):
    session.close()
    return again(session)


def patients(extreme=99):
    draw = np.random.default_rng(0)
    tsh = np.append(draw.gamma(4, 1.5, 199).round(1), extreme)
    columns = {"tsh": tsh, "age": draw.integers(20, 90, 200), "sex": draw.choice(["f", "m"], 200)}
    diagnosis = np.where((tsh > 6) ^ (draw.random(200) < 0.1), "ill", "well")
    return pl.DataFrame(columns | {"name": [f"Patient {n}" for n in range(200)], "diagnosis": diagnosis})
