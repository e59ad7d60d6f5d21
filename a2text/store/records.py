"""The three JSON files of a run, and the card of its SavedModel: writing and checking them."""

import hashlib
import importlib.metadata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from a2text.corpora.labels import Label, task_of
from a2text.errors import InputError
from a2text.store import layout
from a2text.store.layout import CARD, FORMAT_VERSION, METRICS, MODEL, RUN, STACK, Files, Record
from a2text.store.migrations import migrate_description, migrate_stack
from a2text.store.model_card import model_card
from a2text.version import __version__

_PACKAGES = ("tensorflow", "tensorflow-text", "keras", "scikit-learn", "gensim", "numpy")


@dataclass(frozen=True)
class Records:
    """What run.json, stack.json and metrics.json hold, in today's format."""

    description: Record
    stack: Record
    metrics: Record

    @classmethod
    def parse(cls, files: Mapping[str, bytes], where: object) -> "Records":
        """The records among a finished run's ``files``. ``where`` names the run in messages."""
        stored, stack, metrics = (layout.parse_record(files.get(n)) for n in (RUN, STACK, METRICS))
        stored = _checked(stored, where)
        if METRICS not in files:
            raise InputError(
                f"The run in {where} is unfinished. Repeat its train command to resume it."
            )
        if metrics is None or not {"stack", "members"} <= metrics.keys():
            raise layout.damaged(where, METRICS)
        if stack is None or not is_stack(stack):
            raise layout.damaged(where, STACK)
        stack = migrate_stack(stack, stored["format_version"])
        return cls(migrate_description(stored, metrics), stack, metrics)

    def labels(self) -> list[Label]:
        """The labels, in the order of the model's outputs."""
        return [Label(**label) for label in self.description["data"]["labels"]]

    def sealed(self, results: Mapping[str, bytes]) -> Files:
        """All of a run's files: its ``results``, the model's card, and records that list them."""
        thresholds = [combiner["threshold"] for combiner in self.stack["combiners"]]
        files = {name: c for name, c in results.items() if name not in (RUN, STACK, METRICS)}
        card = model_card(self.description, self.stack, self.metrics, self.labels())
        files |= dict.fromkeys([layout.MODEL_CARD, f"{MODEL}/{layout.EXPORTED_MODEL_CARD}"], card)
        files[f"{MODEL}/{CARD}"] = _card(self.labels(), thresholds, model_files(files))
        checksums = {name: checksum(content) for name, content in sorted(files.items())}
        return files | {
            RUN: layout.json_bytes(self.description),
            STACK: layout.json_bytes(self.stack | {"checksums": checksums}),
            METRICS: layout.json_bytes(self.metrics),
        }


def checksum(content: bytes) -> str:
    """The SHA-256 of ``content``."""
    return hashlib.sha256(content).hexdigest()


def model_files(files: Mapping[str, bytes]) -> Files:
    """The SavedModel among a run's ``files``."""
    prefix = f"{MODEL}/"
    return {name.removeprefix(prefix): c for name, c in files.items() if name.startswith(prefix)}


def new_description(settings: Record, data: Record) -> Record:
    """run.json for these ``settings`` and ``data``. Members are added when it is finished."""
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {
        "format_version": FORMAT_VERSION,
        "settings": settings,
        "data": data,
        "versions": {"a2text": __version__, **versions},
        "members": {},
    }


def read_description(folder: Path) -> Record:
    """The run.json in ``folder``, in today's format. The run need not be finished."""
    stored = _checked(layout.read_record(folder / RUN), folder)
    return migrate_description(stored, layout.read_record(folder / METRICS))


def is_description(record: Record) -> bool:
    """Whether a2text wrote this ``record`` as a run.json."""
    parts = [record.get(name) for name in ("settings", "data", "versions")]
    return type(record.get("format_version")) is int and all(isinstance(p, dict) for p in parts)


def is_stack(record: Record) -> bool:
    """Whether a2text wrote this ``record`` as a stack.json."""
    checksums = record.get("checksums")
    listed = isinstance(checksums, dict) and f"{MODEL}/{CARD}" in checksums
    return listed and {"members", "served", "combiners"} <= record.keys()


def require_known_format(stored: Record, where: object) -> None:
    """Refuse a ``stored`` record from a later release, whose files this one cannot tell."""
    version = stored.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{where} has a newer format ({version}) than this a2text reads ({FORMAT_VERSION}). "
            "Upgrade a2text."
        )


def _checked(stored: Record | None, where: object) -> Record:
    require_known_format(stored or {}, where)
    if stored is None or not is_description(stored):
        raise layout.damaged(where, RUN)
    if stored["format_version"] != 1 and not isinstance(stored.get("members"), dict):
        raise layout.damaged(where, RUN)
    return stored


def _card(labels: Sequence[Label], thresholds: Sequence[float], names: Iterable[str]) -> bytes:
    described = [
        {"name": x.name, "positive": x.positive, "negative": x.negative, "threshold": threshold}
        for x, threshold in zip(labels, thresholds, strict=True)
    ]
    files = sorted({*names, CARD})
    return layout.json_bytes(
        {
            "format_version": FORMAT_VERSION,
            "task": task_of(labels).name,
            "labels": described,
            "files": files,
        }
    )
