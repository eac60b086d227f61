"""All that a rulebase says: its statements, and how they depend on each other."""

from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import cast

from rulegen.model.evidence import Approval, Origin, Performance, Provenance
from rulegen.model.expressions import Call, Condition, Constant, Expression, Kind, Name, Node, kind_of, names_in, walk
from rulegen.model.statements import Example, Input, Let, Output, Rule, names_read


@dataclass(frozen=True)
class Contents:
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    lets: tuple[Let, ...] = ()
    rules: tuple[Rule, ...] = ()  # as written, each `otherwise` included
    examples: tuple[Example, ...] = ()
    title: str | None = None
    missing: tuple[str, ...] | None = None  # the markers of a missing cell in files, if not the usual ones
    origin: Origin | None = None
    approval: Approval | None = None
    comments: tuple[str, ...] = ()  # at the top of the file
    closing_comments: tuple[str, ...] = ()
    provenance: Provenance | None = None
    performance: Performance | None = None

    @cached_property
    def declared(self) -> dict[str, Input | Let | Output]:
        declarations: tuple[Input | Let | Output, ...] = (*self.inputs, *self.lets, *self.outputs)
        return {declaration.name: declaration for declaration in declarations}

    def output(self, name: str) -> Output:
        """The output of that name, which must be declared."""
        declared = self.declared[name]
        assert isinstance(declared, Output)
        return declared

    @cached_property
    def rules_for(self) -> dict[str, tuple[Rule, ...]]:
        """Each output's rules in the order that they are tried, so its `otherwise`, if any, comes last."""
        groups: dict[str, list[Rule]] = {output.name: [] for output in self.outputs}
        for rule in sorted(self.rules, key=lambda rule: rule.is_otherwise):
            groups.setdefault(rule.output, []).append(rule)
        return {output: tuple(rules) for output, rules in groups.items()}

    @cached_property
    def uses(self) -> dict[str, tuple[str, ...]]:
        """The names that each `let` and output reads directly."""
        uses = {let.name: names_in(let.expression) for let in self.lets}
        return uses | {output: names_read(*rules) for output, rules in self.rules_for.items()}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The lets and outputs, each after all that it reads. Raises `graphlib.CycleError` for a circle."""
        return tuple(name for name in TopologicalSorter(self.uses).static_order() if name in self.uses)

    @cached_property
    def calculations(self) -> dict[str, Expression]:
        """The expression of each `let` that has a value, in `order`."""
        lets = (let for let in map(self.declared.get, self.order) if isinstance(let, Let))
        return {let.name: let.expression for let in lets if isinstance(let.expression, Expression)}

    @cached_property
    def named_conditions(self) -> dict[str, Condition]:
        """The condition of each other `let`, in `order`."""
        lets = (let for let in map(self.declared.get, self.order) if isinstance(let, Let))
        return {let.name: let.expression for let in lets if isinstance(let.expression, Condition)}

    @property
    def nodes(self) -> list[Node]:
        """The conditions and the conclusion of every rule, and then the expression of every `let`."""
        return [*(node for rule in self.rules for node in rule.nodes), *(let.expression for let in self.lets)]

    def nodes_of(self, name: str) -> list[Node]:
        """The expression of a `let`, or the conditions and conclusions of an output's rules."""
        if isinstance(declared := self.declared[name], Let):
            return [declared.expression]
        return [node for rule in self.rules_for[name] for node in rule.nodes]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The type of every name."""
        kinds: dict[str, Kind] = {each.name: each.kind for each in self.inputs}
        kinds |= {each.name: each.kind for each in self.outputs}
        for name in self.order:
            if isinstance(let := self.declared[name], Let):
                kinds[name] = kind_of(let.expression, kinds)
        return kinds

    @cached_property
    def calendar_times(self) -> set[str]:
        """The time inputs whose day on the calendar counts, and so their UTC offset too."""
        calls = (node for node in walk(*self.nodes) if isinstance(node, Call) and node.function == "years_between")
        times = (self.time_behind(argument) for call in calls for argument in call.arguments)
        return {time.name for time in times if isinstance(time, Name)}

    def time_behind(self, node: Expression) -> Name | Constant | None:
        """The input or constant that a time comes from, through any lets. None if the node is not a time."""
        if not isinstance(node, Name | Constant) or kind_of(node, self.kinds) != "time":
            return None
        if isinstance(node, Name) and isinstance(let := self.declared[node.name], Let):
            return self.time_behind(cast(Expression, let.expression))
        return node

    def behind(self, *names: str) -> set[str]:
        """The names themselves, and all that they read at any depth."""
        found, pending = set(names), list(names)
        while pending:
            fresh = set(self.uses.get(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found

    def inputs_behind(self, *names: str) -> list[str]:
        """The inputs that some names rest on, as they are declared."""
        behind = self.behind(*names)
        return [given.name for given in self.inputs if given.name in behind]

    @cached_property
    def guessable(self) -> dict[str, None]:
        """The names for whose blank a sum may have a guess: the inputs, and the calculations on several of them."""
        on_inputs = (name for name in self.calculations if self.rules_for.keys().isdisjoint(self.behind(name)))
        on_several = (name for name in on_inputs if len(self.inputs_behind(name)) > 1)
        return dict.fromkeys([*(given.name for given in self.inputs), *on_several])
