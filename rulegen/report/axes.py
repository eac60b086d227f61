"""Axes, with their ticks at round numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

from rulegen.model.text import value_text

USUAL_TICKS = 6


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
        """From 0% to the first tick at or above the highest share."""
        step = round_step(max(highest, 0.001) / USUAL_TICKS)
        return cls.between(title, 0, min(step * max(ceil(highest / step), 1), 1), percent_text)

    def scale(self, start: float, end: float) -> Callable[[float], float]:
        span = self.high - self.low or 1
        return lambda value: start + (end - start) * (min(max(value, self.low), self.high) - self.low) / span
