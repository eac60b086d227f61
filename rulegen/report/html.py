"""Drawing a report as HTML."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment
    from markupsafe import Markup

    from rulegen.report.parts import Part


def as_html(parts: "Iterable[Part]", place: str = "", is_live: bool = False) -> "Markup":
    """`place` begins each id, to tell reports on one page apart. A live page folds its details away."""
    from markupsafe import Markup

    runs = [(kind.__name__, list(run)) for kind, run in groupby(parts, type)]
    return Markup(templates_of(__package__).get_template("parts.html").render(runs=runs, place=place, is_live=is_live))


@cache
def templates_of(package: str) -> "Environment":
    """The templates in a package's `templates` folder. They escape every value, and refuse an undefined name."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(package)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Reported(ABC):
    """A result that a notebook shows as its report."""

    @abstractmethod
    def report(self) -> "Iterable[Part]":
        """What the command prints, as data."""

    def _repr_html_(self) -> str:
        return templates_of(__package__).get_template("notebook.html").render(report=as_html(self.report()))
