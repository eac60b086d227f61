"""`rulegen serve`"""

import os
from pathlib import Path

import click

from rulegen.cli.cases import say_approval
from rulegen.cli.options import reasons_option, rules_argument
from rulegen.cli.output import say
from rulegen.errors import OptionError


@click.command()
@rules_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than this computer's needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--audit", type=click.Path(path_type=Path, dir_okay=False), help="Add each case and reply to this file.")
@reasons_option
def serve(rules: Path, host: str, port: int, audit: Path | None, reasons: int) -> None:
    """Decide cases over HTTP, and on a form in the browser.

    If RULEGEN_TOKEN is set, every request must bring its value. The file is loaded again whenever it changes.
    """
    from rulegen.service.access import TOKEN_VARIABLE, is_loopback
    from rulegen.service.app import Service
    from rulegen.service.audit import Audit
    from rulegen.service.reloading import WatchedFile
    from rulegen.service.wsgi import HttpServer

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token and not is_loopback(host):
        raise OptionError(f"other computers could reach {host!r}. Set {TOKEN_VARIABLE} to a long secret first.")
    file = WatchedFile(rules, _report)
    if audit and audit.exists() and audit.samefile(rules):
        raise OptionError(f"the audit would be written into {rules}. Choose another name.")
    service = Service(file, token, Audit(audit) if audit else None, _report, reasons)
    server = HttpServer(service, host, port)
    say_approval(file.version.rulebase)
    say(f"Serving {rules} at {server.address}")
    say(f"{f'Cases are recorded in {audit}' if audit else 'No case is recorded'}. Press Ctrl+C to stop.", err=True)
    with file.watching():
        server.run()


def _report(news: str) -> None:
    say(news, err=True)
