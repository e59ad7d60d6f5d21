"""Adam on TensorFlow's fused kernel, with embeddings updated only in the rows that were used."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

_FIRST_DECAY, _EPSILON = 0.9, 1e-7
# Below this many weights, one dense kernel is quicker than picking out rows.
_LARGE_TABLE = 100_000


class Adam:
    def __init__(self, variables: Sequence[tf.Variable], second_decay: float = 0.999) -> None:
        self._variables, self._second_decay = variables, second_decay
        self._moments = [[tf.Variable(tf.zeros_like(v)) for _ in range(2)] for v in variables]
        self.steps = tf.Variable(0.0)

    def state(self) -> list[tf.Variable]:
        """What a training needs in order to go on: the variables, their moments and the step."""
        return [*self._variables, *(one for pair in self._moments for one in pair), self.steps]

    def minimise(self, loss: tf.Tensor, tape: tf.GradientTape, rates: Sequence[Any]) -> None:
        """One step, with a learning rate for each variable."""
        step = self.steps.assign_add(1)
        first_power, second_power = _FIRST_DECAY**step, self._second_decay**step
        gradients = tape.gradient(loss, self._variables, unconnected_gradients="zero")
        for variable, (mean, square), rate, gradient in zip(
            self._variables, self._moments, rates, gradients, strict=True
        ):
            is_large = variable.shape.num_elements() >= _LARGE_TABLE
            if is_large and isinstance(gradient, tf.IndexedSlices):
                self._update_rows(variable, square, rate, gradient, second_power)
                continue
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=mean.handle,
                v=square.handle,
                beta1_power=first_power,
                beta2_power=second_power,
                lr=rate,
                beta1=_FIRST_DECAY,
                beta2=self._second_decay,
                epsilon=_EPSILON,
                grad=tf.convert_to_tensor(gradient),
            )

    def _update_rows(
        self,
        table: tf.Variable,
        squares: tf.Variable,
        rate: Any,
        gradient: tf.IndexedSlices,
        power: tf.Tensor,
    ) -> None:
        """A row moves at once as far as momentum would carry it over the next steps.

        New squares are scaled up in place of decaying the old ones, so other rows are untouched.
        """
        rows, which = tf.unique(gradient.indices)
        summed = tf.math.unsorted_segment_sum(gradient.values, which, tf.size(rows))
        total = tf.gather(squares, rows) + tf.square(summed) / power
        squares.scatter_update(tf.IndexedSlices(total, rows))
        scale = tf.sqrt(total * ((1 - self._second_decay) * power / (1 - power))) + _EPSILON
        table.scatter_sub(tf.IndexedSlices(rate * summed / scale, rows))
