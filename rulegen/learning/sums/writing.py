"""The items of a finished sum as rules of a rulebase."""

from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import UNCOUNTED, Draft, written
from rulegen.learning.data.decimals import tidy
from rulegen.learning.data.learned import Learned
from rulegen.learning.sums.items import Item, Stairs, Term
from rulegen.model import Arithmetic, Call, Constant, Evidence, Expression, Name, Output, Rule, Steps

BASE = "base"  # the id of the rule that a formula starts from


def written_formula(amounts: list[tuple[Item, float]], base: float, columns: list[Column], output: Output) -> Learned:
    start = Rule(BASE, (), output.name, Constant(abs(base)), sign="-=" if base < 0 else "+=")
    rules = [rule_of(item, amount, columns, output.name) for item, amount in amounts]
    paths = [item.path for item, _ in amounts if item.path]
    return Learned((output,), (start, *rules), len(paths), sum(map(len, paths)))


def rule_of(item: Item, amount: float, columns: list[Column], output: str) -> Rule:
    sides = [test.side for test in item.path or item.tests]
    tests = sorted(item.tests, key=lambda test: sides.index(test.side))
    conditions, changes = written(Draft(tuple(tests), amount, item.path), columns)
    conclusion = _amount(item.term, abs(amount), columns)
    return Rule(
        "", conditions, output, conclusion, Evidence(UNCOUNTED, changes=changes), sign="-=" if amount < 0 else "+="
    )


def _amount(term: Term | Stairs | None, size: float, columns: list[Column]) -> Expression:
    if term is None:
        return Constant(size)
    number = Name(columns[term.column].name)
    if isinstance(term, Stairs):
        limit = tidy(term.start + term.count * term.step)
        return Steps(size, abs(term.step), number, "over" if term.step > 0 else "under", term.start, limit)
    centred: Expression = Call("clip", (number, Constant(term.low), Constant(term.high)))
    if term.centre:
        centred = Arithmetic(centred, "-" if term.centre > 0 else "+", Constant(abs(term.centre)))
    return Arithmetic(Constant(size), "*", centred)
