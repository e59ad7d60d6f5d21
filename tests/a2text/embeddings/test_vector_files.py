import gzip
import tracemalloc
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from a2text import InputError
from a2text.embeddings.vector_files import read_vectors
from a2text.embeddings.words import choose_word_vectors
from a2text.text.ragged import Ragged

WORDS = ["the", "Paris", "paris", "café", "7", "rare"]
VECTORS = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "options", "change"),
    [
        ("glove.txt", {"write_header": False}, lambda b: b + b". . . 1 2 3 4\n\n"),
        (
            "windows.txt",
            {"write_header": False},
            lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n"),
        ),
        ("fasttext.vec", {}, lambda b: b.replace(b"\n", b" \n")),
        ("word2vec.bin", {"binary": True}, bytes),
        ("unmarked", {"binary": True}, bytes),
        ("word2vec.bin.gz", {"binary": True}, gzip.compress),
        ("glove.zip", {"write_header": False}, bytes),
    ],
)
def test_every_layout_gives_the_first_words_and_the_wanted_ones(name, options, change, tmp_path):
    whole = KeyedVectors(4)
    whole.add_vectors(WORDS, VECTORS)
    whole.save_word2vec_format(str(tmp_path / "plain"), **options)
    (tmp_path / name).write_bytes(change((tmp_path / "plain").read_bytes()))
    if name.endswith(".zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.write(tmp_path / "plain", "glove.txt")
    found = read_vectors(str(tmp_path / name), {"paris", "café", "absent"}, first=1)
    assert list(found) == ["the", "paris", "café"]
    np.testing.assert_allclose(list(found.values()), VECTORS[[0, 1, 3]], rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "first line"),
        (b"text,label\nhello there,1\n", "first line"),
        (b"3 2\na 1 2\n", "ends after 1 of its 3"),
        (b"2 2\na \x00\x00\x80?", "ends after 0"),
        (b"a 1 2 3\nb 1\n", "vector 2 has fewer"),
        (b"a 1 2\nb nan 1\n", "not a number"),
        (b"\xba\x16O/rest", "fastText model"),
    ],
)
def test_another_kind_of_file_is_refused_with_the_reason(content, reason, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read_vectors(str(tmp_path / "file"), {"a", "b"}, first=5)


def test_the_words_that_are_not_wanted_are_never_held(tmp_path):
    numbers = " 0.123456" * 300
    (tmp_path / "large").write_text("".join(f"w{i}{numbers}\n" for i in range(20_000)))
    tracemalloc.start()
    found = read_vectors(str(tmp_path / "large"), {"w19999"}, first=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 11
    assert peak < (tmp_path / "large").stat().st_size / 10


def test_a_fold_takes_its_own_words_and_the_files_first_but_no_held_out_word():
    published = {"keys": np.array([1, 2, 9], np.int32), "vectors": np.eye(3, dtype=np.float32)}
    words = Ragged.from_lengths(np.array([2, 5, 5, 6], np.int32), np.array([4]))
    found = choose_word_vectors(words, published | {"first_keys": published["keys"][:1]}, 10)
    assert found["keys"].tolist() == [1, 2, 5]
    np.testing.assert_allclose(np.sign(found["vectors"]), [[1, -1, 0], [-1, 1, 0], [0, 0, 0]])
