"""The rulebase as users get it, and its rules and evidence as the rows of a table."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from rulegen.model.contents import Contents
from rulegen.model.evidence import Tally
from rulegen.model.expressions import count_conditions
from rulegen.model.seals import stale_rules
from rulegen.model.statements import Rule, as_written
from rulegen.model.text import conclusion_text, conditions_text, node_text, rule_text

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Rulebase(Contents):
    """Frozen, whether it was learned or typed. It prints as its rules, and shows as a table in a notebook."""

    def __str__(self) -> str:
        written = as_written(self.rules)
        if len(written) == len(self.rules):  # no rule serves two outputs, so each output's can stand together
            written = [(rule,) for rules in self.rules_for.values() for rule in rules]
        return "\n".join(rule_text(*rules) for rules in written)

    def _repr_html_(self) -> str:
        return _html(self)

    def to_frame(self) -> pl.DataFrame:
        """A row for each rule, with its evidence."""
        import polars as pl

        return pl.DataFrame(_records(self), infer_schema_length=None)


def _records(rulebase: Rulebase) -> list[dict[str, object]]:
    """A record for each rule. Fields that no rule has, such as the evidence of typed rules, are left out."""
    stale = set(map(id, stale_rules(rulebase)))
    records = [_record(rule, id(rule) in stale) for rules in rulebase.rules_for.values() for rule in rules]
    filled = {key for record in records for key, value in record.items() if value is not None}
    return [{key: value for key, value in record.items() if key in filled} for record in records]


def _record(rule: Rule, stale: bool) -> dict[str, object]:
    evidence = rule.evidence
    dropped = [node_text(change.old) for change in evidence.changes if change.new is None] if evidence else []
    return {
        "rule": rule.id,
        "if": conditions_text(rule.conditions),
        "then": conclusion_text(rule),
        "conditions": count_conditions(*rule.conditions),
        **_counts("", evidence.decides if evidence else None),
        **_counts("_alone", evidence.alone if evidence else None),
        "dropped": "; ".join(dropped) if evidence else None,
        "stale": stale if evidence else None,
    }


def _counts(suffix: str, tally: Tally | None) -> dict[str, object]:
    return {field + suffix: getattr(tally, field, None) for field in ("cases", "right", "error", "events")}


def _html(rulebase: Rulebase) -> str:
    records = _records(rulebase)
    keys = [key for key in (records[0] if records else ()) if key not in ("conditions", "dropped")]
    keys = [key for key in keys if key != "stale" or any(record[key] for record in records)]

    def row(tag: str, cells: list[object]) -> str:
        texts = (escape("" if cell is None else str(cell)) for cell in cells)
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"

    heading = row("th", [key.replace("_", " ") for key in keys])
    body = "".join(row("td", [record[key] for key in keys]) for record in records)
    return f"<table><thead>{heading}</thead><tbody>{body}</tbody></table>"
