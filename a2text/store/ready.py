"""The ready models, and their files: changes to a public encoder, a record and fingerprints."""

import hashlib
import lzma
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import numpy as np

from a2text.corpora.fingerprints import Fingerprints
from a2text.store import layout
from a2text.store.layout import Arrays
from a2text.store.record import RunRecord

# The one that pretrained members start from by default.
GENERAL = "general"
READY_MODELS = {
    GENERAL: Path(__file__).with_name("general.npz.xz"),
}

_SEEN, _RECORD = "seen/", "record"


@dataclass(frozen=True)
class ReadyFile:
    """A ready model as it ships.

    Args:
        record: That of a run with one member, which has the model's name.
        adapter: Its changes to that member's encoder, and its head.
        seen: The rows that it learned from.
    """

    record: RunRecord
    adapter: Arrays
    seen: Fingerprints

    def write(self, path: Path) -> None:
        """Save it at ``path``. Sorted hashes pack well as their gaps, a byte at a time."""
        arrays = self.adapter | {
            _RECORD: np.frombuffer(layout.json_bytes(asdict(self.record)), np.uint8)
        }
        for name, hashes in vars(self.seen).items():
            gaps = np.diff(hashes, prepend=hashes.dtype.type(0)).astype(
                hashes.dtype.newbyteorder("<")
            )
            arrays[_SEEN + name] = np.ascontiguousarray(
                np.moveaxis(gaps[..., None].view(np.uint8), -1, 0)
            )
        path.write_bytes(lzma.compress(layout.array_bytes(arrays)))

    @classmethod
    def read(cls, model: str) -> "ReadyFile":
        """The file of the ready ``model`` with this name."""
        arrays = layout.parse_arrays(lzma.decompress(READY_MODELS[model].read_bytes()))
        seen = {}
        for name in [name for name in arrays if name.startswith(_SEEN)]:
            planes = arrays.pop(name)
            gaps = np.ascontiguousarray(np.moveaxis(planes, 0, -1)).view(f"<u{len(planes)}")[..., 0]
            seen[name.removeprefix(_SEEN)] = gaps.cumsum(-1, dtype=gaps.dtype)
        record = msgspec.json.decode(arrays.pop(_RECORD).tobytes(), type=RunRecord)
        return cls(record, arrays, Fingerprints(**seen))


def ready_digest(model: str) -> str:
    """A hash of the file of the ready ``model``."""
    return hashlib.sha256(READY_MODELS[model].read_bytes()).hexdigest()


def is_ready_model(run: object) -> bool:
    """Whether ``run`` names a ready model. A run folder of that name wins."""
    return str(run) in READY_MODELS and not Path(str(run), layout.RUN).exists()
