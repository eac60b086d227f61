"""The record of what was decided, where one is asked for."""

import json
import os
import tempfile
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rulegen.errors import FileError
from rulegen.service.reloading import now

OWNER_ONLY = 0o600


class Audit:
    """A line of JSON for each case. The file is opened for each request, so it can be moved away at any time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()
        self._refused = 0  # the bytes of the last record, if it could not be written
        self._append(b"")

    def is_writable(self) -> bool:
        """Whether the file opens and, if the last record failed, whether there is room for it now."""
        try:
            with open(self.path, "ab", buffering=0, opener=_privately) as file:
                file.write(b"")
                if self._refused:
                    with tempfile.TemporaryFile(dir=self.path.resolve().parent) as trial:
                        trial.seek(file.tell())
                        trial.write(bytes(self._refused))
        except OSError:
            return False
        return True

    def record(self, decisions: Iterable[tuple[object, Mapping[str, Any]]]) -> None:
        """Append each case with its reply. Raises `FileError` unless all of them were written."""
        time = now()
        lines = (_line({"time": time, "case": case, **reply}) for case, reply in decisions)
        self._append("".join(lines).encode())

    def _append(self, lines: bytes) -> None:
        try:
            with self._turn, open(self.path, "a+b", opener=_privately) as file:
                file.write(lines if _ends_whole(file.fileno()) else b"\n" + lines)
            self._refused = 0
        except OSError as error:
            self._refused = len(lines)
            raise FileError(f"cannot write {self.path}: {error.strerror}. Check the folder and the disk.") from error


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, OWNER_ONLY)


def _ends_whole(descriptor: int) -> bool:
    """Whether the file ends with a whole line. A full disk can leave half of one, which must not spoil the next."""
    if not os.fstat(descriptor).st_size:
        return True
    os.lseek(descriptor, -1, os.SEEK_END)
    return os.read(descriptor, 1) == b"\n"


def _line(entry: Mapping[str, Any]) -> str:
    """The entry as a line of JSON, with NaN and Infinity as text."""
    return json.dumps(json.loads(json.dumps(entry), parse_constant=str)) + "\n"
