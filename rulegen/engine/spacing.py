"""The spacing of a number: the step between the values that it can have, such as 1 for a score of whole points."""

import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction

from rulegen.model import Arithmetic, Call, Constant, Let, Name, Negative, Node, Output, Rulebase, Steps, children


def spacings(rulebase: Rulebase) -> dict[str, Fraction]:
    """For each number that is built from fixed amounts, the greatest of which all its values must be multiples."""
    found: dict[str, Fraction] = {}
    for name in rulebase.order:
        if rulebase.kinds[name] != "number":
            continue
        declared = rulebase.declared[name]
        parts = [declared.expression] if isinstance(declared, Let) else [r.conclusion for r in rulebase.rules_for[name]]
        if isinstance(declared, Output) and declared.least is not None:
            parts.append(Constant(declared.least))
        if (spacing := _common_spacing(parts, found)) is not None:
            found[name] = spacing
    return found


def whole_numbers(rulebase: Rulebase) -> set[str]:
    """The lets and outputs whose answers are always whole numbers, which add exactly in binary."""
    return {name for name, spacing in spacings(rulebase).items() if spacing.denominator == 1}


def spacing_of_term(node: Node, known: Mapping[str, Fraction]) -> Fraction | None:
    match node:
        case Constant(float() | int() as number) | Steps(number):
            return abs(as_fraction(number))
        case Name(name):
            return known.get(name)
        case Negative() | Arithmetic(_, "+" | "-") | Call("min" | "max" | "abs" | "clip"):
            return _common_spacing(children(node), known)
        case Arithmetic(left, "*", right):
            first = spacing_of_term(left, known)
            second = spacing_of_term(right, known)
            return None if first is None or second is None else _usable(first * second)
        case Call("round", (_, Constant(float() | int() as places))):
            return _usable(Fraction(10) ** -int(places))
        case Call("round" | "floor"):
            return Fraction(1)
    return None


def common_divisor(numbers: Collection[Fraction]) -> Fraction:
    """The greatest number of which each of these is a whole multiple."""
    return Fraction(math.gcd(*(each.numerator for each in numbers)), math.lcm(*(each.denominator for each in numbers)))


def as_fraction(number: float) -> Fraction:
    """The decimal that a float stands for, so that 0.1 is exactly a tenth."""
    return Fraction(repr(number))


def round_up(number: float, spacing: Fraction | None) -> float:
    """The least multiple of the spacing that is not below a number."""
    if not spacing or not abs(number) < 2**53:
        return number
    return float(math.ceil(number) if spacing == 1 else math.ceil(as_fraction(number) / spacing) * spacing)


def round_down(number: float, spacing: Fraction | None) -> float:
    return 0.0 - round_up(-number, spacing)


def _common_spacing(nodes: Iterable[Node], known: Mapping[str, Fraction]) -> Fraction | None:
    found = []
    for node in nodes:
        if (spacing := spacing_of_term(node, known)) is None:
            return None
        found.append(spacing)
    return _usable(common_divisor(found))


def _usable(spacing: Fraction) -> Fraction | None:
    """The spacing, or None if it is finer than floats can keep to, or has grown vast through repeated products."""
    return spacing if spacing.denominator <= 10**9 and spacing <= 10**15 else None
