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
from rulegen.files import write_text
from rulegen.language import dumps, form_of, loads, read_text
from rulegen.model import Approval, Rulebase
from rulegen.model.fits import is_typed, outdated_risks, with_fit_records
from rulegen.model.seals import is_approved, logic_seal, stale_rules
from rulegen.outcomes import AS_DECLARED, StudyQuestion
from rulegen.review.editing.declarations import with_guesses_within_blocks
from rulegen.review.editing.records import with_records, without_records
from rulegen.review.editing.recovery import RecoveryFile, UnsavedEdits
from rulegen.review.editing.review_table import ReviewTable
from rulegen.review.editing.revision import Revision
from rulegen.review.editing.risks import with_fits_from, written_fits
from rulegen.tables import ReadOptions


class Edit(NamedTuple):
    """A step of the history: the rulebase before it, what was done, and in which tab."""

    before: Rulebase
    words: str
    tab: str
    is_bundle: bool = False  # of unsaved edits that were restored or carried over together


class FileCopy(NamedTuple):
    text: str
    rulebase: Rulebase


class Session:
    """`filed` holds all that the file has been since it was last opened, and `saved` is the latest of them."""

    def __init__(
        self,
        path: Path,
        data: str | None = None,
        reading: ReadOptions | None = None,
        question: StudyQuestion = AS_DECLARED,
    ) -> None:
        self.path = path
        self._authors: list[str] = []  # the tab behind each version
        copy = self.read_file()
        self._open(copy, ReviewTable(data, reading or ReadOptions(), question, copy.rulebase))
        self.recovery = RecoveryFile(path)
        self.recoverable = self.recovery.left_by_others()

    def _open(self, copy: FileCopy, table: ReviewTable) -> None:
        self.saved = self.current = Revision(copy.rulebase, table)
        self.filed = [copy.rulebase]
        self.history: list[Edit] = []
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
        return self.current.countable.issuperset(outdated_risks(self.rulebase))

    @property
    def may_keep_risks(self) -> bool:
        """Whether the outdated risks were all typed. A published score's are right once a slip in it is mended."""
        return all(is_typed(self.rulebase, risk) for risk in outdated_risks(self.rulebase))

    def changes(self) -> Diff | None:
        """How the logic differs from that which was last saved."""
        return (diff_of(self.saved.trial, self.current.trial) or None) if self.unsaved else None

    def edit(self, edited: Rulebase, words: str = "", tab: str = "", is_bundle: bool = False) -> None:
        """Take an edit as it would load again, if it would, and only if it can be run on the table."""
        before = self.rulebase
        bare = loads(dumps(without_records(edited)), file="the edited rulebase")
        bare = with_guesses_within_blocks(bare, before, self.saved.rulebase)
        is_reworded = bare != without_records(before)
        after = self._with_records(bare) if is_reworded else before
        after = with_fits_from(
            with_fit_records(after, written_fits(edited)), [before, *self.filed[::-1]], self.filed[0]
        )
        if is_reworded or after != before:
            self._become(after, tab)
            self.history.append(Edit(before, words, tab, is_bundle))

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
        before = self.history[-1].before
        restored = self._with_records(before) if self._is_filed(before) else before
        self._become(with_fits_from(restored, [before], self.filed[0]), tab)
        self.history.pop()

    def _is_filed(self, rulebase: Rulebase) -> bool:
        return logic_seal(rulebase) in map(logic_seal, self.filed)

    def _become(self, rulebase: Rulebase, tab: str) -> None:
        rulebase = replace(rulebase, approval=self.saved.rulebase.approval)
        is_saved = rulebase == self.saved.rulebase
        self.current = self.saved if is_saved else Revision(rulebase, self.current.table.read_by(rulebase))
        self._move_on(tab)

    def _move_on(self, tab: str) -> None:
        self._authors.append(tab)
        self.recovery.keep(self.saved.rulebase, self.rulebase)

    def close(self) -> None:
        """End the review, so that the next one may take up its unsaved edits."""
        self.recovery.release()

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
        table = self.current.table.read_by(copy.rulebase)
        Revision(edited, table.read_by(edited))  # if the table cannot run it, fail before anything is given up
        self._open(copy, table)
        self.edit(edited, "Carried your unsaved changes over.", tab, is_bundle=True)
        self._move_on(tab)

    def finished(self) -> Rulebase:
        """The rulebase as it would be saved. Notes and approvals leave the evidence of the training cases alone."""
        rulebase = self.rulebase
        if self._is_filed(rulebase) and not stale_rules(rulebase):
            return rulebase
        return with_fits_from(self.current.recounted, [rulebase], self.filed[0])

    def save(self, tab: str = "") -> None:
        self._write(self.finished(), tab)

    def approve(self, name: str, tab: str = "") -> None:
        approval = Approval(name, datetime.date.today(), logic_seal(self.rulebase))
        self._write(replace(self.finished(), approval=approval), tab)

    def withdraw_approval(self, tab: str = "") -> None:
        self._write(replace(self.finished(), approval=None), tab)

    def file_text(self, rulebase: Rulebase) -> str:
        """The rulebase in the form of the file, and with its line endings."""
        text = dumps(rulebase, form_of(self.path))
        return text.replace("\n", "\r\n") if "\r\n" in self._text_on_disk else text

    def _write(self, rulebase: Rulebase, tab: str) -> None:
        text = self.file_text(rulebase)
        rulebase = loads(text, form_of(self.path), str(self.path))
        revision = Revision(rulebase, self.current.table)
        if self.changed_on_disk:
            raise FileError(f"{self.path.name} has changed on disk since it was opened, so nothing was saved.")
        if rulebase != self.saved.rulebase:
            write_text(self.path, text)
            self._text_on_disk = text
        self.saved = self.current = revision
        self.filed.append(rulebase)
        self._move_on(tab)
