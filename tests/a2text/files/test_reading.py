import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2text import Columns, InputError, load_corpus
from a2text.files.reading import open_table

TEXTS = ['He said "wow", twice', "NA", "null", "42", "a; b\tc", "two\nlines", "café 😒", "None"]
LABELS = [1, 0] * 4
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
CSV = FRAME.to_csv(index=False)
LINES = FRAME.to_json(orient="records", lines=True)


def saved(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


GRID = [["text", "label"], *([42 if t == "42" else t, y] for t, y in FRAME.to_numpy())]
SAME_ROWS = {
    "plain.csv": CSV,
    "bom.CSV": "\ufeff" + CSV,
    "crlf.csv": FRAME.to_csv(index=False, lineterminator="\r\n"),
    "semicolons.csv": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "quoted.csv": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "indexed.csv": FRAME.to_csv(),
    "title.csv": "Comments, exported in March\n\n" + CSV,
    "padded_title.csv": "Text,\n,\n" + CSV,
    "empty_rows.csv": CSV.replace("NA,0\n", "NA,0\n\n,\n") + "\n\n",
    "names.csv": CSV.replace("text,label", " Tweet , Is Sarcastic"),
    "joined.csv": CSV.replace("NA,0\n", "NA,0\ntext,label\n"),
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "tabs.txt": FRAME.to_csv(index=False, sep="\t"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "kaggle.zip": zipped({"data/a.csv": CSV, "README.md": "notes", "__MACOSX/._a.csv": ""}),
    "table.parquet.zip": zipped({"a.parquet": FRAME.to_parquet()}),
    "review.csv": CSV.replace("text,", "Review,", 1),
    "utterance.tsv": FRAME.rename(columns={"text": "utterance"}).to_csv(sep="\t"),
    "dotted.csv": FRAME.rename(columns={"text": "body"}).to_csv(index_label="comment.id"),
    "counts.csv": FRAME.rename(columns={"text": "body"}).to_csv(index_label="tweet"),
    "described.json": json.dumps(
        {"columns": [{"name": "text"}, {"name": "label"}], "data": FRAME.to_numpy().tolist()}
    ),
    "service.json": json.dumps({"message": "ok", "data": FRAME.to_dict("records")}),
    "packed.jsonl.bz2": bz2.compress(LINES.encode()),
    "lines.jsonl": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "lines.json": LINES,
    "records.json": FRAME.to_json(orient="records", indent=2),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "wrapped.json": json.dumps({"version": 1, "rows": FRAME.to_dict("records")}),
    "table.parquet": FRAME.to_parquet(),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Survey"], [], *GRID, []]),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_the_same_rows_give_the_same_corpus(tmp_path, name):
    corpus = load_corpus(saved(tmp_path, name, SAME_ROWS[name]))
    assert corpus.texts.tolist() == TEXTS
    assert corpus.targets[:, 0].tolist() == LABELS


@given(
    st.lists(st.text('ab ,;\t"\n|é', min_size=1).map(lambda text: "x" + text), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame({"id": range(len(texts)), "text": texts, "label": 1})
    frame.to_csv(path, sep=separator, quoting=quoting, index=False)
    assert load_corpus(path).texts.tolist() == texts


def test_literal_quotes_in_a_headerless_tsv_lose_no_rows(tmp_path):
    texts = ['"opens here', "plain", 'closes here"', '"whole"']
    path = saved(tmp_path, "a.txt", "".join(f"x\t{i % 2}\t{t}\n" for i, t in enumerate(texts)))
    assert load_corpus(path, Columns(text="3", labels=("2",))).texts.tolist() == texts


@pytest.mark.parametrize("header", ["", "utterance,verdict\n"])
@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("sarcastic", "sincere")])
def test_columns_by_number_work_with_or_without_a_header(tmp_path, header, yes, no):
    path = saved(tmp_path, "a.csv", f"{header}one,{yes}\ncomment,{no}\nthree,{yes}\n")
    corpus = load_corpus(path, Columns(text="1", labels=("2",)))
    assert corpus.texts.tolist() == ["one", "comment", "three"]


def test_another_encoding_is_read_once_named(tmp_path):
    path = saved(tmp_path, "a.csv", "text,label\ncafé,1\n".encode("cp1252"))
    assert load_corpus(path, Columns(encoding="cp1252")).texts.tolist() == ["café"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('Oh, great\n\n"Sure", he said\n', ["Oh, great", "", '"Sure", he said']),
        ("Text, please\n", ["Text, please"]),
        ('text\nOh, great\n""\n"a, b"\n', ["Oh, great", "", "a, b"]),
    ],
)
def test_lines_and_single_columns_keep_their_commas(tmp_path, content, texts):
    table = open_table(
        str(saved(tmp_path, "a.txt", content)), Columns().expected(), expect_table=False
    )
    assert [cells for _, cells in table.rows()] == [[text] for text in texts]


REFUSALS = {
    "latin.csv": ("text,label\ncafé,1\n".encode("cp1252"), "encoding="),
    "wide.csv": (CSV.encode("utf-16-le"), "encoding="),
    "empty.csv": ("\n", "is empty"),
    "header.csv": ("text,label\n", "no rows"),
    "unquoted.csv": ("text,label\na,1\nb, c,0\nd,1\n", "row 3 has 3 cells"),
    "cut.csv": ('text,label\n"a, b",1\n"never closed', "row 3 has a quote"),
    "unclear.csv": ("foo,bar\nhello,1\n", "text=.*1='foo', 2='bar'"),
    "both.csv": ("tweet,comment,label\na,b,1\n", "several columns"),
    "twice.csv": ("text,text,label\na,b,1\n", "several columns"),
    "long.csv": (f"text,label\na,0\n{'a' * 100_001},1\n", "row 3: the text has 100,001"),
    "broken.jsonl": (LINES + "{oops\n", "line 9 is not valid JSON"),
    "nested.jsonl": ('{"text": {"a": 1}, "label": 1}', "nested"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-20], "cannot be read"),
    "fake.xlsx": (CSV, "not a readable xlsx"),
    "fake.parquet": (CSV, "not a readable Parquet"),
    "two.zip": (zipped({"train.csv": CSV, "test.csv": CSV}), "holds train.csv, test.csv"),
    "fake.zip": (CSV, "cannot be read"),
    "short.json": ('{"columns": ["text", "label"], "data": [["a", 1], ["b"]]}', "row 2 has 1"),
    "splits.json": ('{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "several lists"),
    "swallowed.tsv": (
        'text\tlabel\n"Great service\t1\nfine\t0\nshort\nmine is 15"\t1\nlast\t0\n',
        "row 2 opens a quote",
    ),
    "texts.txt": ("one text\nand another\n", "label_file="),
    "sheets.xlsx": (workbook(one=GRID, two=GRID), "several sheets"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(tmp_path, name):
    content, message = REFUSALS[name]
    with pytest.raises(InputError, match=message):
        load_corpus(saved(tmp_path, name, content))


def test_rows_without_text_or_label_are_skipped_by_number(tmp_path, cli):
    path = saved(tmp_path, "a.csv", "text,label\na,1\n ,0\nb,\nc,0\nd,NA\n")
    _, out, err = cli("audit", path)
    assert "skipped 1 row with no text: 3." in err
    assert "skipped 2 rows with no label: 4, 6." in err
    assert out.startswith("2 usable rows")
