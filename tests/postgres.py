"""A throwaway PostgreSQL server. A test module takes it with `from tests.postgres import postgres_url`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

USER, PASSWORD = "analyst", "s3cret-word"


def _programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    return found[-1].parent


@pytest.fixture(scope="session")
def postgres_url():
    """The URL, password included, of a server that listens only on a socket in a private folder."""
    programs = _programs()
    pytest.importorskip("psycopg")
    account = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="pg") as folder:  # pytest's folders are too long for a socket's name

        def call(program, *words):
            subprocess.run([programs / program, "-D", "data", *words], check=True, cwd=folder, user=account)

        Path(folder, "password").write_text(PASSWORD)
        if account:
            shutil.chown(folder, account)
            shutil.chown(Path(folder, "password"), account)
        call("initdb", "-U", USER, "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync")
        call("pg_ctl", "start", "--wait", "-l", "log", "-o", f"-k {folder} -h '' -p 5432 -F")
        try:
            yield f"postgresql://{USER}:{PASSWORD}@/postgres?host={folder}&port=5432"
        finally:
            call("pg_ctl", "stop", "--wait", "-m", "immediate")
