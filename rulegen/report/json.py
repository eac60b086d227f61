"""Results as JSON holds them."""

from dataclasses import fields, is_dataclass
from typing import Any

import polars as pl

from rulegen.model import Output, Rule
from rulegen.model.text import logic_text
from rulegen.report.parts import Figure
from rulegen.report.rules import CountedCard
from rulegen.statistics import Share


def plain(value: Any) -> Any:
    """The value as dicts, lists, texts and numbers. Scores also list their `figures`, as people see them."""
    match value:
        case Share():
            interval = list(value.interval) if value.cases else None
            return {"count": value.count, "cases": value.cases, "value": value.value, "interval": interval}
        case Figure():
            return {name: plain(getattr(value, name)) for name in ("name", "value", "interval", "of_answers")}
        case Rule():
            return {"id": value.id, "text": logic_text(value)}
        case CountedCard():
            return plain(value.lines)
        case Output():
            return value.name
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case tuple() | list():
            return list(map(plain, value))
        case pl.DataFrame():
            return plain(value.to_dicts())
    if not is_dataclass(value):
        return value
    found = {field.name: getattr(value, field.name) for field in fields(value)}
    if callable(figures := getattr(value, "figures", None)):
        found["figures"] = figures()
    return plain(found)
