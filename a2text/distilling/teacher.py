"""A run's stack as it stands on its first fold, having never trained on that fold's rows."""

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from a2text.batching import map_batches
from a2text.errors import InputError
from a2text.members.protocol import Rival
from a2text.members.table import assemble
from a2text.runs import folder
from a2text.runs.run import Run
from a2text.settings import MEMBERS, Settings
from a2text.text.options import TextOptions
from ensembles.combining import fit_combiners

FOLD = 0


class Teacher:
    def __init__(self, run: Run, members: list[str] | None = None) -> None:
        self._run, scores, names = run, run.out_of_fold(), members or run.stack["members"]
        if foreign := [name for name in names if name not in MEMBERS]:
            raise InputError(
                f"The run in {run.path} cannot be distilled: {foreign[0]} is not a built-in member."
            )
        self.held_out = scores["fold"] == FOLD
        logits, rest = np.stack([scores[f"logits_{name}"] for name in names], 2), ~self.held_out
        self.combiners = fit_combiners(logits[rest], scores["targets"][rest], scores["fold"][rest])
        weights = np.array([combiner.weights for combiner in self.combiners], np.float32).T
        self._weights = {name: w for name, w in zip(names, weights, strict=True) if w.any()}
        self.names = list(self._weights)

        recorded = run.description["settings"]
        pretrained = {key: recorded.get(key) for key in ("encoder", "tuned_layers", "hub")}
        team = assemble(
            self.names, Settings(**pretrained), options=TextOptions.from_description(recorded)
        )
        if any(recorded[key] != value for key, value in team.recorded.items()):
            raise InputError(
                f"The encoder {recorded['encoder']} has changed since {run.path} was trained."
            )
        self._text_path, self._scorers = team.text_path, {}
        self._reads = {field for member in team.members.values() for field in member.reads}
        for name, member in team.members.items():
            state = folder.read_piece(run.path, name, FOLD)
            if state is None or isinstance(member, Rival):
                raise folder.damaged(run.path, f"{folder.FOLDS}/{name}/{FOLD}.npz")
            self._scorers[name] = member.scorer([state])

    def without(self, member: str) -> "Teacher | None":
        """The other members stacked again, if there are any."""
        others = [name for name in self._run.stack["members"] if name != member]
        return Teacher(self._run, others) if others else None

    def _stack(self, inputs: dict[str, tf.Tensor]) -> tf.Tensor:
        fields = self._text_path(self._reads, inputs)
        bias = np.array([combiner.bias for combiner in self.combiners], np.float32)
        total = tf.zeros([tf.size(inputs["text"]), 1]) + bias
        return sum((score(fields) * self._weights[n] for n, score in self._scorers.items()), total)

    def logits(self, inputs: dict[str, np.ndarray], progress: bool) -> np.ndarray:
        specs = {role: tf.TensorSpec([None], tf.string) for role in inputs}
        stack = tf.function(self._stack, autograph=False).get_concrete_function(specs)
        with tqdm(
            total=len(inputs["text"]), desc="Teaching", unit="row", disable=not progress
        ) as bar:

            def score(batch: dict[str, np.ndarray]) -> np.ndarray:
                logits = stack({role: tf.constant(v) for role, v in batch.items()}).numpy()
                bar.update(len(logits))
                return logits

            return map_batches(score, inputs)
