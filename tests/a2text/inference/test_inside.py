"""A run's Keras models, its vectors and its learning curves."""

import pickle
import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
from sklearn.linear_model import LogisticRegression

import a2text
from a2text.members.pretrained import Start
from tests import toy

NEW = toy.frame(40, seed=8)


def test_a_members_model_gives_its_folds_logits_and_its_attention(toy_file, tmp_path, cli):
    command = (
        "train",
        toy_file,
        "--out",
        tmp_path / "run",
        "--folds",
        2,
        "--members",
        "word_rnn,tfidf",
    )
    for _ in range(2):
        assert cli(*command, "--tensorboard", tmp_path / "logs")[0] == 0
    run = a2text.Run(tmp_path / "run")
    arrays = run.out_of_fold()
    model, inputs = a2text.keras_model(run, "word_rnn", toy.frame()["text"][arrays["fold"] == 1], 1)
    np.testing.assert_allclose(
        model(inputs), arrays["logits_word_rnn"][arrays["fold"] == 1], atol=1e-4
    )
    attention = keras.Model(model.input, model.get_layer("attention").output)(inputs).numpy()
    np.testing.assert_allclose(attention.sum(1), 1, atol=1e-5)
    assert not attention[inputs["words"].numpy() == 0].any()
    for arguments, message in (
        (("tfidf", ["a"]), "not a Keras"),
        (("word_rnn", ["a"], 2), "0 to 1"),
    ):
        with pytest.raises(a2text.InputError, match=message):
            a2text.keras_model(run, *arguments)

    (file,) = (tmp_path / "logs/word_rnn/fold_1").iterdir()
    events = [tf.compat.v1.Event.FromString(x.numpy()) for x in tf.data.TFRecordDataset(str(file))]
    logged = [[value.simple_value for value in event.summary.value] for event in events[1:]]
    np.testing.assert_allclose(logged, run.folder.state("word_rnn", 1)["curve"], rtol=1e-5)
    assert len(run.curves().query("fold == 1")) == len(logged)


def test_a_file_gets_a_vector_for_every_row_and_so_does_a_pickle(toy_run, tmp_path, cli):
    texts = [*NEW["text"], ""]
    NEW.reindex(range(41)).fillna({"label": "x"}).to_csv(tmp_path / "new.csv", index=False)
    command = ("embed", toy_run.path, tmp_path / "new.csv", "--out")
    assert cli(*command, tmp_path / "new.npy")[0] == 0
    vectors = np.load(tmp_path / "new.npy")
    assert vectors.shape == (41, 128)
    assert not vectors[-1].any()
    assert (
        LogisticRegression()
        .fit(vectors[:20], NEW["label"][:20])
        .score(vectors[20:40], NEW["label"][20:])
        == 1
    )
    assert "already exists" in cli(*command, tmp_path / "new.npy")[2]
    assert ".npy file" in cli(*command, tmp_path / "new.txt")[2]

    model = a2text.load(shutil.copytree(toy_run.path, tmp_path / "run"))
    pickled = pickle.dumps(model)
    shutil.rmtree(tmp_path / "run")
    np.testing.assert_allclose(pickle.loads(pickled).transform(texts), vectors, atol=1e-5)


def test_an_encoders_vector_is_the_mean_of_its_tokens(tiny_encoder, tmp_path):
    settings = a2text.Settings(
        members="probe,encoder", folds=2, encoder=tiny_encoder, tuned_layers=1
    )
    run, start = a2text.train(toy.corpus(60), tmp_path, settings), Start.public(tiny_encoder)
    ids = start.subwords(tf.constant(["bag dig"])).to_list()[0]
    ids = tf.ragged.constant([[start.subwords.start, *ids, start.subwords.end]])
    for member, changes in (("probe", {}), (None, run.folder.state("encoder"))):
        states = start.encoder.with_weights(changes).reader([2], tf.float32)((ids, 0 * ids))[0]
        np.testing.assert_allclose(
            a2text.embed(run, ["bag dig"], member)[0], np.mean(states, 0), atol=1e-4
        )
