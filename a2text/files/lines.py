"""Formats with no columns: one text a line, fastText's lines, and one text a file."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from a2text.exceptions import InputError, listing
from a2text.files import header
from a2text.files.archives import is_data
from a2text.files.source import TextSource
from a2text.files.table import Expected, Row, Table

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?")


def _numbered(lines: Iterator[str]) -> Iterator[Row]:
    return ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))


def read_lines(source: TextSource, expected: Expected) -> Table:
    """Each line of ``source`` as a text, just as it stands."""
    sample = header.sample_of(_numbered(source.survey()))
    return Table(
        source.name,
        ["text"],
        lambda: _numbered(source.lines()),
        opening=[cells for _, cells in sample],
        typed=False,
        doubts=header.lower_header_doubts(sample, expected),
    )


def is_fasttext(source: TextSource) -> bool:
    """Whether most of the first lines have a label in fastText's form, the very first included."""
    opening = itertools.islice(filter(str.strip, source.survey()), 20)
    found = [bool(_FASTTEXT_LABEL.search(line)) for line in opening]
    return sum(found) > len(found) / 2 and found[0]


def read_fasttext(source: TextSource) -> Table:
    """Lines such as ``__label__sarcastic Oh great``."""

    def rows() -> Iterator[Row]:
        for number, (line,) in _numbered(source.lines()):
            labels = " and ".join(sorted(_FASTTEXT_LABEL.findall(line)))
            yield number, [_FASTTEXT_LABEL.sub("", line).strip(), labels]

    return Table(source.name, ["text", "label"], rows, typed=False)


def read_folder(path: str, encoding: str) -> Table:
    """Each ``.txt`` file as a text. If they are in subfolders, those are their classes."""
    inside = (file.relative_to(path) for file in Path(path).rglob("*.[tT][xX][tT]"))
    files = sorted(filter(is_data, inside))
    if not files:
        raise InputError(
            f"{path} is a folder with no .txt files. Name a file, or a folder that has a "
            "subfolder of .txt files for each class."
        )
    depths = {len(file.parts) for file in files}
    if depths not in ({1}, {2}):
        folders = sorted({file.parent.as_posix() for file in files})
        raise InputError(
            f"{path} has texts in {listing(folders)}. Name a folder whose texts are all in "
            "subfolders one level down, one for each class."
        )

    def rows() -> Iterator[Row]:
        for number, file in enumerate(files, 1):
            text = "".join(TextSource(str(path / file), encoding).lines()).strip()
            yield number, [file.as_posix(), text, *file.parts[:-1]]

    return Table(path, ["file", "text", "label"][: 1 + depths.pop()], rows, typed=False)
