"""`rulegen check`"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rulegen.cli.options import effort_option, read_options, rules_argument
from rulegen.cli.output import progress, say, say_json
from rulegen.errors import RulebaseError
from rulegen.model.text import plural
from rulegen.tables import ReadOptions

if TYPE_CHECKING:
    from rulegen.checks.findings import Findings
    from rulegen.model import Rulebase

COLOURS = {"error": "red", "warning": "yellow", "note": None}


@click.command()
@rules_argument
@click.argument("data", required=False)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@effort_option
@read_options
def check(rules: Path, data: str | None, strict: bool, as_json: bool, effort: int, reading: ReadOptions) -> None:
    """Find mistakes in a rulebase and run its examples.

    With DATA, also rank the overlaps between rules that disagree. The exit status is 1 if there is an error.
    """
    from rulegen.checks.check import check, unloadable
    from rulegen.language import load

    try:
        rulebase = load(rules)
    except RulebaseError as error:
        if not as_json:
            raise
        findings = unloadable(error)
    else:
        frame = None
        if data is not None:
            from rulegen.tables import read_table

            table = read_table(data, reading, rulebase)
            frame = table.frame
            for note in table.notes:
                say(note, err=True)
        with progress("Checking") as show:
            findings = check(rulebase, frame, effort=effort, progress=show)
    if as_json:
        say_json(findings.to_dict(strict))
    else:
        _say_findings(findings, rulebase, rules)
    if not findings.passed(strict):
        raise click.exceptions.Exit(1)


def _say_findings(findings: Findings, rulebase: Rulebase, path: Path) -> None:
    for finding in findings:
        place = "" if finding.span else f"{path}: "
        labelled = replace(finding, message=f"{place}{finding.severity}: {finding.message}")
        heading, _, excerpt = str(labelled).partition("\n")
        say(heading, fg=COLOURS[finding.severity])
        if excerpt and finding.severity != "note":
            say(excerpt)
    counts = f"{plural(findings.count('error'), 'error')}, {plural(findings.count('warning'), 'warning')}"
    scope = plural(sum(not rule.is_otherwise for rule in rulebase.rules), "rule")
    scope += f" and {plural(len(rulebase.examples), 'example')}" if rulebase.examples else ""
    say(f"{path}: {counts} in {scope}{'' if findings.complete else ', not all fully checked'}.", bold=True)
    if findings.approval == "approved" and rulebase.approval:
        say(f"Approved by {rulebase.approval.name} on {rulebase.approval.date}, and unchanged since.")
    elif findings.approval == "none":
        say("No approval is recorded.")
