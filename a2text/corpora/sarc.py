"""SARC's official layout: ``comments.json``, and index files of ``ancestors|responses|labels``."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson

from a2text.corpora.columns import Columns
from a2text.corpora.label_values import SARCASTIC
from a2text.exceptions import InputError, listing
from a2text.files.archives import COMPRESSIONS
from a2text.files.source import TextSource
from a2text.files.table import Row, Table

COLUMNS = Columns(
    text="comment", parent="parent", author="author", forum="subreddit", group="thread"
)

_INDEX_NAME = re.compile(r"(train|test)-(un)?balanced\.csv(\.bz2|\.gz)?")
_INDEX_LINE = re.compile(r"([\w ]+)\|([\w ]+)\|([01 ]+)")


def _comments_beside(index: Path) -> Path | None:
    places = (index.with_name(f"comments.json{suffix}") for suffix in ("", *COMPRESSIONS))
    return next(filter(Path.is_file, places), None)


def is_official(source: str) -> bool:
    path = Path(source)
    if not path.is_file() or not (_INDEX_NAME.fullmatch(path.name) or _comments_beside(path)):
        return False
    try:
        opening = next(filter(str.strip, TextSource(source, "utf-8").lines()), "")
    except InputError:
        return False
    return bool(_INDEX_LINE.fullmatch(opening.strip()))


def open_official(index: Path) -> Table:
    """One row for each response, with its ancestors as the parent."""
    threads = []
    for number, line in enumerate(TextSource(str(index), "utf-8").lines(), 1):
        match = _INDEX_LINE.fullmatch(line.strip())
        if match and len(match[2].split()) == len(match[3].split()):
            threads.append((number, match[1].split(), match[2].split(), match[3].split()))
        elif line.strip():
            raise InputError(f"{index}, line {number:,} is not 'ancestors|responses|labels'.")
    comments = _read_comments(
        index, {key for _, above, below, _ in threads for key in above + below}
    )

    def rows() -> Iterator[Row]:
        for number, ancestors, responses, labels in threads:
            turns = [comments[key][0] for key in ancestors]
            for key, label in zip(responses, labels, strict=True):
                yield number, [*comments[key], turns, number, int(label)]

    return Table(
        str(index), ["comment", "author", "subreddit", "parent", "thread", SARCASTIC], rows
    )


def _read_comments(index: Path, wanted: set[str]) -> dict[str, list[Any]]:
    path = _comments_beside(index)
    if path is None:
        raise InputError(f"{index} is a SARC index: put SARC's comments.json beside it.")
    try:
        # Streamed, because the whole corpus's file is gigabytes of JSON.
        with COMPRESSIONS.get(path.suffix, open)(path, "rb") as file:
            comments = {
                key: [comment.get(name) for name in ("text", "author", "subreddit")]
                for key, comment in ijson.kvitems(file, "")
                if key in wanted
            }
    except (ijson.JSONError, AttributeError, EOFError, OSError) as error:
        raise InputError(f"{path} cannot be read as SARC's comments: {error}") from None
    if missing := wanted - comments.keys():
        raise InputError(
            f"{path} lacks comments that {index.name} lists: {listing(sorted(missing))}."
        )
    return comments
