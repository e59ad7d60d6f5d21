"""Tiny pretrained models, built on the spot."""

import string

import keras
import tensorflow as tf

from tests import toy


def save_encoder(path, family="Bert", layers=2):
    from keras_hub import models

    if family == "Roberta":
        pieces = [
            "<s>",
            "<pad>",
            "</s>",
            "<unk>",
            "<mask>",
            "Ġ",
            "Ġt",
            *string.ascii_lowercase,
            "!",
        ]
        tokenizer = models.RobertaTokenizer({p: i for i, p in enumerate(pieces)}, ["Ġ t"])
    else:
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "!", "totally", "cafe", "face"]
        pieces += [*toy.WORDS, *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase)]
        tokenizer = getattr(models, f"{family}Tokenizer")(pieces, lowercase=True)
    keras.utils.set_random_seed(0)
    sizes = {"num_heads": 2, "hidden_dim": 32, "intermediate_dim": 24, "max_sequence_length": 64}
    sizes |= {"embedding_dim": 32} if family == "Electra" else {}
    backbone = getattr(models, f"{family}Backbone")(len(pieces), layers, **sizes)
    # Norms and biases start alike, which would hide a mix-up between them.
    for weight in backbone.weights:
        weight.assign(weight + (0.1 if weight.ndim == 1 else 0.02) * tf.random.normal(weight.shape))
    backbone.save_to_preset(path)
    tokenizer.save_to_preset(path)
    return str(path)


def save_hub_module(path, seed=1):
    """A real SavedModel that averages a vector for each hashed word."""
    module = tf.Module()
    module.table = tf.Variable(tf.random.stateless_normal([512, 256], (seed, 2)))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def embed(texts):
        ids = tf.strings.to_hash_bucket_fast(tf.strings.split(texts), 512)
        return tf.reduce_mean(tf.gather(module.table, ids), 1)

    module.__call__ = embed
    tf.saved_model.save(module, str(path))
    return str(path)
