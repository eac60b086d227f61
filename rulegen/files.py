"""Reading text, writing atomically, importing optional libraries, and pausing the garbage collector."""

import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from rulegen.errors import FileError, MissingExtraError

StrPath = str | os.PathLike[str]

SCRATCH_PREFIX = ".rulegen-scratch-"
LOCK = "in-use"

_must_be_new: set[Path] = set()


def read_bytes(path: StrPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}. Check the name and the folder.") from error


@contextmanager
def new_file(path: StrPath) -> Iterator[None]:
    """Refuse a file that exists: at once, and again when it is written, in case another program got there first."""
    if os.path.isfile(path):  # noqa: PTH113  (it takes any name without raising)
        raise _exists_already(path)
    target = _real(path)
    _must_be_new.add(target)
    try:
        yield
    finally:
        _must_be_new.discard(target)


def _exists_already(path: StrPath) -> FileError:
    return FileError(f"{path} exists already. Choose another name, or add --force to replace it.")


def _real(path: StrPath) -> Path:
    """The path with its links followed. Unlike `Path.resolve`, this does not raise at a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def atomic_file(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes take the place of `path` only once they are all written.

    Until then they are in a file with no name, which goes with the process even if that is killed.
    """
    target = _real(path)
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
            with Path(path).open("wb") as device:
                yield device
            return
        with tempfile.TemporaryFile(dir=target.parent) as written:
            yield written
            written.seek(0)
            _replace(target, written)
    except FileExistsError as error:
        raise _exists_already(path) from error
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from error


def _replace(target: Path, content: BinaryIO) -> None:
    with scratch_folder(target.parent) as folder:
        (new := folder / "new").touch()
        if target.exists():
            shutil.copymode(target, new)  # first, so that a read-only file is refused
        with new.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        if target in _must_be_new:
            target.touch(exist_ok=False)  # of two programs that race for the name, the system lets one through
        new.replace(target)


def write_text(path: StrPath, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a private folder, by default among the system's temporary files, and remove it afterwards.

    It holds a file that is locked while its process lives. Those of processes that were killed are removed first.
    """
    for other in _scratch_folders(parent):
        with suppress(OSError):
            _remove_unless_in_use(other)
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent) as folder,
        Path(folder, LOCK).open("wb") as lock,
    ):
        with suppress(OSError):  # where the file system has no locks, nobody can take it for abandoned either
            lock_file(lock)
        yield Path(folder)


def _scratch_folders(parent: Path | None) -> Iterator[Path]:
    """Those in `parent`, and those among the system's temporary files, if there is a folder for them."""
    with suppress(OSError):
        for place in filter(None, [parent, tempfile.gettempdir()]):
            yield from Path(place).glob(f"{SCRATCH_PREFIX}*")


def _remove_unless_in_use(folder: Path) -> None:
    if any(each.name != LOCK for each in folder.iterdir()):  # or else its process may be about to lock it
        with (folder / LOCK).open("rb+") as lock:
            lock_file(lock)
        (folder / LOCK).unlink()  # Windows refuses this while the file is open, and so needs no lock
        shutil.rmtree(folder)


def lock_file(file: BinaryIO) -> None:
    """Raises `OSError` if the file is locked already."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def require(module: str, extra: str) -> Any:
    """Import a library that only one of the project's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f'In rulegen\'s folder, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"this needs {module}, which is not installed. {remedy}") from error


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the garbage collector, which doubles the time to build many small objects that are all still needed."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
