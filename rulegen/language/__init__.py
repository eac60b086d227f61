"""Reading and writing rulebases, in the .rules form and in YAML.

A reader turns its form into entries (`source`), from which one `builder` makes and checks the model.
"""

from collections.abc import Iterable
from pathlib import Path

from rulegen.errors import Diagnostic, FileError, OptionError, RulebaseError, suggest
from rulegen.files import StrPath, without_collecting, write_text
from rulegen.language.building.builder import build, let_value
from rulegen.language.building.conditions import conditions
from rulegen.language.building.scope import Scope
from rulegen.language.forms.rules_reader import read_rules
from rulegen.language.limits import MAX_SIZE
from rulegen.language.source import Source, Word, require_at_most
from rulegen.model import And, Condition, Input, Let, Rulebase

FORMS = ("rules", "yaml")


def form_of(path: StrPath) -> str:
    return "yaml" if Path(path).suffix.lower() in (".yaml", ".yml") else "rules"


def load(path: StrPath) -> Rulebase:
    """Read a rulebase: as YAML if the name ends in .yaml or .yml, and else in the .rules form."""
    return loads(read_text(path), form_of(path), str(path))


def save(rulebase: Rulebase, path: StrPath) -> None:
    """Write a rulebase in the form that the name calls for, whole or not at all, and only if it would load."""
    text = dumps(rulebase, form_of(path))
    try:
        loads(text, form_of(path), str(path))
    except RulebaseError as error:
        raise RulebaseError(Diagnostic(f"{path} was not written, as it would not load"), *error.diagnostics) from None
    write_text(path, text)


@without_collecting()
def loads(text: str, form: str = "rules", file: str = "<text>") -> Rulebase:
    """Read a rulebase from text, in the `form` "rules" or "yaml". Mistakes are reported as being in `file`."""
    source = Source(text, file)
    if _is_yaml(form):
        from rulegen.language.forms.yaml_reader import read_yaml

        return build(source, read_yaml(source))
    return build(source, read_rules(source))


def loads_draft(text: str, spare: Iterable[Input]) -> Rulebase:
    """Read the .rules form from an editor: its format line is not held to, and `spare` inputs need no declaring."""
    source = Source(text, "<text>")
    entries = read_rules(source)
    for entry in entries:
        entry.parts = [part for part in entry.parts if part.data != "format"]
    return build(source, entries, spare)


def dumps(rulebase: Rulebase, form: str = "rules") -> str:
    """The text that `save` would write, in the `form` "rules" or "yaml"."""
    if _is_yaml(form):
        from rulegen.language.forms.yaml_writer import write_yaml

        return write_yaml(rulebase)
    from rulegen.language.forms.rules_writer import write_rules

    return write_rules(rulebase)


def formatted(text: str, form: str = "rules", file: str = "<text>") -> str:
    """The text in the one layout, checked to hold the same rulebase and comments."""
    rulebase = loads(text, form, file)
    tidy = dumps(rulebase, form)
    if loads(tidy, form, file) != rulebase:
        raise RulebaseError(Diagnostic(f"{file} cannot be laid out without changing it", None, "Leave it as it is."))
    return tidy


def parse_conditions(text: str, rulebase: Rulebase) -> tuple[Condition, ...]:
    """What stands between a rule's `if` and `then`."""
    scope = _scope(Source(text, "<text>"), rulebase)
    found = conditions(scope, [Word("CODE", scope.source.text, 0)])
    if scope.source.diagnostics:
        raise scope.source.error()
    return found[0].parts if isinstance(found[0], And) else found


def parse_let(name: str, text: str, rulebase: Rulebase) -> Let:
    """`let name = text`, among the names of a rulebase."""
    scope = _scope(Source(text, f"let {name}"), rulebase)
    found = scope.source.attempt(let_value, scope, Word("CODE", scope.source.text, 0))
    if found is None or scope.source.diagnostics:
        raise scope.source.error()
    return Let(name, found[0])


def _scope(source: Source, rulebase: Rulebase) -> Scope:
    scope = Scope(source)
    for name, declaration in rulebase.declared.items():
        scope.declare(declaration, rulebase.kinds[name])
    return scope


def read_text(path: StrPath) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_SIZE + 1)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}. Check the name and the folder.") from error
    require_at_most(str(path), len(data), MAX_SIZE, "bytes")
    text = data.decode(errors="replace")
    if "\ufffd" not in text and "\0" not in text:  # plain UTF-8 is spared the import
        return text
    from charset_normalizer import from_bytes

    if (best := from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_16_le", "cp1252"], threshold=1).best()) is None:
        raise FileError(f"{path} is not text. Save it as plain text, in UTF-8.")
    return str(best)


def _is_yaml(form: str) -> bool:
    if form not in FORMS:
        raise OptionError(f"there is no form {form!r}. {suggest(form, FORMS)}")
    return form == "yaml"
