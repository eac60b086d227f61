"""The page on which a person fills in a case. It has no script, and keeps nothing."""

import secrets
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from rulegen.engine import Result
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.engine.case.why import explain
from rulegen.explain.consultation import final_outputs
from rulegen.model import Input, Rulebase
from rulegen.service.reloading import Version
from rulegen.service.wsgi import Fields, Reply
from rulegen.values.reading import shown

SIGN_FIELD = "<"  # before an input's name, the field for the sign in front of its number
POLICY = "default-src 'none'; style-src 'nonce-{}'; img-src data:; form-action 'self'; frame-ancestors 'none'"


def case_of(rulebase: Rulebase, fields: Fields) -> dict[str, object]:
    """A field that is left empty is missing."""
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


def page(version: Version, fields: Fields, result: Result | None = None, is_outdated: bool = False) -> Reply:
    rulebase = version.rulebase
    goals = final_outputs(rulebase)
    nonce = secrets.token_urlsafe()
    html = _template().render(
        rulebase=rulebase,
        identity=version.identity,
        fields=fields,
        result=result,
        goals=goals,
        needed={name for goal in goals for name in result[goal].needs} if result else set(),
        warnings=[*result.problems, *outlier_cautions(result)] if result else [],
        reasons=result and str(explain(result)),
        is_outdated=is_outdated,
        nonce=nonce,
    )
    headers = (
        ("Content-Security-Policy", POLICY.format(nonce)),
        ("Referrer-Policy", "same-origin"),
        ("X-Content-Type-Options", "nosniff"),
    )
    return Reply(html.encode(errors="replace"), "text/html; charset=utf-8", headers=headers)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("rulegen.service"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = shown
    return environment.get_template("form.html", globals={"SIGN_FIELD": SIGN_FIELD})
