"""The names that a rulebase declares, and the values that each can take."""

from typing import Any

from lark import Tree

from rulegen.language.limits import MAX_DEPTH
from rulegen.language.literals import bound_of, is_a, text_of
from rulegen.language.source import Mistake, Source, Syntax, Word, nearby, shown
from rulegen.language.syntax.parsing import parse_expression
from rulegen.model import Compare, Condition, Expression, Input, Kind, Let, Output, Sign, Value
from rulegen.model.text import name_text, value_text

Conclusion = tuple[str, Sign, Expression]  # the output, and what is done to it

KIND_NOUNS: dict[Kind | None, str] = {
    "number": "a number",
    "category": "a category",
    "date": "a date",
    "time": "a time",
    "text": "text",
    "set": "an 'any of'",
    "condition": "a condition",
}


class Scope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.declared: dict[str, Input | Output | Let] = {}
        self.kinds: dict[str, Kind] = {}
        self.categories: dict[str, dict[str, None]] = {}  # ordered sets
        self.broken: set[str] = set()  # names whose declarations have been reported already
        # Large rulebases repeat themselves, so what the grammar made of each phrase is kept by its spelling.
        self.conditions: dict[str, Condition] = {}
        self.thresholds: dict[str, Compare] = {}  # by all but the number that ends them
        self.conclusions: dict[str, list[Conclusion]] = {}

    def declare(self, declaration: Input | Output | Let, kind: Kind) -> None:
        name = declaration.name
        self.declared[name] = declaration
        self.kinds[name] = kind
        if not isinstance(declaration, Let):
            self.categories[name] = dict.fromkeys(declaration.categories)

    def name(self, node: Syntax, role: type[Input | Output] | None = None) -> str:
        """A declared name, which must be that of an input or of an output if `role` says so."""
        if not is_a(node, "WORD", "NAME", "SCALAR"):
            raise Mistake(node, "a name is needed here", "Put a name with spaces or signs in `backticks`.")
        name = text_of(node)
        if name in self.declared and isinstance(self.declared[name], role or object):
            return name
        if name in self.broken and name not in self.declared:
            raise Mistake
        if role is None and (owner := next((each for each, its in self.categories.items() if name in its), None)):
            test = f"{name_text(owner)} {'has' if self.kind(owner) == 'set' else '='} {value_text(name)}"
            raise Mistake(
                node, f"{shown(name)} is not declared, but is a value of {shown(owner)}", f"Test it as in: {test}"
            )
        choices = [other for other, found in self.declared.items() if isinstance(found, role or object)]
        problem = f"is not an {role.__name__.lower()}" if role and name in self.declared else "is not declared"
        raise Mistake(node, f"{shown(name)} {problem}", nearby(name, choices))

    def kind(self, name: str) -> Kind | None:
        return self.kinds.get(name)

    def kind_named_by(self, node: Syntax) -> Kind | None:
        return self.kind(text_of(node)) if is_a(node, "WORD", "NAME") else None

    def value(self, name: str, node: Syntax) -> Value:
        """A literal, read as the type of `name`."""
        kind = self.kind(name)
        if kind in ("category", "set"):
            return self.category(name, node)
        return self.text(name, node) if kind == "text" else bound_of(node, str(kind))

    def category(self, name: str, node: Syntax) -> str:
        if (text := self.text(name, node)) not in self.categories[name]:
            raise Mistake(node, f"{shown(text)} is not a value of {shown(name)}", nearby(text, self.categories[name]))
        return text

    def text(self, name: str, node: Syntax) -> str:
        if is_a(node, "NAME"):
            raise Mistake(node, f"{shown(name)} takes a value, not a name", 'Put a value in "double quotes".')
        return text_of(node)

    def names_other_category(self, node: Syntax, name: str) -> bool:
        """Whether what `name` is compared with is another category's name. One of its own values comes first."""
        return self.kind_named_by(node) == "category" and text_of(node) not in self.categories[name]

    def meet_test(self, test: Tree[Any], parts: list[Any]) -> None:
        """Called before each test is read, for a scope that takes the types of names from their use."""

    def opened(self, node: Syntax, depth: int) -> Syntax:
        """The node parsed, and out of its parentheses."""
        if depth > MAX_DEPTH:
            raise Mistake(node, f"this is more than {MAX_DEPTH} levels deep", "Give parts of it names with 'let'.")
        if isinstance(node, Word) and node.type == "CODE":
            node = parse_expression(self.source, node)
        while isinstance(node, Tree) and node.data == "group":
            node = node.children[0]
        return node
