"""Text files, plain or gzipped, as blocks of whole rows in UTF-8."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from rulegen.errors import DataError, FileError, OptionError
from rulegen.tables.limits import MAX_ROW_BYTES, check_limit

BLOCK_BYTES = 8_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # left to choose among all, detectors get short files wrong
OTHER_ENCODING = (
    "name its encoding: --encoding cp1252 (Western Europe), cp1250 (Central Europe), cp1251 (Cyrillic), "
    "shift_jis or cp932 (Japanese), gb18030 (Chinese) or cp949 (Korean)."
)


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        blocks = _blocks(path)
        first = next(blocks, b"")
        self._path, self._blocks = path, chain([first], blocks)
        try:
            self.encoding = codecs.lookup(encoding or _encoding(first)).name
            b" ".decode(self.encoding, "ignore")  # some codecs, such as hex, give no text
        except LookupError:
            raise OptionError(f"there is no encoding {encoding!r}. Try utf-8, cp1250, cp1251 or shift_jis.") from None
        if self.encoding == "utf-8" and first.startswith(codecs.BOM_UTF8):
            self.encoding = "utf-8-sig"
        is_guess = self.encoding == "cp1252" and not encoding
        self.notes = (f"The file was read as Windows-1252. If letters look wrong, {OTHER_ENCODING}",) * is_guess

    def rows(self, *, quoted: bool) -> Iterator[bytes]:
        """Blocks that end where a row does. If cells may be `quoted`, that is not at every line's end."""
        rest = b""
        for block, following in pairwise(chain(filter(None, self._utf8()), [b""])):
            end = _last_row_end(block, rest.count(b'"') if quoted else None) if following else len(block)
            if end:
                yield rest + memoryview(block)[:end]
            rest = block[end:] if end else rest + block
            check_limit(len(rest), MAX_ROW_BYTES, "bytes in a row", "Check that the file is a table.")

    def _utf8(self) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            for block in self._blocks:
                needs_nothing = self.encoding == "utf-8" and block.isascii() and not decoder.getstate()[0]
                yield block if needs_nothing else decoder.decode(block).encode()
            decoder.decode(b"", final=True)
        except UnicodeError:
            remedy = f"Save it as UTF-8, or {OTHER_ENCODING}"
            raise DataError(f"{self._path} is not all {self.encoding} text. {remedy}") from None


def _blocks(path: Path) -> Iterator[bytes]:
    try:
        with ExitStack() as files:
            stream: BinaryIO = sys.stdin.buffer if path == Path("-") else files.enter_context(path.open("rb"))
            is_packed = hasattr(stream, "peek") and stream.peek(2)[:2] == b"\x1f\x8b"
            read = gzip.GzipFile(fileobj=stream).read if is_packed else stream.read
            yield from iter(lambda: read(BLOCK_BYTES), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileError(f"cannot unpack {path}: it is cut short or damaged. Copy it again.") from error
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}. Check the name and the folder.") from error


def _encoding(block: bytes) -> str:
    if block.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    if len(block) == BLOCK_BYTES:  # end on a whole character, in UTF-16 too
        block = block[: (block.rfind(b"\n") + 2) // 2 * 2].rstrip(bytes(range(128, 256)))
    matches = from_bytes(block, cp_isolation=ENCODINGS, threshold=99)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in ENCODINGS if name in fitting), "utf-8")


def _last_row_end(data: bytes, quotes_before: int | None) -> int:
    """Where the last whole row ends. Unless `quotes_before` is None, a line break within quotes ends no row."""

    def line_end(before: int) -> int:
        return data.rfind(b"\n", 0, before) + 1 or data.rfind(b"\r", 0, before) + 1

    end = last = line_end(len(data))
    quotes = 0 if quotes_before is None else quotes_before + (b'"' in data and data.count(b'"', 0, end))
    while quotes % 2 and end and last - end < MAX_ROW_BYTES // 16:
        earlier = line_end(end - 1)
        quotes -= data.count(b'"', earlier, end)
        end = earlier
    return last if quotes % 2 else end  # no cell is that long, so the odd quote is a stray one
