"""How records are gathered: the options, and all that was settled from the first records."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, get_args, get_origin

from rulegen.errors import FileError, OptionError, suggest
from rulegen.files import StrPath, read_bytes, write_text
from rulegen.tables import ReadOptions

TAKES = ("first", "last", "min", "max", "mean", "sum", "count", "change")
FORMAT = "rulegen recipe 1"

Strings = Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of `gather`, and what it settled from the cells, so that later records give the same columns."""

    per: Strings = ()
    when: Strings = ()
    from_: str = ""
    within: str = ""
    before: str = ""
    take: Strings = ()
    names: Strings = ()
    values: Strings = ()
    events: Strings = ()
    target: str = ""
    time: Strings = ()
    ignore: Strings = ()
    reading: Mapping[str, Any] = field(default_factory=dict)  # the fields of ReadOptions

    columns: Mapping[str, Strings] = field(default_factory=dict)  # the takes of each, and none for a fixed column
    units: Mapping[str, str] = field(default_factory=dict)
    codes: Mapping[str, Strings] = field(default_factory=dict)  # the values that stand for missing
    visits: Strings = ()  # in order, where `when` holds words
    no_event: str = ""  # the outcome with which cases start, where it varies within them
    time_from: str = ""  # "index", or "zero" where follow-up is on the same clock as `when`

    def __post_init__(self) -> None:
        for take in (*self.take, *(take for takes in self.columns.values() for take in takes)):
            if take not in TAKES:
                raise OptionError(f"--take has no {take!r}. {suggest(take, TAKES)}")
        if not self.per:
            raise OptionError("say which column tells the cases apart, as in --per patient.")
        if bool(self.names) != bool(self.values) and tuple(self.names) != ("",):
            raise OptionError("--names and --values go together, as in --names test --values result.")
        if not self.when and (self.from_ or self.before or self.within not in ("", "all")):
            raise OptionError("a window needs the time of each record. Name its column with --when.")

    def save(self, path: StrPath) -> None:
        """Write the recipe as JSON, which holds no case."""
        given = {name.rstrip("_"): value for name, value in asdict(self).items() if value}
        write_text(path, json.dumps({"format": FORMAT, **given}, indent=2, ensure_ascii=False) + "\n")


def load_recipe(path: StrPath) -> Recipe:
    try:
        saved = json.loads(read_bytes(path))
        if saved.pop("format", None) != FORMAT:
            raise ValueError(f"its format is not {FORMAT!r}")
        kinds = {each.name.rstrip("_"): each for each in fields(Recipe)}
        for key, value in saved.items():
            if key not in kinds or not _is_a(value, kinds[key].type):
                raise ValueError(f"{key!r} cannot be {json.dumps(value)[:40]}")
        ReadOptions(**saved.get("reading", {}))
        return Recipe(**{kinds[key].name: value for key, value in saved.items()})
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error).rstrip(".")
        raise FileError(f"{path} is not a recipe: {cause}. Give a file that --save-recipe wrote.") from error


def _is_a(value: object, kind: Any) -> bool:
    """Whether a value from JSON has the type of a recipe's field."""
    if isinstance(value, dict):
        held = get_args(kind)[-1] if get_origin(kind) is Mapping else None
        return held is Any or (held is not None and all(_is_a(each, held) for each in value.values()))
    if isinstance(value, list):
        return kind == Strings and all(isinstance(each, str) for each in value)
    return kind is str and isinstance(value, str)
