"""The service described in OpenAPI 3.1, from the rulebase's declarations."""

from typing import Any

from rulegen.model import Input, Output
from rulegen.service.reloading import Version
from rulegen.service.wsgi import LARGEST_BODY, MOST_CASES
from rulegen.values.categories import match_category
from rulegen.values.markers import Markers
from rulegen.values.reading import readers, shown

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
NULL: Schema = {"type": "null"}
LIMIT: Schema = {"type": "string", "pattern": r"^[<>]=?\s*-?[0-9.]", "description": "A laboratory's limit, as in <0.01"}
# The format "date-time" would demand an offset from UTC.
TIME: Schema = {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d", "examples": ["2024-01-31T14:30"]}
REFUSALS = {
    "400": "The body is not a case in JSON, nor a list of cases.",
    "403": "A page of another site sent the request, or there is no token and its Host is not this computer.",
    "413": f"The body has more than {LARGEST_BODY:,} bytes or {MOST_CASES:,} cases.",
    "503": "The audit file cannot be written.",
}


def openapi_document(version: Version, needs_token: bool) -> Schema:
    rulebase = version.rulebase
    schemas = {
        "Case": _object({name: _input(each.declared, each.markers) for name, each in readers(rulebase).items()}),
        "Decision": _decision({output.name: _output(output) for output in rulebase.outputs}),
        "Rulebase": _identity(),
        "Error": _object({"error": TEXT, "request_id": TEXT}, "error"),
    }
    document: Schema = {
        "openapi": "3.1.0",
        "info": {"title": rulebase.title or "rulegen", "version": version.seal},
        "paths": {"/decide": {"post": _decide(needs_token)}, "/health": {"get": _health()}},
        "components": {"schemas": schemas},
    }
    if needs_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return document


def _decide(needs_token: bool) -> Schema:
    refusals = REFUSALS | ({"401": "The token is missing or wrong."} if needs_token else {})
    cases = _any_of(_named("Case"), _list(_named("Case")) | {"maxItems": MOST_CASES})
    decisions = _any_of(_named("Decision"), _list(_any_of(_named("Decision"), _named("Error"))))
    return {
        "operationId": "decide",
        "summary": "Decide a case, or each of a list of cases.",
        "parameters": [
            {"name": "explain", "in": "query", "schema": {"type": "boolean", "default": False}},
            {"name": "X-Request-Id", "in": "header", "schema": TEXT, "description": "Echoed in the reply."},
        ],
        "requestBody": _body("An input that is null or left out is missing.", cases) | {"required": True},
        "responses": {
            "200": _body("A decision for a case, and a list for a list.", decisions),
            **{status: _body(cause, _named("Error")) for status, cause in refusals.items()},
        },
    }


def _health() -> Schema:
    status = {"enum": ["ok", "stale", "failing"]}
    state = _object({"status": status, "rulebase": _named("Rulebase"), "loaded": TEXT, "error": TEXT}, "status")
    responses = {
        "200": _body("It is stale while the file cannot be loaded, and the last good rulebase is served.", state),
        "503": _body("It is failing while the audit file cannot be written.", state),
    }
    return {"operationId": "health", "security": [], "responses": responses}


def _identity() -> Schema:
    approval = {"approval": {"enum": ["none", "approved", "void"]}, "approved_by": TEXT, "approved_on": TEXT}
    outdated = _list(TEXT) | {"description": "The risks whose rules were edited after they were fitted."}
    return _object({"seal": TEXT, **approval, "outdated": outdated}, "seal", "approval")


def _decision(outputs: dict[str, Schema]) -> Schema:
    always = {
        "outputs": _object(outputs, *outputs),
        "problems": _list(TEXT),
        "rulebase": _named("Rulebase"),
        "request_id": TEXT,
    }
    return _object(always | {"explanation": {"type": "object"}}, *always)


def _input(declared: Input, markers: Markers) -> Schema:
    value = _value(declared)
    words = [declared.ask, declared.unit and f"In {declared.unit}."]
    if declared.range and declared.kind == "number":
        value = value | {"minimum": declared.range[0], "maximum": declared.range[1]}
    elif declared.range:
        words.append(f"From {shown(declared.range[0])} to {shown(declared.range[1])}.")
    missing = {"enum": [*dict.fromkeys(["", *markers.given]), *sorted(markers.numbers)], "description": "Missing."}
    schema = _any_of(value, *_other_forms(declared), missing, NULL)
    return schema | ({"description": " ".join(filter(None, words))} if any(words) else {})


def _other_forms(declared: Input) -> list[Schema]:
    if declared.kind == "category" and all(match_category(declared.categories, each) for each in (False, True)):
        return [{"type": "boolean"}]
    return [LIMIT] if declared.kind == "number" else []


def _output(output: Output) -> Schema:
    value = _any_of(_value(output), NULL)
    fields = {
        "answer": value | {"description": "Null unless the case settles it. Act on this."},
        "possible": {"type": "array"},
        "bounds": _any_of(_list(_any_of(NUMBER, NULL)), NULL) | {"description": "The least and the greatest value."},
        "needs": _list(TEXT) | {"description": "The inputs that stand in the way of an answer."},
        "guess": value | {"description": "It passes over what is unknown, and so can reassure falsely."},
        "rule": _any_of(_list(TEXT) if output.adds else TEXT, NULL),
    }
    if output.is_sum:
        reason = _object({"input": TEXT, "points": NUMBER}, "input", "points")
        fields["reasons"] = _list(reason) | {"description": "With --reasons, the inputs that add the most."}
    return _object(fields, "answer", "needs") | ({"description": f"In {output.unit}."} if output.unit else {})


def _value(declared: Input | Output) -> Schema:
    category = TEXT | {"enum": list(declared.categories)}
    by_kind = {
        "number": NUMBER,
        "category": category,
        "set": _list(category),
        "date": TEXT | {"format": "date"},
        "time": TIME,
        "text": TEXT,
    }
    return by_kind[declared.kind]


def _object(properties: dict[str, Any], *required: str) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _body(meaning: str, schema: Schema) -> Schema:
    return {"description": meaning, "content": {"application/json": {"schema": schema}}}
