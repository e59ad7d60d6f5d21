import bz2
import json

import pytest

from a2text import InputError, load_corpus

COMMENTS = {
    key: {"text": f"text of {key}", "author": f"by_{key}", "subreddit": "politics", "score": 1.5}
    for key in ("post", "top", "yes", "no", "unused")
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("A2TEXT_DATA", str(tmp_path))
    folder = tmp_path / "sarc/pol"
    folder.mkdir(parents=True)
    (folder / "comments.json.bz2").write_bytes(bz2.compress(json.dumps(COMMENTS).encode()))
    (folder / "train-balanced.csv.bz2").write_bytes(bz2.compress(b"post top|no yes|0 1\r\n\r\n"))
    return folder


@pytest.mark.parametrize("by_name", [True, False])
def test_the_official_layout_gives_a_row_for_each_response(folder, by_name):
    corpus = load_corpus("sarc-pol" if by_name else folder / "train-balanced.csv.bz2")
    assert {role: values[1] for role, values in corpus.inputs.items()} == {
        "text": "text of yes",
        "parent": "text of post\x1etext of top",
        "author": "by_yes",
        "forum": "politics",
    }
    assert corpus.pairs.tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("index", "message"),
    [("post|no gone|0 1", "lacks comments.*gone"), ("post|no yes|0 1\npost|no yes|1", "line 2")],
)
def test_a_broken_index_is_refused(folder, index, message):
    (folder / "test-balanced.csv").write_text(index)
    with pytest.raises(InputError, match=message):
        load_corpus("sarc-pol:test")


def test_an_index_needs_its_comments(folder):
    (folder / "comments.json.bz2").unlink()
    with pytest.raises(InputError, match="beside it"):
        load_corpus("sarc-pol")


def test_a_corpus_without_an_address_says_where_to_get_it_and_put_it(folder):
    with pytest.raises(InputError, match=r"danofer.*sarc/train-balanced-sarcasm\.csv.*A2TEXT_DATA"):
        load_corpus("sarc-kaggle:full")
    header = "label,comment,author,subreddit,score,parent_comment\n"
    (folder.parent / "train-balanced-sarcasm.csv").write_text(header + "1,sure,ann,nba,3,why\n")
    assert [v[0] for v in load_corpus("sarc-kaggle:full").inputs.values()] == [
        "sure",
        "why",
        "ann",
        "nba",
    ]
