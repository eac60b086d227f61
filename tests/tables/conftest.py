import pytest

from rulegen.tables import ReadOptions, read_table
from rulegen.tables.formats import text_files


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def saved_and_read(content, rulebase=None, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), rulebase)

    return saved_and_read


@pytest.fixture
def column(read):
    """The values that cells become, as one column of a file."""

    def values(*cells, separator=",", rulebase=None, **options):
        rows = [f'"{cell}"{separator}x' for cell in cells]
        return read("\n".join([f"v{separator}other", *rows]), rulebase, **options).frame["v"].to_list()

    return values


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a short file arrive in many batches, as a long one does."""
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 256)
    monkeypatch.setattr("rulegen.tables.formats.delimited.BYTES_FOR_SHORTCUT", 100)
