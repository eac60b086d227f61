"""What every command does about the place that it writes to."""

import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from rulegen.errors import FileError
from rulegen.files import new_file, scratch_folder, write_text

RULES = """format 1
input x: number
output y: one of {low, "高い"}
rule r1: if x > 1 then y = "高い"
otherwise y = low
"""
RULEGEN = [sys.executable, "-m", "rulegen"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    Path("r.rules").write_text(RULES)
    Path("t.csv").write_text("x,y\n1,low\n2,高い\n")
    Path("case.json").write_text('{"x": 1}')


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        "run r.rules t.csv -o t.csv",
        "run r.rules t.csv -o ./sub/../t.csv",
        "run r.rules t.csv -o soft.csv",
        "run r.rules soft.csv -o hard.csv",
        "run r.rules case.json -o case.json",
        "run r.rules --set x=1 -o r.rules",
        "run r.rules sqlite:///t.db?timeout=1 --table t -o t.db",
        "learn t.csv --target y -o t.csv",
        "learn t.csv --target y --keep r.rules -o r.rules",
        "tree t.csv --target y --to text -o t.csv",
        "export r.rules --to python -o r.rules",
        "review r.rules t.csv -o hard.csv",
    ],
)
def test_no_command_writes_over_its_own_input(cli, words):
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("t.csv")
    Path("hard.csv").hardlink_to("t.csv")
    sqlite3.connect("t.db").execute("create table t (x)").connection.close()
    before = contents()
    assert "which it is made from" in cli(*words.split(), "--force").stderr
    assert contents() == before


def test_a_redirection_does_not_hide_an_input():
    before = contents()
    with Path("t.csv").open("rb") as source, Path("t.csv").open("ab") as sink:
        piped = subprocess.run([*RULEGEN, "run", "r.rules", "-", "-o", "t.csv", "--force"], stdin=source)
        appended = subprocess.run([*RULEGEN, "run", "r.rules", "t.csv"], stdout=sink)
    assert (piped.returncode, appended.returncode, contents()) == (1, 1, before)


def test_a_name_that_is_taken_meanwhile_is_not_written_over():
    before = contents()
    with pytest.raises(FileError, match="exists already"), new_file("out.txt"):
        Path("out.txt").write_text("first")
        write_text("out.txt", "second")
    assert contents() == before | {"out.txt": b"first"}


def started(output):
    """A run that is under way: it has taken in more cases than a pipe holds, and waits for the rest."""
    running = subprocess.Popen([*RULEGEN, "run", "r.rules", "-o", output], stdin=subprocess.PIPE)
    running.stdin.write((b'{"x": 1}' + b" " * 10_000 + b"\n") * 50)
    running.stdin.flush()
    return running


def test_of_two_runs_to_one_new_file_the_second_is_refused(cli):
    with started("out.jsonl") as slower:
        assert cli("run", "r.rules", "t.csv", "-o", "out.jsonl").exit_code == 0
        written = contents()["out.jsonl"]
    assert slower.returncode == 1
    assert contents()["out.jsonl"] == written


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_run_that_is_stopped_leaves_no_rows_behind(stop):
    before = contents()
    ignored = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # a child would inherit it, if the tests run under nohup
    with started("out.jsonl") as running:
        signal.signal(signal.SIGHUP, ignored)
        running.send_signal(stop)
        assert running.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert contents() == before
    assert sorted(map(str, Path().iterdir())) == sorted(before)


@pytest.mark.parametrize("output", ["out.parquet", "out.xlsx", "out.csv"])
def test_the_scratch_files_of_a_killed_run_are_cleared_by_the_next_and_a_live_runs_are_not(cli, monkeypatch, output):
    (temporary := Path("temporary").absolute()).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    killed = """import os, pathlib, rulegen.files
with rulegen.files.scratch_folder(pathlib.Path("temporary")) as folder:
    (folder / "rows").write_text("killed")
    os.kill(os.getpid(), 9)"""
    with scratch_folder() as folder:
        (folder / "rows").write_text("alive")
        subprocess.run([sys.executable, "-c", killed])
        assert len(list(temporary.glob("*/rows"))) == 2
        assert cli("run", "r.rules", "t.csv", "-o", output).exit_code == 0
        assert [each.read_text() for each in temporary.glob("*/rows")] == ["alive"]


def test_a_file_that_is_replaced_keeps_its_permissions_and_a_new_one_has_the_usual():
    Path("t.csv").chmod(0o640)
    for name in "t.csv", "new.csv":
        write_text(name, "x")
    assert Path("t.csv").stat().st_mode & 0o777 == 0o640
    assert Path("new.csv").stat().st_mode == Path("r.rules").stat().st_mode


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device to write to")
@pytest.mark.parametrize("words", ["run r.rules t.csv", "check r.rules", "--help"])
def test_a_full_disk_gets_one_line(words):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*RULEGEN, *words.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: cannot write the output: No space left on device.\n")


def test_what_a_terminal_cannot_encode_is_escaped():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*RULEGEN, "evaluate", "r.rules", "t.csv"], capture_output=True, env=narrow)
    assert done.returncode == 0
    assert "\\u9ad8\\u3044" in done.stdout.decode("cp1252")


def test_ranking_says_when_nothing_tells_the_rows_apart(cli):
    Path("flat.rules").write_text("format 1\ninput x: number\noutput n: number\notherwise n = 3\n")
    assert "nothing tells the rows apart" in cli("run", "flat.rules", "t.csv", "--rank", "n").stderr
    Path("tied.rules").write_text("format 1\ninput x: number\noutput n: number\notherwise n = 0 * x\n")
    assert "Nothing tells the ranked rows apart" in cli("run", "tied.rules", "t.csv", "--rank", "n").stderr
