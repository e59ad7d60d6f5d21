"""Checkpoints as Transformers saves them give the ids and the vectors that they should."""

import json

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from a2text import InputError
from a2text.pretrained import tokenizer_files
from a2text.pretrained.loading import load_encoder
from tests.checkpoints import TEXTS, reference_states, save_checkpoint, trained_tokenizer


def ids_of(tokenizer, texts):
    return [tokenizer.encode(text).ids for text in texts]


@pytest.mark.parametrize(
    ("kind", "prefix", "activation"),
    [("bert", "", "relu"), ("bert", "bert.", "gelu"), ("roberta", "", "gelu")]
    + [("xlm-roberta", "roberta.", "gelu")],
)
def test_ids_and_vectors_match_the_references(kind, prefix, activation, tmp_path):
    tokenizer = trained_tokenizer(kind)
    weights = save_checkpoint(tmp_path, kind, tokenizer, prefix, activation)
    encoder, subwords = load_encoder(str(tmp_path))
    # Where a letter repeats, a unigram model has several equally good splits.
    texts = TEXTS[1:3] if kind == "xlm-roberta" else TEXTS
    ids = subwords(tf.constant(texts))
    assert ids.to_list() == ids_of(tokenizer, texts)
    (found,) = encoder.reader([encoder.depth], tf.float32)((ids, tf.zeros_like(ids)))
    expected = [reference_states(weights, kind, activation, row) for row in ids.to_list() if row]
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-4)


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("strip_accents", [None, True, False])
def test_word_pieces_fold_case_and_accents_as_they_are_told(lowercase, strip_accents, tmp_path):
    tokenizer = trained_tokenizer("bert", lowercase=lowercase, strip_accents=strip_accents)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    expected = ids_of(tokenizer, TEXTS)
    assert tokenizer_files.read(tmp_path)(tf.constant(TEXTS)).to_list() == expected
    (tmp_path / "tokenizer.json").unlink()
    tokenizer.model.save(str(tmp_path))
    options = {"strip_accents": strip_accents} | ({} if lowercase else {"do_lower_case": False})
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(options))
    assert tokenizer_files.read(tmp_path)(tf.constant(TEXTS)).to_list() == expected


@pytest.fixture(scope="module")
def byte_pairs(tmp_path_factory):
    tokenizer, folder = trained_tokenizer("roberta"), tmp_path_factory.mktemp("pairs")
    tokenizer.model.save(str(folder))
    return tokenizer, tf.function(tokenizer_files.read(folder), [tf.TensorSpec([None], tf.string)])


@given(st.lists(st.lists(st.text("aGREAT!'s1é😂", min_size=1, max_size=12)).map(" ".join)))
def test_byte_pairs_match_the_tokenizers_library(byte_pairs, texts):
    tokenizer, subwords = byte_pairs
    assert subwords(tf.constant(texts, tf.string)).to_list() == ids_of(tokenizer, texts)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"hidden_act": "mish"}, "its activation, mish"),
        ({"position_embedding_type": "relative_key"}, "relative positions"),
        ({"num_hidden_layers": 3}, "it lacks 'encoder.layer.2"),
        ({"model_type": "modernbert"}, "keras-hub .* cannot read models of the type 'modernbert'"),
    ],
)
def test_a_model_that_cannot_be_read_is_refused_with_the_reason(change, reason, tmp_path):
    save_checkpoint(tmp_path, "bert", trained_tokenizer("bert"))
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(InputError, match=reason):
        load_encoder(str(tmp_path))
