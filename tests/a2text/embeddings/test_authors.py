import numpy as np

from a2text.embeddings.authors import Owners, borrow_from_similar, fuse_by_cca
from a2text.text.ragged import Ragged


def test_authors_with_one_vocabulary_get_like_vectors():
    authors = np.repeat(np.arange(21), 30)
    words = np.random.default_rng(0).integers(0, 40, (630, 8)) + 40 * (authors % 2)[:, None]
    owners = Owners(authors)
    vectors = owners.doc2vec(Ragged.from_lengths(words.ravel(), np.full(630, 8)), 32, seed=0)
    assert owners.keys.tolist() == list(range(1, 21))
    alike = owners.keys[:, None] % 2 == owners.keys % 2
    similarity = vectors @ vectors.T
    assert similarity[alike].min() > similarity[~alike].max()


def test_cca_puts_what_the_views_share_first():
    random = np.random.default_rng(0)
    shared = random.normal(size=(500, 1))
    views = [np.hstack([random.normal(size=(500, 5)), sign * shared]) for sign in (1, -1)]
    fused = fuse_by_cca(*views)
    assert abs(np.corrcoef(fused[:, 0], shared[:, 0])[0, 1]) > 0.99
    assert fused[:, 0].std() > 4 * fused[:, 1].std()


def test_only_authors_with_few_comments_borrow_and_from_the_nearest():
    vectors = np.array([[1.0, 0]] * 10 + [[-1.0, 0]] * 10 + [[0.6, 0.8]])
    result = borrow_from_similar(vectors, np.array([9] * 20 + [1]))
    np.testing.assert_array_equal(result[:20], vectors[:20])
    np.testing.assert_allclose(result[20], [0.92, 0.16])
