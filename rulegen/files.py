"""Reading text, writing atomically, and importing optional libraries."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from rulegen.errors import FileError, MissingExtraError

StrPath = str | os.PathLike[str]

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
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only once it is written whole."""
    target = _real(path)
    scratch = target.with_name(f".{os.urandom(4).hex()}.{target.name[-100:]}")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
            yield Path(path)
            return
        scratch.touch(exist_ok=False)
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target in _must_be_new:
            target.touch(exist_ok=False)  # of two programs that race for the name, the system lets one through
        scratch.replace(target)
    except FileExistsError as error:
        raise _exists_already(path) from error
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: StrPath, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode())


def require(module: str, extra: str) -> Any:
    """Import a library that only one of the project's extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        remedy = f'In rulegen\'s folder, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"this needs {module}, which is not installed. {remedy}") from error
