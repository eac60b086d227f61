"""What a rulebase means, written as plainly as possible and sharing no code with the engines.

`run(rulebase, case)` takes plain Python values, and gives each output's `Expected` by name.

Every name has a set of possible values. One of them may be `MISSING`, None for "no conclusion", or a `Span` of numbers.
"""

import datetime
import math
import operator
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Call,
    Compare,
    Constant,
    Has,
    Holds,
    IsMissing,
    Let,
    Member,
    Name,
    Negative,
    Not,
    Or,
    Output,
    Same,
    Steps,
    TextTest,
    children,
    names_in,
)
from rulegen.model.expressions import kind_of
from tests.exact import DAY, EPOCH, INFINITY, MISSING, ZERO, Span, calculate, ends, exact, is_finite, span
from tests.reference_reading import HAIR, closed, read_case
from tests.reference_reading import read as read

COMPARATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MOST_CELLS = 64
MOST_STEPS = 300
MOST_TOTALS_LISTED = 100


@dataclass(frozen=True)
class Expected:
    possible: frozenset  # None is "no conclusion", and MISSING a number that is not known
    answer: object
    needs: tuple
    guess: object
    rule: str | tuple | None  # a tuple of ids for a sum or a set
    bounds: tuple | None = None
    reasons: tuple = ()  # of a sum: names, with their points

    @property
    def settled(self):
        return len(self.possible) == 1 and MISSING not in self.possible


def alike(found, expected):
    """Equal, but for the last digits of a number that does not end within 12. Looks inside tuples and lists."""
    if isinstance(expected, tuple | list) and isinstance(found, tuple | list):
        return len(found) == len(expected) and all(map(alike, found, expected))
    if isinstance(expected, float) and isinstance(found, float) and float(f"{expected:.12g}") != expected:
        return math.isclose(found, expected, rel_tol=1e-11, abs_tol=1e-14) or (
            math.isnan(found) and math.isnan(expected)
        )
    return found == expected


def invalid_inputs(rulebase, case):
    return [name for name, (state, _) in read_case(rulebase, case).items() if state not in ("valid", "missing")]


def kleene_and(truths):
    return False if False in truths else None if None in truths else True


def kleene_or(truths):
    return True if True in truths else None if None in truths else False


def agreed(truths):
    return next(iter(truths)) if len(set(truths)) == 1 else None


def compare(left, comparator, right):
    """True or false if it is so throughout both spans."""
    if left is MISSING or right is MISSING:
        return None
    if not isinstance(left, Span) and not isinstance(right, Span):
        return COMPARATORS[comparator](left, right)
    (low, high), (least, most) = ends(left), ends(right)
    if comparator in ("=", "!="):
        return comparator == "!=" if high < least or most < low else None
    return agreed([COMPARATORS[comparator](low, most), COMPARATORS[comparator](high, least)])


def stepped(item, subject):
    """A missing subject may be any number."""
    found = []
    for value in (-INFINITY, INFINITY) if subject is MISSING else ends(subject):
        if item.limit is not None:
            value = (min if item.direction == "over" else max)(value, exact(item.limit))
        beyond = max(ZERO, (value - exact(item.start)) * (1 if item.direction == "over" else -1))
        found.append(exact(item.amount) * (beyond // exact(item.step) if is_finite(beyond) else INFINITY))
    return span(min(found), max(found))


def step_edges(item):
    """Where each step of an item is reached, or None if it has too many."""
    if item.limit is None or (count := abs(exact(item.limit) - exact(item.start)) // exact(item.step)) > MOST_STEPS:
        return None
    step = exact(item.step) if item.direction == "over" else -exact(item.step)
    return [exact(item.start) + taken * step for taken in range(1, count + 1)]


def fixed_test(node):
    """The name and the constants of a test that holds just a name against constants, or else None."""
    if isinstance(node, Member):
        return node.name, [exact(value) for value in node.values]
    parts = children(node) if isinstance(node, Compare | Between) else ()
    constants = [exact(part.value) for part in parts if isinstance(part, Constant)]
    names = [part.name for part in ([node.subject] if isinstance(node, Between) else parts) if isinstance(part, Name)]
    return (names[0], constants) if len(names) == 1 and len(constants) == len(parts) - 1 else None


def common_spacing(spacings):
    if None in spacings:
        return None
    return Fraction(
        math.gcd(*(each.numerator for each in spacings)), math.lcm(*(each.denominator for each in spacings))
    )


def spacing(rulebase, node):
    """A number that is built from fixed amounts can only be a multiple of this. Any other has None."""
    match node:
        case Constant(float() as number) | Steps(number):
            return abs(exact(number))
        case Name(name) if isinstance(let := rulebase.declared[name], Let):
            return spacing(rulebase, let.expression)
        case Name(name) if isinstance(output := rulebase.declared[name], Output):
            least = [] if output.least is None else [Constant(output.least)]
            parts = [rule.conclusion for rule in rulebase.rules_for[name]] + least
            return common_spacing([spacing(rulebase, part) for part in parts])
        case Negative() | Arithmetic(_, "+" | "-") | Call("min" | "max" | "abs" | "clip"):
            return common_spacing([spacing(rulebase, part) for part in children(node)])
        case Arithmetic(left, "*", right):
            spacings = [spacing(rulebase, left), spacing(rulebase, right)]
            return None if None in spacings else math.prod(spacings)
        case Call("round" | "floor", (_, *places)):
            return Fraction(10) ** -exact(places[0].value) if places else Fraction(1)
    return None


class Facts:
    """The facts of one case: for answers; or, given those as `guessing`, for guesses, which skip unknown rules."""

    def __init__(self, rulebase, case, guessing=None):
        self.rulebase = rulebase
        self.case = case
        self.guessing = guessing
        self.possible = {}
        self.invalid = set()
        self.live = {}  # the rules that may bear on each output
        self.needless = []  # the rules of bands that add the same, whatever their name stands for
        for name, (state, value) in read_case(rulebase, case).items():
            if state == "invalid" or (state == "out of range" and not guessing):
                self.invalid.add(name)
                value = MISSING
            elif guessing and isinstance(value, Span):  # a limit is taken for the nearest number to it
                value = value.high if "<" in case[name] else value.low
            self.possible[name] = {value}
        for output in map(rulebase.declared.get, rulebase.order):
            if isinstance(output, Output):
                conclude = self.add_up if output.is_sum else self.collect if output.adds else self.first_true
                self.possible[output.name] = conclude(output, rulebase.rules_for[output.name])

    def holds(self, rule, supposed=None):
        truth = self.truth(And(rule.conditions), supposed)
        return truth is True if self.guessing else truth

    def first_true(self, output, rules):
        reached = set()
        for supposed in self.suppositions(rules):
            for at, rule in enumerate(rules):
                truth = self.holds(rule, supposed)
                if truth is not False:
                    reached.add(at)
                if truth:
                    break
            else:
                reached.add(None)
        live = self.live[output.name] = [rule for at, rule in enumerate(rules) if at in reached]
        possible = {value for rule in live for value in self.values(rule.conclusion)}
        if output.risk:
            possible = {value if all(0 <= end <= 1 for end in ends(value)) else MISSING for value in possible}
        return possible | (reached & {None})

    def add_up(self, output, rules):
        total, alone = self.guessed_blanks(output, rules) if self.guessing else self.bands_together(rules)
        self.live[output.name] = [rule for rule in (alone if self.guessing else rules) if self.holds(rule) is not False]
        total = calculate("+", total, self.added_one_by_one(alone))
        return {total if output.least is None else calculate("max", total, exact(output.least))}

    def added_one_by_one(self, rules):
        total = ZERO
        for rule in (rule for rule in rules if self.holds(rule) is not False):
            amounts = self.values(rule.amount) | (set() if self.holds(rule) else {ZERO})
            edges = [-INFINITY, INFINITY] if MISSING in amounts else [end for each in amounts for end in ends(each)]
            low, high = min(edges), max(edges)
            total = calculate("+", total, min(max(ZERO, low), high) if self.guessing else span(low, high))
        return total

    def guessed_blanks(self, output, rules):
        """The points that the file guesses for blank or invalid inputs, and the rules that those do not replace."""
        total = ZERO
        for name, points in output.guesses:
            on_it = [rule for rule in rules if self.block_of(rule) == {name}]
            undecided = [rule for rule in on_it if self.guessing.is_undecided(rule)]
            if undecided and self.guessing.values(Name(name)) == {MISSING}:
                total += exact(points)
                rules = [rule for rule in rules if rule not in undecided]
        return total, rules

    def block_of(self, rule):
        """The one input that a rule rests on, or else the names that it reads."""
        sources = self.sources(And((*rule.conditions, rule.amount)))
        is_one_input = len(sources) == 1 and not sources & set(self.rulebase.rules_for)
        return sources if is_one_input else set(names_in(*self.tests_in(And(rule.conditions)), rule.amount))

    def is_undecided(self, rule):
        return self.holds(rule) is None or (self.holds(rule) and names_in(rule.amount))

    def bands_together(self, rules):
        """What the bands of the names that are not known add, and the other rules."""
        total = ZERO
        for name in dict.fromkeys(filter(None, map(self.banded_name, rules))):
            (value,) = self.possible.get(name) or self.values(Name(name))
            if not is_settled({value}):
                bands = [rule for rule in rules if self.banded_name(rule) == name]
                totals = list(self.totals_of_bands(name, value, bands))
                total = calculate("+", total, span(min(totals), max(totals)))
                rules = [rule for rule in rules if rule not in bands]
                self.needless += bands if min(totals) == max(totals) else []
        return total, rules

    def banded_name(self, rule):
        """The one input, or let on inputs, that a rule only compares with constants or takes a few steps of."""
        tests = self.tests_in(And(rule.conditions))
        names = names_in(*tests, rule.amount)
        if len(names) != 1 or not all(fixed_test(test) or isinstance(test, IsMissing) for test in tests):
            return None
        (name,) = names
        if self.rulebase.kinds[name] in ("text", "set") or self.sources(Name(name)) & set(self.rulebase.rules_for):
            return None
        item = rule.amount
        is_stepped = isinstance(item, Steps) and item.subject == Name(name) and step_edges(item) is not None
        return name if is_stepped or isinstance(item, Constant) else None

    def totals_of_bands(self, name, value, bands):
        """What the rules add for each value that the name may stand for. An invalid one may also stand for a blank."""
        declared = self.rulebase.declared[name]
        tests = [test for rule in bands for test in self.tests_in(And(rule.conditions))]
        constants = [constant for test in tests if fixed_test(test) for constant in fixed_test(test)[1]]
        constants += [edge for rule in bands if isinstance(rule.amount, Steps) for edge in step_edges(rule.amount)]
        stretch = Span(-INFINITY, INFINITY) if value is MISSING else value
        values = getattr(declared, "categories", ()) or self.samples(name, stretch, constants)
        for each, missing in product(values, [False, True] if name in self.invalid else [value is MISSING]):
            supposed = {name: each, IsMissing(name): missing, IsMissing(name, negated=True): not missing}
            amounts = (rule.amount for rule in bands if self.holds(rule, supposed))
            yield sum((stepped(a, each) if isinstance(a, Steps) else exact(a.value) for a in amounts), ZERO)

    def reasons(self, output):
        """The names of the rules' inputs, with the points that they surely add above their least, from the most."""
        by_names = {}
        for rule in self.rulebase.rules_for[output]:
            names = [name for name in self.rulebase.declared if name in self.block_of(rule)]
            by_names.setdefault(", ".join(names), []).append(rule)
        found = []
        for names, rules in by_names.items():
            together, alone = self.bands_together(rules)
            surely = ends(calculate("+", together, self.added_one_by_one(alone)))[0]
            if names and surely > (least := self.least_added(rules)):
                found.append((names, float(surely - least)))
        return tuple(sorted(found, key=lambda reason: -reason[1]))

    def least_added(self, rules):
        """For any value in range, or a blank that is decided. An amount that has no least counts from 0."""
        least = ZERO
        valid = copy(self)
        valid.invalid = set()
        for name in dict.fromkeys(filter(None, map(self.banded_name, rules))):
            bands = [rule for rule in rules if self.banded_name(rule) == name]
            if_blank = set(valid.totals_of_bands(name, MISSING, bands))
            totals = set(valid.totals_of_bands(name, self.range_of(Name(name)), bands))
            least += min(totals | if_blank if len(if_blank) == 1 else totals)
        for rule in (rule for rule in rules if not self.banded_name(rule)):
            item = rule.amount
            low = ends(stepped(item, self.range_of(item.subject)))[0] if isinstance(item, Steps) else -INFINITY
            low = exact(item.value) if isinstance(item, Constant) else low
            least += ZERO if low == -INFINITY or (rule.conditions and low > 0) else low
        return least

    def range_of(self, node):
        declared = self.rulebase.declared[node.name] if isinstance(node, Name) else None
        has_range = getattr(declared, "range", None) and declared.kind == "number"
        return Span(*map(exact, declared.range)) if has_range else Span(-INFINITY, INFINITY)

    def collect(self, output, rules):
        """The least and the most that the set can hold."""
        live = self.live[output.name] = [rule for rule in rules if self.holds(rule) is not False]
        least = {rule.conclusion.value for rule in live if self.holds(rule)}
        most = {rule.conclusion.value for rule in live}
        order = dict.fromkeys(rule.conclusion.value for rule in rules)
        return {tuple(member for member in order if member in members) for members in (least, most)}

    def suppositions(self, rules):
        """Each way to choose values for the outputs, and lets on them, that the rules test at least twice.

        A category is among them only if some rule's conditions name no input.
        """
        inputs = {each.name for each in self.rulebase.inputs}
        with_categories = any(rule.conditions and inputs.isdisjoint(names_in(*rule.conditions)) for rule in rules)
        tests = {}
        for test in (test for rule in rules for test in self.tests_in(And(rule.conditions)) if fixed_test(test)):
            tests.setdefault(fixed_test(test)[0], []).append(test)
        choices = {}
        combinations = 1
        for name, its in tests.items():
            is_wanted = len(its) > 1 and (with_categories or self.rulebase.kinds[name] != "category")
            if is_wanted and self.sources(Name(name)) & set(self.rulebase.rules_for):
                cells = len(self.cells(name, its, self.conceivable(name)))
                if not choices or combinations * cells <= MOST_CELLS:
                    combinations *= cells
                    possible = self.values(Name(name))
                    choices[name] = [MISSING] if MISSING in possible else self.cells(name, its, possible)
        for values in product(*choices.values()):
            yield {name: value for name, value in zip(choices, values, strict=True) if value is not MISSING}

    def tests_in(self, node):
        if isinstance(node, Holds):
            return self.tests_in(self.rulebase.declared[node.name].expression)
        if isinstance(node, And | Or | Not):
            return [test for part in children(node) for test in self.tests_in(part)]
        return [node]

    def conceivable(self, name):
        if self.rulebase.kinds[name] != "category":
            return [Span(-INFINITY, INFINITY)]
        is_closed = any(rule.is_otherwise for rule in self.rulebase.rules_for[name])
        return [*self.rulebase.declared[name].categories, *([] if is_closed else [None])]

    def cells(self, name, tests, possible):
        """One value for each way in which the tests can come out."""
        constants = [constant for test in tests for constant in fixed_test(test)[1]]
        values = [value for each in possible for value in self.samples(name, each, constants)]
        return list({tuple(self.passes(test, value) for test in tests): value for value in values}.values())

    def samples(self, name, value, constants):
        """A value itself; or a span's ends, and all that it can be at or next to the constants."""
        if not isinstance(value, Span):
            return [value]
        is_day = getattr(self.rulebase.declared[name], "kind", None) == "date"
        if step := Fraction(1) if is_day else spacing(self.rulebase, Name(name)):
            near = [(constant // step + shift) * step for constant in constants for shift in (-1, 0, 1)]
        else:
            near = [constant + shift * HAIR for constant in constants for shift in (-1, 0, 1)]
        return [*ends(value), *(each for each in near if value.low <= each <= value.high)]

    def passes(self, test, value):
        if value is MISSING:
            return None
        if isinstance(test, Member):
            return (value in fixed_test(test)[1]) != test.negated
        if isinstance(test, Between):
            return all(self.passes(side, value) for side in test.sides)
        left, right = (exact(side.value) if isinstance(side, Constant) else value for side in children(test))
        return COMPARATORS[test.comparator](left, right)

    def sources(self, node):
        """The inputs and outputs that a node reads, looking through lets."""
        found = set()
        for name in names_in(node):
            declared = self.rulebase.declared[name]
            found |= self.sources(declared.expression) if isinstance(declared, Let) else {name}
        return found

    def choices(self, node):
        names = sorted(self.sources(node))
        return [dict(zip(names, values, strict=True)) for values in product(*(self.possible[name] for name in names))]

    def values(self, node):
        return {self.value(node, choice) for choice in self.choices(node)}

    def value(self, node, choice):
        match node:
            case Constant(value):
                return exact(value)
            case Name(name) if name not in choice:
                return self.value(self.rulebase.declared[name].expression, choice)
            case Name(name):
                return choice[name] if name in self.live else closed(choice[name])
            case Negative(operand):
                return calculate("-", ZERO, self.value(operand, choice))
            case Arithmetic(left, sign, right):
                return calculate(sign, self.value(left, choice), self.value(right, choice))
            case Call(function, arguments):
                return calculate(function, *(self.argument(function, each, choice) for each in arguments))
            case Steps():
                return stepped(node, self.side(node.subject, choice))

    def argument(self, function, node, choice):
        """A function takes a date as its midnight. Years go by a time's own clock."""
        value = self.value(node, choice)
        if function == "years_between" and kind_of(node, self.rulebase.kinds) == "time" and value is not MISSING:
            while isinstance(node, Name) and node.name not in choice:
                node = self.rulebase.declared[node.name].expression
            written = self.case[node.name] if isinstance(node, Name) else node.value
            return exact(datetime.datetime.fromisoformat(str(written).strip()).replace(tzinfo=None))
        if kind_of(node, self.rulebase.kinds) != "date":
            return value
        return calculate("*", calculate("-", value, exact(EPOCH.date())), Fraction(DAY))

    def side(self, node, choice):
        """Where an input itself is compared or stepped, a limit keeps its open end."""
        return choice[node.name] if isinstance(node, Name) and node.name in choice else self.value(node, choice)

    def test(self, node, choice):
        if fixed := fixed_test(node):
            name, constants = fixed
            samples = self.samples(name, self.side(Name(name), choice), constants)
            return agreed([self.passes(node, value) for value in samples])
        match node:
            case Compare(left, comparator, right):
                return compare(self.side(left, choice), comparator, self.side(right, choice))
            case Between():
                sides = [(self.side(s.left, choice), s.comparator, self.side(s.right, choice)) for s in node.sides]
                return kleene_and([compare(*side) for side in sides])
            case IsMissing(name, negated):
                return None if name in self.invalid else (choice[name] is MISSING) != negated
        if MISSING in choice.values():
            return None
        match node:
            case Same(left, right, negated):
                return (choice[left.name] is not None and choice[left.name] == choice[right.name]) != negated
            case Has(name, value):
                return value in choice[name]
            case TextTest(name, comparator, values):
                meets = {"starts with": str.startswith, "contains": operator.contains}.get(comparator, operator.eq)
                return any(meets(choice[name], each.casefold()) for each in values) != (comparator in ("!=", "not in"))

    def truth(self, node, supposed=None):
        match node:
            case And(parts):
                return kleene_and([self.truth(part, supposed) for part in parts])
            case Or(parts):
                return kleene_or([self.truth(part, supposed) for part in parts])
            case Not(part):
                return {True: False, False: True, None: None}[self.truth(part, supposed)]
            case Holds(name):
                return self.truth(self.rulebase.declared[name].expression, supposed)
        if supposed and node in supposed:
            return supposed[node]
        if supposed and (fixed := fixed_test(node)) and fixed[0] in supposed:
            return self.passes(node, supposed[fixed[0]])
        return agreed([self.test(node, choice) for choice in self.choices(node)])

    def needs(self, name):
        if is_settled(self.possible[name]):
            return set()
        if name not in self.live:
            return {name}
        rules = [rule for rule in self.live[name] if rule not in self.needless]
        nodes = [atom for rule in rules for atom in [*self.unknown(And(rule.conditions)), rule.conclusion]]
        return {needed for node in nodes for source in self.sources(node) for needed in self.needs(source)}

    def unknown(self, node):
        """The comparisons that keep a condition unknown."""
        if self.truth(node) is not None:
            return []
        if isinstance(node, Holds):
            return self.unknown(self.rulebase.declared[node.name].expression)
        if isinstance(node, And | Or | Not):
            return [atom for part in children(node) for atom in self.unknown(part)]
        return [node]


def is_settled(possible):
    return len(possible) == 1 and not any(value is MISSING or isinstance(value, Span) for value in possible)


def plain(value):
    return float(value) if isinstance(value, Fraction) else value


def only(possible):
    return plain(next(iter(possible))) if is_settled(possible) else None


def listed(value, step):
    """A span is listed as the few multiples of its spacing that it holds, or else as a number that is not known."""
    if not isinstance(value, Span):
        return [plain(value)]
    if not step or (value.high - value.low) / step >= MOST_TOTALS_LISTED:
        return [MISSING]
    return [float(value.low + count * step) for count in range(int((value.high - value.low) / step) + 1)]


def bounds(possible):
    edges = [end for value in possible if isinstance(value, Fraction | Span) for end in ends(value)]
    if MISSING in possible or not edges or (min(edges), max(edges)) == (-INFINITY, INFINITY):
        return None
    return float(min(edges)), float(max(edges))


def run(rulebase, case, with_reasons=False):
    facts = Facts(rulebase, case)
    guesses = Facts(rulebase, case, guessing=facts)
    results = {}
    for output in rulebase.outputs:
        possible = facts.possible[output.name]
        step = spacing(rulebase, Name(output.name)) if any(isinstance(value, Span) for value in possible) else None
        needs = facts.needs(output.name)
        is_overruled = is_settled(possible) and possible != guesses.possible[output.name] and not output.adds
        ids = tuple(dict.fromkeys(rule.id for rule in (facts if is_overruled else guesses).live[output.name]))
        results[output.name] = Expected(
            possible=frozenset(each for value in possible for each in listed(value, step)),
            answer=only(possible),
            needs=tuple(each.name for each in rulebase.inputs if each.name in needs),
            guess=only(possible if is_settled(possible) else guesses.possible[output.name]),
            rule=ids if output.adds else next(iter(ids), None),
            bounds=bounds(possible),
            reasons=facts.reasons(output.name) if output.is_sum and with_reasons else (),
        )
    return results
