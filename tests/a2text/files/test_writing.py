import csv
import errno
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from a2text import Columns, InputError
from a2text.files.reading import open_table
from a2text.files.table import Table
from a2text.files.writing import write_rows
from a2text.store.replacing import replacing_file

TEXTS = ["=1+1", "@bob hi", "+SUM(A1)", "-1", "a\rb\x07", "plain"]


def write(path, rows, **options):
    source = Table("", ["=text", "n"], lambda: enumerate(rows))
    with replacing_file(path) as partial:
        write_rows(partial, source.columns, rows, source, [], **options)
    return path


def test_a_formula_stays_text_in_csv(tmp_path):
    with write(tmp_path / "a.csv", [[text, 1] for text in TEXTS]).open(newline="") as file:
        found = [row[0] for row in csv.reader(file)]
    assert found == ["'=text", "'=1+1", "'@bob hi", "'+SUM(A1)", *TEXTS[3:]]


def test_a_formula_stays_text_in_xlsx(tmp_path):
    sheet = openpyxl.load_workbook(write(tmp_path / "a.xlsx", [["=1+1", 1]])).active
    assert (sheet["A2"].value, sheet["A2"].data_type) == ("=1+1", "s")


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "json", "parquet", "xlsx"])
def test_other_formats_are_verbatim(tmp_path, suffix):
    rows = [[text, number] for number, text in enumerate(TEXTS)]
    table = open_table(str(write(tmp_path / f"a.{suffix}", rows)), Columns(text="n").expected())
    assert [cells for _, cells in table.rows()] == rows


def test_parquet_takes_types_that_show_late(tmp_path):
    path = write(tmp_path / "a.parquet", [[None, 1]] * 9000 + [["text", 0.5]])
    assert pd.read_parquet(path).iloc[-1].tolist() == ["text", 0.5]


def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.xlsx"
    path.write_text("earlier")
    with pytest.raises(InputError, match="Row 3 does not fit"):
        write(path, [["a", 1], ["a" * 40_000, 1]])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_verbatim_csv_has_no_apostrophes(tmp_path):
    path = write(tmp_path / "a.csv", [[text, 1] for text in TEXTS], verbatim=True)
    with path.open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["=text", *TEXTS]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_control_codes_are_escaped_only_for_a_terminal(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    write_rows(None, ["text"], [["\x1b[2Ja\x9b"]], Table("", ["text"], list), [], verbatim=True)
    assert capsys.readouterr().out.split()[1] == (
        r"\x1b[2Ja\x9b" if is_terminal else "\x1b[2Ja\x9b"
    )


@pytest.mark.parametrize("nested", [{}, {"a": {}}, [{}], {"a": [{"b": {}}], "c": 1}])
def test_an_empty_object_reaches_parquet_as_json(nested, tmp_path):
    (cell,) = pd.read_parquet(write(tmp_path / "a.parquet", [["a", nested]]))["n"]
    assert json.loads(cell) == nested


def test_xlsx_refuses_too_many_columns(tmp_path):
    table = Table("", list(map(str, range(16_385))), list)
    with pytest.raises(InputError, match="16,385 columns"):
        write_rows(tmp_path / "a.xlsx", table.columns, [], table, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_xlsx_on_a_full_disk_is_an_ordinary_os_error(tmp_path):
    (tmp_path / "a.xlsx").symlink_to("/dev/full")
    with pytest.raises(OSError) as raised:
        write_rows(tmp_path / "a.xlsx", ["text"], [["a"]], Table("", ["text"], list), [])
    assert raised.value.errno == errno.ENOSPC
