import dataclasses
import functools
import hashlib
import http.server
import json
import socketserver
import threading

import pooch
import pytest

from a2text import InputError, load_corpus
from a2text.corpora import catalogue

HEADLINES = (
    b'{"headline": "area man", "is_sarcastic": 1}\n{"headline": "rain", "is_sarcastic": 0}\n'
)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The headlines entry, pointed at a file on a loopback server."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/upstream.json"
        file = catalogue.File("headlines/a.json", url, hashlib.sha256(HEADLINES).hexdigest())
        entry = dataclasses.replace(catalogue.CORPORA["headlines"], splits={"all": [file]})
        monkeypatch.setitem(catalogue.CORPORA, "headlines", entry)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("A2TEXT_DATA", raising=False)
        yield tmp_path / "upstream.json"
        server.shutdown()


def test_a_corpus_is_downloaded_once(served):
    served.write_bytes(HEADLINES)
    assert load_corpus("headlines").texts.tolist() == ["area man", "rain"]
    served.unlink()
    assert len(load_corpus("headlines")) == 2


def test_a_wrong_checksum_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(HEADLINES + b" ")
    with pytest.raises(InputError, match="checksum"):
        load_corpus("headlines")
    assert not (tmp_path / "cache/headlines/a.json").exists()


def test_a_failed_download_says_where_to_put_the_file(served):
    with pytest.raises(InputError, match=r"headlines/a\.json.*A2TEXT_DATA"):
        load_corpus("headlines")


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Puts a file in a data folder, and allows no download."""
    monkeypatch.setenv("A2TEXT_DATA", str(tmp_path))
    monkeypatch.delattr(pooch, "retrieve")

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)

    return write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ghosh:test", 'TrainSen\t1\t"oh\nTrainSen\t0\train\n'),
        ("headlines-split:val", '1\t1\t1\t"oh\n2\t2\t0\train\n'),
        ("isarcasm:train", ',tweet,sarcastic,sarcasm\n0,"""oh",1,0\n1,rain,0,\n'),
    ],
)
def test_layouts_in_the_data_folder(place, name, content):
    corpus_name, split = name.split(":")
    place(catalogue.CORPORA[corpus_name].splits[split][0].path, content)
    corpus = load_corpus(name)
    assert (corpus.texts.tolist(), corpus.targets.tolist()) == (['"oh', "rain"], [[1], [0]])


def test_riloff_joins_its_two_files(place):
    place("riloff/adgcn/train.raw", "one\n1\ntwo\n0\n")
    place("riloff/adgcn/test.raw", "three\n1\n")
    assert load_corpus("riloff").targets[:, 0].tolist() == [1, 0, 1]


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'headlines'"):
        load_corpus("headline")


def test_jigsaws_enriched_rows_are_trained_on_but_not_scored(place):
    header = "comment_text,toxic,severe_toxic,obscene,threat,insult,identity_hate,sample\n"
    place(
        "jigsaw/train_merged.csv", header + "a,0,0,0,0,0,0,random\nb,1,0,0,0,1,0,toxic_enriched\n"
    )
    corpus = load_corpus("jigsaw")
    assert corpus.targets.sum(1).tolist() == [0, 2]
    assert corpus.origins["scored"].tolist() == [True, False]


def test_hostile_or_antagonising_stands_for_toxic(place):
    place("ucc/val.csv", "comment,antagonize,hostile,sarcastic\na,1,0,0\nb,0,1,1\nc,0,0,1\n")
    assert load_corpus("ucc").targets.tolist() == [[1, 0], [1, 1], [0, 1]]


def test_tweeteval_joins_its_two_files_and_names_its_classes(place):
    place("tweeteval/emotion/val_text.txt", 'so "glad\u2028today \nugh \n')
    place("tweeteval/emotion/val_labels.txt", "1\n0\n")
    corpus = load_corpus("tweeteval-emotion:val")
    assert (corpus.label_names, corpus.targets.tolist()) == (["anger", "joy"], [[0, 1], [1, 0]])


def test_a_reply_in_csc_has_its_mean_rating_without_the_zeros(place):
    ratings = ["3,4,0", "3,3,4", "0"]
    items = {
        str(number): {
            "text": {"context": "It rains.", "response": f"Lovely, {number}."},
            "annotations": dict(enumerate(given.split(","))),
        }
        for number, given in enumerate(ratings)
    }
    place("csc/CSC_train.json", json.dumps(items))
    corpus = load_corpus("csc")
    assert (corpus.targets.tolist(), set(corpus.inputs["parent"])) == ([[1], [0]], {"It rains."})
