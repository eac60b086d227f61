"""Unsaved edits, kept in a hidden file beside the rulebase until they are saved or given up.

The file holds two texts of the rulebase, as saved and as edited, and nothing of the table. Only its owner can read it.
It is locked while its review runs, so that a second review leaves it alone.
"""

import datetime
import glob
import json
import secrets
import weakref
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from rulegen.errors import RulegenError
from rulegen.files import lock_file, write_text
from rulegen.language import dumps, loads
from rulegen.model import Rulebase
from rulegen.model.fits import with_fit_records
from rulegen.review.editing.records import without_records
from rulegen.review.editing.risks import written_fits

SUFFIX = ".unsaved"


@dataclass(frozen=True)
class UnsavedEdits:
    """What an earlier review left behind."""

    path: Path
    when: datetime.datetime
    saved: Rulebase
    edited: Rulebase


class RecoveryFile:
    """Each review has its own, so that two reviews of one rulebase do not write over each other's."""

    def __init__(self, rules: Path) -> None:
        self._rules = rules.resolve()
        self.path = self._rules.with_name(f".{self._rules.name}.{secrets.token_hex(4)}{SUFFIX}")
        self.has_failed = False
        self._held = ExitStack()
        weakref.finalize(self, self._held.close)

    def keep(self, saved: Rulebase, edited: Rulebase) -> None:
        texts = {"saved": _text(saved), "edited": _text(edited)}
        self.release()
        try:
            if texts["saved"] == texts["edited"]:
                self.path.unlink(missing_ok=True)
            else:
                self.path.touch(mode=0o600)
                write_text(self.path, json.dumps(texts, indent=1))
                with suppress(OSError):  # some file systems have no locks
                    lock_file(self._held.enter_context(self.path.open("rb+")))
            self.has_failed = False
        except (OSError, RulegenError):  # the edit itself stands, and the page says that it has no copy
            self.has_failed = True

    def release(self) -> None:
        self._held.close()

    def left_by_others(self) -> list[UnsavedEdits]:
        """The edits of reviews that have ended, the latest first. Another user's cannot be read, and are left out."""
        found = []
        for path in self.path.parent.glob(f".{glob.escape(self._rules.name)}.{'?' * 8}{SUFFIX}"):
            with suppress(OSError, ValueError, KeyError, TypeError, RulegenError):
                if _is_in_use(path):
                    continue
                texts = json.loads(path.read_bytes())
                when = datetime.datetime.fromtimestamp(path.stat().st_mtime)
                found.append(UnsavedEdits(path, when, loads(texts["saved"]), loads(texts["edited"])))
        return sorted(found, key=lambda edits: edits.when, reverse=True)


def _text(rulebase: Rulebase) -> str:
    """The text of all that a reviewer can change, including whether each risk was refitted or confirmed."""
    return dumps(with_fit_records(without_records(rulebase), written_fits(rulebase)))


def _is_in_use(path: Path) -> bool:
    with path.open("rb+") as file:
        try:
            lock_file(file)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
