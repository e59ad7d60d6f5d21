"""The encoders that a2text knows by name. It imports no TensorFlow."""

from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Origin:
    """A finished model that a run started from or was taught by.

    Args:
        name: A ready model's name, or a run's folder.
        is_ready: Whether it is a ready model.
        terms: The terms of each corpus that a ready model was trained on.
    """

    name: str
    is_ready: bool = False
    terms: dict[str, str] = field(default_factory=dict)


def default_encoder(language: str) -> str:
    """The name of the encoder for texts in the ``language`` with this code."""
    return DEFAULT_ENCODER if language == ENGLISH else MULTILINGUAL_ENCODER
