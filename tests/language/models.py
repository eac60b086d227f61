"""A hypothesis strategy for sound rulebases that use every field of the model, with awkward names and values."""

from hypothesis import strategies as st

from rulegen import model as m
from rulegen.model.text import KEYWORDS

AWKWARD = [
    *sorted(KEYWORDS),
    *["no", "on", "010", "1e3", "-1", "~", "null", "", " a ", "a: b", "a #b", "- a", "? a", "*a", "{a}", "<<", "="],
    *["right", "stale", "seal", "by", "IF", "ın", "İs", "T4 (total)", "a and b", "\\", "`", '"', "'", "a\r\nb"],
    *["\x85", "\u2028", "\ufeff", "\xa0", "😀", "e\u0301", "x" * 1100],
]
texts = st.sampled_from(AWKWARD) | st.text(max_size=6) | st.sampled_from("abcdef")
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 9).map(float)
sizes = numbers.map(abs)
comments = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" #"), max_size=6).map(str.rstrip)
LITERALS = {"number": numbers, "date": st.dates(), "category": texts}


def tuples(items, min_size=0, max_size=3, **options):
    return st.lists(items, min_size=min_size, max_size=max_size, **options).map(tuple)


def maybe(strategy):
    return st.none() | strategy


def ends(values):
    return st.tuples(values, values).map(sorted).map(tuple)


def statement(kind, *arguments, **fields):
    return st.builds(kind, *arguments, **fields, comments=tuples(comments, 0, 2), remark=maybe(comments))


def values_of(declared):
    return st.sampled_from(declared.categories) if declared.kind == "category" else LITERALS[declared.kind]


def declarations(role, name, kind):
    fields = {"categories": tuples(texts, 1, unique=True) if kind == "category" else st.just(()), "unit": maybe(texts)}
    if role is m.Input:
        fields |= {"cost": maybe(sizes), "ask": maybe(texts)}
        fields |= {} if kind == "category" else {"range": maybe(ends(LITERALS[kind])), "usual": maybe(ends(numbers))}
    return statement(role, st.just(name), st.just(kind), **fields)


@st.composite
def expressions(draw, names, depth=2):
    choice = draw(st.integers(0, 3 if depth else 1))
    if choice < 2:
        return m.Name(draw(st.sampled_from(names))) if choice and names else m.Constant(draw(numbers))
    left, right = draw(expressions(names, depth - 1)), draw(expressions(names, depth - 1))
    if choice == 2 and not isinstance(left, m.Constant):
        return m.Negative(left)
    return m.Arithmetic(left, draw(st.sampled_from("+-*/")), right)


@st.composite
def conditions(draw, declared, names, depth=2):
    choice, subject = draw(st.integers(0, 7 if depth else 4)), draw(st.sampled_from(declared))
    if choice > 4:
        parts = draw(tuples(conditions(declared, names, depth - 1), 2))
        return [m.And(parts), m.Or(parts), m.Not(parts[0])][choice - 5]
    if choice == 4:
        signs, sides = st.sampled_from(["<", "<="]), expressions(names)
        return draw(st.builds(m.Between, sides, signs, sides, signs, sides))
    if choice == 3 and isinstance(subject, m.Input):
        return m.IsMissing(subject.name, draw(st.booleans()))
    if choice == 2:
        return m.Member(subject.name, draw(tuples(values_of(subject), 1)), draw(st.booleans()))
    signs = ["=", "!="] if subject.kind == "category" else ["=", "!=", "<", "<=", ">", ">="]
    return m.Compare(m.Name(subject.name), draw(st.sampled_from(signs)), m.Constant(draw(values_of(subject))))


def evidence(former):
    tallies = st.builds(m.Tally, st.integers(5, 10**9), maybe(st.integers(0, 5)), maybe(sizes))
    shares = st.dictionaries(texts, st.floats(0, 1), max_size=2).map(lambda shares: tuple(shares.items()))
    changes = tuples(st.builds(m.Change, former, maybe(former), tallies, tallies), 0, 2)
    return st.builds(m.Evidence, tallies, maybe(tallies), shares, changes, texts)


def facts(declared, min_size):
    pairs = st.one_of([st.tuples(st.just(one.name), values_of(one)) for one in declared])
    return tuples(pairs, min_size, unique_by=lambda pair: pair[0])


@st.composite
def rulebases(draw):
    names = iter(draw(st.lists(texts, min_size=13, max_size=13, unique=True)))

    def declare(role, kinds, count):
        return tuple(draw(declarations(role, next(names), draw(st.sampled_from(kinds)))) for _ in range(count))

    inputs, undeclared = declare(m.Input, list(LITERALS), 3), declare(m.Input, list(LITERALS), 1)
    outputs = declare(m.Output, ["number", "category"], 2)
    readable, numeric, lets, rules = list(inputs), [one.name for one in inputs if one.kind == "number"], [], []
    for output in outputs:
        lets.append(draw(statement(m.Let, st.just(next(names)), expressions(numeric))))
        numeric = [*numeric, lets[-1].name]
        conclusions = expressions(numeric) if output.kind == "number" else values_of(output).map(m.Constant)
        extras = {"evidence": maybe(evidence(conditions([*inputs, *undeclared], numeric, 1))), "note": maybe(texts)}
        for label in dict.fromkeys([next(names), next(names), m.OTHERWISE]):
            tests = st.just(()) if label == m.OTHERWISE else tuples(conditions(readable, numeric), 1)
            rules.append(draw(statement(m.Rule, st.just(label), tests, st.just(output.name), conclusions, **extras)))
        readable = [*readable, output]
    return m.Rulebase(
        inputs,
        outputs,
        tuple(draw(st.permutations(lets))),
        tuple(draw(st.permutations(rules))),
        draw(tuples(statement(m.Example, texts, facts(inputs, 0), facts(outputs, 1)), 0, 2)),
        title=draw(maybe(texts)),
        missing=draw(maybe(tuples(texts))),
        origin=draw(maybe(st.builds(m.Origin, st.integers(0, 10**9), tuples(texts), texts))),
        approval=draw(maybe(st.builds(m.Approval, texts, st.dates(), texts))),
        comments=draw(tuples(comments)),
        closing_comments=draw(tuples(comments)),
    )
