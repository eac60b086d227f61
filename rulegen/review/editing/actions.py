"""Carrying out what a tab asks for. Whatever would give up someone's work is asked about first."""

from collections.abc import Callable
from dataclasses import dataclass

from rulegen.engine.case.wording import listed
from rulegen.errors import OptionError, RulegenError
from rulegen.language import loads, loads_draft
from rulegen.model import Rulebase
from rulegen.model.fits import outdated_risks, with_fit_records, with_risks_confirmed
from rulegen.model.seals import is_approved, logic_seal
from rulegen.review.editing.controls import CONTROLS, Fields
from rulegen.review.editing.declarations import spare_inputs, with_inputs_in_use
from rulegen.review.editing.edits import as_it_was
from rulegen.review.editing.merging import merge
from rulegen.review.editing.records import without_records
from rulegen.review.editing.recovery import UnsavedEdits
from rulegen.review.editing.risks import refit_concerns, written_fits
from rulegen.review.editing.session import Session
from rulegen.review.editing.switches import switched_on, switches
from rulegen.review.keys import key

MOST_CONCERNS = 5


class UnconfirmedError(RulegenError):
    """Nothing was done, but it will be if the reviewer presses the button that says `consent`."""

    def __init__(self, question: str, consent: str) -> None:
        super().__init__(question)
        self.consent = consent


@dataclass(frozen=True)
class Request:
    """The fields of a form, with the tab that sent it and the version that the tab then showed."""

    fields: Fields
    tab: str
    version: int

    def confirm(self, concerns: list[str], consent: str) -> None:
        """Consent is given to the very words that were shown, so it lapses if the concerns change."""
        question = " ".join(concerns)
        if concerns and self.fields.get("confirmed") != question:
            raise UnconfirmedError(question, consent)


SessionCommand = Callable[[Session, Request], str]
COMMANDS: dict[str, SessionCommand] = {}


def command(function: SessionCommand) -> SessionCommand:
    COMMANDS[function.__name__] = function
    return function


def perform(session: Session, request: Request) -> str:
    """Do what is asked, and say what was done."""
    if session.has_moved_on(request.tab, request.version):
        raise OptionError(
            "that was not done, as the rules were changed in another window. This page now shows them as they are, "
            "with your typing kept: look, and try again."
        )
    action = request.fields["action"]
    if action in COMMANDS:
        return COMMANDS[action](session, request)
    edited, words = CONTROLS[action](session.current, request.fields)
    if action != "note":
        request.confirm(_notes_removed(session.rulebase, edited), "Remove it all the same")
    edited = with_inputs_in_use(edited, session.current, session.filed)
    session.edit(as_it_was(edited, session.rulebase, session.filed), words, request.tab)
    return words


def _naming(names: list[str], sentence: str) -> list[str]:
    """The concern, if there is anything to name in it."""
    return [sentence.format(listed(names, most=MOST_CONCERNS))] if names else []


def _notes_lost(now: Rulebase, then: Rulebase) -> list[str]:
    kept = [rule.note or "" for rule in then.rules]
    lost = [rule.id for rule in now.rules if rule.note and not any(rule.note in note for note in kept)]
    return _naming(lost, "This takes away what was noted on {}.")


def _notes_removed(now: Rulebase, edited: Rulebase) -> list[str]:
    """Rewording a note is no loss, so only an edit that leaves fewer of them is asked about."""
    before, after = (sum(bool(rule.note) for rule in rulebase.rules) for rulebase in (now, edited))
    return _notes_lost(now, edited) if after < before else []


@command
def rewrite(session: Session, request: Request) -> str:
    """`was` is the text that the reviewer typed over. What has changed since then is kept."""
    typed = loads_draft(request.fields.get("text", ""), spare_inputs(session.current, session.filed).values())
    clashes: list[str] = []
    if "was" in request.fields:
        typed, clashes = merge(loads(request.fields["was"]), session.rulebase, typed)
    concern = "Since you began typing there have been other changes to {}, which this text would replace."
    request.confirm(_naming(clashes, concern) + _notes_removed(session.rulebase, typed), "Apply it all the same")
    typed = with_inputs_in_use(without_records(typed), session.current, session.filed)
    session.edit(typed, words := "Applied the text.", request.tab)
    return words


@command
def switch_on(session: Session, request: Request) -> str:
    listed = (each for output in session.rulebase.rules_for for each in switches(session, output))
    off = {key(each.rule.output, each.rule.id): each.rule for each in listed if not each.is_on}
    if (rule := off.get(request.fields.get("rule", ""))) is None:
        raise OptionError("that rule is not switched off.")
    edited = with_inputs_in_use(switched_on(session, rule), session.current, session.filed)
    session.edit(edited, words := f"Switched {rule.id} on.", request.tab)
    return words


@command
def undo(session: Session, request: Request) -> str:
    if not session.history:
        raise OptionError("there is nothing to undo.")
    last = session.history[-1]
    concerns = [f"The last change was made in another window: “{last.words}”"] if last.tab != request.tab else []
    if last.is_bundle:
        concerns.append("This takes back at once all the unsaved changes that were brought in, and keeps no copy.")
    concerns += _notes_lost(session.rulebase, last.before)
    approval = session.rulebase.approval
    if approval and is_approved(session.rulebase) and logic_seal(last.before) != approval.seal:
        concerns.append(f"This changes the rules that {approval.name} approved, and so voids the approval.")
    request.confirm(concerns, "Undo it anyway")
    session.undo(request.tab)
    return f"Undid: {last.words}"


@command
def save(session: Session, request: Request) -> str:
    session.save(request.tab)
    return f"Saved {session.path.name}."


@command
def reopen(session: Session, request: Request) -> str:
    copy = session.read_file()
    edited, clashes = merge(session.saved.rulebase, session.rulebase, copy.rulebase)
    concern = "Your unsaved changes to {} clash with the file's, and would be given up. You can download them first."
    request.confirm(_naming(clashes, concern), "Give those up")
    session.reopen(copy, _with_new_fits(edited, session.saved.rulebase, session.rulebase), request.tab)
    return f"Opened {session.path.name} afresh" + (
        ", and carried your unsaved changes over." if session.unsaved else "."
    )


@command
def recover(session: Session, request: Request) -> str:
    left = _left_behind(session, request)
    edited, clashes = merge(left.saved, left.edited, session.rulebase)
    request.confirm(
        _naming(clashes, "The changes to {} clash with later ones, and would be left out."), "Restore the rest"
    )
    edited = _with_new_fits(edited, left.saved, left.edited)
    session.edit(edited, words := "Restored the unsaved changes.", request.tab, is_bundle=True)
    session.forget(left, request.tab)
    return words


def _with_new_fits(merged: Rulebase, saved: Rulebase, unsaved: Rulebase) -> Rulebase:
    """The merged rulebase with the records of fits that were not saved. Their seals show whether they still hold."""
    on_file = written_fits(saved)
    return with_fit_records(
        merged, {name: fit for name, fit in written_fits(unsaved).items() if fit != on_file.get(name)}
    )


@command
def discard(session: Session, request: Request) -> str:
    left = _left_behind(session, request)
    request.confirm(["They cannot be brought back afterwards."], "Discard them for good")
    session.forget(left, request.tab)
    return "Discarded the unsaved changes."


def _left_behind(session: Session, request: Request) -> UnsavedEdits:
    for left in session.recoverable:
        if key(left.path.name) == request.fields.get("edits"):
            return left
    raise OptionError("those changes have been restored or discarded already.")


@command
def refit(session: Session, request: Request) -> str:
    from rulegen.learning.sums.refitting import refit_risks  # the learner is slow to import

    if not session.can_refit:
        raise OptionError("this table lacks the outcomes or the weights to refit the risks on. Review with another.")
    revision = session.current
    refitted = refit_risks(revision.rulebase, revision.declared_trial)
    request.confirm(
        refit_concerns(session.saved.rulebase, refitted, revision.trial), "Refit on this table all the same"
    )
    session.edit(refitted, words := "Refitted the risks.", request.tab)
    return words


@command
def keep_risks(session: Session, request: Request) -> str:
    if not session.may_keep_risks:
        raise OptionError("these risks were fitted to other points, or to another outcome. Refit them.")
    request.confirm(["Only say so if these risks were worked out for the rules as they now are."], "They were")
    session.edit(with_risks_confirmed(session.rulebase), words := "Kept the risks as they stand.", request.tab)
    return words


@command
def approve(session: Session, request: Request) -> str:
    if not (name := " ".join(request.fields.get("name", "").split())):
        raise OptionError("give your name to approve the rules.")
    if (approval := session.rulebase.approval) and is_approved(session.rulebase):
        raise OptionError(f"{approval.name} has approved these rules already. Withdraw that approval to give another.")
    if risks := outdated_risks(session.rulebase):
        raise OptionError(f"nothing was approved, as {listed(risks)} is out of date. Refit the risks first.")
    errors = [fault for fault in session.current.faults if fault.severity == "error"]
    concerns = [f"{fault.message[:1].upper()}{fault.message[1:]}." for fault in errors[:MOST_CONCERNS]]
    concerns += [f"There are {len(errors) - MOST_CONCERNS} more such faults."] if errors[MOST_CONCERNS:] else []
    request.confirm(concerns, "Approve anyway")
    session.approve(name, request.tab)
    return f"Approved and saved {session.path.name}."


@command
def withdraw(session: Session, request: Request) -> str:
    if (approval := session.rulebase.approval) is None:
        raise OptionError("there is no approval to withdraw.")
    request.confirm([f"This removes the approval by {approval.name}, and saves the rules."], "Withdraw it")
    session.withdraw_approval(request.tab)
    return f"Withdrew the approval, and saved {session.path.name}."
