import csv

import openpyxl
import pandas as pd
import pytest

from a2text import InputError
from a2text.files.reading import open_table
from a2text.files.table import Table
from a2text.files.writing import write_rows
from a2text.store.replacing import replacing_file

TEXTS = ["=1+1", "@bob hi", "+SUM(A1)", "-1", "a\rb\x07", "plain"]


def write(path, rows):
    source = Table("", ["=text", "n"], lambda: enumerate(rows))
    with replacing_file(path) as partial:
        write_rows(partial, source.columns, rows, source, [])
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
    table = open_table(str(write(tmp_path / f"a.{suffix}", rows)), {"n"})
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
