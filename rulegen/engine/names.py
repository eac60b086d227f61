"""Finding what a user means by a name, and telling a misspelt input from a key that is simply something else."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from rulegen.engine.arithmetic import divide
from rulegen.errors import OptionError, suggest
from rulegen.model import Input, Output, Rulebase, Value
from rulegen.model.text import quoted
from rulegen.values.reading import read_value

SLIPS_FROM, SLIPS_UP_TO = 3, 64  # letters: in a shorter name, one slip makes a different name


def find_output(rulebase: Rulebase, name: str | None) -> Output:
    """The output with this name, which may be left out where there is only one."""
    if name is None and len(rulebase.outputs) == 1:
        return rulebase.outputs[0]
    if isinstance(declared := rulebase.declared.get(name or ""), Output):
        return declared
    cause = "name one of the outputs" if name is None else f"there is no output {name!r}"
    raise OptionError(f"{cause}. {suggest(name or '', rulebase.rules_for)}")


def find_conclusion(output: Output, raw: object) -> Value:
    """The conclusion that a user typed: for a set one of its members, and for a risk perhaps a percentage."""
    if output.risk and isinstance(raw, str) and raw.endswith("%"):
        return divide(float(str(find_conclusion(output, raw[:-1]))), 100.0)
    value = read_value(Input(output.name, "category" if output.categories else "number", output.categories), raw).value
    if not isinstance(value, str | float):
        remedy = suggest(str(raw), output.categories) if output.categories else "Give a number."
        raise OptionError(f"{output.name} cannot be {raw!r}. {remedy}")
    return value


class NearMisses:
    """Finds the keys of a case that differ from an input only in letter case, punctuation and one mistyped letter."""

    def __init__(self, rulebase: Rulebase) -> None:
        self._declared = rulebase.declared
        self._names = {each.name for each in rulebase.inputs}
        self._inputs: dict[str, list[str]] = defaultdict(list)
        for declared in rulebase.inputs:
            for variant in _variants(declared.name):
                self._inputs[variant].append(declared.name)

    def problems(self, case: Mapping[str, object]) -> list[str]:
        """A message for each key that is near an input which the case leaves out."""
        found: list[str] = []
        if case.keys() <= self._declared.keys() or case.keys() >= self._names:
            return found
        for key in case:
            if key not in self._declared and isinstance(key, str):
                near = (name for variant in _variants(key) for name in self._inputs.get(variant, ()))
                if meant := next((name for name in near if name not in case), None):
                    found.append(f"check {quoted(key)}: there is no such input. Did you mean {meant}?")
        return found


@lru_cache(maxsize=4096)
def _variants(name: str) -> tuple[str, ...]:
    """The bare name, then the same less each letter. Names that are one slip apart have one of these in common."""
    bare = "".join(filter(str.isalnum, name.casefold())) or name
    slips = range(len(bare)) if SLIPS_FROM <= len(bare) <= SLIPS_UP_TO else ()
    return bare, *(bare[:at] + bare[at + 1 :] for at in slips)
