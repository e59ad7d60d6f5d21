import numpy as np
import pytest
import tensorflow as tf

from a2text.networks.fitting import masked_loss
from a2text.networks.layers import BidirectionalLSTM, MaxPool


@pytest.mark.parametrize("layer", [lambda: BidirectionalLSTM(3), MaxPool])
def test_a_fused_ops_gradient_is_the_true_one(layer):
    layer = layer()
    sequence = tf.random.stateless_normal([2, 4, 3], [0, 0])
    present = tf.sequence_mask([4, 2], dtype=tf.float32)[:, :, None]
    exact, numeric = tf.test.compute_gradient(lambda x: layer(x, present), [sequence])
    np.testing.assert_allclose(exact[0], numeric[0], atol=2e-3)


def test_an_unknown_label_adds_no_loss_and_no_gradient():
    logits = tf.Variable([[0.0, 9.0]])
    with tf.GradientTape() as tape:
        loss = masked_loss(tf.constant([[1.0, np.nan]]), logits)
    assert float(loss) == pytest.approx(np.log(2))
    assert tape.gradient(loss, logits).numpy().tolist() == [[-0.5, 0]]
