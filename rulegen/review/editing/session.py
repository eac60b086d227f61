"""A rulebase under review, and the file that it came from.

There is one current state, and every tab, the history and the file are measured against it. The history holds only
edits made here. The approval is no edit: it is always the file's, so no undoing can take it away.
"""

import datetime
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rulegen.errors import FileError
from rulegen.evaluation.diff import Diff, diff_of
from rulegen.evaluation.trial import AS_DECLARED, Scoring
from rulegen.language import dumps, form_of, loads, read_text, save
from rulegen.model import Approval, Rulebase
from rulegen.model.seals import is_approved, logic_seal, stale_rules
from rulegen.review.editing.records import with_records, without_records
from rulegen.review.editing.recovery import RecoveryFile, UnsavedEdits
from rulegen.review.editing.review_table import ReviewTable
from rulegen.review.editing.revision import Revision
from rulegen.review.editing.risks import FittedRisks
from rulegen.tables import ReadOptions


class Edit(NamedTuple):
    """A step of the history: the rulebase before it, what was done, and in which tab."""

    before: Rulebase
    words: str
    tab: str


class FileCopy(NamedTuple):
    text: str
    rulebase: Rulebase


class Session:
    """`filed` holds all that the file has been since it was last opened, and `saved` is the latest of them."""

    def __init__(
        self, path: Path, data: str | None = None, reading: ReadOptions | None = None, scoring: Scoring = AS_DECLARED
    ) -> None:
        self.path = path
        self.risks = FittedRisks()
        self._authors: list[str] = []  # the tab behind each version
        copy = self.read_file()
        self._open(copy, ReviewTable(data, reading or ReadOptions(), scoring, copy.rulebase))
        self.recovery = RecoveryFile(path)
        self.recoverable = self.recovery.left_by_others()

    def _open(self, copy: FileCopy, dataset: ReviewTable) -> None:
        self.saved = self.current = Revision(copy.rulebase, dataset)
        self.filed = [copy.rulebase]
        self.history: list[Edit] = []
        self.risks.accept_file(copy.rulebase)
        self._text_on_disk = copy.text

    @property
    def rulebase(self) -> Rulebase:
        return self.current.rulebase

    @property
    def version(self) -> int:
        return len(self._authors)

    def has_moved_on(self, tab: str, version: int) -> bool:
        """Whether another tab has changed anything since the version that this one shows."""
        return not 0 <= version <= self.version or any(author != tab for author in self._authors[version:])

    @property
    def unsaved(self) -> bool:
        return self.rulebase != self.saved.rulebase

    @property
    def changed_on_disk(self) -> bool:
        try:
            return read_text(self.path) != self._text_on_disk
        except FileError:
            return True

    @property
    def voids_approval(self) -> bool:
        return is_approved(self.saved.rulebase) and not is_approved(self.rulebase)

    @property
    def can_recount(self) -> bool:
        """Whether the file has stale evidence that saving it would mend."""
        return not self.unsaved and bool(stale_rules(self.rulebase)) and self.finished() != self.rulebase

    @property
    def can_refit(self) -> bool:
        return self.current.countable.issuperset(self.risks.out_of_date(self.rulebase))

    @property
    def may_keep_risks(self) -> bool:
        """Typed risks, such as a published score's, may be right after a slip in the points is mended."""
        return self.rulebase.origin is None

    def changes(self) -> Diff | None:
        """How the logic differs from that which was last saved."""
        return (diff_of(self.saved.trial, self.current.trial) or None) if self.unsaved else None

    def edit(self, edited: Rulebase, words: str = "", tab: str = "") -> None:
        """Take an edit as it would load again, if it would, and only if it can be run on the table."""
        before = self.rulebase
        edited = loads(dumps(without_records(edited)), file="the edited rulebase")
        if edited == without_records(before):
            return
        self._become(self._with_records(edited), tab)
        self.risks.accept_typed(before, self.rulebase)
        self.history.append(Edit(before, words, tab))

    def _with_records(self, edited: Rulebase) -> Rulebase:
        """Logic that the file has held gets back the very records that it had."""
        seal = logic_seal(edited)
        countable = self.current.countable
        if alike := [rulebase for rulebase in self.filed if logic_seal(rulebase) == seal]:
            return with_records(edited, alike[-1], alike, countable)
        return replace(
            with_records(edited, self.rulebase, self.filed, countable), origin=self.current.origin_with_table
        )

    def undo(self, tab: str = "") -> None:
        self._become(self._with_filed_records(self.history[-1].before), tab)
        self.history.pop()

    def _with_filed_records(self, rulebase: Rulebase) -> Rulebase:
        is_filed = logic_seal(rulebase) in map(logic_seal, self.filed)
        return self._with_records(rulebase) if is_filed else rulebase

    def _become(self, rulebase: Rulebase, tab: str) -> None:
        rulebase = replace(rulebase, approval=self.saved.rulebase.approval)
        is_saved = rulebase == self.saved.rulebase
        self.current = self.saved if is_saved else Revision(rulebase, self.current.dataset.read_by(rulebase))
        self._move_on(tab)

    def _move_on(self, tab: str) -> None:
        self._authors.append(tab)
        self.recovery.keep(self.saved.rulebase, self.rulebase)

    def accept_risks(self, tab: str = "") -> None:
        self.risks.accept(self.rulebase)
        self._move_on(tab)

    def forget(self, left: UnsavedEdits, tab: str = "") -> None:
        self.recoverable.remove(left)
        self._move_on(tab)
        if not self.recovery.has_failed:
            left.path.unlink(missing_ok=True)

    def read_file(self) -> FileCopy:
        text = read_text(self.path)
        return FileCopy(text, loads(text, form_of(self.path), str(self.path)))

    def reopen(self, copy: FileCopy, edited: Rulebase, tab: str = "") -> None:
        """Take the file as it now is, with the unsaved edits made on it afresh. The history starts again there."""
        dataset = self.current.dataset.read_by(copy.rulebase)
        Revision(edited, dataset.read_by(edited))  # if the table cannot run it, fail before anything is given up
        self._open(copy, dataset)
        self.edit(edited, "Carried your unsaved changes over.", tab)
        self._move_on(tab)

    def finished(self) -> Rulebase:
        """The rulebase as it would be saved. Notes and approvals leave the evidence of the training cases alone."""
        rulebase = self.rulebase
        out_of_date = self.risks.out_of_date(rulebase)
        is_stale = any(rule.output not in out_of_date for rule in stale_rules(rulebase))
        is_filed = logic_seal(rulebase) in map(logic_seal, self.filed)
        return self.risks.marked(rulebase if is_filed and not is_stale else self.current.recounted, rulebase)

    def save(self, tab: str = "") -> None:
        self._write(self.finished(), tab)

    def approve(self, name: str, tab: str = "") -> None:
        approval = Approval(name, datetime.date.today(), logic_seal(self.rulebase))
        self._write(replace(self.finished(), approval=approval), tab)

    def withdraw_approval(self, tab: str = "") -> None:
        self._write(replace(self.finished(), approval=None), tab)

    def _write(self, rulebase: Rulebase, tab: str) -> None:
        text = dumps(rulebase, form_of(self.path))
        rulebase = loads(text, form_of(self.path), str(self.path))
        revision = Revision(rulebase, self.current.dataset)
        if self.changed_on_disk:
            raise FileError(f"{self.path.name} has changed on disk since it was opened, so nothing was saved.")
        if rulebase != self.saved.rulebase:
            save(rulebase, self.path)
            self._text_on_disk = text
        self.saved = self.current = revision
        self.filed.append(rulebase)
        self._move_on(tab)
