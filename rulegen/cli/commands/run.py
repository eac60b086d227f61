"""`rulegen run`"""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rulegen.cli.cases import parse_settings, say_approval, say_outliers, split_pair
from rulegen.cli.options import READ_OPTIONS, reasons_option, rules_argument, set_option
from rulegen.cli.output import deliver, inert, output_options
from rulegen.engine import CaseEngine, Result
from rulegen.engine.case.case_reader import as_case, parse_json
from rulegen.engine.case.wording import listed, output_shown
from rulegen.errors import DataError, OptionError
from rulegen.files import atomic_file, read_bytes
from rulegen.language import load
from rulegen.values.reading import MOST_LISTED

if TYPE_CHECKING:
    from rulegen.engine.case.why import Explanation

LONGEST_LINE = 16 << 20  # bytes
CHUNK = 1 << 16  # the most bytes of a stream that are answered before the answers are flushed
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")

Numbered = tuple[int, object]  # a case, or its line of JSON, with its place in the stream


@click.command()
@rules_argument
@click.argument("data", required=False)
@set_option
@click.option("--explain", is_flag=True, help="Show how each conclusion follows from the case.")
@click.option("--why-not", metavar="OUTPUT=VALUE", help="Show what stands in the way of a conclusion.")
@click.option("--guess", is_flag=True, help="Also show the guess for an undecided case. It can reassure falsely.")
@reasons_option
@click.option("--json", "as_json", is_flag=True, help="Write JSON, or JSON Lines for a table.")
@click.option("--rank", metavar="OUTPUT[=CLASS]", help="Sort a table by a number, or by the probability of a class.")
@click.option("--prefix", default="", help="Put this before the name of each column that is added to a table.")
@output_options("the results")
def run(
    rules: Path,
    data: str | None,
    settings: tuple[str, ...],
    explain: bool,
    why_not: str | None,
    guess: bool,
    reasons: int,
    as_json: bool,
    rank: str | None,
    prefix: str,
    output: Path | None,
    **reading: Any,
) -> None:
    """Run a rulebase on one case, a stream of cases or a table.

    A case comes from --set, or from DATA as a .json file. Any other DATA is a table, with - for standard input.
    With neither, each line of standard input is a case in JSON, and is answered at once.
    """
    rulebase = load(rules)
    say_approval(rulebase)
    wants_table = output is not None and output.name.lower().removesuffix(".gz").endswith(TABLE_ENDINGS)
    if wants_table and (as_json or data is None):
        cause = "--json writes JSON" if as_json else "there is no table to run"
        raise OptionError(f"{output} is named as a table, but {cause}. Give the file another ending.")
    if data is not None and (wants_table or not _is_json(data)):
        _refuse("a table", {"--set": settings, "--explain": explain, "--why-not": why_not})
        from rulegen.cli.run_table import run_table
        from rulegen.tables import ReadOptions

        form = "jsonl" if as_json else None
        run_table(rulebase, data, ReadOptions(**reading), output, form=form, prefix=prefix, rank=rank, reasons=reasons)
        return
    _refuse("single cases", {"--rank": rank, "--prefix": prefix, **{f"--{name}": v for name, v in reading.items()}})
    if explain and why_not:
        raise OptionError("--explain and --why-not ask different questions. Give one of them.")
    reporter = CaseReporter(CaseEngine(rulebase), parse_settings(settings, rulebase), explain, why_not, reasons)
    if data == "-" or (data is None and not settings):
        _answer_each(reporter, _piped_cases(), output)
    elif isinstance(parsed := parse_json(read_bytes(data)) if data else {}, list):
        _answer_each(reporter, [enumerate(parsed, 1)], output)
    else:
        report = json.dumps(reporter.as_data(parsed), indent=2) if as_json else reporter.as_text(parsed, guess)
        deliver(report + "\n", output)
        if not as_json:
            say_outliers(reporter.run(parsed))


# Not by `read_options`, which would have a single case wait for the table library to load.
for option in READ_OPTIONS:
    option(run)


@dataclass(frozen=True)
class CaseReporter:
    """Runs cases, with `settings` in place of their own values, and gives the results as text or as JSON data."""

    engine: CaseEngine
    settings: dict[str, object]
    explain: bool
    why_not: str | None
    reasons: int

    def as_data(self, case: object) -> dict[str, Any]:
        result = self.run(case)
        data = result.to_dict()
        if explanation := self._explanation(result):
            data["explanation"] = explanation.to_dict()
        return data

    def as_text(self, case: object, with_guesses: bool) -> str:
        result = self.run(case)
        explanation = self._explanation(result)
        lines = [str(explanation), *result.reason_lines()] if explanation else [str(result)]
        for output in result.rulebase.outputs:
            outcome = result[output.name]
            if with_guesses and not outcome.settled:
                rules = listed(outcome.rule, most=MOST_LISTED) if isinstance(outcome.rule, tuple) else outcome.rule
                has_failed = rules and outcome.guess is None
                guess = "none can be calculated" if has_failed else output_shown(output, outcome.guess)
                guess += f", by {rules}" if rules else ""
                lines.append(f"guess for {output.name}, which may be wrong: {guess}")
        return inert("\n".join(lines))

    def run(self, case: object) -> Result:
        return self.engine.run(as_case(case) | self.settings if self.settings else as_case(case), self.reasons)

    def _explanation(self, result: Result) -> "Explanation | None":
        if not (self.explain or self.why_not):
            return None
        from rulegen.engine.case import why

        if self.why_not is None:
            return why.explain(result)
        output, value = split_pair(self.why_not, result)
        if value is None:
            raise OptionError(f"--why-not {self.why_not} names no conclusion. Write --why-not OUTPUT=VALUE.")
        return why.why_not(result, output, value)


def _is_json(data: str) -> bool:
    if data != "-":
        return data.lower().endswith(".json")
    start: bytes = getattr(sys.stdin.buffer, "peek", bytes)(1)
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{")


def _refuse(subject: str, options: dict[str, object]) -> None:
    if given := [name for name, value in options.items() if value]:
        raise OptionError(f"{given[0]} does not apply to {subject}. Leave it out.")


def _piped_cases() -> Iterator[list[Numbered]]:
    """The lines that are not blank, in batches of those that have arrived.

    A document that is laid out over lines counts as one.
    """
    stream: Any = sys.stdin.buffer
    count = 0
    while not stream.isatty() and (chunk := stream.read1(CHUNK)):
        *whole, last = chunk.split(b"\n")
        if not count and chunk.partition(b"\n")[0].strip() == b"{":
            whole, last = [], chunk + stream.read(LONGEST_LINE)
        yield [(number, line) for number, line in enumerate(whole, count + 1) if line.strip()]
        count += len(whole)
        if last:
            count += 1
            last += stream.readline(LONGEST_LINE)
            if len(last) >= LONGEST_LINE:
                raise DataError(f"line {count} is longer than {LONGEST_LINE >> 20} MB. Put each case on its own line.")
            yield [(count, last)] if last.strip() else []
    if not count:
        raise OptionError("there is no case to run. Give --set NAME=VALUE, a file, or JSON Lines on standard input.")


def _answer_each(reporter: CaseReporter, batches: Iterable[Iterable[Numbered]], output: Path | None) -> None:
    """Write a line of JSON for each case. One that cannot be read gets an error in its place, and the rest go on."""
    failed = 0
    encode = json.JSONEncoder(check_circular=False).encode
    with ExitStack() as stack:
        sink = stack.enter_context(atomic_file(output)) if output else sys.stdout.buffer
        for batch in batches:
            for number, case in batch:
                try:
                    report = reporter.as_data(parse_json(case) if isinstance(case, bytes) else case)
                except DataError as error:
                    report = {"error": f"case {number}: {error}"}
                    failed += 1
                sink.write(encode(report).encode() + b"\n")
            sink.flush()
    if failed:
        raise DataError(f'{failed:,} of the cases could not be read. Each has an "error" in place of its result.')
