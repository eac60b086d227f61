"""Whole commands, on files as people save them and in conditions that go wrong."""

import csv
import gzip
import io
import signal
import subprocess
import sys

import openpyxl
import polars as pl
import pytest

import rulegen
from rulegen.model.text import rule_text

resource = pytest.importorskip("resource")
RULES = "input a: number\noutput y: one of {no, yes}\nrule r: if a > 1 then y = yes\notherwise y = no\n"


def saved_ways(text):
    rows = list(csv.reader(io.StringIO(text)))
    european = "".join(";".join(cell.replace(".", ",") for cell in row) + "\r\n" for row in rows)
    pl.read_csv(text.encode(), null_values="?").write_excel(book := io.BytesIO(), position="B3")
    return {
        "excel.csv": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "unicode.txt": text.replace(",", "\t").encode("utf-16"),
        "german.csv": (f"Übersicht{';' * 13}\r\n\r\n{european}{';' * 13}\r\n").encode("cp1252"),
        "typed.csv.gz": gzip.compress(text.replace(",male,", ", MALE ,", 9).encode()),
        "sheet.xlsx": book.getvalue(),
    }


def test_the_heart_table_gives_the_same_rules_and_answers_however_saved(cli, tmp_path, rulebases):
    def answers(data, **more):
        assert cli("run", "clean.rules", data, "-o", "out.parquet", "--force", **more).exit_code == 0
        return pl.read_parquet("out.parquet").select("^(diagnosis_.*|rulegen_problems)$").rows()

    clean = rulegen.learn(rulebases / "heart.csv", target="diagnosis")
    rulegen.save(clean, "clean.rules")
    for name, content in saved_ways((rulebases / "heart.csv").read_text()).items():
        (tmp_path / name).write_bytes(content)
        learned = rulegen.learn(name, target="diagnosis")
        assert (list(map(rule_text, learned.rules)), learned.origin) == (
            list(map(rule_text, clean.rules)),
            clean.origin,
        )
        assert answers(name) == answers(rulebases / "heart.csv")
    assert answers("-", input=(tmp_path / "german.csv").read_bytes()) == answers(rulebases / "heart.csv")


def test_the_summary_tells_what_was_done_to_the_table(cli, tmp_path):
    rows = [
        f"{1000 + 3 * n},{['Yes', 'yes', 'no', 'no'][n % 4]},{n % 7 or 'NA'},{n < 30},{int(n < 30)}" for n in range(60)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["patient,smoker,dose,treated,ill", *rows]))
    summary = " ".join(cli("learn", "a.csv", "--target", "ill").stderr.split())
    for words in "looks like an identifier", "'yes' as 'Yes'", "treated gives ill away", "classes":
        assert words in summary


def test_the_rulebase_remembers_its_markers(cli, rulebases):
    assert (
        cli("learn", rulebases / "vampire.csv", "--target", "vampire", "--missing", "", "-o", "v.rules").exit_code == 0
    )
    assert "answered 8 of 8" in cli("run", "v.rules", rulebases / "vampire.csv").stderr


def test_a_code_or_a_marker_gets_no_answer_by_any_route(cli, tmp_path):
    rows = [f"{-999 if n % 25 == 0 else 3 + n % 210},{n % 50},{'ill' if n % 210 > 150 else 'well'}" for n in range(600)]
    (tmp_path / "a.csv").write_text("\n".join(["crp,glucose,state", *rows, "900,5,ill"]))
    summary = " ".join(cli("learn", "a.csv", "--target", "state", "--missing", "crp=3", "-o", "a.rules").stderr.split())
    assert "crp is -999 in 24 rows and otherwise 4 to 900, so that is taken as a code" in summary

    engine = rulegen.Engine(rulegen.load("a.rules"))
    values, answers = [-999, 3, 4, 900], [None, None, "well", "ill"]
    for form in int, float, str:
        assert [engine.run({"crp": form(value)})["state"].answer for value in values] == answers
        frame = pl.DataFrame({"crp": [*map(form, values)]})
        assert engine.run_table(frame)["state_answer"].to_list() == answers


def test_a_bad_cell_troubles_only_its_row(cli, tmp_path):
    (tmp_path / "a.rules").write_text(RULES)
    result = cli("run", "a.rules", "-", input="id;a\n1;1,5\n2;low\n3;0,5\n4;<0,01\n")
    rows = list(csv.DictReader(io.StringIO(result.stdout), delimiter=";"))
    assert [(row["a"], row["y_answer"], bool(row["rulegen_problems"])) for row in rows] == [
        ("1,5", "yes", False),
        ("low", "", True),
        ("0,5", "no", False),
        ("<0,01", "no", False),
    ]


@pytest.fixture
def command(tmp_path):
    """Start `run` as a process of its own, under limits of the system's."""
    (tmp_path / "a.rules").write_text(RULES)

    def start(data, output, **limits):
        def restrict():
            for name, size in limits.items():
                resource.setrlimit(getattr(resource, name), (size, size))

        words = [sys.executable, "-B", "-m", "rulegen", "run", "a.rules", data, "-o", output, "--force"]
        return subprocess.Popen(words, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restrict)

    return start


def test_a_kill_during_a_write_leaves_the_earlier_file(command, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with command("-", "out.csv") as process:
        process.stdin.write(b"a,b\n" + (b"2," + b"x" * 97 + b"\n") * 250_000)
        process.stdin.flush()
        process.kill()
    assert (process.returncode, (tmp_path / "out.csv").read_text()) == (-signal.SIGKILL, "earlier")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.rules", "out.csv"]


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_file(command, tmp_path, output):
    (tmp_path / "in.csv").write_text("a\n" + "".join(f"{n / 7}\n" for n in range(9000)))
    (tmp_path / output).write_text("earlier")
    message = command("in.csv", output, RLIMIT_FSIZE=20_000).communicate()[1].decode()
    assert message.startswith(f"Error: cannot write {output}")
    assert message.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.rules", "in.csv", output]
    assert (tmp_path / output).read_text() == "earlier"


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(content := io.BytesIO())
    return content.getvalue()


PAST_A_LIMIT = {
    "wide.csv": lambda: ",".join(f"c{n}" for n in range(300_000)).encode(),
    "cell.csv": lambda: b"a,b\n1," + b"x" * 110_000,
    "quote.csv": lambda: b'a,b\n1,"x\n' + b"2,y\n" * 3_000_000,
    "endless.csv.gz": lambda: gzip.compress(b"x" * 10_000_000) * 1000,
    "far.xlsx": far_cell,
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(command, tmp_path, name):
    (tmp_path / name).write_bytes(PAST_A_LIMIT[name]())
    message = command(name, "out.csv", RLIMIT_DATA=1 << 30, RLIMIT_CPU=10).communicate()[1].decode()
    assert "the limit is" in message
    assert message.count("\n") == 1
