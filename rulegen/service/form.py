"""The page on which a person fills in a case. It keeps nothing."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus

from jinja2 import Template

from rulegen.engine import Result
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.explain.consultation import final_outputs
from rulegen.model import Input, Rulebase
from rulegen.model.text import number_text
from rulegen.report.html import templates_of
from rulegen.service.reloading import Version
from rulegen.service.sentences import RuleEdit, between_words, outcome_words, reasons
from rulegen.service.wsgi import Fields, Reply
from rulegen.values.numbers import quantity
from rulegen.values.spelling import tidy

SIGN_FIELD = "<"  # before an input's name, the field for the sign in front of its number
POLICY = (
    "default-src 'none'; style-src 'nonce-{0}'; script-src 'nonce-{0}'; connect-src 'self'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'"
)


def case_of(rulebase: Rulebase, fields: Fields) -> dict[str, object]:
    """The values that were filled in, by name. A field that is left empty is missing."""
    values = {declared.name: _value(declared, fields) for declared in rulebase.inputs}
    return {name: value for name, value in values.items() if value is not None}


def _value(declared: Input, fields: Fields) -> object:
    given = fields.get(declared.name)
    if not given:
        return None
    if declared.kind == "set":  # the box for "none of these" has no value
        return [box for box in given if box]
    sign = "".join(fields.get(SIGN_FIELD + declared.name, ()))
    return sign + given[0].strip() if given[0].strip() else None


def doubts(rulebase: Rulebase, fields: Fields) -> dict[str, str]:
    """What to tell the person about each field that can be read in two ways, by the input's name."""
    found = {each.name: _doubt(each, fields[each.name]) for each in rulebase.inputs if each.name in fields}
    return {name: doubt for name, doubt in found.items() if doubt}


def _doubt(declared: Input, given: list[str]) -> str | None:
    if declared.kind == "set" and "" in given and any(given):
        return "“None of these” is ticked with another box. Untick one of them."
    if declared.kind != "number":
        return None
    numbers = sorted(quantity(tidy(given[0]), declared.unit or "").readings.values(), key=abs)
    if len(numbers) < 2:
        return None
    decimal, whole = map(number_text, numbers)
    if len(decimal.partition(".")[2]) == 3:  # or it would be in doubt again
        decimal += "0"
    return f"{given[0].strip()} could be {decimal} or {whole}. Write it as one of those."


@dataclass(frozen=True)
class FormPage:
    """The form with its values, and either their `result` or a `warning` of why there is none."""

    version: Version
    fields: Fields = field(default_factory=dict)
    result: Result | None = None
    warning: str | None = None
    marks: Mapping[str, str] = field(default_factory=dict)  # what is wrong with a field, by its input's name
    edits: Sequence[RuleEdit] = ()

    def reply(self, status: HTTPStatus = HTTPStatus.OK) -> Reply:
        rulebase, result = self.version.rulebase, self.result
        goals = final_outputs(rulebase)
        nonce = secrets.token_urlsafe()
        html = _template().render(
            vars(self),
            rulebase=rulebase,
            identity=self.version.identity,
            goals=goals,
            needed={name for goal in goals for name in result[goal].needs} if result else set(),
            cautions=[*self.version.cautions, *result.problems, *outlier_cautions(result)] if result else [],
            nonce=nonce,
        )
        headers = (
            ("Content-Security-Policy", POLICY.format(nonce)),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        )
        return Reply(html.encode(errors="replace"), "text/html; charset=utf-8", status, headers)


@cache
def _template() -> Template:
    environment = templates_of(__package__)
    environment.filters.update(outcome_words=outcome_words, reasons=reasons, between=between_words)
    return environment.get_template("form.html", globals={"SIGN_FIELD": SIGN_FIELD})
