"""The ready model's file: its changes to a public encoder, its records and its fingerprints."""

import hashlib
import io
import json
import lzma
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from a2text.corpora.fingerprints import Fingerprints
from a2text.store import layout
from a2text.store.layout import Arrays, Record

GENERAL = "general"
PATH = Path(__file__).with_name("general.npz.xz")

_SEEN, _RECORD = "seen/", "record"


@dataclass(frozen=True)
class GeneralFile:
    """``record`` has the ``encoder``'s name, and the ``description``, ``stack`` and ``metrics``."""

    record: Record
    adapter: Arrays
    seen: Fingerprints

    def write(self, path: Path) -> None:
        """Save it at ``path``. Sorted hashes pack well as their gaps, a byte at a time."""
        arrays = self.adapter | {_RECORD: np.frombuffer(layout.json_bytes(self.record), np.uint8)}
        for name, hashes in vars(self.seen).items():
            gaps = np.diff(hashes, prepend=hashes.dtype.type(0)).astype(
                hashes.dtype.newbyteorder("<")
            )
            arrays[_SEEN + name] = np.ascontiguousarray(
                np.moveaxis(gaps[..., None].view(np.uint8), -1, 0)
            )
        path.write_bytes(lzma.compress(layout.array_bytes(arrays)))

    @classmethod
    def read(cls) -> "GeneralFile":
        """The one that ships in the package."""
        arrays = layout.parse_arrays(lzma.decompress(PATH.read_bytes()))
        seen = {}
        for name in [name for name in arrays if name.startswith(_SEEN)]:
            planes = arrays.pop(name)
            gaps = np.ascontiguousarray(np.moveaxis(planes, 0, -1)).view(f"<u{len(planes)}")[..., 0]
            seen[name.removeprefix(_SEEN)] = gaps.cumsum(-1, dtype=gaps.dtype)
        return cls(
            json.load(io.BytesIO(arrays.pop(_RECORD).tobytes())), arrays, Fingerprints(**seen)
        )


def digest() -> str:
    """A hash of the file that ships in the package."""
    return hashlib.sha256(PATH.read_bytes()).hexdigest()


def is_general(run: object) -> bool:
    """Whether ``run`` names the ready model. A run folder of that name wins."""
    return str(run) == GENERAL and not Path(GENERAL, layout.RUN).exists()
