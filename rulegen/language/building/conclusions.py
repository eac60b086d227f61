"""Trees to what a rule concludes."""

from typing import Any, cast

from lark import Tree

from rulegen.language.building.expressions import quantity
from rulegen.language.building.scope import Conclusion, Scope
from rulegen.language.literals import is_a, number_of
from rulegen.language.source import Mistake, Syntax, Word, shown
from rulegen.language.syntax.parsing import STEPPED_ITEM
from rulegen.model import Constant, Expression, Output, Steps
from rulegen.model.text import name_text


def conclusions(scope: Scope, node: Syntax) -> list[Conclusion]:
    if isinstance(node, Word) and node.text in scope.conclusions:
        return scope.conclusions[node.text]
    tree = scope.opened(node, 1)
    found: dict[object, Conclusion] = {}
    for part in cast(Tree[Any], tree).children if is_a(tree, "and") else [tree]:
        output, _, value = conclusion = _conclusion(scope, scope.opened(part, 1))
        key = (output, value) if scope.kinds[output] == "set" else output
        if found.setdefault(key, conclusion) is not conclusion:
            raise Mistake(part, f"this rule concludes {shown(output)} twice", "Keep one conclusion.")
    if isinstance(node, Word):
        scope.conclusions[node.text] = list(found.values())
    return list(found.values())


def _conclusion(scope: Scope, tree: Any) -> Conclusion:
    if not is_a(tree, "addition") and not (is_a(tree, "compare") and tree.children[1].text == "="):
        remedy = "Write it as in: risk = high, or: score += 2. Join several with 'and'."
        raise Mistake(tree, "a conclusion gives an output its value, or adds to it", remedy)
    name, sign, value = tree.children
    output = cast(Output, scope.declared[scope.name(name, Output)])
    _check_sign(output, sign)
    value = scope.opened(value, 1)
    if output.kind != "number":
        return output.name, sign.text, Constant(scope.category(output.name, value))
    return output.name, sign.text, _steps(scope, value) if is_a(value, "steps") else _number(scope, value, output.name)


def _check_sign(output: Output, sign: Word) -> None:
    name = name_text(output.name)
    if output.is_sum and sign.text == "=":
        raise Mistake(sign, f"{shown(output.name)} is a sum, which starts at 0", "Add to it with += or -=.")
    if output.kind == "set" and sign.text != "+=":
        raise Mistake(sign, f"{shown(output.name)} is an 'any of', which starts empty", "Add to it with +=.")
    if not output.adds and sign.text != "=":
        what, declaration = ("a sum", "sum") if output.kind == "number" else ("an 'any of'", "any of {…}")
        remedy = f"Write =, or declare it as: output {name}: {declaration}"
        raise Mistake(sign, f"{shown(output.name)} is not {what}, so rules cannot add to it", remedy)


def _number(scope: Scope, node: Syntax, output: str) -> Expression:
    expression, kind = quantity(scope, node)
    if kind != "number":
        raise Mistake(node, f"{shown(output)} is a number, and this is a {kind}", "Conclude a number.")
    return expression


def _steps(scope: Scope, tree: Any) -> Steps:
    amount, step, counted, direction, start, *ending = tree.children
    subject, kind = quantity(scope, counted, 2)
    if kind != "number":
        raise Mistake(counted, f"steps are counted in a number, and this is a {kind}", f"Write: {STEPPED_ITEM}")
    if number_of(step) <= 0:
        raise Mistake(step, "a step must be above zero", "To count downwards, write 'under' and 'down to'.")
    way = direction.children[0].text.casefold()
    limit = _limit(way, number_of(start), *ending) if ending else None
    return Steps(number_of(amount), number_of(step), subject, way, number_of(start), limit)


def _limit(way: str, start: float, words: Any, node: Syntax) -> float:
    limit = number_of(node)
    towards, side = ("up", "above") if way == "over" else ("down", "below")
    if words.children[0].text.casefold() != towards:
        raise Mistake(words, f"steps {way} a number go {towards}", f"Write '{towards} to'.")
    if limit == start or (limit > start) != (way == "over"):
        raise Mistake(node, "the steps end before they begin", f"End them {side} the number after '{way}'.")
    return limit
