import numpy as np
import pytest
import tensorflow as tf

from a2text.networks.layers import BidirectionalLSTM, MaxPool, PlacePool
from ensembles.tasks import LABELS


@pytest.mark.parametrize("layer", [lambda: BidirectionalLSTM(3), MaxPool])
def test_a_fused_ops_gradient_is_the_true_one(layer):
    layer = layer()
    sequence = tf.random.stateless_normal([2, 4, 3], [0, 0])
    present = tf.sequence_mask([4, 2], dtype=tf.float32)[:, :, None]
    exact, numeric = tf.test.compute_gradient(lambda x: layer(x, present), [sequence])
    np.testing.assert_allclose(exact[0], numeric[0], atol=2e-3)


def test_the_backward_lstm_reads_each_row_from_its_own_end():
    layer, sequence = BidirectionalLSTM(3), tf.random.stateless_normal([2, 5, 3], [0, 0])
    present = tf.sequence_mask([5, 3], dtype=tf.float32)[:, :, None]
    layer(sequence, present)
    layer.kernels[1].assign(layer.kernels[0])
    backward = layer(sequence, present)[1, :3, 3:]
    forward = layer(sequence[1:, 2::-1], tf.ones([1, 3, 1]))[0, :, :3]
    np.testing.assert_allclose(backward, forward[::-1], atol=1e-6)


def test_pooling_by_place_ignores_padding():
    # A start marker, the tokens 2 and 5, an end marker and padding.
    sequence = tf.constant([0.0, 2, 5, 0, 99])[None, :, None]
    present = tf.constant([1.0, 1, 1, 1, 0])[None, :, None]
    pooled = PlacePool()(sequence, present)[0]
    np.testing.assert_allclose(pooled, [3.5, 1.25, 2, 5, np.log(4 / 12)], rtol=1e-6)


def test_an_unknown_label_adds_no_loss_and_no_gradient():
    logits = tf.Variable([[0.0, 9.0]])
    with tf.GradientTape() as tape:
        loss = LABELS.graph_loss(tf, tf.constant([[1.0, np.nan]]), logits, tf.ones(1))
    assert float(loss) == pytest.approx(np.log(2))
    assert tape.gradient(loss, logits).numpy().tolist() == [[-0.5, 0]]
