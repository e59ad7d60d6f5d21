import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from a2text.features import regression, tfidf
from a2text.features.packed import PackedMatrix
from a2text.text.fields import corpus_fields
from ensembles.metrics import roc_auc
from tests import toy


@pytest.mark.parametrize("share", [0.5, 0.04])
def test_streamed_rows_fit_as_well_as_the_exact_solver(share, monkeypatch):
    random = np.random.default_rng(0)
    matrix = normalize(
        sparse.random_array((6000, 300), density=0.1, rng=random, format="csr", dtype=np.float32)
    )
    scores = matrix @ random.normal(size=300) + random.normal(0, 0.5, 6000)
    truth = scores > np.quantile(scores, 1 - share)
    target = np.where(np.arange(6000) < 4000, truth, np.nan).astype(np.float32)

    def held_out_auc():
        weights, _ = regression.fit_label(matrix, target, np.arange(6000) % 4, seed=0)
        return roc_auc(truth[4000:], matrix[4000:] @ weights)

    exact = held_out_auc()
    monkeypatch.setattr(regression, "_MOST_FOR_EXACT", 0)
    assert held_out_auc() > exact - 0.02 > 0.8


def test_a_packed_matrix_gives_the_rows_of_the_plain_one(monkeypatch):
    texts = np.array(["", *toy.sentences(60), "", "unheard"], object)
    fields = corpus_fields(["word_ngrams", "character_ngrams"], {"text": texts})
    families = [(fields["word_ngrams"], 0.6), (fields["character_ngrams"], 2.5)]
    plain = tfidf.tfidf_matrix(families, 1000)[0]
    monkeypatch.setattr(tfidf, "_MOST_UNPACKED", 0)
    monkeypatch.setattr(tfidf, "_BATCH_VALUES", 500)
    packed = tfidf.tfidf_matrix(families, 1000)[0]
    assert isinstance(packed, PackedMatrix)
    np.testing.assert_array_equal(packed.indptr, plain.indptr)
    for rows in (np.random.default_rng(0).permutation(len(texts)), np.zeros(0, int)):
        np.testing.assert_allclose(packed[rows].toarray(), plain[rows].toarray(), atol=1e-4)
