"""Terms for calculations on numbers that may be known only by their bounds: what `engine.bounds` does."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from rulegen.engine import functions
from rulegen.export.lowering.builder import Builder
from rulegen.export.lowering.comparisons import NO_CONCLUSION, Ends, is_missing, point, simplified
from rulegen.export.lowering.functions import ENDLESS, FAR
from rulegen.export.lowering.points import NAMES, TermArithmetic
from rulegen.export.lowering.steps import MISSING, TRUE, ZERO, Fixed, Term, WhenThen, all_of, any_of, call
from rulegen.model import Arithmetic, Call, Expression, Negative, Steps
from rulegen.model.expressions import Kind, kind_of

LOWEST = Fixed(-ENDLESS)
HIGHEST = Fixed(ENDLESS)
DAY = point(Fixed(functions.DAY))
FIRST_DAY = point(Fixed(float(functions.FIRST_DAY)))
UNITS = {"days_between": DAY, "hours_between": point(Fixed(functions.HOUR))}
AT_LOWEST = {"round": LOWEST, "sqrt": MISSING, "ln": MISSING, "exp": ZERO}  # all of these rise without end


class EndsArithmetic:
    """Makes the terms for calculations on bounds. Any steps that they need are named after `stem`."""

    def __init__(self, builder: Builder, stem: str) -> None:
        self.builder = builder
        self.stem = stem
        self.points = TermArithmetic(builder, stem)

    def calculated(self, expression: Expression, parts: Sequence[Ends], kinds: Mapping[str, Kind]) -> Ends:
        """The value of a sign, an operator or a function, given those of its parts."""
        if isinstance(expression, Negative):
            return self.negative(parts[0])
        if isinstance(expression, Arithmetic):
            return self(expression.operator, *parts)
        assert isinstance(expression, Call)
        are_dates = [kind_of(each, kinds) == "date" for each in expression.arguments]
        if expression.function == "years_between":  # its times come as their days
            return self("years", *(self("floor", day) for day in parts))
        if expression.function not in UNITS:
            return self(expression.function, *parts)
        if all(are_dates):
            return self("-", parts[1], parts[0])
        start, end = map(self._as_seconds, parts, are_dates)
        return self("/", self("-", end, start), UNITS[expression.function])

    def _as_seconds(self, moment: Ends, is_date: bool) -> Ends:
        return self("*", self("-", moment, FIRST_DAY), DAY) if is_date else moment

    def __call__(self, operation: str, *parts: Ends) -> Ends:
        """An operator of the language, or one of its functions."""
        if operation in ("min", "max"):
            lows = self.points.across(operation, [part.low for part in parts])
            highs = self.points.across(operation, [part.high for part in parts])
            return Ends(lows, highs, any(part.endless for part in parts))
        if all(part.is_point for part in parts):
            return point(self.points(operation, *(part.low for part in parts)))
        first, *others = (self.named(part, "part") for part in parts)
        match operation, others:
            case "-", [second]:
                return self("+", first, self.negative(second))
            case "+", [second]:
                return self._at_corners("+", first, second, [(first.low, second.low), (first.high, second.high)])
            case "*" | "/", [second]:
                return self._scaled(operation, first, second)
            case "^", [exponent]:
                return self._power(first, exponent)
            case "abs", []:
                size = self.points("max", abs(first.low), abs(first.high))
                return Ends(self.points("abs", self._nearest_zero(first)), size, first.endless)
            case "clip", [low, high]:
                clipped = self("min", self("max", first, low), high)._replace(endless=low.endless or high.endless)
                return self.only_if(simplified(low.high <= high.low), clipped)
            case "years", [end]:
                fewest, most = self.points("years", first.high, end.low), self.points("years", first.low, end.high)
                return self._sound(Ends(fewest, most))
        return self._rising(operation, first, *(each.low for each in others))

    def negative(self, span: Ends) -> Ends:
        return Ends(self.points.negative(span.high), self.points.negative(span.low), span.endless)

    def named(self, span: Ends, role: str) -> Ends:
        """The bounds, with a step for each end that is calculated."""
        if span.is_point:
            return point(self.builder.value(self.stem, role, span.low))
        low = self.builder.value(self.stem, f"{role}_low", span.low)
        return span._replace(low=low, high=self.builder.value(self.stem, f"{role}_high", span.high))

    def only_if(self, condition: Term, span: Ends) -> Ends:
        low, high = (self.builder.step(self.stem, "checked", "number", [(condition, end)]) for end in span.ends)
        return Ends(low, high, span.endless)

    def steps(self, item: Steps, subject: Ends) -> Ends:
        """What a stepped item adds. A subject that is missing may be any number."""
        subject = self.limited(subject)
        near, far = subject.ends if item.direction == "over" else reversed(subject.ends)
        endless = (HIGHEST if item.amount > 0 else LOWEST) if item.amount else ZERO
        every_step = endless if item.limit is None else self.points.steps(item, Fixed(item.limit))
        least = self.builder.or_else(self.stem, "fewest_steps", self.points.steps(item, near), ZERO)
        most = self.builder.or_else(self.stem, "most_steps", self.points.steps(item, far), every_step)
        return Ends(*((least, most) if item.amount > 0 else (most, least)), endless=item.limit is None)

    def limited(self, span: Ends) -> Ends:
        """The bounds, with each end that is no limit left missing."""
        if not span.endless:
            return span
        return Ends(self.builder.apply(self.stem, "near", span.low), self.builder.apply(self.stem, "near", span.high))

    def hull(self, options: Mapping[Ends, Term]) -> Ends:
        """The bounds of the numbers that are possible. They are missing if one of those is, or if there is none."""
        numbers = {span: when for span, when in options.items() if span.low != NO_CONCLUSION}
        if list(numbers.values()) == [TRUE]:
            return next(iter(numbers))
        least = self._extreme("min", [(when, span.low) for span, when in numbers.items()])
        most = self._extreme("max", [(when, span.high) for span, when in numbers.items()])
        span = self.named(Ends(least, most, any(span.endless for span in numbers)), "part")
        return self.only_if(simplified(span.low <= span.high), span)

    def _extreme(self, operation: str, ends: Sequence[tuple[Term, Term]]) -> Term:
        """The least or the greatest of the possible ends. Constants are tried in order, so they all take one step."""
        neutral = HIGHEST if operation == "min" else LOWEST
        constants = {end.value: when for when, end in ends if isinstance(end, Fixed) and isinstance(end.value, float)}
        ladder: list[WhenThen] = [
            (constants[number], Fixed(number)) for number in sorted(constants, reverse=operation == "max")
        ]
        others = [[(when, end)] for when, end in ends if not (isinstance(end, Fixed) and end.value in constants)]
        found = [self.builder.step(self.stem, operation, "number", each, neutral) for each in [ladder, *others]]
        return self.points.across(operation, found)

    def _scaled(self, sign: str, left: Ends, right: Ends) -> Ends:
        """The bounds of a product or a quotient. By a constant, the order of the ends is known."""
        if sign == "*" and left.is_point:
            left, right = right, left
        if right.is_point and isinstance(right.low, Fixed) and isinstance(factor := right.low.value, float):
            ends = left.ends if factor > 0 else reversed(left.ends)
            return self._at_corners(sign, left, right, [(end, right.low) for end in ends])
        if sign == "/":
            right = self.only_if(any_of([simplified(right.low > 0), simplified(right.high < 0)]), right)
        return self._across_corners(sign, left, right, product(left.ends, right.ends))

    def _power(self, base: Ends, exponent: Ends) -> Ends:
        """The bounds of a power. A negative base has one only for a whole exponent, so not for a stretch of them."""
        corners = product([*base.ends, self._nearest_zero(base)], exponent.ends)
        power = self._across_corners("^", base, exponent, corners)
        if exponent.is_point:
            return power
        return self.only_if(any_of([simplified(base.low >= 0), call("=", *exponent.ends)]), power)

    def _at_corners(self, sign: str, left: Ends, right: Ends, corners: Iterable[tuple[Term, Term]]) -> Ends:
        """The bounds whose low end is the result at the first corner, and whose high end is that at the second."""
        low, high = (self._at(sign, left, right, corner) for corner in corners)
        return Ends(low, high, left.endless or right.endless)

    def _across_corners(self, sign: str, left: Ends, right: Ends, corners: Iterable[tuple[Term, Term]]) -> Ends:
        ends = [
            self.builder.value(self.stem, "corner", self._at(sign, left, right, at)) for at in dict.fromkeys(corners)
        ]
        return Ends(self.points.across("min", ends), self.points.across("max", ends), left.endless or right.endless)

    def _at(self, sign: str, left: Ends, right: Ends, corner: tuple[Term, Term]) -> Term:
        if left.endless or right.endless:
            return self.builder.apply(self.stem, f"far_{NAMES[sign]}", *corner)
        return self.points(sign, *corner)

    def _rising(self, function: str, span: Ends, *constants: Term) -> Ends:
        if not span.endless or function not in AT_LOWEST:  # the others give an endless end its due as it is
            ends = [self.points(function, end, *constants) for end in span.ends]
        else:
            ends = []
            for end, near in zip(span.ends, self.limited(span).ends, strict=True):
                if_endless = [(end >= FAR, HIGHEST), (end <= -FAR, AT_LOWEST[function])]
                otherwise = self.points(function, near, *constants)
                ends.append(self.builder.step(self.stem, function, "number", if_endless, otherwise))
        risen = Ends(ends[0], ends[1], span.endless and function != "logistic")
        return self._sound(risen) if function in ("sqrt", "ln", "exp") else risen

    def _sound(self, span: Ends) -> Ends:
        """The bounds, missing as a whole where one end is."""
        span = self.named(span, "part")
        fails = any_of(map(is_missing, span.ends))
        low, high = (self.builder.step(self.stem, "part", "number", [(fails, MISSING)], end) for end in span.ends)
        return Ends(low, high, span.endless)

    def _nearest_zero(self, span: Ends) -> Term:
        return span.low if span.is_point else self.points("clip", ZERO, span.low, span.high)

    def within(self, span: Ends, low: float, high: float) -> Ends:
        """The bounds, or missing unless they lie wholly between two numbers."""
        span = self.named(span, "part")
        inside = all_of([simplified(span.low >= low), simplified(span.high <= high)])
        return self.only_if(inside, span)._replace(endless=False)
