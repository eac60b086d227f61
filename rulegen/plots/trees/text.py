"""A tree and its work as plain text."""

from collections.abc import Iterator

from rulegen.learning.objectives.targets import ABSOLUTE, ENTROPY, GAIN_RATIO, GINI, MAJORITY, PURE, SQUARED
from rulegen.model.text import name_text, node_text, plural, value_text
from rulegen.plots.trees.nodes import Branch, Candidate, Node
from rulegen.report.wording import amount

MOST_CLASSES = 6
REMAINING = {
    ENTROPY: "average disorder",
    GAIN_RATIO: "average disorder",
    GINI: "average Gini",
    SQUARED: "mean squared error",
    ABSOLUTE: "mean absolute error",
    PURE: "share in mixed branches",
    MAJORITY: "share wrong",
}


def prediction_text(branch: Branch) -> str:
    return value_text(branch.prediction) if isinstance(branch.prediction, str) else amount(branch.prediction)


def cases_text(branch: Branch) -> str:
    """`5 no, 3 yes`"""
    if not branch.counts:
        return plural(branch.cases, "case")
    counts = sorted(branch.counts.items(), key=lambda pair: -pair[1])
    rest = [f"{sum(count for _, count in counts[MOST_CLASSES:]):,} others"] * (len(counts) > MOST_CLASSES)
    return ", ".join([*(f"{count:,} {value_text(name)}" for name, count in counts[:MOST_CLASSES]), *rest])


def condition_text(branch: Branch) -> str:
    return "all cases" if branch.condition is None else node_text(branch.condition)


def tree_lines(root: Node, target: str, depth: int) -> Iterator[str]:
    pending = [(root, "", "")]
    while pending:
        node, twig, indent = pending.pop()
        conclusion = "" if node.children else f" → {name_text(target)} = {prediction_text(node)}"
        hidden = " …" if node.children and node.depth >= depth else ""
        yield f"{twig}{condition_text(node)}{conclusion}  ({cases_text(node)}){hidden}"
        for place, child in enumerate(() if hidden else reversed(node.children)):
            pending.append((child, indent + ("├── " if place else "└── "), indent + ("│   " if place else "    ")))


def work_lines(root: Node, depth: int) -> Iterator[str]:
    path: list[str] = []
    for node in root.walk(depth - 1):
        path[node.depth :] = [condition_text(node)]
        if node.children:
            yield f"\nAt {' and '.join(path[1:] or path)}: {_described(node)}"
            for candidate in node.candidates:
                yield from _candidate_lines(candidate, node.grown.learner.settings.criterion)


def _described(branch: Branch) -> str:
    if branch.counts:
        return f"{cases_text(branch)}; entropy {branch.disorder:.3f}"
    return f"{cases_text(branch)}; predicts {prediction_text(branch)}, mean loss {amount(branch.disorder)}"


def _candidate_lines(candidate: Candidate, criterion: int) -> Iterator[str]:
    if criterion in (SQUARED, ABSOLUTE):
        scores = [f"{REMAINING[criterion]} {amount(candidate.remaining)}", f"gain {amount(candidate.gain)}"]
    else:
        cases = sum(branch.cases for branch in candidate.branches)
        scores = [f"{REMAINING[criterion]} {candidate.remaining:.3f}", f"gain {round(candidate.gain, 3) + 0:.3f}"]
        scores += [] if candidate.gain_ratio is None else [f"gain ratio {candidate.gain_ratio:.3f}"]
        scores += [f"{candidate.pure:,} in pure branches", f"{candidate.majority:,} of {cases:,} right by majority"]
    best_of = f" (the best of {candidate.cuts:,} cuts)" if candidate.cuts > 1 else ""
    yield f"  {name_text(candidate.column)}{best_of}: {', '.join(scores)}{'  ← chosen' * candidate.chosen}"
    yield from (f"      {condition_text(branch)}: {_described(branch)}" for branch in candidate.branches)
