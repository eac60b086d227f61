"""Drawing a report as HTML."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from rulegen.report.parts import Part

if TYPE_CHECKING:
    from jinja2 import Template
    from markupsafe import Markup


def as_html(parts: Iterable[Part], place: str = "", is_live: bool = False) -> "Markup":
    """`place` begins each id, to tell reports on one page apart. A live page folds its details away."""
    from markupsafe import Markup

    runs = [(kind.__name__, list(run)) for kind, run in groupby(parts, type)]
    return Markup(_template("parts.html").render(runs=runs, place=place, is_live=is_live))


@cache
def _template(name: str) -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__)
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return templates.get_template(name)


class Reported(ABC):
    """A result that a notebook shows as its report."""

    @abstractmethod
    def report(self) -> Iterable[Part]:
        """What the command prints, as data."""

    def _repr_html_(self) -> str:
        return _template("notebook.html").render(report=as_html(self.report()))
