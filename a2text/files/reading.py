"""The one reader behind every command."""

import dataclasses
import re
from collections import deque
from pathlib import Path

from a2text.exceptions import InputError
from a2text.files.archives import format_of, inner_name
from a2text.files.delimited import find_separator, read_delimited
from a2text.files.lines import is_fasttext, read_fasttext, read_folder, read_lines
from a2text.files.records import opens_as_json, read_json
from a2text.files.source import TextSource
from a2text.files.table import Expected, Table

_UNSUPPORTED = (".xls", ".ods", ".numbers", ".zip", ".pkl", ".tar", ".tgz", ".7z")
_CODE_SUFFIX = re.compile(
    r"\.(x?html?|xml|rss|svg|ya?ml|toml|rtf|pdf|docx?|tex|srt|vtt|arff"
    r"|m?js|ts|css|php|py|ipynb|sh|sql|java|c|cpp|go|rs|rb)"
)
_CODE_OPENING = re.compile(
    r"<\?(xml|php)|<!(?i:doctype)|<(?i:html)\b|\{\\rtf|%PDF-|#!/|WEBVTT|\\documentclass"
    r"|((var|let|const) |window\.|module\.)[\w.$]+ *= *[\[{]"
)


def open_table(
    path: str, expected: Expected, encoding: str = "utf-8", expect_table: bool = True
) -> Table:
    """Open a file, a folder, or standard input for ``-``, looking for the ``expected`` header.

    Unless ``expect_table``, input that does not show itself to be a table is one text a line.
    """
    if path != "-" and not Path(path).exists():
        raise InputError(f"{path} does not exist.")
    if Path(path).is_dir():
        return read_folder(path, encoding)
    suffix = format_of(inner_name(path))
    if suffix in _UNSUPPORTED:
        raise InputError(f"{path}: {suffix} files are not read. Use CSV, JSON, Parquet or xlsx.")
    # The libraries for these two are slow to import.
    if suffix in (".parquet", ".pq"):
        from a2text.files.parquet import read_parquet

        return read_parquet(path)
    if suffix in (".xlsx", ".xlsm"):
        from a2text.files.workbooks import read_workbook

        return read_workbook(path, expected)
    source = TextSource(path, encoding)
    table = _read_text(source, suffix, expected, expect_table)
    return dataclasses.replace(table, rereadable=not source.is_stream)


def _read_text(source: TextSource, suffix: str, expected: Expected, expect_table: bool) -> Table:
    first = next(filter(str.strip, source.survey()), "").strip()
    if suffix in (".json", ".jsonl", ".ndjson") or opens_as_json(first):
        return read_json(source, suffix != ".json", expected)
    if _CODE_SUFFIX.fullmatch(suffix) or _CODE_OPENING.match(first) or _is_element(source, first):
        raise InputError(
            f"{source.name} is code or markup, not a table or one text a line. "
            "Save its texts as CSV, JSON, Parquet or xlsx."
        )
    if is_fasttext(source):
        return read_fasttext(source)
    separator, is_table = find_separator(source, expected)
    if is_table or expect_table or suffix in (".csv", ".tsv"):
        return read_delimited(source, separator, expected)
    return read_lines(source, expected)


def _is_element(source: TextSource, first: str) -> bool:
    """Whether ``source`` ends by closing the tag that its ``first`` line opens, as XML does."""
    tag = re.match(r"<([\w:]+)[^<>]*>\s*(<|$)", first)
    if tag is None:
        return False
    return deque(filter(str.strip, source.survey()), 1)[0].rstrip().endswith(f"</{tag[1]}>")
