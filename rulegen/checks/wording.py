"""Words that several findings share."""

from collections.abc import Sequence

from rulegen.engine.case.wording import listed
from rulegen.model import OTHERWISE, Node
from rulegen.model.text import name_text, node_text, value_text
from rulegen.solver.witness import Case

MOST_NAMED = 8
MOST_VALUES = 20
LONGEST_EXCERPT = 200  # characters


def rule_name(rule_id: str) -> str:
    return rule_id if rule_id == OTHERWISE else f"rule {name_text(rule_id)}"


def some_of(words: Sequence[str]) -> str:
    return listed(words, most=MOST_NAMED - 1)


def node_excerpt(node: Node) -> str:
    text = node_text(node)
    return text if len(text) <= LONGEST_EXCERPT else text[:LONGEST_EXCERPT] + "…"


def case_text(case: Case) -> str:
    """A case in words, cut short if it is long."""
    values = [f"{name_text(name)} = {value_text(value)}" for name, value in case.items()]
    more = f" and {len(values) - MOST_VALUES} more values" if len(values) > MOST_VALUES else ""
    return ", ".join(values[:MOST_VALUES]) + more or "an empty case"
