"""Axes, and the SVG that the pictures need. Users' text enters only through ElementTree, which escapes it."""

from collections.abc import Callable, Sequence
from colorsys import hls_to_rgb
from dataclasses import dataclass
from math import ceil, floor, log10
from xml.etree.ElementTree import Element, SubElement, tostring

from rulegen.model.text import value_text

INK = "#1f2933"
FAINT = "#9aa5b1"
# Okabe and Ito's colours, which stay apart under colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LETTER_WIDTH = 6.8
LINE_HEIGHT = 20
USUAL_TICKS = 6


def colour(place: int) -> str:
    if place < len(PALETTE):
        return PALETTE[place]
    return "#" + "".join(f"{round(255 * part):02x}" for part in hls_to_rgb(place * 0.381966 % 1, 0.4, 0.7))


def printable(text: str, most: int = 200) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else text[: most - 1] + "…"


class Svg(str):
    """A picture's source, which a notebook displays."""

    def _repr_svg_(self) -> str:
        return str(self)


class Canvas:
    def __init__(self, width: float, height: float, title: str) -> None:
        size = {"width": f"{width:.0f}", "height": f"{height:.0f}", "viewBox": f"0 0 {width:.0f} {height:.0f}"}
        font = {"font-family": "Helvetica, Arial, sans-serif", "font-size": "12"}
        self.root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", **size, **font})
        self.add("title").text = printable(title)
        self.add("rect", width=width, height=height, fill="white")

    def add(self, tag: str, **attributes: float | str) -> Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        return SubElement(self.root, tag, written)

    def text(self, x: float, y: float, words: str, anchor: str = "middle", **attributes: float | str) -> None:
        self.add("text", x=x, y=y, text_anchor=anchor, **{"fill": INK} | attributes).text = printable(words)

    def line(self, points: Sequence[tuple[float, float]], stroke: str = FAINT, **attributes: float | str) -> None:
        self.add(
            "polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), fill="none", stroke=stroke, **attributes
        )

    def svg(self) -> Svg:
        return Svg(tostring(self.root, encoding="unicode") + "\n")


def tick_text(value: float) -> str:
    return text if len(text := value_text(value)) <= 8 else f"{value:.6g}"


def percent_text(share: float) -> str:
    return f"{100 * share:.6g}%"


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on, in any decade, that is no less."""
    power = 10.0 ** floor(log10(least))
    return next((multiple * power for multiple in (1, 2, 5) if multiple * power >= least), 10 * power)


@dataclass(frozen=True)
class Axis:
    """Each tick is a place between `low` and `high`, and its label."""

    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def between(
        cls, title: str, low: float, high: float, label: Callable[[float], str] = tick_text, least_step: float = 0
    ) -> "Axis":
        step = round_step(max((high - low or 1) / USUAL_TICKS, least_step))
        values = [float(f"{step * count:.12g}") for count in range(ceil(low / step), floor(high / step + 1e-9) + 1)]
        return cls(title, low, high, [(value, label(value)) for value in values])

    @classmethod
    def logarithmic(cls, title: str, low: float, high: float, label: Callable[[float], str] = tick_text) -> "Axis":
        """The ends, and the places of all that is drawn, are logarithms to base 10."""
        multiples = (1, 2, 5) if high - low < 2.2 else (1,)
        powers = range(floor(low), floor(high) + 1, ceil((high - low or 1) / USUAL_TICKS))
        values = (float(f"{multiple}e{power}") for power in powers for multiple in multiples)
        return cls(title, low, high, [(log10(value), label(value)) for value in values if low <= log10(value) <= high])

    @classmethod
    def of_shares(cls, title: str, highest: float = 1) -> "Axis":
        """An axis from 0% to the first tick at or above the highest share."""
        step = round_step(max(highest, 0.001) / USUAL_TICKS)
        return cls.between(title, 0, min(step * max(ceil(highest / step), 1), 1), percent_text)

    def scale(self, start: float, end: float) -> Callable[[float], float]:
        span = self.high - self.low or 1
        return lambda value: start + (end - start) * (min(max(value, self.low), self.high) - self.low) / span


@dataclass(frozen=True)
class Layout:
    """A picture's size, the edges of the plot within it, and the place of the first symbol of its key."""

    width: int
    height: int
    left: int
    right: int
    top: int
    bottom: int
    title_at: int  # how far in the upright axis has its title
    key: tuple[int, int]
    key_letters: int
    has_heading: bool


WHOLE_PAGE = Layout(
    860, 520, left=80, right=640, top=44, bottom=464, title_at=16, key=(666, 54), key_letters=26, has_heading=True
)
PANEL = Layout(
    340, 290, left=60, right=322, top=10, bottom=236, title_at=13, key=(72, 298), key_letters=40, has_heading=False
)


class Chart(Canvas):
    """A plot with two axes and a key."""

    def __init__(self, title: str, across: Axis, up: Axis, key_lines: int = 0, layout: Layout = WHOLE_PAGE) -> None:
        super().__init__(layout.width, max(layout.height, layout.key[1] + LINE_HEIGHT * key_lines - 8), title)
        self.layout = layout
        self.x = across.scale(layout.left, layout.right)
        self.y = up.scale(layout.bottom, layout.top)
        if layout.has_heading:
            self.text(layout.left, 26, title, "start", font_size=15, font_weight="bold")
        self.line([(layout.left, layout.top), (layout.left, layout.bottom), (layout.right, layout.bottom)], INK)
        for value, label in across.ticks:
            self.line([(self.x(value), layout.bottom), (self.x(value), layout.bottom + 5)], INK)
            self.text(self.x(value), layout.bottom + 19, label)
        for value, label in up.ticks:
            self.line([(layout.left - 5, self.y(value)), (layout.left, self.y(value))], INK)
            self.text(layout.left - 8, self.y(value) + 4, label, "end")
        self.text((layout.left + layout.right) / 2, layout.bottom + 42, across.title)
        self.text(-(layout.top + layout.bottom) / 2, layout.title_at, up.title, transform="rotate(-90)")

    def key(self, line: int, words: str) -> tuple[float, float]:
        """Write a line of the key, and return where its symbol goes."""
        x = self.layout.key[0]
        y = self.layout.key[1] + LINE_HEIGHT * line
        self.text(x + 18, y + 4, printable(words, self.layout.key_letters), "start")
        return x, y
