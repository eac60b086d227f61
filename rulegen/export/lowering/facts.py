"""The values of a rulebase's names, and the truth of conditions on them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from rulegen.engine.fixed_tests import tested_name
from rulegen.engine.spacing import spacings
from rulegen.errors import ExportError
from rulegen.export.lowering.builder import Builder, opposite
from rulegen.export.lowering.comparisons import (
    NO_CONCLUSION,
    Ends,
    comparison,
    constant,
    is_known,
    is_missing,
    one_of,
    operands,
    point,
)
from rulegen.export.lowering.input_checks import CheckedInput
from rulegen.export.lowering.points import DEEPEST
from rulegen.export.lowering.spans import EndsArithmetic
from rulegen.export.lowering.steps import FALSE, TRUE, Cell, Fixed, Term, all_of, any_of, call, depth
from rulegen.export.lowering.texts import text_test
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Condition,
    Constant,
    Expression,
    Has,
    Holds,
    IsMissing,
    Let,
    Name,
    Negative,
    Node,
    Not,
    Or,
    Rule,
    Rulebase,
    TextTest,
    children,
    names_in,
    walk,
)
from rulegen.model.text import name_text, value_text
from rulegen.values.reading import day_of

MOST_COMBINATIONS = 5_000
LONGEST_CHAIN = 6  # more terms are added at once, since SQL takes several stages for each addition

TermsByEnds = dict[Ends, Term]  # each value that something may have, and the flags that say when it may
Chosen = tuple[tuple[str, Ends], ...]  # outputs that are held at one of their values


class LoweredFacts:
    """The values of names and the truth of conditions: for answers if `guesses` is given, else for guesses."""

    def __init__(
        self,
        rulebase: Rulebase,
        builder: Builder,
        inputs: Mapping[str, CheckedInput],
        guesses: "LoweredFacts | None" = None,
    ) -> None:
        self.rulebase = rulebase
        self.builder = builder
        self.rule: Rule  # the one in hand
        self.boxes = {name: each.boxes for name, each in inputs.items()}  # 1 if ticked, 0 if not, or else missing
        self._inputs = inputs
        self._guesses = guesses
        self._spacings = spacings(rulebase)
        self._known: dict[tuple[str, Chosen], TermsByEnds] = {
            (name, ()): {point(each.valid if guesses else each.given): TRUE} for name, each in inputs.items()
        }
        self._settled: Mapping[Node, bool] = {}
        self._named_truths: dict[tuple[str, bool, bool], Term] = {}
        self._reads = {output.name: Counter([output.name]) for output in rulebase.outputs}
        for name in rulebase.order:
            if isinstance(let := rulebase.declared[name], Let):
                self._reads[name] = self._outputs_in([let.expression])

    def conclude(self, output: str, options: TermsByEnds) -> None:
        self._known[output, ()] = options

    def settle(self, tests: Mapping[Node, bool]) -> None:
        """Take these tests to be true or false, until the next call."""
        if tests or self._settled:
            self._named_truths = {}
        self._settled = tests

    def applies(self, rule: Rule, surely: bool) -> Term:
        self.rule = rule
        return self._truth(And(rule.conditions), surely, want=True)

    def values(self, rule: Rule, expression: Expression) -> TermsByEnds:
        """The values that an expression in a rule may have."""
        self.rule = rule
        stem = rule.output if rule.sign == "=" else rule.id
        return self.grouped(stem, [(when, span) for when, (span,) in self._combinations(stem, [expression])])

    def known_and_blank(self, rule: Rule, name: str) -> tuple[Term, Term]:
        """The conditions that an input, or a let on inputs, has a valid value; and that it is blank, not invalid."""
        (value,) = self.values(rule, Name(name))
        return is_known(value.low), self._inputs[name].absent if name in self._inputs else FALSE

    def _truth(self, condition: Condition, surely: bool, want: bool) -> Term:
        """The term which says that the condition is surely, or else possibly, as wanted."""
        match condition:
            case Not(part):
                return self._truth(part, surely, not want)
            case And(parts) | Or(parts):
                join = all_of if isinstance(condition, And) == want else any_of
                term = join([self._truth(part, surely, want) for part in parts])
                return term if depth(term) < DEEPEST else self.builder.flag(self.rule.output, "part", [term])
            case Holds(name):
                return self._named_truth(name, surely, want)
            case IsMissing(name, negated):
                ((value, *_),) = self._known[name, ()]
                absent = self._inputs[name].absent
                if want != negated:
                    return absent if surely else call("missing", value)
                return call("known", value) if surely else opposite(absent)
            case Has(name, box):
                return self._is(self.boxes[name][box], want, surely)
            case TextTest(name):
                return self._is(text_test(self.builder, condition, self._inputs[name].valid), want, surely)
        if self._settled and condition in self._settled:
            return TRUE if self._settled[condition] == want else FALSE
        spacing = self._spacings.get(tested_name(condition) or "")
        stem = self.rule.id
        tests = [
            (when, comparison(condition, [self._named(stem, each, "tested") for each in values], spacing, surely, want))
            for when, values in self._combinations(stem, operands(condition))
        ]
        if surely:
            return all_of(any_of([opposite(when), test]) for when, test in tests)
        return any_of(all_of([when, test]) for when, test in tests)

    def _is(self, truth: Term, want: bool, surely: bool) -> Term:
        """The same term for a truth that is kept as 1, 0 or missing."""
        holds = one_of(truth, [float(want)])
        return holds if surely else any_of([is_missing(truth), holds])

    def _named_truth(self, name: str, surely: bool, want: bool) -> Term:
        if (name, surely, want) not in self._named_truths:
            role = f"{'surely' if surely else 'perhaps'}_{'true' if want else 'false'}"
            flag = self.builder.flag(name, role, [self._truth(self.rulebase.named_conditions[name], surely, want)])
            self._named_truths[name, surely, want] = flag
        return self._named_truths[name, surely, want]

    def _combinations(self, stem: str, expressions: Sequence[Expression]) -> list[tuple[Term, tuple[Ends, ...]]]:
        """The values that the expressions may have together, and when. An output read twice is the same both times."""
        repeated = [name for name, count in self._outputs_in(expressions).items() if count > 1 and self._guesses]
        found = []
        for held, values in self._product([self._known[name, ()] for name in repeated]):
            chosen = tuple(zip(repeated, values, strict=True))
            for when, spans in self._product([self._options(stem, each, chosen) for each in expressions]):
                found.append((all_of([held, when]), spans))
            self._limit(len(found))
        return found

    def _options(self, stem: str, expression: Expression, chosen: Chosen) -> TermsByEnds:
        match expression:
            case Constant(value):
                return {point(constant(value)): TRUE}
            case Name(name):
                return self._options_of_name(name, chosen)
        spans = EndsArithmetic(self.builder, stem)
        if not self._outputs_in([expression]):
            if self._guesses:
                return {self._as_guessed(self._guesses, spans, expression): TRUE}
            if len(addends := _addends(expression)) > LONGEST_CHAIN:
                terms = [self._named(stem, next(iter(self._options(stem, each, ()))), "term").low for each in addends]
                return {point(spans.points.total(terms)): TRUE}
        counts_years = isinstance(expression, Call) and expression.function == "years_between"
        options = self._days if counts_years else self._options
        parts = [options(stem, part, chosen) for part in children(expression) if isinstance(part, Expression)]
        chances = [
            (when, spans.calculated(expression, each, self.rulebase.kinds)) for when, each in self._product(parts)
        ]
        return self.grouped("subtotal", chances)

    def _days(self, stem: str, expression: Expression, chosen: Chosen) -> TermsByEnds:
        """A date, or the day of a time by its own clock."""
        match self.rulebase.time_behind(expression):
            case Name(name):
                (time,) = self._known[name, ()]
                day = self.builder.step(name, "date", "number", [(is_known(time.low), call("day", Cell(name)))])
                return {point(day): TRUE}
            case Constant(value):
                return {point(constant(day_of(value))): TRUE}
        return self._options(stem, expression, chosen)

    def _options_of_name(self, name: str, chosen: Chosen) -> TermsByEnds:
        chosen = tuple(each for each in chosen if each[0] in self._reads.get(name, ()))
        if (expression := self.rulebase.calculations.get(name)) and (name, chosen) not in self._known:
            chances = [(when, value) for value, when in self._options(name, expression, chosen).items()]
            self._known[name, chosen] = self.grouped(name, chances, "value" if self._guesses else "guess")
        return self._known.get((name, chosen)) or {dict(chosen)[name]: TRUE}

    def _as_guessed(self, guesses: "LoweredFacts", spans: EndsArithmetic, expression: Expression) -> Ends:
        """A calculation on inputs, done only once: it is that of the guess, but missing if an input is out of range."""
        (guessed,) = guesses._options(spans.stem, expression, ())
        read = (self._inputs.get(name) for name in sorted(self.rulebase.behind(*names_in(expression))))
        in_range = all_of(is_known(each.valid) for each in read if each and each.valid != each.given)
        return spans.only_if(in_range, spans.named(guessed, "amount"))

    def grouped(self, stem: str, chances: Iterable[tuple[Term, Ends]], role: str | None = None) -> TermsByEnds:
        """One flag for each value. With a role, each calculated value becomes a step too."""
        ways = defaultdict(list)
        for when, value in chances:
            ways[self._named(stem, value, role) if role else value].append(when)
        return {each: self.builder.flag(f"{stem} {_label(each)}", "possible", whens) for each, whens in ways.items()}

    def _named(self, stem: str, value: Ends, role: str) -> Ends:
        return value if value.low == NO_CONCLUSION else EndsArithmetic(self.builder, stem).named(value, role)

    def _product(self, options: list[TermsByEnds]) -> Iterator[tuple[Term, tuple[Ends, ...]]]:
        self._limit(math.prod(map(len, options)))
        for values in product(*options):
            if (when := all_of(each[value] for each, value in zip(options, values, strict=True))) != FALSE:
                yield when, values

    def _outputs_in(self, nodes: Iterable[Node]) -> Counter[str]:
        names = (node.name for node in walk(*nodes) if isinstance(node, Name) and node.name in self._reads)
        return sum((self._reads[name] for name in names), Counter())

    def _limit(self, combinations: int) -> None:
        if combinations > MOST_COMBINATIONS:
            raise ExportError(
                f"{described(self.rule)} depends on more than {MOST_COMBINATIONS:,} combinations of other outputs' "
                "conclusions, which is too many to write out. Add them up in one output that is a sum."
            )


def _addends(expression: Expression) -> list[Expression]:
    match expression:
        case Arithmetic(left, "+", right):
            return _addends(left) + _addends(right)
        case Arithmetic(left, "-", right):
            negated = [each.operand if isinstance(each, Negative) else Negative(each) for each in _addends(right)]
            return _addends(left) + negated
    return [expression]


def described(rule: Rule) -> str:
    return f"the otherwise of {name_text(rule.output)}" if rule.is_otherwise else f"rule {name_text(rule.id)}"


def _label(value: Ends) -> str:
    return value_text(value.low.value) if isinstance(value.low, Fixed) and value.low.value is not None else "other"
