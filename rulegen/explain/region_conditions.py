"""A region, put back into the language as conditions."""

from rulegen.engine.bounds import Bounds
from rulegen.engine.spacing import round_down, round_up
from rulegen.model import (
    Arithmetic,
    Between,
    Comparator,
    Compare,
    Condition,
    Constant,
    Expression,
    Input,
    IsMissing,
    Name,
    Not,
    Or,
    TextTest,
    membership,
    names_in,
)
from rulegen.model.text import node_text
from rulegen.solver.space import CALENDAR, RAISED, Space
from rulegen.solver.variables import MISSING, Flag, Region, Variable, after, before

End = tuple[Comparator, float]


def conditions_of(region: Region, space: Space) -> tuple[Condition, ...]:
    """One condition for each variable: the inputs as they are declared, then arithmetic."""
    places = {declared.name: place for place, declared in enumerate(space.rulebase.inputs)}

    def place(variable: Variable) -> int:
        is_named = isinstance(variable.term, Name | Flag)
        return places.get(names_in(variable.term)[0], len(places)) if is_named else len(places)

    return tuple(_condition(variable, region[variable], space) for variable in sorted(region, key=place))


def _condition(variable: Variable, cells: int, space: Space) -> Condition:
    if isinstance(variable.term, Flag):
        return _flag(variable.term, variable, cells)
    declared = variable.input
    values = cells & ~MISSING
    if declared and not values:
        return IsMissing(declared.name)
    if declared and values == variable.domain & ~MISSING:
        return IsMissing(declared.name, negated=True)
    if declared and declared.categories:
        ways = [_categories(declared, variable, values, space)]
    else:
        ways = _numbers(variable, values, space)
    if declared and cells & MISSING:
        ways.append(IsMissing(declared.name))
    return ways[0] if len(ways) == 1 else Or(tuple(ways))


def _flag(flag: Flag, variable: Variable, cells: int) -> Condition:
    if cells & variable.cells(RAISED):
        return flag
    if isinstance(flag, TextTest) and flag.comparator in ("=", "in"):
        return TextTest(flag.name, "!=" if flag.comparator == "=" else "not in", flag.values)
    return Not(flag)


def _categories(declared: Input, variable: Variable, cells: int, space: Space) -> Condition:
    """The categories that are in, or those that are out if they are fewer."""
    codes = {code for run in variable.runs(cells) for code in range(int(run.low), int(run.high) + 1)}
    negated = len(codes) > max(len(declared.categories) / 2, 1)
    named = tuple(label for label in declared.categories if (space.terms.number(label) in codes) != negated)
    return membership(declared.name, named, negated)


def _numbers(variable: Variable, cells: int, space: Space) -> list[Condition]:
    """A condition for each stretch, or one for a list of single values."""
    inside = [_ends(variable, run, space) for run in variable.runs(variable.bridged(cells))]
    outside = [_ends(variable, run, space) for run in variable.runs(variable.bridged(variable.stated & ~cells))]
    if not outside:  # arithmetic that need only have a result
        return [_compare(variable, ("<", 0), space), _compare(variable, (">=", 0), space)]
    for runs, negated in (inside, False), (outside, True):
        if len(inside) > 1 and all(ends[0][0] == "=" for ends in runs):
            if variable.input:
                values = tuple(space.terms.value(variable.input.kind, ends[0][1]) for ends in runs)
                return [membership(variable.input.name, values, negated)]
            if negated and len(runs) == 1:
                return [_compare(variable, ("!=", runs[0][0][1]), space)]
    return [_stretch(variable, ends, space) for ends in inside]


def _ends(variable: Variable, run: Bounds, space: Space) -> list[End]:
    """The limits of a stretch, less the variable's own. Each is the shorter of `> 6` and `>= 6.000000000000001`."""
    limits = space.bounds(variable.term)
    spacing = variable.spacing
    low = run.low
    high = round_down(run.high, spacing)
    if low == high:
        return [("=", low)]
    lows: list[End] = [(">=", low), (">", round_down(before(low), spacing))]
    highs: list[End] = [("<=", high), ("<", round_up(after(high), spacing))]
    if spacing and space.terms.kind(_term(variable)) == "number":  # bands of years are written from 10, and under 20
        del lows[1], highs[0]
    sides = [lows] * (low > round_up(limits.low, spacing)) + [highs] * (high < round_down(limits.high, spacing))
    return [min(side, key=lambda end: _length(variable, end[1], space)) for side in sides]


def _length(variable: Variable, number: float, space: Space) -> int:
    return len(node_text(_constant(variable, number, space)))


def _stretch(variable: Variable, ends: list[End], space: Space) -> Condition:
    if len(ends) == 1:
        return _compare(variable, ends[0], space)
    (above, low), (below, high) = ends
    start = _constant(variable, low, space)
    end = _constant(variable, high, space)
    return Between(start, "<" if above == ">" else "<=", _term(variable), "<" if below == "<" else "<=", end)


def _compare(variable: Variable, end: End, space: Space) -> Compare:
    term = _term(variable)
    comparator, number = end
    if isinstance(term, Arithmetic) and term.operator == "-" and number == 0 and space.terms.kind(term) == "number":
        return Compare(term.left, comparator, term.right)
    return Compare(term, comparator, _constant(variable, number, space))


def _constant(variable: Variable, number: float, space: Space) -> Expression:
    kind = space.terms.kind(_term(variable))
    if kind == "number":
        return Constant(number + 0.0)
    first, last = map(space.terms.number, CALENDAR[kind])
    whole = min(max(number, first), last) // 1
    constant = Constant(space.terms.value(kind, whole))
    return constant if whole == number or kind == "time" else Arithmetic(constant, "+", Constant(number - whole))


def _term(variable: Variable) -> Expression:
    assert not isinstance(variable.term, Flag)
    return variable.term
