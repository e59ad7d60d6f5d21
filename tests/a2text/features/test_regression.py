import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from a2text.features import regression
from ensembles.metrics import roc_auc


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
