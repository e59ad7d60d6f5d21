"""Adam on TensorFlow's fused kernel: one pass over a variable, where Keras's takes about ten."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf


class Adam:
    def __init__(self, variables: Sequence[tf.Variable], second_decay: float = 0.999) -> None:
        self._variables, self._decays = variables, (0.9, second_decay)
        self._moments = [[tf.Variable(tf.zeros_like(v)) for _ in self._decays] for v in variables]
        self.steps = tf.Variable(0.0)

    def minimise(self, loss: tf.Tensor, tape: tf.GradientTape, rates: Sequence[Any]) -> None:
        """One step, with a learning rate for each variable."""
        step = self.steps.assign_add(1)
        first_power, second_power = (decay**step for decay in self._decays)
        gradients = tape.gradient(loss, self._variables)
        for variable, (mean, square), rate, gradient in zip(
            self._variables, self._moments, rates, gradients, strict=True
        ):
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=mean.handle,
                v=square.handle,
                beta1_power=first_power,
                beta2_power=second_power,
                lr=rate,
                beta1=self._decays[0],
                beta2=self._decays[1],
                epsilon=1e-7,
                grad=tf.convert_to_tensor(gradient),
            )
