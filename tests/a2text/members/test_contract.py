"""What every member must do."""

import re
import typing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy.special import expit

from a2text.assembly.member_set import assemble
from a2text.assembly.saved_model import build_model
from a2text.members.encoder import PretrainedEncoder
from a2text.members.registry import MEMBERS
from a2text.settings import Settings
from a2text.store.layout import write_files
from a2text.store.record import StackRecord
from a2text.text.fields import corpus_fields, tensor_batches
from a2text.training.fold_jobs import (
    HELD_OUT_LOGITS,
    SECONDS,
    FoldedCorpus,
    fit_member,
    fit_word_vectors,
)
from ensembles.classes import CLASSES
from ensembles.combining import Combiner
from ensembles.metrics import roc_auc
from tests import toy
from tests.pretrained import save_hub_module

ROWS = 300
HELD_OUT = np.arange(ROWS) >= 240


def rows_with_cue(held_out_seed=0):
    frame = toy.frame(ROWS)
    frame.loc[HELD_OUT, "text"] = toy.frame(ROWS, held_out_seed)["text"]
    frame.loc[: len(toy.AWKWARD) - 1, "text"] = toy.AWKWARD
    cued = (frame["label"] == "sarcastic").to_numpy(np.float32)
    # The second label is the first's opposite, and is unknown on half of the rows.
    targets = np.column_stack([cued, np.where(np.arange(ROWS) % 4 < 2, 1 - cued, np.nan)])
    texts = frame["text"].to_numpy(object)
    names = np.array([f"name {i % 6} {held_out_seed * (i >= 240)}" for i in range(ROWS)], object)
    names[: len(toy.AWKWARD)] = toy.AWKWARD
    inputs = {"text": texts, "parent": "earlier\x1e" + texts, "author": names, "forum": names}
    inputs["stars"] = np.where(cued == 1, "1", "5").astype(object)
    inputs["stars"][HELD_OUT & bool(held_out_seed)] = "unseen"
    inputs["stars"][: len(toy.AWKWARD)] = toy.AWKWARD
    inputs["parent"][: len(toy.AWKWARD)] = toy.AWKWARD[::-1]
    return inputs, targets.astype(np.float32)


def fit(members, inputs, targets, fold=0):
    (member,) = members.members.values()
    fields = corpus_fields(member.reads, inputs, members.pipeline)
    corpus = FoldedCorpus(
        fields, targets, np.arange(ROWS), np.where(HELD_OUT, 0, 1 + (np.arange(ROWS) < 170))
    )
    vectors = fit_word_vectors(corpus, fold, members.vectors, 0) if member.uses_word_vectors else {}
    return fields, fit_member(corpus, fold, member, vectors, {}, seed=fold)


@pytest.fixture(scope="module", params=MEMBERS)
def fitted(request, tmp_path_factory):
    settings = Settings()
    if "encoder" in MEMBERS[request.param].settings:
        settings = Settings(encoder=request.getfixturevalue("tiny_encoder"))
    if request.param == "encoder":
        settings = replace(settings, set={"encoder.reads_parent": True})
    if request.param == "a2text_released":
        # Its own ten steps are too few for so few rows.
        settings = Settings(
            set={"a2text_released.batch_size": 16, "a2text_released.learning_rate": 0.003}
        )
    if request.param == "hub":
        settings = Settings(hub=save_hub_module(tmp_path_factory.mktemp("hub")))
    members = assemble({request.param: request.param}, settings, roles=("text", "parent"))
    inputs, targets = rows_with_cue()
    return members, inputs, targets, *fit(members, inputs, targets)


def test_it_learns_a_planted_cue_for_each_label(fitted):
    _, _, targets, _, state = fitted
    cued = targets[HELD_OUT, 0] == 1
    assert roc_auc(cued, state[HELD_OUT_LOGITS][:, 0]) > 0.9
    assert roc_auc(~cued, state[HELD_OUT_LOGITS][:, 1]) > 0.9


def test_held_out_rows_change_nothing_that_is_fitted(fitted):
    members, _, _, _, state = fitted
    inputs, targets = rows_with_cue(held_out_seed=1)
    targets[HELD_OUT] = 1 - targets[HELD_OUT]
    _, again = fit(members, inputs, targets)
    assert (again[HELD_OUT_LOGITS] != state[HELD_OUT_LOGITS]).any()
    for name in state.keys() - {HELD_OUT_LOGITS, SECONDS}:
        np.testing.assert_array_equal(again[name], state[name], err_msg=name)


def test_it_describes_itself_with_typed_options_and_named_weights(fitted):
    members, _, _, _, state = fitted
    ((name, member),) = members.members.items()
    assert (
        members.descriptions[name]["options"].keys()
        == member.options().keys() - {"encoder"}
        != set()
    )
    for option, hint in member.option_types().items():
        kind = typing.get_args(hint)[0]
        assert isinstance(member.options()[option], typing.get_origin(kind) or kind), option
    assert not [key for key in state if re.search(r"(weight|variable)(_\d+)?$", key)]


def mean_logits(member, states, batch):
    """An encoder averages its folds' weights, and every other member their logits."""
    if isinstance(member, PretrainedEncoder):
        weights = {name for name in states[0] if "/" in name}
        states = [{name: np.mean([state[name] for state in states], 0) for name in weights}]
    return np.mean([member.scorer([state])(batch) for state in states], 0)


def test_its_export_averages_its_folds_on_any_text_alone_or_in_a_batch(fitted, tmp_path):
    members, inputs, targets, fields, state = fitted
    (member,) = members.members.values()
    states = [state, fit(members, inputs, targets, fold=2)[1]]
    (name,) = members.members
    rows = toy.corpus_of(toy.sentences(4), pd.DataFrame({"a": [0, 1] * 2, "b": [1, 0] * 2}))
    record, combiner = members.run_record(rows), Combiner("logistic", np.ones(1), 0, 0.5)
    record = replace(
        record,
        data=replace(record.data, columns={role: role for role in inputs}),
        stack=StackRecord.of([combiner] * 2, {name: [0, 1]}, [0.5, 0.5]),
    )
    write_files(tmp_path, build_model(record, members, {name: states}))
    loaded = tf.saved_model.load(str(tmp_path))

    def serve(rows):
        batch = {role: tf.constant(values[rows], tf.string) for role, values in inputs.items()}
        return loaded.signatures["serving_default"](**batch)["probability"].numpy()

    rows = np.arange(len(toy.AWKWARD) + 5)
    batch = next(tensor_batches({name: fields[name] for name in member.reads}, rows, len(rows)))
    together = serve(rows)
    assert np.isfinite(together).all()
    has_text = np.array([[bool(text.strip())] for text in inputs["text"][rows]])
    expected = expit(mean_logits(member, states, batch)) * has_text
    assert together == pytest.approx(expected, abs=1e-5)
    assert together != pytest.approx(
        expit(member.scorer([state])(batch).numpy()) * has_text, abs=1e-4
    )
    assert np.concatenate([serve([row]) for row in rows]) == pytest.approx(together, abs=1e-5)
    assert serve(rows[:0]).shape == (0, 2)


def test_a2text_trains_when_no_signal_passes():
    texts = np.array(toy.sentences(ROWS // 2) * 2, object)
    # Every text has both labels among the training rows, or is held out.
    texts[:240] = np.repeat(texts[:120], 2)
    targets = (np.arange(ROWS) % 2).astype(np.float32)[:, None]
    _, state = fit(assemble({"a2text": "a2text"}, Settings()), {"text": texts}, targets)
    assert len(state["signals"]) == 0
    assert np.isfinite(state[HELD_OUT_LOGITS]).all()


@pytest.mark.slow
def test_weights_decide_between_rows_that_disagree(fitted):
    members, _, targets, fields, _ = fitted
    (member,) = members.members.values()
    # A third of the training rows say the opposite, and far outweigh the rest.
    heavy = (np.arange(ROWS) // 6 % 3 == 0) & ~HELD_OUT
    mixed = np.where(heavy[:, None], 1 - targets, targets)[:, :1]
    corpus = FoldedCorpus(
        fields, mixed, np.arange(ROWS), np.where(HELD_OUT, 0, 1), 1 + 99.0 * heavy
    )
    vectors = fit_word_vectors(corpus, 0, members.vectors, 0) if member.uses_word_vectors else {}
    logits = fit_member(corpus, 0, member, vectors, {}, seed=0)[HELD_OUT_LOGITS][:, 0]
    assert roc_auc(targets[HELD_OUT, 0] == 0, logits) > 0.7


@pytest.mark.slow
def test_it_learns_exclusive_classes(fitted):
    members, _, targets, fields, _ = fitted
    (member,) = members.members.values()
    classes = np.where(targets[:, 0] == 1, 2, np.arange(ROWS) // 2 % 2)
    one_hot, folds = np.eye(3, dtype=np.float32)[classes], np.where(HELD_OUT, 0, 1)
    corpus = FoldedCorpus(fields, one_hot, np.arange(ROWS), folds, task=CLASSES)
    vectors = fit_word_vectors(corpus, 0, members.vectors, 0) if member.uses_word_vectors else {}
    logits = fit_member(corpus, 0, member, vectors, {}, seed=0)[HELD_OUT_LOGITS]
    assert roc_auc(classes[HELD_OUT] == 2, CLASSES.link(logits)[:, 2]) > 0.9
