import numpy as np
import tensorflow as tf

from a2text.networks.adam import Adam


def trained(by_rows):
    """Rows 0 to 9 are used now and then, and the last steps use none of them."""
    table, random = tf.Variable(tf.zeros([2000, 64])), np.random.default_rng(0)
    optimiser = Adam([table])

    @tf.function(autograph=False)
    def step(ids):
        with tf.GradientTape() as tape:
            rows = tf.gather(table, ids) if by_rows else tf.one_hot(ids, 2000) @ table
            loss = tf.reduce_sum(tf.square(rows - 10))
        optimiser.minimise(loss, tape, [0.001])

    for ids in [[10] * 3] * 60 + random.integers(0, 10, (100, 3)).tolist() + [[10] * 3] * 60:
        step(tf.constant(ids))
    return table.numpy()


def test_updating_rows_moves_them_as_far_as_dense_adam():
    by_rows, dense = trained(True), trained(False)
    assert dense[:10].min() > 0.01
    np.testing.assert_allclose(by_rows[:10], dense[:10], rtol=0.15)
    assert not by_rows[11:].any()
