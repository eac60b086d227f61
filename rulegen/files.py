"""Reading text, writing atomically, and importing optional libraries."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from rulegen.errors import FileError, MissingExtraError

StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}. Check the name and the folder.") from error


def refuse_existing(path: StrPath | None, force: bool) -> None:
    """Commands call this before they start work, so that a refusal costs no time."""
    if path is not None and not force and Path(path).is_file():
        raise FileError(f"{path} exists already. Choose another name, or add --force to replace it.")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only once it is written whole."""
    target = Path(path).resolve()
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
        scratch.replace(target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from error
    finally:
        if scratch.exists():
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
