"""Tables as people have them: files, databases and data frames, read into typed columns and written back."""

from rulegen.tables.reading import read_batches, read_table, source_name
from rulegen.tables.table import ReadOptions, Table
from rulegen.tables.writing import write_batches, write_table

__all__ = ["ReadOptions", "Table", "read_batches", "read_table", "source_name", "write_batches", "write_table"]
