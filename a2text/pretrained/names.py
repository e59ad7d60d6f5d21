"""The encoders that a2text knows by name. It imports no TensorFlow."""

from dataclasses import dataclass, field

from a2text.text.options import ENGLISH

PINNED_FILES = ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
# An encoder's commit, and then how the SHA-256 of each of those files starts.
PINNED = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52 45bfa60070649aae 5dfb0363cd0243be d241a60d5e8f04cc ae83fa6ca0333117",  # noqa: E501
    "intfloat/e5-large-v2": "f169b11e22de13617baa190a028a32f3493550b6 d741c1a688a6169a 2394ce5c9ffac96c d241a60d5e8f04cc ae83fa6ca0333117",  # noqa: E501
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59 047c85f0b96269cd 82ba49810e644173 847bbeab6174d66a 994f46754c5bf401",  # noqa: E501
    "FacebookAI/xlm-roberta-large": "c23d21b0620b635a76227c604d44e43a9f0ee389 2dfa19f172412917 ec7c3a99c58a38eb a898ea75433890f6 994f46754c5bf401",  # noqa: E501
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42 eaa086f0ffee582a 6300193cb75e01cf 2c3387be76557bd4 5036ea374ffedd70",  # noqa: E501
}


def pinned_name(repository: str) -> str:
    """The name of the pinned encoder in ``repository``, with its commit."""
    return f"{repository}@{PINNED[repository].split()[0]}"


DEFAULT_ENCODER = pinned_name("intfloat/e5-small-v2")
MULTILINGUAL_ENCODER = pinned_name("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
LARGE_ENCODER = pinned_name("FacebookAI/roberta-large")
LARGE_MULTILINGUAL_ENCODER = pinned_name("FacebookAI/xlm-roberta-large")

LICENCES = {
    "intfloat/e5-small-v2": "MIT",
    "intfloat/e5-base-v2": "MIT",
    "intfloat/e5-large-v2": "MIT",
    "FacebookAI/roberta-base": "MIT",
    "FacebookAI/roberta-large": "MIT",
    "FacebookAI/xlm-roberta-base": "MIT",
    "FacebookAI/xlm-roberta-large": "MIT",
    "answerdotai/ModernBERT-base": "Apache-2.0",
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


def default_encoder(language: str, is_large: bool = False) -> str:
    """The name of the usual encoder, or if it ``is_large`` a slower one, for this ``language``."""
    if language == ENGLISH:
        return LARGE_ENCODER if is_large else DEFAULT_ENCODER
    return LARGE_MULTILINGUAL_ENCODER if is_large else MULTILINGUAL_ENCODER
