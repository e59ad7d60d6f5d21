"""The lines of a text file or of standard input."""

import io
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from a2text.errors import InputError
from a2text.files.archives import DAMAGE, open_bytes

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

    def _open(self) -> IO[str]:
        content = sys.stdin.buffer if self._path == "-" else open_bytes(self._path)
        return io.TextIOWrapper(content, self._encoding, newline="")

    def _read(self) -> Iterator[str]:
        try:
            with self._open() as file:
                first = file.readline().removeprefix("\ufeff")
                if "\0" in first:
                    raise UnicodeError
                if first:
                    yield first
                yield from file
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self._encoding} text. Name its encoding with --encoding, "
                "such as cp1252 or utf-16, or save it as UTF-8."
            ) from None
        except DAMAGE as error:
            raise InputError(f"{self.name} cannot be read: {error}") from None
