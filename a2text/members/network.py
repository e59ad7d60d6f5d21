"""The base of the members that are one Keras network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import keras
import numpy as np
import tensorflow as tf

from a2text.members.base import Member, Scorer
from a2text.members.fold import Fold, State
from a2text.members.options import SHARE, ZERO_OR_MORE, Search
from a2text.networks.fitting import Schedule, fit_network
from a2text.networks.weights import named_weights, seeded
from a2text.text.fields import Fields, score_rows, tensor_batches, to_arrays
from a2text.text.ragged import Ragged

Vectoriser = Callable[[Fields], dict[str, tf.Tensor]]


class NetworkMember(Member, ABC):
    """A subclass says what to count, how fields become inputs, and which layers read them."""

    runs_each_fold = True
    learning_rate: Annotated[float, "Adam's step size", Search(0.001, 0.012)] = 0.003
    batch_size: Annotated[int, "rows in a step; 0 follows the corpus's size", ZERO_OR_MORE] = 0
    epochs: Annotated[
        float, "the most passes over the rows; 0 leaves it to max_rounds", ZERO_OR_MORE
    ] = 0.0
    max_rounds: Annotated[int, "the most rounds, each about half an epoch"] = 20
    patience: Annotated[int, "rounds without a better validation loss before stopping"] = 2
    dropout: Annotated[
        float, "the share of the last hidden layer that is dropped", SHARE, Search(0, 0.6)
    ] = 0.3

    @abstractmethod
    def adapt(self, fold: Fold) -> State:
        """What is learned before the network: vocabularies, lengths, scales."""

    @abstractmethod
    def vectoriser(self, state: State) -> Vectoriser:
        """Ops from fields to the network's inputs."""

    @abstractmethod
    def body(self, state: State) -> tuple[dict[str, keras.KerasTensor], keras.KerasTensor]:
        """The network's inputs and its last hidden layer."""

    def shortcuts(
        self, state: State, inputs: dict[str, keras.KerasTensor]
    ) -> list[keras.KerasTensor]:
        """Logits that bypass the hidden layers. Their own inputs are added to ``inputs``."""
        return []

    def initialise(self, model: keras.Model, fold: Fold) -> None:
        """Set any weights that should not start at random."""

    def training_inputs(self, state: State, fold: Fold) -> dict[str, Any]:
        """The network's inputs for the rows of ``fold``, with any changes that suit training."""
        return self._inputs(state, fold)

    def _inputs(self, state: State, fold: Fold) -> dict[str, Any]:
        vectorise = self.vectoriser(state)
        batches = [
            to_arrays(vectorise(batch))
            for batch in tensor_batches(fold.fields, np.arange(len(fold.targets)), 16_384)
        ]
        return {name: _stack([batch[name] for batch in batches]) for name in batches[0]}

    def fit(self, fold: Fold) -> State:
        state = self.adapt(fold)
        state["prior"] = fold.prior()
        with seeded(fold.seed):
            model = self._network(state)
        self.initialise(model, fold)
        labelled = fold.labelled()
        if fold.dev is None:
            training, validation = fold.split()
        else:
            labelled += fold.dev.labelled()
            training, validation = np.split(np.arange(len(labelled.targets)), [len(fold.targets)])

        def inputs_of(rows: np.ndarray) -> dict[str, Any]:
            # A dev split's rows follow the fold's own, and are always wanted.
            wanted = np.bincount(rows, minlength=len(labelled.targets)).astype(bool)
            inputs = self.training_inputs(state, fold.take(wanted[: len(fold.targets)]))
            more = self._inputs(state, fold.dev) if fold.dev else {}
            return inputs | {name: _stack([inputs[name], values]) for name, values in more.items()}

        schedule = Schedule(
            self.learning_rate, self.max_rounds, self.patience, self.batch_size, self.epochs
        )
        state["curve"] = fit_network(
            model, inputs_of, labelled, (training, validation), schedule, fold.seed
        )
        return state | {name: weight.numpy() for name, weight in named_weights(model).items()}

    def restore(self, state: State) -> keras.Model:
        """The network that ``state`` holds."""
        with seeded(0):
            model = self._network(state)
        for name, weight in named_weights(model).items():
            weight.assign(state[name])
        return model

    def embedder(self, state: State) -> Scorer:
        vectorise, model = self.vectoriser(state), self.restore(state)
        lower = keras.Model(model.input, model.get_layer("logits").input)
        return lambda fields: lower(vectorise(fields))

    def hidden(self, state: State, fields: Fields) -> np.ndarray:
        """The last hidden layer that ``state`` gives each row of ``fields``."""
        return score_rows(self.embedder(state), fields)

    def scorer(self, states: Sequence[State]) -> Scorer:
        parts = [(self.vectoriser(state), self.restore(state)) for state in states]
        return lambda fields: (
            sum(model(vectorise(fields)) for vectorise, model in parts) / len(parts)
        )

    def _network(self, state: State) -> keras.Model:
        inputs, hidden = self.body(state)
        output = keras.layers.Dense(len(state["prior"]), name="logits")
        logits = output(keras.layers.Dropout(self.dropout)(hidden))
        logits = sum(self.shortcuts(state, inputs), logits)
        model = keras.Model(inputs, logits)
        # Starting from each label's base rate saves the rounds that a rare label would take.
        output.bias.assign(state["prior"])
        return model


def _stack(batches: list[Any]) -> np.ndarray | Ragged:
    if isinstance(batches[0], Ragged):
        return Ragged.concatenate(batches)
    width = max(batch.shape[1] for batch in batches)
    return np.concatenate([np.pad(b, [(0, 0), (0, width - b.shape[1])]) for b in batches])
