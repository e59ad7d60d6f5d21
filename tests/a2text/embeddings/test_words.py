import numpy as np
import pytest

from a2text.embeddings.glove import cooccurrences
from a2text.embeddings.words import train_word_vectors
from a2text.text.ragged import Ragged


@pytest.mark.parametrize("method", ["word2vec", "glove"])
def test_related_words_end_up_closer_than_unrelated_ones(method):
    random = np.random.default_rng(0)
    topics = random.integers(0, 8, 1500)
    words = (10 * topics[:, None] + random.integers(0, 10, (1500, 8))).astype(np.int32)
    found = train_word_vectors(
        Ragged.from_lengths(words.ravel(), np.full(1500, 8)), method, 64, 1000, 0
    )
    unit = found["vectors"] / np.linalg.norm(found["vectors"], axis=1, keepdims=True)
    similarity = unit @ unit.T - 2 * np.eye(80)
    topic = found["keys"] // 10
    assert (topic[similarity.argmax(1)] == topic).mean() > 0.95


def test_cooccurrences_fall_with_distance_and_stop_at_a_sentences_end():
    counts = cooccurrences(Ragged.from_lengths(np.array([0, 1, 2, 3]), np.array([3, 1])), 4)
    assert counts.toarray()[0].tolist() == [0, 1, 0.5, 0]


@pytest.mark.parametrize("method", ["word2vec", "glove"])
def test_one_word_texts_still_get_finite_vectors(method):
    words = Ragged.from_lengths(np.array([5, 5, 7, 7, 9], np.int32), np.ones(5, int))
    found = train_word_vectors(words, method, 64, 1000, 0)
    assert found["keys"].tolist() == [5, 7]
    assert np.isfinite(found["vectors"]).all()
