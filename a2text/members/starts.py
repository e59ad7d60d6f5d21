"""What the pretrained members start from."""

from dataclasses import dataclass

import numpy as np

from a2text.corpora.fingerprints import Fingerprints
from a2text.pretrained.adapters import Adapter, adapted
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.loading import Encoder, load_encoder
from a2text.pretrained.names import default_encoder
from a2text.pretrained.tokenising import Subwords
from a2text.text.options import ENGLISH


@dataclass(frozen=True)
class Start:
    """An ``encoder`` with its ``subwords``.

    One that was tuned before has its ``head``, ``[width, labels]``, and the rows it has ``seen``.
    """

    encoder: Encoder
    subwords: Subwords
    head: np.ndarray | None = None
    seen: Fingerprints | None = None

    @classmethod
    def public(cls, name: str | None, language: str = ENGLISH) -> "Start":
        """The encoder called ``name``, or the default for ``language``, as it was published."""
        return cls(*load_encoder(name or default_encoder(language)))

    def with_adapter(self, adapter: Adapter, seen: Fingerprints) -> "Start":
        """This encoder as ``adapter`` changes it, having learned from the rows ``seen``."""
        if not isinstance(self.encoder, Checkpoint):
            raise TypeError("Only an encoder of BERT's design takes an adapter.")
        return Start(adapted(self.encoder, adapter), self.subwords, adapter["head/kernel"], seen)
