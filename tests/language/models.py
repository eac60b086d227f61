"""A hypothesis strategy for sound rulebases that use every field of the model, with awkward names and values."""

import datetime
from dataclasses import replace

from hypothesis import strategies as st

from rulegen import model as m
from rulegen.model.text import KEYWORDS

AWKWARD = [
    *sorted(KEYWORDS),
    *["no", "on", "010", "1e3", "-1", "~", "null", "", " a ", "a: b", "a #b", "- a", "? a", "*a", "{a}", "<<", "="],
    *["right", "stale", "seal", "by", "IF", "ın", "İs", "T4 (total)", "a and b", "\\", "`", '"', "'", "a\r\nb"],
    *["time", "text", "sum", "has", "for", "over", "by", "min", "risk", "any", "undecided", "contains", "at"],
    *["guess", "event", "patient", "loss", "power", "grades", "rulegen", "cases"],
    *["\x85", "\u2028", "\ufeff", "\xa0", "😀", "e\u0301", "x" * 1100],
]
texts = st.sampled_from(AWKWARD) | st.text(max_size=6) | st.sampled_from("abcdef")
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 9).map(float)
sizes = numbers.map(abs)
comments = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" #"), max_size=6).map(str.rstrip)
phrases = texts.filter(str.strip)
zones = st.none() | st.integers(-700, 700).map(lambda minutes: datetime.timezone(datetime.timedelta(minutes=minutes)))
times = st.datetimes(datetime.datetime(2, 1, 1), datetime.datetime(9998, 1, 1), timezones=zones)
shares = st.dictionaries(texts, st.floats(0, 1), max_size=2).map(lambda shares: tuple(shares.items()))
LITERALS = {"number": numbers, "date": st.dates(), "time": times, "text": phrases}
BOUNDS = LITERALS | {"time": st.datetimes(datetime.datetime(2, 1, 1))}
INPUT_KINDS = [*LITERALS, "category", "category", "set"]
OUTPUT_KINDS = ["number", "category", "sum", "risk", "set"]


def tuples(items, min_size=0, max_size=3, **options):
    return st.lists(items, min_size=min_size, max_size=max_size, **options).map(tuple)


def maybe(strategy):
    return st.none() | strategy


def ends(values):
    return st.tuples(values, values).map(sorted).map(tuple)


words = tuples(texts, unique=True)
designs = st.builds(m.Design, words, words, *[maybe(texts)] * 8, maybe(numbers), words)
options = tuples(st.tuples(texts, texts), unique_by=lambda pair: pair[0])
figures = tuples(st.builds(m.HeldOutFigure, texts, numbers, maybe(ends(numbers))))


def statement(kind, *arguments, **fields):
    return st.builds(kind, *arguments, **fields, comments=tuples(comments, 0, 2), remark=maybe(comments))


def values_of(declared):
    return st.sampled_from(declared.categories) if declared.categories else LITERALS[declared.kind]


def declarations(role, name, kind):
    listed = tuples(texts, 1, unique=True) if kind in ("category", "set") else st.just(())
    fields = {"categories": listed, "unit": maybe(texts)}
    fields["seen"] = maybe(st.builds(m.Seen, st.integers(0, 10**9), st.floats(0, 1), shares))
    if role is m.Input:
        fields |= {"cost": maybe(sizes), "ask": maybe(texts), "missing": tuples(texts, 0, 2)}
        if kind in ("number", "date", "time"):
            fields |= {"range": maybe(ends(BOUNDS[kind])), "usual": maybe(ends(numbers))}
    elif kind == "risk":
        fields["risk"] = st.builds(m.Risk, texts, texts) | st.builds(
            m.Risk, texts, texts, texts, st.floats(0.5, 1e9), maybe(texts)
        )
    elif kind in ("sum", "set"):
        fields |= {"adds": st.just(True), "least": maybe(numbers) if kind == "sum" else st.none()}
    if role is m.Output:
        fields |= {
            "design": maybe(designs),
            "fitted": maybe(st.builds(m.FitRecord, maybe(st.integers(0, 10**9)), texts)),
        }
    return statement(role, st.just(name), st.just("number" if kind in ("sum", "risk") else kind), **fields)


@st.composite
def expressions(draw, names, depth=2):
    choice = draw(st.integers(0, 5 if depth else 1))
    if choice < 2:
        return m.Name(draw(st.sampled_from(names))) if choice and names else m.Constant(draw(numbers))
    left, right = draw(expressions(names, depth - 1)), draw(expressions(names, depth - 1))
    if choice == 2 and not isinstance(left, m.Constant):
        return m.Negative(left)
    if choice == 3:
        moments = (m.Constant(draw(st.dates())), m.Constant(draw(times)))
        calls = [
            ("abs", (left,)),
            ("min", (left, right)),
            ("round", (left, m.Constant(2.0))),
            ("days_between", moments),
        ]
        return m.Call(*draw(st.sampled_from(calls)))
    return m.Arithmetic(left, draw(st.sampled_from("+-*/^")), right)


@st.composite
def stepped_items(draw, names):
    start, direction = float(draw(st.integers(-9, 9))), draw(st.sampled_from(["over", "under"]))
    limit = draw(maybe(st.just(start + 2.5 if direction == "over" else start - 2.5)))
    return m.Steps(draw(numbers), draw(st.floats(0.1, 9)), draw(expressions(names)), direction, start, limit)


@st.composite
def text_tests(draw, name):
    comparator = draw(st.sampled_from(["=", "!=", "in", "not in", "starts with", "contains"]))
    return m.TextTest(name, comparator, draw(tuples(phrases, 1, 3 if comparator.endswith("in") else 1)))


@st.composite
def conditions(draw, declared, names, depth=2, former=False):
    choice, subject = draw(st.integers(0, 7 if depth else 4)), draw(st.sampled_from(declared))
    if choice > 4:
        parts = draw(tuples(conditions(declared, names, depth - 1, former), 2))
        return [m.And(parts), m.Or(parts), m.Not(parts[0])][choice - 5]
    if choice == 4:
        signs, sides = st.sampled_from(["<", "<="]), expressions(names)
        return draw(st.builds(m.Between, sides, signs, sides, signs, sides))
    if choice == 3 and isinstance(subject, m.Input):
        return m.IsMissing(subject.name, draw(st.booleans()))
    if isinstance(subject, m.Let):
        return m.Holds(subject.name)
    if subject.kind == "set":
        return m.Has(subject.name, draw(values_of(subject)))
    if subject.kind == "text":
        return m.TextTest(subject.name, "contains", ("a",)) if former else draw(text_tests(subject.name))
    others = [one for one in declared if getattr(one, "kind", "") == "category" and one.name not in subject.categories]
    if choice == 1 and subject.kind == "category" and others and not former:
        return m.Same(m.Name(subject.name), m.Name(others[-1].name), draw(st.booleans()))
    if choice == 2:
        return m.Member(subject.name, draw(tuples(values_of(subject), 1)), draw(st.booleans()))
    signs = ["=", "!="] if subject.kind == "category" else ["=", "!=", "<", "<=", ">", ">="]
    return m.Compare(m.Name(subject.name), draw(st.sampled_from(signs)), m.Constant(draw(values_of(subject))))


def evidence(former):
    tallies = st.builds(
        m.Tally, st.integers(5, 10**9), maybe(st.integers(0, 5)), maybe(sizes), maybe(st.integers(0, 5))
    )
    changes = tuples(st.builds(m.Change, former, maybe(former), tallies, tallies), 0, 2)
    return st.builds(m.Evidence, tallies, maybe(tallies), shares, changes, texts, maybe(st.floats(0, 1)))


def fact_values(declared):
    if declared.kind == "set":
        return tuples(values_of(declared), unique=True)
    takes_limit = declared.kind == "number" and isinstance(declared, m.Input)
    return values_of(declared) | st.sampled_from(["<0.01", ">= 90"]) if takes_limit else values_of(declared)


def facts(declared, min_size, may_be_undecided=False):
    wrap = maybe if may_be_undecided else lambda values: values
    pairs = st.one_of([st.tuples(st.just(one.name), wrap(fact_values(one))) for one in declared])
    unique = tuples(pairs, min_size, unique_by=lambda pair: pair[0])
    return unique.map(lambda pairs: tuple(sorted(pairs, key=lambda pair: pair[1] is None)))


def conclusions(output, numeric):
    if output.categories:
        return values_of(output).map(m.Constant)
    return expressions(numeric) | stepped_items(numeric) if output.adds else expressions(numeric)


def signs(output):
    return st.sampled_from(["+=", "-="] if output.is_sum else ["+="] if output.adds else ["="])


@st.composite
def rulebases(draw):
    names = iter(draw(st.lists(texts.filter(lambda name: name != m.OTHERWISE), min_size=16, max_size=16, unique=True)))

    def declare(role, kinds, count):
        return tuple(draw(declarations(role, next(names), draw(st.sampled_from(kinds)))) for _ in range(count))

    inputs, undeclared = declare(m.Input, INPUT_KINDS, 4), declare(m.Input, INPUT_KINDS, 1)
    outputs = declare(m.Output, OUTPUT_KINDS, 2)
    guesses = tuples(st.tuples(st.sampled_from([one.name for one in inputs]), numbers), unique_by=lambda pair: pair[0])
    outputs = tuple(replace(one, guesses=draw(guesses)) if one.is_sum else one for one in outputs)
    readable, numeric, lets, written = list(inputs), [one.name for one in inputs if one.kind == "number"], [], []
    for output in outputs:
        lets.append(draw(statement(m.Let, st.just(next(names)), expressions(numeric))))
        numeric = [*numeric, lets[-1].name]
        lets.append(draw(statement(m.Let, st.just(next(names)), conditions(readable, numeric, 1))))
        readable = [*readable, lets[-1]]
        former = conditions([*inputs, *undeclared], numeric, 1, former=True)
        extras = {"evidence": maybe(evidence(former)), "note": maybe(texts), "sign": signs(output)}
        for label in [next(names), next(names), *([] if output.adds else [m.OTHERWISE])]:
            tests = st.just(()) if label == m.OTHERWISE else tuples(conditions(readable, numeric), int(not output.adds))
            concluded = conclusions(output, numeric)
            written.append([draw(statement(m.Rule, st.just(label), tests, st.just(output.name), concluded, **extras))])
        readable = [*readable, output]
    if (first := written[0][0]).conditions:
        second = {"conclusion": draw(conclusions(outputs[1], [])), "sign": draw(signs(outputs[1]))}
        bare = {"evidence": None, "note": None, "comments": (), "remark": None}
        written[0].append(replace(first, output=outputs[1].name, **second, **bare))
    return m.Rulebase(
        inputs,
        outputs,
        tuple(draw(st.permutations(lets))),
        tuple(rule for rules in draw(st.permutations(written)) for rule in rules),
        draw(tuples(statement(m.Example, texts, facts(inputs, 0), facts(outputs, 1, may_be_undecided=True)), 0, 2)),
        title=draw(maybe(texts)),
        missing=draw(maybe(tuples(texts))),
        origin=draw(maybe(st.builds(m.Origin, st.integers(0, 10**9), tuples(texts), texts, maybe(texts)))),
        provenance=draw(maybe(st.builds(m.Provenance, texts, options))),
        performance=draw(maybe(st.builds(m.Performance, texts, figures, texts))),
        approval=draw(maybe(st.builds(m.Approval, texts, st.dates(), texts))),
        comments=draw(tuples(comments)),
        closing_comments=draw(tuples(comments)),
    )
