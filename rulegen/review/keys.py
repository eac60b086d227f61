"""Stand-ins for users' names, fit for the page's ids and form fields."""

from collections import Counter
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import TypeVar

from rulegen.engine.blocks import Block
from rulegen.model import Condition, Rule
from rulegen.model.text import node_text
from rulegen.report.bands import Band, Partition

Item = TypeVar("Item")


def key(*names: str) -> str:
    return "k" + sha256(repr(names).encode()).hexdigest()[:12]


def keyed(items: Iterable[Item], names: Callable[[Item], tuple[str, ...]]) -> dict[str, Item]:
    """Each item by the key of its names. Namesakes are told apart by their order."""
    seen = Counter[tuple[str, ...]]()
    found = {}
    for item in items:
        own = names(item)
        found[key(*own, *["again"] * seen[own])] = item
        seen[own] += 1
    return found


def keyed_rules(rules: Iterable[Rule]) -> dict[str, Rule]:
    return keyed(rules, lambda rule: (rule.output, rule.id))


def condition_key(condition: Condition) -> str:
    """A key made of the condition and not of its place, so that pressing a control twice cannot touch another."""
    return key(node_text(condition))


def block_key(block: Block) -> str:
    return key("block", block.rules[0].output, *block.names)


def band_key(partition: Partition, band: Band) -> str:
    return key(*map(node_text, partition.conditions(band)))
