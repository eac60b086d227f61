"""Decision tables from other tools, as a rulebase.

A reader turns its file into an `ImportDraft`: declarations and tables whose cells are already in the rulebase
language, each with its place. `assembly` applies the hit policies, and the language's own reader then checks the whole.
"""

from collections.abc import Sequence
from pathlib import Path

from rulegen.errors import OptionError
from rulegen.files import StrPath
from rulegen.importers.assembly import Imported, assembled

DMN = (".dmn", ".xml", ".dmn11")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def import_rules(path: StrPath, *, sheet: str | Sequence[str] | None = None, then: Sequence[str] = ()) -> Imported:
    """A DMN model or a workbook as a rulebase, with notes on what its owner should know.

    In a workbook, `sheet` names the sheet or sheets to read, and `then` the columns that are outputs.
    """
    path = Path(path)
    if path.suffix.lower() in WORKBOOKS:
        from rulegen.importers.workbook import import_workbook

        sheets = [sheet] if isinstance(sheet, str) else sheet or ()
        return import_workbook(path, sheets, [then] if isinstance(then, str) else then)
    if path.suffix.lower() not in DMN:
        raise OptionError(f"{path} is not named as a DMN model or a workbook. Save it as .dmn or .xlsx.")
    if sheet or then:
        raise OptionError("a sheet and output columns apply only to a workbook, not to DMN. Leave them out.")
    from rulegen.importers.dmn import read_dmn

    return assembled(read_dmn(path))
