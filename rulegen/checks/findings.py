"""What `check` reports, and the words that several findings share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rulegen.engine.case.wording import listed
from rulegen.errors import Diagnostic
from rulegen.model import OTHERWISE, Condition, Node
from rulegen.model.seals import ApprovalState
from rulegen.model.text import name_text, node_text, value_text
from rulegen.solver.witness import Case, case_as_json

Severity = Literal["error", "warning", "note"]
SEVERITIES: dict[str, Severity] = {
    "load": "error",
    "impossible": "error",
    "shadowed": "error",
    "risk": "error",
    "example": "error",
    "void-approval": "error",
    "outdated-risk": "error",
    "redundant": "warning",
    "vacuous": "warning",
    "gap": "warning",
    "unreachable": "warning",
    "cut": "warning",
    "arithmetic": "warning",
    "guess": "warning",
    "unused": "warning",
    "stale": "warning",
    "overlap": "note",
    "undecided": "note",
}

MOST_NAMED = 8
MOST_VALUES = 20
LONGEST_EXCERPT = 200  # characters


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding(Diagnostic):
    """`names` are the rules or declarations concerned, the chief one first. `case` is one that shows the fault."""

    kind: str
    names: tuple[str, ...] = ()
    condition: Condition | None = None  # where the finding is about one part of a rule
    case: Case | None = None
    count: int | None = None  # of the cases in the data

    @property
    def severity(self) -> Severity:
        return SEVERITIES[self.kind]

    def to_dict(self) -> dict[str, Any]:
        place = self.span and {"file": self.span.file, "line": self.span.line, "column": self.span.column}
        words = {"severity": self.severity, "kind": self.kind, "message": self.message, "help": self.help}
        case = None if self.case is None else case_as_json(self.case)
        subject = {"names": list(self.names), "condition": self.condition and node_text(self.condition)}
        return {**words, "place": place, **subject, "case": case, "count": self.count}


@dataclass(frozen=True, slots=True)
class Findings:
    """All that a check found, errors first."""

    found: tuple[Finding, ...]
    approval: ApprovalState

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    @property
    def complete(self) -> bool:
        """False where some question was beyond the reasoner, so that a mistake could have been missed."""
        return all(finding.kind != "undecided" for finding in self)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity == severity for finding in self)

    def passed(self, strict: bool = False) -> bool:
        return not self.count("error") and not (strict and self.count("warning"))

    def to_dict(self, strict: bool = False) -> dict[str, Any]:
        verdict = {"passed": self.passed(strict), "complete": self.complete, "approval": self.approval}
        return {**verdict, "findings": [finding.to_dict() for finding in self]}


def rule_name(rule_id: str) -> str:
    return rule_id if rule_id == OTHERWISE else f"rule {name_text(rule_id)}"


def first_few(words: Sequence[str]) -> str:
    return listed(words, most=MOST_NAMED - 1)


def node_excerpt(node: Node) -> str:
    text = node_text(node)
    return text if len(text) <= LONGEST_EXCERPT else text[:LONGEST_EXCERPT] + "…"


def case_text(case: Case) -> str:
    """A case in words, cut short if it is long."""
    values = [f"{name_text(name)} = {value_text(value)}" for name, value in case.items()]
    more = f" and {len(values) - MOST_VALUES} more values" if len(values) > MOST_VALUES else ""
    return ", ".join(values[:MOST_VALUES]) + more or "an empty case"
