"""The pictures by which a risk or a predicted number is judged. Each draws all that it is given, and no more."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from rulegen.report.canvas import (
    FAINT,
    INK,
    LINE_HEIGHT,
    PANEL,
    Axis,
    Canvas,
    Chart,
    Layout,
    Svg,
    colour,
    percent_text,
    printable,
)
from rulegen.report.parts import Figure
from rulegen.statistics import DecisionCurve, Floats, Group

DASHES = ("none", "7 3", "2 2", "9 3 2 3")  # lines differ by more than colour, for print and for colour blindness
SURVIVAL = Layout(
    620, 290, left=190, right=596, top=10, bottom=236, title_at=140, key=(14, 316), key_letters=20, has_heading=False
)


class RiskCurve(NamedTuple):
    """A group's risk by each of `times`, and its number at risk at each tick of the axis.

    With no `times` it has no line. `at_horizon` is its risk by then, if it was followed so long.
    """

    label: str
    times: Floats
    risks: Floats
    at_risk: Sequence[str]
    at_horizon: float | None


class Spread(NamedTuple):
    """The means of a group of cases, and how far its whisker reaches each way."""

    predicted: float
    actual: float
    deviation: float


def roc_plot(false_positives: Floats, sensitivities: Floats, cut: tuple[float, float] | None) -> Svg:
    axes = Axis.of_shares("1 − specificity"), Axis.of_shares("Sensitivity")
    chart = Chart("ROC curve", *axes, key_lines=3, layout=PANEL)
    _curve(chart, 0, "The rules", zip(false_positives, sensitivities, strict=True))
    _guide(chart, 1, "Chance", [(0, 0), (1, 1)])
    if cut:
        for x, y in ((chart.x(cut[0]), chart.y(cut[1])), chart.key(2, "The cut")):
            chart.add("circle", cx=x, cy=y, r=5, fill="white", stroke=INK, stroke_width=2)
    return chart.svg()


def calibration_plot(groups: Sequence[Group]) -> Svg:
    points = [(group.predicted, group.observed) for group in groups if group.predicted is not None and group.observed]
    highest = max((max(predicted, observed.interval[1]) for predicted, observed in points), default=1)
    across = Axis.of_shares("Predicted risk", highest)
    chart = Chart("Calibration", across, Axis.of_shares("Observed risk", highest), key_lines=3, layout=PANEL)
    _guide(chart, 1, "Perfect agreement", [(0, 0), (across.high, across.high)])
    for predicted, observed in points:
        _whisker(chart, chart.x(predicted), chart.y(observed.value), *map(chart.y, observed.interval))
    x, y = chart.key(0, "A group, with its 95% interval")
    _whisker(chart, x, y, y - 7, y + 7)
    return chart.svg()


def decision_plot(curve: DecisionCurve) -> Svg:
    highest = max(float(curve.treat_all.max()), float(curve.net_benefit.max()), 0.001)
    across = Axis.between("Risk from which one would act", 0, float(curve.threshold[-1]), percent_text)
    up = Axis.between("Net benefit per 100 cases", -0.2 * highest, 1.1 * highest, lambda share: f"{100 * share:.6g}")
    chart = Chart("Decision curve", across, up, key_lines=3, layout=PANEL)
    _guide(chart, 2, "Act on none", [(0, 0), (across.high, 0)])
    for line, (name, benefits) in enumerate(
        {"Act by the risks": curve.net_benefit, "Act on all": curve.treat_all}.items()
    ):
        in_view = benefits >= up.low
        in_view[1:] |= in_view[:-1].copy()  # with the step by which it leaves the plot
        _curve(chart, line, name, zip(curve.threshold[in_view], benefits[in_view], strict=True))
    return chart.svg()


def survival_plot(title: str, curves: Sequence[RiskCurve], time: Axis, horizon: float) -> Svg:
    """Curves that rise with the risk, over the numbers at risk."""
    highest = max(float(curve.risks.max(initial=curve.at_horizon or 0)) for curve in curves)
    up = Axis.of_shares("Have had the event", highest)
    chart = Chart(title, time, up, key_lines=len(curves) + 1, layout=SURVIVAL)
    if horizon <= time.high:
        chart.line([(chart.x(horizon), SURVIVAL.top), (chart.x(horizon), SURVIVAL.bottom)], stroke_dasharray="3 3")
    chart.text(2, SURVIVAL.key[1] - LINE_HEIGHT + 4, "Number at risk", "start", font_weight="bold")
    for line, curve in enumerate(curves):
        _, y = _curve(chart, line, curve.label, [(0, 0), *zip(curve.times, curve.risks, strict=True)])
        if curve.at_horizon is not None:
            chart.add("circle", cx=chart.x(horizon), cy=chart.y(curve.at_horizon), r=3.5, fill=colour(line))
        for (tick, _), number in zip(time.ticks, curve.at_risk, strict=True):
            chart.text(chart.x(tick), y + 4, number)
    return chart.svg()


def forest_plot(name: str, centres: Sequence[Figure], overall: Sequence[Figure]) -> Svg:
    """A line for each centre, then a diamond for the pooled figure and a bar for the range at a new centre."""
    lines = [*centres, *overall]
    ends = [end for each in lines[: len(centres) + 1] for end in _ends(each)]  # the range alone may run off the axis
    margin = (max(ends) - min(ends) or 1) / 8
    axis = Axis.between(name, min(ends) - margin, max(ends) + margin)
    x = axis.scale(150, 460)
    bottom = LINE_HEIGHT * (len(lines) + 1)
    canvas = Canvas(620, bottom + 46, f"{name}, by centre")
    for place, figure in enumerate(lines):
        value, (low, high) = figure.value or 0, _ends(figure)
        y = LINE_HEIGHT * (place + 1) - 4
        weight = "normal" if place < len(centres) else "bold"
        canvas.text(2, y + 4, printable(figure.name, 21), "start", font_weight=weight)
        canvas.text(
            618, y + 4, str(figure) if place <= len(centres) else figure.interval_text, "end", font_weight=weight
        )
        if place < len(centres):
            canvas.line([(x(low), y), (x(high), y)], colour(0), stroke_width=1.2)
            canvas.add("circle", cx=x(value), cy=y, r=3.5, fill=colour(0))
        elif place == len(centres):
            canvas.line([(x(value), 4), (x(value), bottom)], stroke_dasharray="3 3")
            canvas.line([(x(low), y), (x(value), y - 6), (x(high), y), (x(value), y + 6), (x(low), y)], INK)
        else:
            canvas.line([(x(low), y), (x(high), y)], colour(1), stroke_width=4)
    canvas.line([(x(axis.low), bottom), (x(axis.high), bottom)], INK)
    for tick, label in axis.ticks:
        canvas.line([(x(tick), bottom), (x(tick), bottom + 5)], INK)
        canvas.text(x(tick), bottom + 19, label)
    canvas.text(305, bottom + 39, name)
    return canvas.svg()


def _ends(figure: Figure) -> tuple[float, float]:
    return figure.interval or (figure.value or 0, figure.value or 0)


def prediction_plot(name: str, groups: Sequence[Spread], predicted: Floats, actual: Floats, key: str) -> Svg:
    """A dot for each case that is given, under the groups. `key` says what their whiskers are."""
    ends = [group.actual + side * group.deviation for group in groups for side in (-1, 1)]
    values = [*ends, *(group.predicted for group in groups), *predicted.tolist(), *actual.tolist()]
    margin = (max(values) - min(values) or abs(values[0]) or 1) / 25
    limits = min(values) - margin, max(values) + margin
    label = partial(_short_text, max(map(abs, limits)))
    across, up = (Axis.between(printable(f"{side} {name}", 36), *limits, label) for side in ("Predicted", "Actual"))
    chart = Chart(f"Predicted against actual {name}", across, up, key_lines=2, layout=PANEL)
    for x, y in zip(map(chart.x, predicted.tolist()), map(chart.y, actual.tolist()), strict=True):
        chart.add("circle", cx=x, cy=y, r=1.8, fill=FAINT, fill_opacity=0.55)
    _guide(chart, 1, "Perfect agreement", [(end, end) for end in limits])
    for group in groups:
        low, high = (chart.y(group.actual + side * group.deviation) for side in (-1, 1))
        _whisker(chart, chart.x(group.predicted), chart.y(group.actual), low, high)
    x, y = chart.key(0, key)
    _whisker(chart, x, y, y - 7, y + 7)
    return chart.svg()


def _short_text(largest: float, value: float) -> str:
    """`250k` and `1.5M`, so that the ticks of a small panel have room."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value and max(size, 1e4) <= largest < 1e4 * size:
            return f"{value / size:.6g}{suffix}"
    return f"{value:.6g}"


def _curve(chart: Chart, line: int, name: str, points: Iterable[tuple[float, float]]) -> tuple[float, float]:
    return _keyed_line(
        chart, line, name, points, colour(line), stroke_width=2, stroke_dasharray=DASHES[line % len(DASHES)]
    )


def _guide(chart: Chart, line: int, name: str, points: Iterable[tuple[float, float]]) -> None:
    _keyed_line(chart, line, name, points, FAINT)


def _keyed_line(
    chart: Chart, line: int, name: str, points: Iterable[tuple[float, float]], stroke: str, **style: float | str
) -> tuple[float, float]:
    """Draw a line and its entry in the key, and return where that is."""
    x, y = chart.key(line, name)
    chart.line([(chart.x(across), chart.y(up)) for across, up in points], stroke, **style)
    chart.line([(x - 12, y), (x + 12, y)], stroke, **style)
    return x, y


def _whisker(chart: Chart, x: float, y: float, low: float, high: float) -> None:
    chart.line([(x, low), (x, high)], colour(0), stroke_width=1.2)
    chart.add("circle", cx=x, cy=y, r=3.5, fill=colour(0))
