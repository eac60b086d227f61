"""Terms for calculations on single numbers. Those on constants are done at once, by the engine."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from rulegen.engine import arithmetic, functions
from rulegen.engine.logic import as_fact
from rulegen.export.lowering.builder import Builder
from rulegen.export.lowering.steps import MISSING, ONE, ZERO, Fixed, Term, call, depth, sources
from rulegen.model import Steps

DEEPEST = 12  # well within what any consumer's parser takes
MOST_RUNGS = 20  # a stepped item with no more steps is written as a list of thresholds
NAMES = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "raise_to",
    "min": "least", "max": "greatest", "clip": "clip", "floor": "round_down", "round": "round_half",
    "sqrt": "tidy_sqrt", "ln": "tidy_ln", "exp": "tidy_exp", "logistic": "tidy_logistic",
    "years": "completed_years",
}  # fmt: skip
AT_ONCE: dict[str, Callable[..., float]] = {
    **arithmetic.OPERATIONS,
    **{name: function.value for name, function in functions.FUNCTIONS.items()},
}


class TermArithmetic:
    """Makes the terms for calculations on single numbers. Any steps that they need are named after `stem`."""

    def __init__(self, builder: Builder, stem: str) -> None:
        self.builder = builder
        self.stem = stem

    def __call__(self, operation: str, *parts: Term) -> Term:
        """An operator of the language, or one of its functions. `years` lie between two counts of days."""
        if MISSING in parts:
            return MISSING
        constants = [as_fact(part.value) for part in parts if isinstance(part, Fixed)]
        if len(constants) == len(parts) and operation in AT_ONCE:
            return fixed(AT_ONCE[operation](*constants))
        term = self._term(operation, parts)
        return term if depth(term) < DEEPEST else self.builder.value(self.stem, "part", term)

    def _term(self, operation: str, parts: tuple[Term, ...]) -> Term:
        match operation, parts:
            case "abs", (number,):
                return abs(number)
            case "+" | "-" | "*", _ if all(map(self.builder.is_whole, parts)):
                return call(operation, *parts)
            case "floor" | "round", (number,) if self.builder.is_whole(number):
                return number
            case "round", (number, Fixed(float(places))):
                return self._rounded(number, places)
            case "^", (base, Fixed(float(times))) if times.is_integer() and 2 <= abs(times) <= 4 * arithmetic.DIGITS:
                return self._multiplied(base if times > 0 else self("/", ONE, base), int(abs(times)))
        return self.builder.apply(self.stem, NAMES[operation], *parts)

    def negative(self, number: Term) -> Term:
        return self("-", ZERO, number) if isinstance(number, Fixed) else -number

    def across(self, operation: str, parts: Sequence[Term]) -> Term:
        """The least or the greatest of many."""
        return _in_pairs(partial(self, operation), parts)

    def total(self, parts: Sequence[Term]) -> Term:
        """The sum of many, in a few steps. They are made whole by one scale, and what lies below that is added last."""
        if len(parts) <= 2 or MISSING in parts or all(map(self.builder.is_whole, parts)) or not sources(*parts):
            return _in_pairs(partial(self, "+"), parts)
        size = self.builder.value(self.stem, "size", call("largest", *map(abs, parts)))
        scale = self.builder.or_else(self.stem, "scale", self.builder.apply(self.stem, "scale_for", size), ONE)
        digits = [call("whole", part * scale) for part in parts]
        remainders = [part - each / scale for part, each in zip(parts, digits, strict=True)]
        return self("+", _in_pairs(partial(call, "+"), digits) / scale, _in_pairs(partial(call, "+"), remainders))

    def steps(self, item: Steps, subject: Term) -> Term:
        """What a stepped item adds."""
        is_over = item.direction == "over"
        start = Fixed(item.start)
        if item.limit is None:
            held = self("max" if is_over else "min", subject, start)
        elif abs(item.limit - item.start) <= MOST_RUNGS * item.step and not isinstance(subject, Fixed):
            return self._ladder(item, item.limit, self.builder.value(self.stem, "part", subject))
        else:
            held = self("clip", subject, *map(Fixed, sorted([item.start, item.limit])))
        beyond = self("-", held, start) if is_over else self("-", start, held)
        return self("*", Fixed(item.amount), self("floor", self("/", beyond, Fixed(item.step))))

    def _ladder(self, item: Steps, limit: float, subject: Term) -> Term:
        way, comparator = (1, ">=") if item.direction == "over" else (-1, "<=")
        rungs = (
            arithmetic.add(item.start, arithmetic.multiply(way * at, item.step)) for at in range(MOST_RUNGS, 0, -1)
        )
        branches = [
            (call(comparator, subject, Fixed(rung)), fixed(functions.steps(item, rung)))
            for rung in rungs
            if way * rung <= way * limit
        ]
        return self.builder.step(self.stem, "steps", "number", [*branches, (call("known", subject), ZERO)])

    def _rounded(self, number: Term, places: float) -> Term:
        scale = fixed(arithmetic.power(10.0, abs(places)))
        if scale == MISSING:
            return number
        there, back = ("*", "/") if places >= 0 else ("/", "*")
        return self(back, self("round", self(there, number, scale)), scale)

    def _multiplied(self, factor: Term, times: int) -> Term:
        """A whole power by repeated squaring, since a consumer's own power magnifies the error in its base."""
        if times == 1:
            return factor
        factor = self.builder.value(self.stem, "part", factor)
        root = self.builder.value(self.stem, "part", self._multiplied(factor, times // 2))
        square = self("*", root, root)
        return self("*", square, factor) if times % 2 else square


def _in_pairs(join: Callable[[Term, Term], Term], parts: Sequence[Term]) -> Term:
    """The parts joined two at a time, so that the depth stays small however many they are."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return join(_in_pairs(join, parts[:half]), _in_pairs(join, parts[half:]))


def fixed(number: float) -> Term:
    return Fixed(float(number)) if math.isfinite(number) else MISSING
