"""DMN 1.1 to 1.5: decision tables, literal expressions and contexts, which may read each other's results."""

from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from rulegen.errors import FileError
from rulegen.files import read_bytes
from rulegen.importers.dmn.decisions import DmnDecision, decisions_in
from rulegen.importers.dmn.scope import FeelScope, name_of, text_in
from rulegen.importers.draft import ImportDraft, Piece, mistake
from rulegen.language.limits import MAX_SIZE
from rulegen.model.text import quoted


class _WithoutDoctype(TreeBuilder):
    """Refuses a DOCTYPE. Entities can be declared only there, so none is ever read or expanded."""

    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise ParseError("it has a DOCTYPE, which DMN has no use for")


def read_dmn(path: Path) -> ImportDraft:
    try:
        return _draft(_model(path), path)
    except RecursionError:
        raise mistake(str(path), "an expression is nested too deeply", "Split it into several decisions.") from None


def _draft(model: Element, path: Path) -> ImportDraft:
    decisions: list[DmnDecision] = []
    for element in model.iterfind("{*}decision"):
        for required in element.iterfind("{*}informationRequirement/*[@href]"):
            if required.attrib["href"].partition("#")[0] not in ("", model.get("namespace")):
                place = f"decision {quoted(name_of(element))}"
                raise mistake(place, "it reads part of another model", "Put both in one file.")
        decisions += decisions_in(element, name_of(element), name_of(element), {})
    if not decisions:
        raise mistake(str(path), "it has no decision", "Import a DMN model that has a decision table.")
    scope = FeelScope(model)
    column_names = Counter(name for each in decisions for name in {*each.column_names, each.name})
    taken = {name for name, count in column_names.items() if count > 1} | set(scope.inputs)
    for each in decisions:
        each.declare(scope, taken)
    scope.settle_names([text_in(each) for each in model.iterfind(".//{*}inputExpression")])
    tables = [each.table(scope, stem=each.name if len(decisions) > 1 else "") for each in decisions]
    notes = scope.share_types()
    for decision, table in zip(decisions, tables, strict=True):
        decision.finish(scope, table)
    title = [Piece(f"title {quoted(name)}", str(path))] if (name := model.get("name")) else []
    notes += [
        f"{table.place} adds up to 0 where no rule applies. DMN would give null there."
        for table in tables
        if table.policy == "SUM" and not table.default and all(row.conditions for row in table.rows)
    ]
    return ImportDraft([*title, *scope.declarations()], tables, notes)


def _model(path: Path) -> Element:
    if path.is_file() and path.stat().st_size > MAX_SIZE:
        raise FileError(f"{path} has more than {MAX_SIZE:,} bytes. Split the model.")
    parser = XMLParser(target=_WithoutDoctype())
    try:
        parser.feed(read_bytes(path).lstrip())
        model: Element = parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise FileError(f"cannot read {path} as DMN: {error}. Save it again from the modeller.") from error
    return model
