"""The examples in the manual's page on running rulebases."""

import re
import shlex
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "running.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_do_what_the_page_says(cli):
    Path("thyroid.rules").write_text(blocks("rules")[0])
    transcripts = "".join(blocks("console")).split("$ rulegen ")[1:]
    assert transcripts
    for transcript in transcripts:
        command, _, shown = transcript.partition("\n")
        assert cli(*shlex.split(command)).stdout == shown
    exec(blocks("python")[0], {})
