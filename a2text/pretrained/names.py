"""The encoders that a2text knows by name. It imports no TensorFlow."""

from a2text.text.options import ENGLISH

DEFAULT_ENCODER = "intfloat/e5-small-v2@ffb93f3bd4047442299a41ebb6fa998a38507c52"
MULTILINGUAL_ENCODER = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)

LICENCES = {
    "intfloat/e5-small-v2": "MIT",
    "intfloat/e5-base-v2": "MIT",
    "FacebookAI/roberta-base": "MIT",
    "FacebookAI/xlm-roberta-base": "MIT",
    "google-bert/bert-base-uncased": "Apache-2.0",
    "sentence-transformers/all-MiniLM-L6-v2": "Apache-2.0",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "Apache-2.0",
}


def default_encoder(language: str) -> str:
    """The name of the encoder for texts in the ``language`` with this code."""
    return DEFAULT_ENCODER if language == ENGLISH else MULTILINGUAL_ENCODER
