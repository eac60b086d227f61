"""Random chained rulebases and awkward cases for them, on domains small enough to try in full.

Hypothesis draws only a seed, which is many times quicker than drawing each node, and finds as much.
"""

import datetime
import math
import random

import polars as pl
from hypothesis import strategies as st

from rulegen.model import (
    OTHERWISE,
    And,
    Arithmetic,
    Between,
    Compare,
    Constant,
    Input,
    IsMissing,
    Let,
    Member,
    Name,
    Negative,
    Not,
    Or,
    Output,
    Rule,
    Rulebase,
)

FEATURES = frozenset({"logic", "arithmetic", "dates", "is missing", "numeric outputs", "numeric chains", "gaps"})
THRESHOLDS = [-1.0, 0.0, 1.0, 2.0, 2.5]
NUMBERS = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.25, 2.5, 3.0]  # on, between and beyond the thresholds
DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(days) for days in range(5)]
CATEGORIES = [("no", "yes"), ("low", "mid", "high"), ("0", "1", "2"), ("GP clinic", "Größe", "it's"), ("false", "true")]
COMPARATORS = ["=", "!=", "<", "<=", ">", ">="]
DTYPES = {"number": pl.Float64, "category": pl.String, "date": pl.Date}


class Author:
    """Writes one rulebase, in which each statement may use the names before it."""

    def __init__(self, draw, features):
        self.draw, self.features = draw, features
        self.inputs, self.outputs, self.lets, self.rules = [], [], [], []
        self.names = {"number": [], "category": [], "date": []}
        self.categories = {}

    def uses(self, feature, share):
        return feature in self.features and self.draw.random() < share

    def add_input(self, name, kind):
        categories = self.categories[name] = self.draw.choice(CATEGORIES) if kind == "category" else ()
        limits = {"number": (-1.0, 2.5), "date": (DAYS[1], DAYS[-1])}.get(kind) if self.draw.random() < 0.4 else None
        self.inputs.append(Input(name, kind, categories, range=limits, cost=self.draw.choice([None, 1.0, 5.0])))
        self.names[kind].append(name)

    def add_let(self, name):
        kind = "date" if self.names["date"] and self.draw.random() < 0.3 else "number"
        self.lets.append(Let(name, self.expression(kind, 2)))
        self.names[kind].append(name)

    def add_output(self, name, most_rules):
        kind = "number" if self.uses("numeric outputs", 0.4) else "category"
        categories = self.categories[name] = self.draw.choice(CATEGORIES) if kind == "category" else ()
        self.outputs.append(Output(name, kind, categories))
        closed = not self.uses("gaps", 0.3)
        sizes = [self.draw.randint(1, 3) for _ in range(self.draw.randint(1, most_rules))] + [0] * closed
        for size in sizes:
            conditions = tuple(self.condition(2, And) for _ in range(size))
            conclusion = Constant(self.draw.choice(categories)) if categories else self.operand("number", 0.7)
            self.rules.append(Rule(f"r{len(self.rules) + 1}" if size else OTHERWISE, conditions, name, conclusion))
        if kind == "category" or (closed and "numeric chains" in self.features):
            self.names[kind] += [name, name]

    def constant(self, kind):
        return Constant(self.draw.choice(THRESHOLDS if kind == "number" else DAYS))

    def operand(self, kind, share_constant=0.8):
        return self.expression(kind, 1) if self.uses("arithmetic", 1 - share_constant) else self.constant(kind)

    def expression(self, kind, depth):
        """An expression that mentions a name."""
        if depth == 0 or not self.uses("arithmetic", 0.6):
            return Name(self.draw.choice(self.names[kind]))
        left, roll = self.expression(kind, depth - 1), self.draw.random()
        if kind == "date":
            return Arithmetic(left, self.draw.choice("+-"), Constant(self.draw.choice([1.0, 2.0])))
        if roll < 0.1:
            return Negative(left)
        if roll < 0.25 and self.names["date"]:
            return Arithmetic(self.expression("date", depth - 1), "-", self.operand("date"))
        right = self.expression(kind, depth - 1) if roll < 0.7 else self.constant(kind)
        return Arithmetic(left, self.draw.choice("+-*/"), right)

    def condition(self, depth, parent):
        if depth and self.uses("logic", 0.25):
            join = self.draw.choice([each for each in (And, Or, Not) if each is not parent])
            parts = tuple(self.condition(depth - 1, join) for _ in range(2))
            return Not(parts[0]) if join is Not else join(parts)
        if self.uses("is missing", 0.1):
            return IsMissing(self.draw.choice(self.inputs).name, self.draw.random() < 0.5)
        kind, name = self.draw.choice([(kind, name) for kind, names in self.names.items() for name in names])
        return self.category_test(name) if kind == "category" else self.number_test(kind, name)

    def category_test(self, name):
        if self.draw.random() < 0.4:
            return Member(name, tuple(self.draw.sample(self.categories[name], 2)), self.draw.random() < 0.4)
        return Compare(
            Name(name), self.draw.choice(["=", "=", "!="]), Constant(self.draw.choice(self.categories[name]))
        )

    def number_test(self, kind, name):
        values = sorted(self.draw.sample(THRESHOLDS if kind == "number" else DAYS, 2))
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
    for i in range(draw.randint(2, most_inputs)):
        author.add_input(f"x{i}", draw.choice(kinds) if i else "number")
    for i in range(draw.randint(1, most_outputs)):
        if author.uses("arithmetic", 0.4):
            author.add_let(f"d{i}")
        author.add_output(f"y{i}", most_rules)
    outputs = draw.sample(author.outputs, len(author.outputs))
    rules = [rule for output in outputs for rule in author.rules if rule.output == output.name]
    return Rulebase(tuple(author.inputs), tuple(outputs), tuple(author.lets), tuple(rules))


def valid_values(declared):
    """Enough valid values of an input to meet and to fail every comparison with a constant."""
    values = {"number": NUMBERS, "date": DAYS, "category": declared.categories}[declared.kind]
    return [value for value in values if not declared.range or declared.range[0] <= value <= declared.range[1]]


def awkward_values(declared, typed):
    """With `typed`, only those that a column of the input's own type can hold."""
    if declared.kind == "category":
        first = declared.categories[0]
        return ["unseen", "", first.upper(), f" {first} "] + ([] if typed else [0, 1.0, True, 7])
    if declared.kind == "number":
        return [math.nan, -999.0, 3.0, math.inf] + ([] if typed else [1, 0, "2.5", " 1e0 ", "high", "", True])
    return [DAYS[0]] + ([] if typed else ["2024-02-29", "29/02/2024", 3, datetime.datetime(2024, 2, 28, 23, 59)])


def random_case(draw, rulebase, missing=0.2, awkward=0.15, typed=False):
    case = {}
    for declared in rulebase.inputs:
        roll = draw.random()
        if roll >= missing:
            values = awkward_values(declared, typed) if roll < missing + awkward else valid_values(declared)
            case[declared.name] = draw.choice(values)
        elif roll < missing / 2:
            case[declared.name] = None
    return case


def as_frame(rulebase, typed_cases):
    columns = {each.name: [case.get(each.name) for case in typed_cases] for each in rulebase.inputs}
    return pl.DataFrame(columns, schema={each.name: DTYPES[each.kind] for each in rulebase.inputs})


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
