"""`rulegen consult`"""

from __future__ import annotations

import re
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulegen.cli.cases import parse_settings, say_approval, say_outliers
from rulegen.cli.options import rules_argument, set_option
from rulegen.cli.output import say
from rulegen.errors import DataError
from rulegen.model import Let
from rulegen.model.text import name_text, node_text, rule_text
from rulegen.values.categories import match_category
from rulegen.values.reading import shown

if TYPE_CHECKING:
    from rulegen.explain.consultation import Consultation, Question

DONT_KNOW = ("?", "don't know", "don’t know", "dont know", "do not know", "unknown", "skip")
COMMANDS = {**dict.fromkeys(DONT_KNOW, "?"), "why": "why", "why?": "why", "back": "back", "quit": "quit"}
HINT = "Reply with a value, or: ? (don't know), why, back, quit."
FORMS = {
    "date": "a date such as 2024-01-31",
    "time": "a date and time such as 2024-01-31 14:30",
    "set": "all that apply, with commas between them, or none",
}
SHORT_FORMS = {"y": "yes", "n": "no"}


@click.command()
@rules_argument
@click.option("--goal", "goals", multiple=True, metavar="OUTPUT", help="An output to decide. Repeat for more.")
@set_option
def consult(rules: Path, goals: tuple[str, ...], settings: tuple[str, ...]) -> None:
    """Decide a case by asking only the questions that matter."""
    from rulegen.explain.consultation import Consultation
    from rulegen.language import load

    rulebase = load(rules)
    consultation = Consultation(rulebase, goals, parse_settings(settings, rulebase))
    if rulebase.title:
        say(rulebase.title, bold=True)
    say_approval(rulebase)
    try:
        _interview(consultation)
    except (EOFError, KeyboardInterrupt):
        say("\nStopped before the end. So far:")
        _say_result(consultation)
        raise click.exceptions.Exit(1) from None
    for goal in consultation.goals:
        say(f"\n{consultation.explanation(goal)}")
    say("\nResult")
    _say_result(consultation)


def _interview(consultation: Consultation) -> None:
    if isinstance(sys.stdin, TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a garbled reply is then just an invalid one
    if consultation.question:
        say(HINT, dim=True)
    while question := consultation.question:
        _say_question(question)
        while not _take(_read_line(), question, consultation):
            pass


def _read_line() -> str:
    reply = input("> ").strip()
    if not sys.stdin.isatty():  # nothing else would show it, or end the line
        say(reply)
    return reply


def _say_question(question: Question) -> None:
    say(f"\n{question.prompt}", bold=True)
    is_numbered = _is_numbered(question)
    if is_numbered:
        for number, choice in enumerate(question.choices, 1):
            say(f"  {number}. {choice}")
    details = [
        not is_numbered and " / ".join(question.choices),
        FORMS.get(question.kind, question.unit),
        " to ".join(map(shown, question.range or ())),
        question.cost and f"cost {shown(question.cost)}",
    ]
    if any(details):
        say(f"  {', '.join(detail for detail in details if detail)}")
    if any(choice.strip().casefold() in COMMANDS for choice in question.choices):
        say("  A choice here is spelled like a command. For the command, type /?, /why, /back or /quit.", dim=True)


def _is_numbered(question: Question) -> bool:
    """Whether the choices can be picked by number, which is ambiguous beside such as `1` or `stage 2`."""
    return len(question.choices) > 2 and not any(letter.isdigit() for choice in question.choices for letter in choice)


def _take(reply: str, question: Question, consultation: Consultation) -> bool:
    """Act on a reply, and say whether that moved the consultation to another question."""
    if not reply:  # a stray Enter is no "don't know"
        say(HINT, fg="yellow")
        return False
    is_choice = match_category(question.choices, reply) is not None
    match None if is_choice else COMMANDS.get(reply.casefold().removeprefix("/")):
        case "quit":
            raise EOFError
        case "why":
            _say_why(question)
            return False
        case "back":
            if not (moved := consultation.back()):
                say("This is the first question.")
            return moved
        case "?":
            consultation.dont_know()
            return True
    try:
        consultation.answer(reply if is_choice else _spelled_out(reply, question))
    except DataError as error:
        say(f"{error}. {HINT}", fg="yellow")
        return False
    if consultation.replies[question.name] is None:
        say(f'{reply} marks a missing value, so it is taken as "don\'t know".', dim=True)
    return True


def _spelled_out(reply: str, question: Question) -> object:
    """The reply with short forms written in full, and without the quotes round text that is spelled like a command."""
    if question.kind == "text" and len(reply) > 1 and reply[0] == reply[-1] == '"':
        return reply[1:-1]
    numbered = {str(at): choice for at, choice in enumerate(question.choices, 1)} if _is_numbered(question) else {}
    if question.kind == "set":
        picks = re.split(r"[\s,;]+", reply)
        return [numbered[pick] for pick in picks] if all(pick in numbered for pick in picks) else reply
    return numbered.get(reply) or match_category(question.choices, SHORT_FORMS.get(reply.casefold())) or reply


def _say_why(question: Question) -> None:
    for place, step in enumerate(question.why):
        if isinstance(step, Let):
            use = f"{step.name}, by let {name_text(step.name)} = {node_text(step.expression)}"
        else:
            use = f"{step.output}, by {rule_text(step)}"
        say(f"{'which' if place else question.name} is needed for {use}")


def _say_result(consultation: Consultation) -> None:
    result = consultation.result
    for goal in consultation.goals:
        say(f"{goal}: {result[goal]}", bold=True)
    say_outliers(result)
