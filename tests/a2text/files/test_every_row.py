"""Every row of a file comes out of ``predict``, with the right column as its text."""

import io
import json

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from a2text import Columns, InputError, load_corpus
from a2text.corpora.cells import read_inputs
from a2text.corpora.columns import input_columns
from a2text.corpora.sources import TrainingSchema, open_source

PROSE = ["Oh great, Monday", "Well, fine", "Text, call or write", "Yeah, right"]
WORDS = ["Oh great", "Nice day", "Love it", "Comments", "last one"]


def texts_of(path, content=None, trained="text", **columns):
    if content is not None:
        path.write_text(content)
    schema = TrainingSchema({"text": trained}, ())
    table, given = open_source(str(path), Columns(**columns), schema, False)
    return read_inputs("", table.rows(), input_columns(table, given, schema.columns))["text"]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    "lines",
    [WORDS, PROSE, ["Irony", "yes", "no"], ["a", "b", "Text, please", "c"], ["a", "", "", "b"]],
)
def test_lines_that_only_resemble_a_table_all_come_out(tmp_path, name, lines):
    assert texts_of(tmp_path / name, "\n".join(lines) + "\n") == lines


@given(st.lists(st.sampled_from([*WORDS, *PROSE, "text", "Label", "Tweet, tweet!", ""])))
def test_no_line_below_the_first_is_ever_taken_for_a_header(tmp_path_factory, lines):
    lines = ["First of all", *lines, "The end"]
    assert texts_of(tmp_path_factory.getbasetemp() / "a.txt", "\n".join(lines)) == lines


def test_one_column_keeps_blank_cells_and_texts_that_equal_its_header(tmp_path):
    assert texts_of(tmp_path / "a.csv", "text\na\n\ntext\nb\n\n") == ["a", "", "text", "b"]


def test_a_header_under_a_title_in_one_column_counts_once_it_is_named(tmp_path):
    assert texts_of(tmp_path / "a.csv", "Survey\n\ntext\na\nb\n", text="text") == ["a", "b"]


def test_a_remembered_number_never_picks_an_index(tmp_path):
    path = tmp_path / "a.csv"
    assert texts_of(path, ",text\n0,a\n1,b\n", trained="1") == ["a", "b"]
    assert texts_of(path, "a,1\nb,0\n", trained="1") == ["a", "b"]
    with pytest.raises(InputError, match="Cannot tell which column"):
        texts_of(path, ",0\n0,a\n1,b\n", trained="1")


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quotes_do_not_join_whole_rows(tmp_path, separator):
    texts = ['"Great service', "fine", 'mine is 15"', "last"]
    content = "".join(
        f"{t}{separator}{n}\n" for t, n in zip(["text", *texts], "n1010", strict=True)
    )
    assert texts_of(tmp_path / "a.csv", content) == texts


@pytest.mark.parametrize(
    ("document", "texts"),
    [
        ({"text": "Oh great", "hashtags": [{"text": "monday"}]}, ["Oh great"]),
        ({"text": ["a", "b"], "user": [{"text": "x"}, {"text": "y"}]}, ["a", "b"]),
        ([{"text": "a"}, None, {}, {"text": "b"}], ["a", "", "", "b"]),
    ],
)
def test_json_gives_its_own_texts(tmp_path, document, texts):
    assert texts_of(tmp_path / "a.json", json.dumps(document)) == texts


def test_xlsx_keeps_texts_that_a_writer_took_for_formulas_or_escaped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["text", "=) so happy", "plain"])
        sheet.write_formula(3, 0, '="a"&"b"', value="ab")
    assert texts_of(tmp_path / "a.xlsx") == ["=) so happy", "plain", "ab"]
    pd.DataFrame({"text": ["=) hi", "_xD83D__xDE02_"]}).to_excel(
        tmp_path / "b.xlsx", engine="openpyxl"
    )
    assert texts_of(tmp_path / "b.xlsx") == ["=) hi", "😂"]


def test_several_text_columns_are_joined_in_order_and_remembered(tmp_path):
    content = "body,title\nb,a\nd,\n"
    assert texts_of(tmp_path / "a.csv", content, text=["title", "body"]) == ["a b", "d"]
    assert texts_of(tmp_path / "a.csv", trained=["title", "body"]) == ["a b", "d"]


def test_a_folder_for_each_class_and_fasttext_lines_are_read(tmp_path):
    for name in ("sarcastic/a", "sincere/b"):
        (tmp_path / "rows" / name).parent.mkdir(parents=True)
        (tmp_path / "rows" / f"{name}.txt").write_text(f"text {name[-1]}, yes\n")
    (tmp_path / "a.txt").write_text("__label__1 text a, yes\ntext b, yes __label__0\n")
    for source in ("rows", "a.txt"):
        corpus = load_corpus(tmp_path / source)
        assert corpus.texts.tolist() == ["text a, yes", "text b, yes"]
        assert corpus.targets[:, 0].tolist() == [1, 0]


def test_labels_may_be_in_a_file_of_their_own(tmp_path):
    texts, labels = tmp_path / "texts.txt", tmp_path / "labels.txt"
    texts.write_text('"One, two\n\nthree\tfour\nfive\n')
    labels.write_text("1\n1\n0\n0\n")
    corpus = load_corpus(texts, Columns(label_file=labels))
    assert corpus.texts.tolist() == ['"One, two', "three\tfour", "five"]
    assert corpus.targets[:, 0].tolist() == [1, 0, 0]
    with pytest.raises(InputError, match=r"holds numbers.*label_file="):
        load_corpus([texts, labels], need_labels=False)
    labels.write_text("1\n0\n")
    with pytest.raises(InputError, match=r"has 4 rows and .* has 2"):
        load_corpus(texts, Columns(label_file=labels))


def test_a_label_file_in_another_order_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n2,b\n")
    (tmp_path / "b.csv").write_text("id,label\n2,0\n1,1\n")
    with pytest.raises(InputError, match="differ in 'id' at row 2"):
        load_corpus(tmp_path / "a.csv", Columns(label_file=tmp_path / "b.csv"))


def test_predict_says_what_it_chose_and_skipped(small_run, tmp_path, cli):
    (tmp_path / "a.csv").write_text("Survey\nid,body\n1,@alice\n\nid,body\n2,b\n")
    _, out, err = cli("predict", small_run.path, tmp_path / "a.csv", "--verbatim")
    assert pd.read_csv(io.StringIO(out))["body"].tolist() == ["@alice", "b"]
    said = ("text 'body'", "above the header: 1.", "no cells: 4.", "repeating the header: 5.")
    assert [part for part in said if part not in err] == []


def test_a_message_does_not_pass_control_codes_on(tmp_path, cli):
    (tmp_path / "\x1b[2J.csv").write_text("text\na\n")
    _, out, err = cli("audit", tmp_path / "\x1b[2J.csv")
    assert "\x1b" not in out + err
    assert "No label column was found" in out
