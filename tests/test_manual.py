"""The manual's samples run, and print what it says that they print."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulegen
from rulegen.export import export
from tests import worked_paths
from tests.conftest import ROOT

TOPICS = (
    "tutorial",
    "data",
    "gathering",
    "learning",
    "scores",
    "grades-and-counts",
    "checklists",
    "trees",
    "running",
    "reasoning",
    "export",
    "importing",
    "scikit-learn",
)
PAGES = ["README.md", *(f"docs/{topic}.md" for topic in TOPICS)]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_samples(page, cli, rulebases, monkeypatch):
    shutil.copytree(rulebases, "rulebases")
    if page == "docs/running.md":
        Path("thyroid.rules").write_text(blocks(page, "rules")[0])
        Path("infarct.rules").write_text(next(text for text in blocks("docs/language.md", "rules") if ": sum" in text))
    for line in "".join(blocks(page, "sh") if page != "docs/running.md" else ()).splitlines():
        if line.startswith("rulegen "):
            assert cli(*shlex.split(line)[1:]).exit_code == 0, line
    for transcript in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = transcript.partition("\n")
        program, *words = shlex.split(command)
        replies = "".join(re.findall(r"^> (.*\n)", shown, re.MULTILINE))
        if program != "rulegen":
            assert subprocess.check_output([program, *words], text=True) == shown
        elif shown or words[0] == "learn":
            assert cli(*words, input=replies).stdout == shown
    monkeypatch.syspath_prepend(Path.cwd())
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
@pytest.mark.parametrize("page", worked_paths.PAGES)
def test_worked_paths(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    worked_paths.follow(page, tmp_path)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("rulebases/*.md"), *ROOT.glob("docs/*.md")]:
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / link if link else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {link}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in listed] == []


def test_the_readme_shows_what_is_learned(rulebases):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    heart = rulegen.learn(rulebases / "heart.csv", target="diagnosis")
    liver = rulegen.learn(rulebases / "liver.csv", target="failed", time="years")
    card = export(liver, "markdown").split("\n\n")[3].splitlines()
    assert blocks("README.md", "text") == [f"{heart}\n"]
    assert "\n".join(["", *(line for line in card if "not known" not in line), "\n"]) in readme
    assert str(rulegen.load(rulebases / "heart.rules")) == str(heart)


def test_the_reference_describes_every_public_name():
    reference = runpy.run_path(ROOT / "docs" / "reference" / "names.py")
    assert set(dir(rulegen)) <= set(reference["__all__"])
    for name in reference["__all__"]:
        described = reference[name].__doc__
        assert described and not described.startswith(f"{name}("), name  # a dataclass makes up the latter
