"""A tree as boxes and branches, in SVG and in Graphviz DOT."""

from rulegen.model.text import name_text
from rulegen.plots.trees.nodes import Node
from rulegen.plots.trees.text import cases_text, condition_text, prediction_text
from rulegen.report.canvas import FAINT, LETTER_WIDTH, Canvas, Svg, colour, printable

ROW = 96
BOX_HEIGHT = 42
GAP = 14
LONGEST = 44  # letters in a label


def _heading(node: Node, depth: int) -> str:
    if node.column is None:
        return prediction_text(node)
    return node.column + ("?" if node.depth < depth else "? …")


def _branch_label(node: Node, parent: Node) -> str:
    return condition_text(node).removeprefix(name_text(parent.column or "") + " ").removeprefix("= ")


def tree_svg(root: Node, target: str, depth: int) -> Svg:
    """The tree as a picture, with the leaves side by side, and each other node over the middle of its children."""
    nodes = list(root.walk(depth))
    classes = root.grown.learner.objective.classes
    shown = {node.number: node.children if node.depth < depth else () for node in nodes}
    labels = {
        child.number: printable(_branch_label(child, node), LONGEST) for node in nodes for child in shown[node.number]
    }
    lines = {
        node.number: [printable(text, LONGEST) for text in (_heading(node, depth), cases_text(node))] for node in nodes
    }
    widths = {number: 18 + LETTER_WIDTH * max(map(len, texts)) for number, texts in lines.items()}

    room: dict[int, float] = {}
    for node in reversed(nodes):
        own = max(widths[node.number], LETTER_WIDTH * len(labels.get(node.number, ""))) + GAP
        room[node.number] = max(own, sum(room[child.number] for child in shown[node.number]))
    middle = {root.number: GAP + room[root.number] / 2}
    for node in nodes:
        left = middle[node.number] - sum(room[child.number] for child in shown[node.number]) / 2
        for child in shown[node.number]:
            middle[child.number] = left + room[child.number] / 2
            left += room[child.number]

    height = ROW * max(node.depth for node in nodes) + BOX_HEIGHT + 2 * GAP
    canvas = Canvas(room[root.number] + 2 * GAP, height, f"Decision tree for {target}")
    for node in nodes:
        x = middle[node.number]
        top = GAP + ROW * node.depth
        width = widths[node.number]
        for child in shown[node.number]:
            fork = top + BOX_HEIGHT + 14
            across = middle[child.number]
            canvas.line([(x, top + BOX_HEIGHT), (x, fork), (across, fork), (across, top + ROW)])
            canvas.add("rect", x=across - 4, y=fork + 11, width=8, height=18, fill="white")
            canvas.text(across, fork + 24, labels[child.number])
        tint = FAINT if node.column else colour(classes.index(node.prediction) if classes else 0)
        box = {"x": x - width / 2, "y": top, "width": width, "height": BOX_HEIGHT, "rx": 2 if node.column else 12}
        canvas.add("rect", **box, fill=tint, fill_opacity=0.16, stroke=tint)
        canvas.text(x, top + 17, lines[node.number][0], font_weight="bold")
        canvas.text(x, top + 33, lines[node.number][1])
    return canvas.svg()


def tree_dot(root: Node, depth: int) -> str:
    def label(*texts: str) -> str:
        escaped = (printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for text in texts)
        return 'label="' + "\\n".join(escaped) + '"'

    lines = ["digraph tree {", '  node [shape=box, fontname="Helvetica"];', '  edge [fontname="Helvetica"];']
    for node in root.walk(depth):
        style = "" if node.column else ", style=rounded"
        lines.append(f"  n{node.number} [{label(_heading(node, depth), cases_text(node))}{style}];")
        for child in node.children if node.depth < depth else ():
            lines.append(f"  n{node.number} -> n{child.number} [{label(_branch_label(child, node))}];")
    return "\n".join([*lines, "}", ""])
