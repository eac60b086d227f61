"""Digests of a rulebase's logic, which show when evidence or a fit is stale, or an approval is void.

Seals are saved in users' files, so what goes into them is part of the file format.
"""

from hashlib import sha256
from typing import Literal

from rulegen.model.contents import Contents
from rulegen.model.statements import Input, Let, Output, Rule, names_read
from rulegen.model.text import guess_text, logic_text, name_text, node_text, number_text, quoted, set_text, type_text

ApprovalState = Literal["none", "approved", "void"]


def _definition(rulebase: Contents, name: str) -> str:
    """The text of all that gives a name its meaning, which leaves out comments, notes, ids, costs and questions."""
    declaration = rulebase.declared[name]
    if isinstance(declaration, Let):
        return f"let {name_text(name)} = {node_text(declaration.expression)}"
    categories, unit = set_text(tuple(sorted(declaration.categories))), quoted(declaration.unit or "")
    heading = f"{name_text(name)}: {declaration.kind} {categories} {unit}"
    if isinstance(declaration, Input):
        markers = f" missing {set_text(tuple(sorted(declaration.missing)))}" if declaration.missing else ""
        return f"input {heading} {set_text(declaration.range or ())}{markers}"
    if declaration.adds or declaration.risk:
        heading += f" {type_text(declaration)}"
    if declaration.least is not None:
        heading += f" at least {number_text(declaration.least)}"
    guesses = [guess_text(*guess) for guess in sorted(declaration.guesses)]
    return "\n".join([f"output {heading}", *guesses, *map(logic_text, rulebase.rules_for[name])])


def _digest(lines: list[str], length: int) -> str:
    return sha256("\n".join(lines).encode()).hexdigest()[:length]


def logic_seal(rulebase: Contents) -> str:
    """The seal of an approval: it changes with anything that could change an answer."""
    lines = [_definition(rulebase, name) for name in sorted(rulebase.declared)]
    if rulebase.missing is not None:
        lines.append(f"missing {set_text(tuple(sorted(rulebase.missing)))}")
    return _digest(lines, 32)


def performance_seal(rulebase: Contents) -> str:
    """The seal of held-out figures: over every output and let, but not the units and ranges of inputs."""
    return _digest([_definition(rulebase, name) for name in sorted(rulebase.uses)], 8)


def has_stale_performance(rulebase: Contents) -> bool:
    return rulebase.performance is not None and rulebase.performance.seal != performance_seal(rulebase)


def fit_seal(rulebase: Contents, output: str) -> str:
    """The seal of a fit: over an output's event, horizon and rules, and the items or groups that those read.

    Guesses, units and the order of a sum's items are left out, as they change no answer. It ends with `numbers_seal`.
    """
    lines = []
    for name in sorted(rulebase.behind(output) & rulebase.uses.keys()):
        declared = rulebase.declared[name]
        if not isinstance(declared, Output):
            lines.append(_definition(rulebase, name))
            continue
        rules = list(map(logic_text, rulebase.rules_for[name]))
        floor = "" if declared.least is None else f" at least {number_text(declared.least)}"
        lines.append(f"output {name_text(name)}: {type_text(declared)}{floor}")
        lines += sorted(rules) if declared.adds else rules
    return _digest(lines, 8) + numbers_seal(rulebase, output)


def numbers_seal(rulebase: Contents, output: str) -> str:
    """A seal of an output's own conclusions, which tells a risk that was retyped from one that was left behind."""
    return "-" + _digest(sorted(node_text(rule.conclusion) for rule in rulebase.rules_for[output]), 4)


def has_stale_fit(rulebase: Contents, output: Output) -> bool:
    return output.fitted is not None and output.fitted.seal != fit_seal(rulebase, output.name)


def is_approved(rulebase: Contents) -> bool:
    return rulebase.approval is not None and rulebase.approval.seal == logic_seal(rulebase)


def approval_state(rulebase: Contents) -> ApprovalState:
    """Whether the rules have no approval, one that holds, or one that a later edit made void."""
    return "approved" if is_approved(rulebase) else "void" if rulebase.approval else "none"


def rule_seals(rulebase: Contents, output: str) -> list[str]:
    """A seal for each of an output's rules. Where rules add, none depends on those above it."""
    rules = rulebase.rules_for[output]
    declared = rulebase.declared.get(output)
    if isinstance(declared, Output) and declared.adds:
        return [_list_seals(rulebase, (rule,))[0] for rule in rules]
    return _list_seals(rulebase, rules)


def _list_seals(rulebase: Contents, rules: tuple[Rule, ...]) -> list[str]:
    """A seal for each rule of a list: over the rule, those above it, and the lets and outputs that they read."""
    digest = sha256()
    seals = []
    seen: set[str] = set()
    for rule in rules:
        fresh = rulebase.behind(*set(names_read(rule)) - seen) - seen
        seen |= fresh
        derived = [_definition(rulebase, name) for name in sorted(fresh) if name in rulebase.uses]
        digest.update("\n".join([*derived, logic_text(rule), ""]).encode())
        seals.append(digest.hexdigest()[:8])
    return seals


def stale_rules(rulebase: Contents) -> list[Rule]:
    """The rules whose evidence was counted under other logic."""
    return [
        rule
        for output, rules in rulebase.rules_for.items()
        if any(rule.evidence for rule in rules)
        for rule, seal in zip(rules, rule_seals(rulebase, output), strict=True)
        if rule.evidence and rule.evidence.seal != seal
    ]
