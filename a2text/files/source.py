"""The lines of a text file or of standard input."""

import csv
import io
import itertools
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from a2text.exceptions import InputError
from a2text.files.archives import DAMAGE, format_of, inner_name, open_bytes

_STANDARD_INPUT_SAMPLE = 2000


class TextSource:
    """``survey`` can be read again and again: all of a file, or the opening of a stream."""

    def __init__(self, path: str, encoding: str) -> None:
        self.is_stream = path == "-" or not Path(path).is_file()
        self.name = "standard input" if path == "-" else path
        self._path, self._encoding = path, encoding
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise InputError(f"{encoding!r} is not a known text encoding.") from None
        if self.is_stream:
            self._rest = self._read()
            self._opening = list(itertools.islice(self._rest, _STANDARD_INPUT_SAMPLE))

    def survey(self) -> Iterator[str]:
        return iter(self._opening) if self.is_stream else self._read()

    def lines(self) -> Iterator[str]:
        return itertools.chain(self._opening, self._rest) if self.is_stream else self._read()

    def _open(self, errors: str = "strict") -> IO[str]:
        content = sys.stdin.buffer if self._path == "-" else open_bytes(self._path)
        return io.TextIOWrapper(content, self._encoding, errors, newline="")

    def _read(self) -> Iterator[str]:
        numbers = itertools.count(1)
        try:
            with self._open() as file:
                # Every number is true, so this only counts the lines, and costs no time.
                lines = itertools.compress(file, numbers)
                first = next(lines, "").removeprefix("\ufeff")
                if "\0" in first:
                    raise UnicodeError
                if first:
                    yield first
                yield from lines
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {self._encoding} text{self._locate(error, next(numbers))}. "
                "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8."
            ) from None
        except DAMAGE as error:
            raise InputError(f"{self.name} cannot be read: {error}") from None

    def _locate(self, error: UnicodeError, line: int) -> str:
        """The byte of ``error`` and its row. It is in a block of bytes that starts in ``line``."""
        if not isinstance(error, UnicodeDecodeError):
            return ""
        before = error.object[: error.start].decode(self._encoding, "replace")
        row = line = line + len(re.findall(r"\r\n?|\n", before))
        if not self.is_stream and format_of(inner_name(self._path)) in (".csv", ".tsv"):
            # A quoted cell may span lines.
            with self._open("replace") as file, suppress(csv.Error):
                first = file.readline()
                lines = itertools.chain([first], itertools.islice(file, line - 1))
                row = sum(1 for _ in csv.reader(lines, delimiter=max(",\t;|", key=first.count)))
        place = f"row {row:,}" + f" (line {line:,})" * (row != line)
        return f": {place} has the byte {error.object[error.start]:#04x}"
