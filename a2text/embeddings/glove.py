"""GloVe: weighted least squares on the logarithms of co-occurrence counts."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from scipy import sparse

from a2text.networks.weights import seeded
from a2text.text.ragged import Ragged

_WINDOW = 5
_FULL_WEIGHT_COUNT = 10
_BATCH = 8192
_STEPS = 600


def cooccurrences(sentences: Ragged, words: int) -> sparse.coo_array:
    """Symmetric counts within a sentence, each weighted by one over the distance."""
    ids, row = sentences.values, sentences.row_ids()
    counts = sparse.csr_array((words, words), dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        together = row[distance:] == row[:-distance]
        pairs = (ids[distance:][together], ids[:-distance][together])
        weights = np.full(together.sum(), 1 / distance, np.float32)
        counts += sparse.csr_array((weights, pairs), shape=(words, words))
    return (counts + counts.T).tocoo()


def train_glove(sentences: Ragged, words: int, width: int, seed: int) -> np.ndarray:
    """A vector for each of the ids ``0 .. words - 1`` that ``sentences`` is made of."""
    pair = [keras.Input((), dtype="int32") for _ in range(2)]
    with seeded(seed):
        tables = [layers.Embedding(words, width) for _ in pair]
        biases = [layers.Embedding(words, 1)(word)[:, 0] for word in pair]
    estimate = ops.sum(tables[0](pair[0]) * tables[1](pair[1]), axis=1) + biases[0] + biases[1]
    model = keras.Model(pair, estimate[:, None])

    counts = cooccurrences(sentences, words)
    if counts.nnz:
        weights = np.minimum(counts.data / _FULL_WEIGHT_COUNT, 1) ** 0.75
        # Drawing pairs in proportion to their weight minimises the weighted loss, without
        # spending most steps on pairs that hardly count.
        chances = weights.astype(np.float64) / weights.sum(dtype=np.float64)
        shape = (_STEPS, min(_BATCH, counts.nnz))
        drawn = np.random.default_rng(seed).choice(counts.nnz, shape, p=chances)
        batches = tf.data.Dataset.from_tensor_slices(
            ((counts.row[drawn], counts.col[drawn]), np.log(counts.data[drawn]))
        )
        model.compile(keras.optimizers.Adam(0.01), "mean_squared_error", jit_compile=False)
        model.fit(batches, shuffle=False, verbose=0)
    return tables[0].embeddings.numpy() + tables[1].embeddings.numpy()
