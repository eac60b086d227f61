"""Terms as numbers: a date is its day, a time its second, and a category a code."""

import datetime
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce

from rulegen.engine import bounds
from rulegen.engine.bounds import ANY_NUMBER, Bounds, hull, point
from rulegen.engine.functions import DAY, FUNCTIONS, midnight_bounds, steps_bounds
from rulegen.engine.spacing import spacing_of_term, spacings
from rulegen.model import Arithmetic, Call, Constant, Expression, Input, Name, Negative, Output, Rulebase, Steps, Value
from rulegen.model.expressions import Kind, kind_of
from rulegen.values.reading import EPOCH, as_number

WHOLE = Fraction(1)


class Terms:
    def __init__(self, rulebase: Rulebase) -> None:
        self._kinds = rulebase.kinds
        declarations: tuple[Input | Output, ...] = (*rulebase.inputs, *rulebase.outputs)
        self._labels = [*dict.fromkeys(label for declared in declarations for label in declared.categories)]
        self._codes = {label: float(code) for code, label in enumerate(self._labels)}
        self.spacings = spacings(rulebase)
        self._spacings = self.spacings | {each.name: WHOLE for each in rulebase.inputs if each.kind != "number"}
        for name, expression in rulebase.calculations.items():
            if spacing := self.spacing(expression):
                self._spacings[name] = spacing

    def number(self, value: Value) -> float:
        return self._codes[value] if isinstance(value, str) else as_number(value)

    def value(self, kind: Kind, number: float) -> Value:
        match kind:
            case "category":
                return self._labels[int(number)]
            case "date":
                return datetime.date.fromordinal(int(number))
            case "time":
                return EPOCH + datetime.timedelta(seconds=number)
        return number + 0.0

    def kind(self, term: Expression) -> Kind:
        return kind_of(term, self._kinds)

    def spacing(self, term: Expression) -> Fraction | None:
        """The number of which each value of a term is a multiple, so that nothing lies between 17 years and 18."""
        match term:
            case Call("years_between"):
                return WHOLE
            case Call("days_between", dates) if all(self._is_day(date) for date in dates):
                return WHOLE
            case Arithmetic(left, "-", right) if self._is_day(left) and self._is_day(right):
                return WHOLE
        return spacing_of_term(term, self._spacings)

    def _is_day(self, term: Expression) -> bool:
        return self.kind(term) == "date" and (isinstance(term, Constant) or self.spacing(term) == WHOLE)

    def bounds(self, term: Expression, names: Mapping[str, Bounds]) -> Bounds:
        """Where a term lies, given where its names do."""
        match term:
            case Name(name):
                return names[name]
            case Constant(value):
                return point(self.number(value))
            case Negative(operand):
                return bounds.negative(self.bounds(operand, names))
            case Arithmetic(left, sign, right):
                return bounds.OPERATIONS[sign](self.bounds(left, names), self.bounds(right, names))
            case Call(function, arguments):
                return FUNCTIONS[function].bounds(*(self._argument(function, each, names) for each in arguments))
            case Steps():
                return steps_bounds(term, self.bounds(term.subject, names))

    def _argument(self, function: str, term: Expression, names: Mapping[str, Bounds]) -> Bounds:
        found = self.bounds(term, names)
        if function == "years_between" and self.kind(term) == "time":  # its own day may lie either side of UTC's
            return bounds.add(found, Bounds(-DAY, DAY))
        return midnight_bounds(found) if self.kind(term) == "date" else found

    def total(self, output: Output, amounts: Iterable[tuple[Expression, bool]], names: Mapping[str, Bounds]) -> Bounds:
        """Where a sum lies, given each amount that may be added to it, and whether it surely is."""
        added = []
        for amount, is_sure in amounts:
            found = self.bounds(amount, names)
            added.append(ANY_NUMBER if found.may_fail else found if is_sure else hull([found, point(0.0)]))
        total = reduce(bounds.add, added, point(0.0))
        return total if output.least is None else FUNCTIONS["max"].bounds(total, point(output.least))
