"""Published word vectors, of which only the wanted words are ever held in memory."""

import io
import itertools
import re
import statistics
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from a2text.exceptions import InputError
from a2text.files.archives import DAMAGE, open_bytes

_HEADER = re.compile(rb"(\d+) (\d+)")
_NUMBER = re.compile(rb"[-+]?[\d.]+([eE][-+]?\d+)?")
# Binary numbers soon have a control character among their bytes.
_CONTROL, _PLAIN_BYTES, _LINES_JUDGED = re.compile(rb"[\x00-\x08\x0e-\x1f]"), 256, 20
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_LONGEST_LINE, _LONGEST_WORD = 2**20, 2000

# A word, and its vector as the file has it.
RawVector = tuple[bytes, bytes]


def read_vectors(path: str, wanted: Collection[str], first: int) -> dict[str, np.ndarray]:
    """The vectors of the ``wanted`` words, and of the ``first`` so many, in the file's order.

    The file at ``path`` is GloVe's text, word2vec's text or binary, or fastText's ``.vec``. Words
    are in lower case, and take the vector of their first spelling, which is the commonest.
    """
    from gensim.models import KeyedVectors  # Slow to import.

    try:
        with open_bytes(path) as raw, tempfile.TemporaryDirectory() as folder:
            listed, width, is_binary = _open_vectors(io.BufferedReader(raw, _LONGEST_LINE))  # type: ignore[arg-type]
            kept: dict[str, bytes] = {}
            for spelling, vector in listed:
                word = spelling.decode(errors="replace").lower()
                if word not in kept and (len(kept) < first or word in wanted):
                    kept[word] = vector
            # gensim holds all of the file that it is given, so it is given these alone.
            with (excerpt := Path(folder, "vectors")).open("wb") as file:
                file.write(b"%d %d\n" % (len(kept), width))
                file.writelines(b"%d %b\n" % one for one in enumerate(kept.values()))
            vectors = KeyedVectors.load_word2vec_format(str(excerpt), binary=is_binary).vectors
        if not kept or not np.isfinite(vectors).all():
            raise ValueError("it has no words, or a value that is not a number")
    except (*DAMAGE, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{path} cannot be read as word vectors: {str(error)[:150]}. --embedding takes GloVe's "
            "text, word2vec's text or binary, or fastText's .vec."
        ) from None
    return dict(zip(kept, vectors, strict=True))


def _open_vectors(file: io.BufferedReader) -> tuple[Iterator[RawVector], int, bool]:
    """The words and vectors in ``file``, their width, and whether they are binary."""
    if file.peek(4).startswith(_FASTTEXT_MODEL):
        raise ValueError("it is a fastText model")
    lines = filter(None, map(bytes.strip, iter(lambda: file.readline(_LONGEST_LINE), b"")))
    opening = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    ahead = file.peek(_LONGEST_LINE)[:_LONGEST_LINE]
    first_lines = [
        line for line in ahead.split(b"\n", _LINES_JUDGED)[:_LINES_JUDGED] if line.strip()
    ]
    if not (header := _HEADER.fullmatch(opening)):
        # An entry may be a phrase, or end in a number, so one line does not show the width.
        width = max(statistics.multimode(map(_numbers_ending, [opening, *first_lines])))
        if not 0 < width <= _numbers_ending(opening):
            raise ValueError("its first line is not a word and its numbers")
        return _read_text(itertools.chain([opening], lines), width, None), width, False
    count, width = map(int, header.groups())
    is_plain = len(ahead) > _PLAIN_BYTES and not _CONTROL.search(ahead[:_PLAIN_BYTES])
    if is_plain or any(_numbers_ending(line) >= width for line in first_lines[:1]):
        return _read_text(lines, width, count), width, False
    return _read_binary(file, width, count), width, True


def _numbers_ending(line: bytes) -> int:
    """How many numbers end ``line``, after at least one word."""
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))


def _read_text(lines: Iterator[bytes], width: int, count: int | None) -> Iterator[RawVector]:
    number = 0
    for number, line in enumerate(lines, 1):
        word, _, vector = line.replace(b"\t", b" ").partition(b" ")
        # Some of GloVe's words have spaces in them, and a few are white space themselves.
        if vector.count(b" ") == width - 1:
            yield word, vector
        elif vector.count(b" ") < width - 2:
            raise ValueError(f"its vector {number:,} has fewer than {width} numbers")
    if count and number < count:
        raise ValueError(f"it ends after {number:,} of its {count:,} vectors")


def _read_binary(file: IO[bytes], width: int, count: int) -> Iterator[RawVector]:
    for number in range(count):
        letters = itertools.islice(iter(lambda: file.read(1), b" "), _LONGEST_WORD)
        word, vector = b"".join(letters).strip(), file.read(4 * width)
        if len(vector) < 4 * width:
            raise ValueError(f"it ends after {number:,} of its {count:,} vectors")
        yield word, vector
