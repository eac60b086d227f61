"""A decision's logic as tables: one for a table or a literal expression, and one for each step of a context."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import cast, get_args
from xml.etree.ElementTree import Element

from rulegen.importers.dmn.feel import VALUE_KINDS, FeelCell, FeelTree, FeelVariable, as_category, literal
from rulegen.importers.dmn.scope import PLAIN_NAME, FeelScope, name_of, text_in
from rulegen.importers.draft import LISTS, TOTALS, DecisionTable, OutputColumn, Piece, Policy, TableRow, mistake
from rulegen.model.text import name_text, quoted

BOXED = re.compile(r"invocation|relation|list|functionDefinition|conditional|filter|for|some|every")


def decisions_in(holder: Element, name: str, path: str, steps: Mapping[str, str]) -> Iterator["DmnDecision"]:
    """The tables and expressions of a decision or a step, whose result is called `name`.

    Its own steps are called `path.step`. `steps` has the full name of each earlier step that it can read.
    """
    found = {child.tag.rpartition("}")[2]: child for child in holder}
    logic = found.get("decisionTable", found.get("literalExpression"))
    if logic is not None:
        yield DmnDecision(holder, logic, name, steps)
        return
    entries = holder.findall("{*}context/{*}contextEntry")
    if not entries:
        what = next((f"a boxed {tag}" for tag in found if BOXED.fullmatch(tag)), "missing")
        remedy = "Only decision tables, literal expressions and contexts of them are imported."
        raise mistake(f"decision {quoted(name)}", f"its logic is {what}", remedy)
    names = ["" if (variable := entry.find("{*}variable")) is None else name_of(variable) for entry in entries]
    result = "" if names[-1] else " ".join(text_in(entries[-1], "{*}literalExpression").split())
    for entry, step in zip(entries, names, strict=True):
        if step:
            own = name if step == result else f"{path}.{step}"  # a result that only names a step is that step
            is_structure = entry.find("{*}context/{*}contextEntry[last()]/{*}variable") is not None
            yield from decisions_in(entry, own, own if is_structure else f"{path}.{step}", steps)
            steps = {**steps, step: own}
        elif not result or result not in names:
            yield from decisions_in(entry, name, path, steps)


class DmnDecision:
    """A decision table or a literal expression, in the decision or the step that holds it."""

    def __init__(self, holder: Element, logic: Element, name: str, steps: Mapping[str, str]) -> None:
        self.holder = holder
        self.logic = logic
        self.name = name
        self.place = f"decision {quoted(name)}"
        self.columns = logic.findall("{*}output")
        self.column_names = [name_of(each) for each in self.columns] if len(self.columns) > 1 else []
        self.outputs: list[FeelVariable] = []
        self._steps = steps
        self._allowed: dict[FeelVariable, list[list[FeelTree]]] = {}  # for each input that it reads

    def _cell(self, scope: FeelScope, place: str) -> FeelCell:
        """A cell to which an earlier step's name means that step, and which records the inputs that it reads."""

        def variable(name: str, place: str) -> FeelVariable:
            step = max((step for step in self._steps if f"{name}.".startswith(f"{step}.")), key=len, default=None)
            found = scope.variable(self._steps[step] + name.removeprefix(step) if step else name, place)
            if scope.inputs.get(found.name) is found:
                self._allowed.setdefault(found, found.constraints[: found.has_own_constraint])
            return found

        return scope.cell(place, variable)

    def declare(self, scope: FeelScope, taken: set[str]) -> None:
        """Add the outputs to the scope. One has the decision's name. Several have their own, unless it is taken."""
        typed = self.holder.find("{*}variable")
        parts = {name_of(part): part for each in scope.definitions(typed) for part in each.iterfind("{*}itemComponent")}
        for column in self.columns or [self.logic]:
            own = " ".join(column.get("name", "").split())
            full = f"{self.name}.{own}"
            output = FeelVariable(self.name if len(self.columns) < 2 else full if own in taken else name_of(column))
            scope.constrain(output, column, text_in(column, "{*}outputValues"))
            if not output.allowed:
                scope.constrain(output, parts.get(own) if len(self.columns) > 1 else typed)
            output.kind = None  # the entries tell, and a decision's own type may be that of a count or a list
            self.outputs.append(output)
            scope.outputs[output.name] = output
            for alias in self._aliases(own) - taken:
                scope.outputs.setdefault(alias, output)

    def _aliases(self, column: str) -> set[str]:
        """An output's other names. Some tools let decisions read it by its column's name, or its decision's id."""
        if not self.holder.tag.endswith("decision"):
            return {f"{self.name}.{column}"} if column else set()
        identifier = self.holder.get("id", "")
        aliases = {column, f"{self.name}.{column}", f"{identifier}.{column}"} if column else set()
        if len(self.columns) < 2:
            aliases |= {identifier, *map(name_of, self.holder.iterfind("{*}variable"))}
        return aliases - {"", *map(text_in, self.logic.iterfind("{*}input/{*}inputExpression"))}

    def table(self, scope: FeelScope, stem: str) -> DecisionTable:
        prefix = re.sub(r"\W+", "_", stem).strip("_") + "_" if stem else "r"
        columns = [OutputColumn(each.name) for each in self.outputs]
        table = DecisionTable(self.place, self._policy(), columns, [], name=self.name)
        self._refuse_other_languages()
        if self.columns:
            self._add_rules(scope, table, prefix)
        elif self.logic.tag.endswith("decisionTable"):
            raise mistake(self.place, "its table has no output column", "Add one.")
        else:
            self._add_branches(scope, table, prefix)
        return table

    def _policy(self) -> Policy:
        policy = self.logic.get("hitPolicy", "UNIQUE") if self.columns else "FIRST"
        policy = self.logic.get("aggregation", policy) if policy == "COLLECT" else policy
        if policy not in get_args(Policy):
            raise mistake(self.place, f"{quoted(policy)} is no hit policy", "Choose one that the standard has.")
        return cast("Policy", policy)

    def _refuse_other_languages(self) -> None:
        for each in self.logic.iter():
            language = each.get("expressionLanguage", "feel")
            if "feel" not in language.lower() and not PLAIN_NAME.fullmatch(text_in(each) or "none"):
                raise mistake(self.place, f"it has an expression in {quoted(language)}", "Write it in FEEL.")

    def _add_rules(self, scope: FeelScope, table: DecisionTable, prefix: str) -> None:
        subjects = [self._subject(scope, table, each) for each in self.logic.iterfind("{*}input")]
        for number, rule in enumerate(self.logic.iterfind("{*}rule"), 1):
            place = f"{self.place}, rule {number}"
            tests = rule.findall("{*}inputEntry")
            results = rule.findall("{*}outputEntry")
            if (len(tests), len(results)) != (len(subjects), len(self.outputs)):
                raise mistake(place, "it has not one entry for each column", "Open and save the model in a modeller.")
            conditions = []
            for test, (heading, subject) in zip(tests, subjects, strict=True):
                cell = self._cell(scope, f"{place}, column {quoted(heading)}")
                if condition := cell.tests(subject, cell.parsed_tests(text_in(test))):
                    conditions.append(Piece(condition, cell.place))
            notes = [rule.findtext("{*}description") or "", *map(text_in, rule.iterfind("{*}annotationEntry"))]
            entries = self._entries(scope, table, place, list(map(text_in, results)))
            note = " ".join(" ".join(notes).split())
            table.rows.append(TableRow(f"{prefix}{number}", place, conditions, entries, note))
        place = f"{self.place}, default"
        defaults = self._entries(scope, table, place, [text_in(each, "{*}defaultOutputEntry") for each in self.columns])
        table.default = TableRow(f"{prefix}default", place, [], defaults) if any(defaults) else None

    def _subject(self, scope: FeelScope, table: DecisionTable, column: Element) -> tuple[str, FeelTree]:
        """The heading of an input column, and what it tests."""
        expression = column.find("{*}inputExpression")
        heading = text_in(expression)
        cell = self._cell(scope, f"{self.place}, column {quoted(heading or column.get('label', ''))}")
        if not heading:
            raise mistake(cell.place, "it does not say what it tests", "Give it an input expression.")
        subject = cell.parsed(heading)
        allowed = text_in(column, "{*}inputValues")
        variable = cell.variable(subject)
        if variable and variable in self._allowed:
            self._allowed[variable] += filter(None, [scope.constrain(variable, expression, allowed)])
        elif subject.data == "arithmetic" and (condition := cell.tests(subject, cell.parsed_tests(allowed))):
            table.allowed.append(Piece(condition, cell.place))
        return heading, subject

    def _entries(self, scope: FeelScope, table: DecisionTable, place: str, texts: list[str]) -> list[Piece | None]:
        entries = []
        for output, text in zip(self.outputs, texts, strict=True):
            own_place = f"{place}, output {quoted(output.name)}"
            node = self._cell(scope, own_place).parsed("null" if text in ("", "-") else text)
            entries.append(self._entry(scope, table, own_place, output, node))
        return entries

    def _entry(
        self, scope: FeelScope, table: DecisionTable, place: str, output: FeelVariable, node: FeelTree
    ) -> Piece | None:
        if node.data == "null":
            return None
        value = literal(node)
        if table.policy == "COUNT":
            return Piece(self._cell(scope, place).value(node), place)
        kind = "number" if value is None else VALUE_KINDS[type(value)]
        if kind in ("date", "time") or output.kind not in (None, kind) or (value is None and table.policy in LISTS):
            wanted = f"{'fixed ' * (value is None)}{output.kind or 'number or string'}"
            remedy = "A rule concludes a number, which may be calculated, or a fixed string or boolean."
            raise mistake(place, f"this is no {wanted}, as the output must be", remedy)
        output.kind = kind
        if value is None or (kind == "number" and table.policy not in LISTS):
            return Piece(self._cell(scope, place).value(node), place)
        output.mentioned.append(as_category(value))
        return Piece(quoted(as_category(value)), place)

    def _add_branches(self, scope: FeelScope, table: DecisionTable, prefix: str) -> None:
        """Add the rows for a literal expression: a rule for each `if`, and an otherwise."""
        cell = self._cell(scope, self.place)
        pending: list[tuple[list[Piece], FeelTree]] = [([], cell.parsed(text_in(self.logic)))]
        while pending:
            conditions, node = pending.pop()
            node = _by_value(cell, scope, node)
            if node.data == "if":
                test, then, otherwise = node.children
                pending += (conditions, otherwise), ([*conditions, Piece(cell.condition(test), self.place)], then)
            else:
                entry = self._entry(scope, table, self.place, self.outputs[0], node)
                table.rows.append(TableRow(f"{prefix}{len(table.rows) + 1}", self.place, conditions, [entry]))

    def finish(self, scope: FeelScope, table: DecisionTable) -> None:
        """Fill in what is known only once every decision is read, such as the values that an output is tested for."""
        for variable, constraints in self._allowed.items():
            cell = scope.cell(f"the values of {name_text(variable.name)}")
            unenforced = (tests for tests in constraints if not scope.is_enforced(variable, tests))
            for condition in dict.fromkeys(
                cell.tests(FeelTree("name", [variable.name]), tests) for tests in unenforced
            ):
                table.allowed.append(Piece(f"{name_text(variable.name)} is missing or {condition}", cell.place))
        for column, output in zip(table.columns, self.outputs, strict=True):
            has_words = table.policy in LISTS or (output.kind in ("string", "boolean") and table.policy not in TOTALS)
            allowed = list(map(as_category, output.allowed))
            column.ranking = list(map(quoted, allowed)) if has_words else allowed
            column.is_read = output.is_read
            if has_words:
                column.categories = ["false", "true"] if output.kind == "boolean" else [*allowed, *output.mentioned]
                if not column.categories:
                    raise mistake(self.place, f"{name_text(output.name)} never gets a value", "Give its rules one.")


def _by_value(cell: FeelCell, scope: FeelScope, node: FeelTree) -> FeelTree:
    """A condition, or the name of a string whose values are known, as an `if` that concludes each value in turn."""
    if cell.is_condition(node):
        return FeelTree("if", [node, FeelTree("truth", ["true"]), FeelTree("truth", ["false"])])
    variable = cell.variable(node)
    if variable is None or variable.kind not in ("string", "boolean"):
        return node
    words = [*variable.allowed, *variable.mentioned * (variable.name in scope.outputs)]
    values = [FeelTree("string", [json.dumps(word)]) for word in dict.fromkeys(words)]
    if variable.kind == "boolean":
        values = [FeelTree("truth", ["false"]), FeelTree("truth", ["true"])]
    chosen = FeelTree("null", []) if values else node
    for value in reversed(values):
        chosen = FeelTree("if", [FeelTree("compare", [node, "=", value]), value, chosen])
    return chosen
