"""Random chained rulebases and awkward cases for them, on domains small enough to try in full.

Hypothesis draws only a seed, which is many times quicker than drawing each node, and finds as much.
"""

import datetime
import math
import random
from dataclasses import replace
from itertools import combinations

import polars as pl
from hypothesis import strategies as st

from rulegen.model import (
    OTHERWISE,
    And,
    Arithmetic,
    Between,
    Call,
    Compare,
    Constant,
    Has,
    Holds,
    Input,
    IsMissing,
    Let,
    Member,
    Name,
    Negative,
    Not,
    Or,
    Output,
    Risk,
    Rule,
    Rulebase,
    Same,
    Steps,
    TextTest,
)

FEATURES = frozenset({"logic", "arithmetic", "dates", "is missing", "numeric outputs", "numeric chains", "gaps"})
FORMAT_2 = frozenset(
    {"sums", "steps", "risks", "sets", "several conclusions", "times", "text", "functions", "powers"}
    | {"named conditions", "two categories", "markers", "decimals"}
)
EVERYTHING = FEATURES | FORMAT_2 | {"cards", "guesses"}  # FEATURES alone make a rulebase in format 1
THRESHOLDS = [-1.0, 0.0, 1.0, 2.0, 2.5]
NUMBERS = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.25, 2.5, 3.0]  # on, between and beyond the thresholds
DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(days) for days in range(5)]
TIMES = [datetime.datetime(2024, 2, 28, 20) + datetime.timedelta(hours=hours) for hours in (0, 1, 2.5, 4, 28, 52)]
BIRTHDAYS = [datetime.date(2023, 2, 28), datetime.date(2023, 3, 1), datetime.date(2020, 2, 29)]
TEXTS = ["E11", "e11.9", "250.0", "Straße 250.", "it's 50%"]
TEXT_PARTS = ["E11", "e1", "250.", "STRASSE", "'s", "5_%", "%", "E11.9"]
LIMITS = ["<0", "<=0", ">0", "<1", ">=1", ">2", "<2.5", "<0.5"]
AMOUNTS = [1.0, 1.0, 2.0, 3.0, -1.0]
DECIMALS = [0.1, 0.2, 0.3, 1.5, -0.7]
CATEGORIES = [("no", "yes"), ("low", "mid", "high"), ("0", "1", "2"), ("GP clinic", "Größe", "it's"), ("false", "true")]
COMPARATORS = ["=", "!=", "<", "<=", ">", ">="]
DTYPES = {"number": pl.Float64, "category": pl.String, "date": pl.Date}
DTYPES |= {"time": pl.Datetime("us"), "text": pl.String, "set": pl.List(pl.String)}


class Author:
    """Writes one rulebase, in which each statement may use the names before it."""

    def __init__(self, draw, features):
        self.draw, self.features = draw, features
        self.inputs, self.outputs, self.lets, self.rules = [], [], [], []
        self.names = {kind: [] for kind in (*DTYPES, "condition")}
        self.categories = {}

    def uses(self, feature, share):
        return feature in self.features and self.draw.random() < share

    def add_input(self, name, kind):
        categories = self.categories[name] = self.draw.choice(CATEGORIES) if kind in ("category", "set") else ()
        ranges = {"number": (-1.0, 2.5), "date": (DAYS[1], DAYS[-1]), "time": (TIMES[1], TIMES[-1])}
        limits = ranges.get(kind) if self.draw.random() < 0.4 else None
        cost = self.draw.choice([None, 1.0, 5.0])
        markers = (self.draw.choice(["-999", "1.5"]),) if kind == "number" and self.uses("markers", 0.2) else ()
        self.inputs.append(Input(name, kind, categories, range=limits, cost=cost, missing=markers))
        self.names[kind].append(name)

    def add_let(self, name):
        kind = "date" if self.names["date"] and self.draw.random() < 0.3 else "number"
        self.lets.append(Let(name, self.expression(kind, 2)))
        self.names[kind].append(name)

    def add_named_condition(self, name):
        self.lets.append(Let(name, self.condition(2, None)))
        self.names["condition"] += [name, name]

    def add_rule(self, conditions, output, conclusion, sign="="):
        """It may become a further conclusion of an earlier output's rule."""
        rule = Rule(
            f"r{len(self.rules) + 1}" if conditions or sign != "=" else OTHERWISE,
            conditions,
            output,
            conclusion,
            sign=sign,
        )
        if conditions and self.uses("several conclusions", 0.3):
            after = max((at for at, each in enumerate(self.rules) if each.output == output), default=-1)
            taken = {each.id for each in self.rules if each.output == output}
            if hosts := [
                at for at, each in enumerate(self.rules) if at > after and each.conditions and each.id not in taken
            ]:
                host = self.rules[hosts[0]]
                self.rules.insert(hosts[0] + 1, replace(rule, id=host.id, conditions=host.conditions))
                return
        self.rules.append(rule)

    def some_conditions(self, fewest):
        return tuple(self.condition(2, And) for _ in range(self.draw.randint(fewest, 2)))

    def add_sum(self, name, most_rules):
        least = self.draw.choice([0.0, 0.5]) if self.draw.random() < 0.15 else None
        points = DECIMALS if self.uses("decimals", 0.3) else AMOUNTS
        guessable = Rulebase(tuple(self.inputs), tuple(self.outputs), lets=tuple(self.lets)).guessable
        guesses = tuple((each, self.draw.choice(points)) for each in guessable if self.uses("guesses", 0.3))
        self.outputs.append(Output(name, "number", adds=True, least=least, guesses=guesses))
        while self.uses("cards", 0.55):
            self.add_block(name, points)
        for _ in range(self.draw.randint(1, most_rules + 1)):
            amount = Constant(self.draw.choice(points))
            if self.uses("steps", 0.25):
                amount = self.steps(amount.value)
            elif self.uses("arithmetic", 0.15):
                amount = self.expression("number", 2)
            conditions = self.some_conditions(fewest=int(isinstance(amount, Constant) and self.draw.random() < 0.9))
            self.add_rule(conditions, name, amount, self.draw.choice(["+=", "+=", "+=", "-="]))
        self.names["number"] += [name] * 4

    def add_block(self, output, points):
        """A few items on one input or let. Two of them may cover every value between them."""
        everything = self.names
        declared = {each.name for each in (*self.inputs, *self.lets)}
        usable = [(kind, name) for kind in DTYPES for name in everything[kind] if name in declared]
        kind, name = self.draw.choice(usable)
        self.names = {each: [name] if each == kind else [] for each in everything}
        features, self.features = self.features, self.features - {"arithmetic", "is missing", "two categories"}
        for _ in range(self.draw.randint(1, 3)):
            conditions = self.some_conditions(fewest=1)
            amount = Constant(self.draw.choice(points))
            if kind == "number" and self.uses("steps", 0.3):
                conditions, amount = conditions[1:], self.steps(amount.value)
            if "is missing" in features and name.startswith("x") and self.draw.random() < 0.25:
                conditions = (IsMissing(name, negated=self.draw.random() < 0.7), *conditions[: self.draw.randint(0, 2)])
            self.add_rule(conditions, output, amount, self.draw.choice(["+=", "+=", "-="]))
            if len(conditions) == 1 and not isinstance(conditions[0], Not) and self.draw.random() < 0.4:
                self.add_rule((Not(conditions[0]),), output, Constant(self.draw.choice(points)), "+=")
        self.names, self.features = everything, features

    def steps(self, amount):
        direction = self.draw.choice(["over", "under"])
        start, limit = sorted(self.draw.sample(THRESHOLDS, 2), reverse=direction == "under")
        step = self.draw.choice([0.1, 0.3] if self.uses("decimals", 0.3) else [0.5, 1.0])
        return Steps(
            amount, step, self.expression("number", 1), direction, start, self.draw.choice([limit, limit, None])
        )

    def add_risk(self, name):
        self.outputs.append(Output(name, "number", risk=Risk("outcome", "yes")))
        score = Arithmetic(Constant(0.5), "*", Name(self.draw.choice(self.names["number"])))
        formulas = [
            Call("logistic", (Arithmetic(Constant(-1.0), "+", score),)),
            Arithmetic(Constant(1.0), "-", Arithmetic(Constant(0.9), "^", Call("exp", (self.tamed(score),)))),
            score,  # which can leave 0 to 1
        ]
        if self.draw.random() < 0.3:
            self.add_rule(self.some_conditions(1), name, Constant(0.25))
        self.add_rule((), name, self.draw.choice(formulas))
        self.names["number"].append(name)

    def add_set(self, name, most_rules):
        categories = self.categories[name] = self.draw.choice(CATEGORIES)
        self.outputs.append(Output(name, "set", categories, adds=True))
        for _ in range(self.draw.randint(1, most_rules)):
            self.add_rule(self.some_conditions(1), name, Constant(self.draw.choice(categories)), "+=")
        self.names["set"] += [name, name]

    def add_output(self, name, most_rules):
        if self.uses("sums", 0.35):
            self.add_sum(name, most_rules)
        elif self.uses("risks", 0.2):
            self.add_risk(name)
        elif self.uses("sets", 0.2):
            self.add_set(name, most_rules)
        else:
            self.add_list(name, most_rules)

    def add_list(self, name, most_rules):
        kind = "number" if self.uses("numeric outputs", 0.4) else "category"
        categories = self.categories[name] = self.draw.choice(CATEGORIES) if kind == "category" else ()
        self.outputs.append(Output(name, kind, categories))
        closed = not self.uses("gaps", 0.3)
        sizes = [self.draw.randint(1, 3) for _ in range(self.draw.randint(1, most_rules))] + [0] * closed
        for size in sizes:
            conditions = tuple(self.condition(2, And) for _ in range(size))
            conclusion = Constant(self.draw.choice(categories)) if categories else self.operand("number", 0.7)
            self.add_rule(conditions, name, conclusion)
        if kind == "category" or (closed and "numeric chains" in self.features):
            self.names[kind] += [name, name]

    def constant(self, kind):
        return Constant(self.draw.choice(self.constants(kind)))

    def constants(self, kind):
        if kind == "number" and self.uses("decimals", 0.25):
            return DECIMALS
        return {"number": THRESHOLDS, "date": DAYS, "time": TIMES}[kind]

    def operand(self, kind, share_constant=0.8):
        return self.expression(kind, 1) if self.uses("arithmetic", 1 - share_constant) else self.constant(kind)

    def expression(self, kind, depth):
        """An expression that mentions a name."""
        if depth == 0 or kind == "time" or not self.uses("arithmetic", 0.6):
            return Name(self.draw.choice(self.names[kind]))
        left, roll = self.expression(kind, depth - 1), self.draw.random()
        if kind == "date":
            return Arithmetic(left, self.draw.choice("+-"), Constant(self.draw.choice([1.0, 2.0])))
        if self.uses("functions", 0.35):
            return self.call(left, depth - 1)
        if self.uses("powers", 0.12):
            if self.draw.random() < 0.25:
                return Arithmetic(Constant(self.draw.choice([0.5, 2.0])), "^", self.tamed(left))
            return Arithmetic(left, "^", Constant(self.draw.choice([2.0, 2.0, 3.0, -1.0, 0.5, 0.0])))
        if roll < 0.1:
            return Negative(left)
        if roll < 0.25 and self.names["date"]:
            return Arithmetic(self.expression("date", depth - 1), "-", self.operand("date"))
        right = self.expression(kind, depth - 1) if roll < 0.7 else self.constant(kind)
        return Arithmetic(left, self.draw.choice("+-*/"), right)

    def tamed(self, exponent):
        """Held where its powers have few enough digits for a float to tell them apart."""
        return Call("clip", (exponent, Constant(-3.0), Constant(3.0)))

    def call(self, operand, depth):
        kinds = [kind for kind in ("date", "time") if self.names[kind]]
        if kinds and self.draw.random() < 0.4:
            return self.elapsed(kinds, depth)
        function = self.draw.choice(["min", "max", "abs", "round", "floor", "clip", "sqrt", "ln", "exp", "logistic"])
        others = []
        if function in ("min", "max"):
            others = [self.operand("number", 0.5) for _ in range(self.draw.randint(1, 2))]
        elif function == "clip":
            others = [Constant(self.draw.choice([-1.0, 0.0])), self.operand("number")]
        elif function == "round" and self.draw.random() < 0.4:
            others = [Constant(1.0)]
        return Call(function, (self.tamed(operand) if function in ("exp", "logistic") else operand, *others))

    def elapsed(self, kinds, depth):
        first, second = self.draw.choices(kinds, k=2)
        function = self.draw.choice(["years_between", "days_between"] + ["hours_between"] * (first == second == "time"))
        other = Constant(self.draw.choice(BIRTHDAYS)) if function == "years_between" else self.operand(second, 0.5)
        return Call(function, tuple(self.draw.sample([self.expression(first, depth), other], 2)))

    def condition(self, depth, parent):
        if depth and self.uses("logic", 0.25):
            join = self.draw.choice([each for each in (And, Or, Not) if each is not parent])
            parts = tuple(self.condition(depth - 1, join) for _ in range(2))
            return Not(parts[0]) if join is Not else join(parts)
        if self.uses("is missing", 0.1):
            return IsMissing(self.draw.choice(self.inputs).name, self.draw.random() < 0.5)
        kind, name = self.draw.choice([(kind, name) for kind, names in self.names.items() for name in names])
        match kind:
            case "category":
                return self.category_test(name)
            case "set":
                return Has(name, self.draw.choice(self.categories[name]))
            case "text":
                return self.text_test(name)
            case "condition":
                return Holds(name)
        return self.number_test(kind, name)

    def text_test(self, name):
        comparator = self.draw.choice(["=", "!=", "in", "not in", "starts with", "contains"])
        return TextTest(
            name, comparator, tuple(self.draw.sample(TEXT_PARTS, 2 if comparator in ("in", "not in") else 1))
        )

    def category_test(self, name):
        if self.uses("two categories", 0.25):
            others = [each for each in self.names["category"] if self.categories[each] == self.categories[name]]
            return Same(Name(name), Name(self.draw.choice(others)), self.draw.random() < 0.4)
        if self.draw.random() < 0.4:
            return Member(name, tuple(self.draw.sample(self.categories[name], 2)), self.draw.random() < 0.4)
        return Compare(
            Name(name), self.draw.choice(["=", "=", "!="]), Constant(self.draw.choice(self.categories[name]))
        )

    def number_test(self, kind, name):
        values = sorted(self.draw.sample(self.constants(kind), 2))
        if self.uses("logic", 0.1):
            return Member(name, tuple(values), self.draw.random() < 0.4)
        subject = self.expression(kind, 2) if self.uses("arithmetic", 0.25) else Name(name)
        if self.draw.random() < 0.25:
            low, high = (self.expression(kind, 1) if self.uses("arithmetic", 0.15) else Constant(v) for v in values)
            return Between(low, self.draw.choice(["<", "<="]), subject, self.draw.choice(["<", "<="]), high)
        comparators = [each for each in COMPARATORS if each != "!=" or "logic" in self.features]
        return Compare(subject, self.draw.choice(comparators), self.operand(kind))


def random_rulebase(draw, features=FEATURES, most_inputs=5, most_outputs=4, most_rules=4):
    author = Author(draw, features)
    kinds = ["number", "category", "category", "date" if "dates" in features else "number"]
    kinds += [kind for kind, feature in (("time", "times"), ("text", "text"), ("set", "sets")) if feature in features]
    kinds += ["number"] * ("sums" in features) + ["time"] * ("times" in features)
    for i in range(draw.randint(2, most_inputs)):
        author.add_input(f"x{i}", draw.choice(kinds) if i else "number")
    for i in range(draw.randint(1, most_outputs)):
        if author.uses("arithmetic", 0.4):
            author.add_let(f"d{i}")
        if author.uses("named conditions", 0.3):
            author.add_named_condition(f"c{i}")
        author.add_output(f"y{i}", most_rules)
    outputs = draw.sample(author.outputs, len(author.outputs))
    rules = [rule for output in outputs for rule in author.rules if rule.output == output.name]
    if "several conclusions" in features:  # the conclusions of a rule must stay side by side
        rules = author.rules
    return Rulebase(tuple(author.inputs), tuple(outputs), tuple(author.lets), tuple(rules))


def valid_values(declared):
    """Enough valid values of an input to meet and to fail every comparison with a constant."""
    if declared.kind == "set":
        boxes = declared.categories
        return [ticked for count in range(len(boxes) + 1) for ticked in combinations(boxes, count)]
    values = {"number": NUMBERS, "date": DAYS, "time": TIMES, "text": TEXTS}.get(declared.kind, declared.categories)
    values = [value for value in values if str(value) not in declared.missing]
    return [value for value in values if not declared.range or declared.range[0] <= value <= declared.range[1]]


def awkward_values(declared, typed):
    """With `typed`, only those that a column of the input's own type can hold."""
    if declared.kind == "category":
        first = declared.categories[0]
        return ["unseen", "", first.upper(), f" {first} "] + ([] if typed else [0, 1.0, True, 7])
    if declared.kind == "number":
        return [math.nan, -999.0, 3.0, math.inf] + ([] if typed else [1, 0, "2.5", " 1e0 ", "high", "", True])
    if declared.kind == "set":
        first = declared.categories[0]
        return [("unseen", first), (first.upper(), first)] + ([] if typed else ["; ".join(declared.categories), ""])
    if declared.kind == "text":
        return ["", "NA", " e11 "] + ([] if typed else [250])
    if declared.kind == "time":
        with_offsets = ["2024-02-29T02:00+02:00", "2024-03-01T00:30+02:00", "2024-02-29T22:00-05:00"]
        return [TIMES[0]] + ([] if typed else [*with_offsets, "2024-02-28 21:00", "2024-02-29", "soon"])
    return [DAYS[0]] + ([] if typed else ["2024-02-29", "01/02/2024", 3, datetime.datetime(2024, 2, 28, 23, 59)])


def random_case(draw, rulebase, missing=0.2, awkward=0.15, typed=False, limits=0.0):
    """`limits` is the share of numbers that are given as a laboratory's limit, which is text."""
    case = {}
    for declared in rulebase.inputs:
        roll = draw.random()
        if limits and declared.kind == "number" and draw.random() < limits:
            case[declared.name] = draw.choice(LIMITS)
        elif roll >= missing:
            values = awkward_values(declared, typed) if roll < missing + awkward else valid_values(declared)
            case[declared.name] = draw.choice(values)
        elif roll < missing / 2:
            case[declared.name] = None
    return case


def as_frame(rulebase, typed_cases):
    columns = {each.name: [case.get(each.name) for case in typed_cases] for each in rulebase.inputs}
    schema = {each.name: DTYPES[each.kind] for each in rulebase.inputs}
    for name, cells in columns.items():
        if schema[name] == pl.Float64 and any(isinstance(cell, str) for cell in cells):  # limits make a column text
            schema[name] = pl.String
            columns[name] = [None if cell is None or cell != cell else str(cell) for cell in cells]
    return pl.DataFrame(columns, schema=schema)


def seeded(make):
    return st.integers(0, 2**32).map(lambda seed: make(random.Random(seed)))


def rulebases(features=FEATURES, **sizes):
    """Half use all of `features`, and half only some, so that plain rulebases come up too."""

    def make(draw):
        share = draw.choice([1, 1, 0.6, 0.2])
        return random_rulebase(draw, {each for each in sorted(features) if draw.random() < share}, **sizes)

    return seeded(make)


def cases(rulebase, **shares):
    return seeded(lambda draw: random_case(draw, rulebase, **shares))


@st.composite
def rulebases_with_cases(draw, count=20, features=FEATURES, **shares):
    """A rulebase and a list of cases. Pass `typed=True` for cases that `as_frame` can take."""
    rulebase = draw(rulebases(features))
    return rulebase, draw(seeded(lambda each: [random_case(each, rulebase, **shares) for _ in range(count)]))
