"""`rulegen review`"""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulegen.cli.options import read_options, rules_argument, scoring_options
from rulegen.cli.output import output_options, progress, say
from rulegen.errors import OptionError, suggest
from rulegen.files import write_text
from rulegen.tables import ReadOptions

if TYPE_CHECKING:
    from rulegen.review.editing.session import Session


@click.command()
@rules_argument
@click.argument("data", required=False)
@output_options("the page, as one read-only file,")
@click.option("--by", metavar="COLUMN", help="Give the figures for the subgroups of this column.")
@click.option("--with-cases", is_flag=True, help="Let the file list the cases that each rule gets wrong.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Listen on this port instead of a free one.")
@click.option("--no-browser", is_flag=True, help="Print the page's address without opening it.")
@scoring_options
@read_options
def review(
    rules: Path,
    data: str | None,
    output: Path | None,
    by: str | None,
    with_cases: bool,
    port: int,
    no_browser: bool,
    scoring: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Read, question, edit and sign off a rulebase in the browser, with its figures on DATA if given."""
    from rulegen.outcomes import StudyQuestion
    from rulegen.review.editing.session import Session
    from rulegen.review.keys import key
    from rulegen.review.page.page import report

    if data is None and (idle := [name for name, given in {"by": by, **scoring}.items() if given not in (None, ())]):
        raise OptionError(f"--{idle[0].replace('_', '-')} is for a table of cases. Name one after the rulebase.")
    with progress("Scoring the cases"):
        session = Session(rules, data, reading, StudyQuestion.asked(**scoring))
        if by is not None and by not in (columns := session.current.frame.columns):
            raise OptionError(f"the table has no column {by!r}. {suggest(by, columns)}")
        chosen = None if by is None else key(by)
        if output:
            write_text(output, report(session, chosen, with_cases))
    if output:
        say(f"Wrote {output}, which {'lists cases: share it with care' if with_cases else 'lists no cases'}.", err=True)
    else:
        _serve(session, port, chosen, no_browser)


def _serve(session: "Session", port: int, by: str | None, no_browser: bool) -> None:
    import threading
    import webbrowser

    from rulegen.review.server import Server

    with Server(session, port, by) as server:
        say(f"The review page is at {server.address}")
        say("It opens on this computer only. Press Ctrl+C here when the review is over.")
        if not no_browser:
            opening = server.gate.address(server.gate.ticket)
            threading.Thread(target=webbrowser.open, args=(opening,), daemon=True).start()
        _wait_for_interrupt()
        if session.unsaved:
            later = "lose them" if session.recovery.has_failed else "leave them for the next review"
            say(f"\nThere are unsaved changes. Save them on the page, or press Ctrl+C again to {later}.", fg="yellow")
            _wait_for_interrupt()


def _wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(60)
