"""Runs of earlier formats, as today's code needs them.

Records are migrated in memory, so a read-only run opens. The folder itself takes the new format
when it is next trained or saved. Format 1's folds have no description, which marks them as unfit:
they are trained again from the run's rows when they are needed.
"""

import numpy as np

from a2text.corpora.copies import WordSets
from a2text.corpora.fingerprints import Fingerprints
from a2text.members.registry import KINDS
from a2text.pretrained.names import default_encoder
from a2text.store.layout import REPORT, ROWS, SIGNALS, Arrays, Json
from a2text.store.record import measured_base_rates
from a2text.text.options import ENGLISH
from a2text.text.ragged import Ragged

# Format 1 listed neither these results, nor a digest for a Hub module.
FORMAT_1_UNLISTED = (ROWS, SIGNALS, REPORT)
_FORMAT_1_LOADED = {"encoder": ["encoder"], "cascade": ["essays", "history"], "hub": ["hub"]}

_FORMAT_2_READY = {
    "name": "general",
    "is_ready": True,
    "terms": {
        "iSarcasmEval": "MIT",
        "SARC": "None stated; treat as for research",
        "FigLang 2020 Reddit": "None stated",
        "Ghosh's tweets": "LGPL-3.0, and X's terms",
        "News headlines": "None stated",
    },
}
_FORMAT_2_KINDS = {"student": "ngrams", "small": "small", "general": "encoder"}


def migrated(run: Json) -> Json:
    """A ``run`` in today's format: run.json's object, with any ``stack`` and ``metrics`` in it."""
    for version, step in enumerate((_from_format_1, _from_format_2), 1):
        run = step(run) if run["format_version"] <= version else run
    return run


def _from_format_1(run: Json) -> Json:
    old = run["settings"]

    def loaded(member: str) -> dict[str, str | None]:
        names = _FORMAT_1_LOADED.get(member, [])
        return {n: old.get(f"{n}_sha256") for n in names if old.get(f"{n}_sha256", True)}

    settings: Json = {k: v for k, v in old.items() if k.removesuffix("_sha256") in (k, "folds")} | {
        "abusive_words": old.get("folded_words") or None,
        "keep_giveaways": False,
        "removed_tags": [],
        "text_language": ENGLISH,
    }
    members = {
        name: {"revision": 0, "options": {}, "loaded": loaded(name)}
        for name in run.get("metrics", {}).get("members", {})
    }
    if stack := run.get("stack"):
        checksums = dict.fromkeys(FORMAT_1_UNLISTED) | stack["checksums"]
        run = run | {"stack": stack | {"checksums": checksums}}
    return run | {"settings": settings, "members": members}


def _from_format_2(run: Json) -> Json:
    settings, metrics = dict(run["settings"]), run.get("metrics", {})
    text = {
        "abusive_words": settings.pop("folded_words"),
        "drop_stop_words": settings["drop_stop_words"],
        "removed_tags": settings.pop("removed_tags"),
        "language": settings.pop("text_language"),
    }
    kind = "stack" if run["data"]["sha256"] else "student" if "teacher" in metrics else "ready"
    members, start = run["members"], settings.pop("start", None)
    if kind == "ready":
        members = {"general": {"revision": 0, "options": {"tuned_layers": 1}, "loaded": {}}}
    if kind == "ready" or "labelled_by" in metrics:
        start = "general"
    origins = [_FORMAT_2_READY if start == "general" else {"name": start}] if start else []
    name = settings.get("encoder") or default_encoder(text["language"])
    if settings.get("from_run") not in (None, "none"):
        # It held the public encoder that took the place of a start.
        settings["encoder"] = None

    def member(called: str, old: Json) -> Json:
        own = (called if called in KINDS else None) if kind == "stack" else _FORMAT_2_KINDS[called]
        is_pretrained = own is not None and KINDS[own].is_pretrained
        encoder = {"name": name, "origins": origins} if is_pretrained else None
        return old | {"kind": own, "encoder": encoder}

    point = metrics.get("operating_point")
    scored_on = "dev" if "dev" in metrics or (point or {}).get("on") == "dev" else "out-of-fold"
    if kind != "stack":
        scored_on = "teacher-labelled" if "labelled_by" in metrics else "held-out"
    new = {
        "kind": kind,
        "settings": settings,
        "text": text,
        "text_revision": run["format_version"],
        "data": run["data"] | {"sha256": run["data"]["sha256"] or ""},
        "splits": {
            "scored_on": scored_on,
            "test_sha256": run.get("test_sha256") if "test" in metrics else None,
            "folds_sha256": settings.pop("folds_sha256", None),
        },
        "seeds": metrics.get("seeds", {}).get("values", [settings["seed"]]),
        "members": {called: member(called, old) for called, old in members.items()},
        "origins": origins,
    }
    if vectors := run.get("word_vectors"):
        new["word_vectors"] = vectors | {"kind": "word_vectors"}
    if stack := run.get("stack"):
        new["stack"] = _stack_from_format_2(stack, metrics)
        if point:
            is_moved = any(new["stack"]["calibration"]["offsets"]) and point["on"] != "given"
            new["operating_point"] = point | {"sets_base_rates": is_moved}
    return run | new


def _stack_from_format_2(stack: Json, metrics: Json) -> Json:
    """Format 2 multiplied its calibration into the combiners."""
    count = len(stack["combiners"])
    slopes, offsets = stack.get("rescaling", ([1.0] * count, [0.0] * count))
    combiners = [
        one
        | {"weights": {name: weight / slope for name, weight in one["weights"].items()}}
        | {"bias": (one["bias"] - offset) / slope}
        for one, slope, offset in zip(stack["combiners"], slopes, offsets, strict=True)
    ]
    rates = stack.get("base_rates") or measured_base_rates(metrics["stack"])
    calibration = {"slopes": slopes, "offsets": offsets, "base_rates": rates}
    return stack | {"combiners": combiners, "calibration": calibration}


def migrate_fingerprints(arrays: Arrays) -> Fingerprints:
    """``arrays`` are the content of trained_rows.npz, where format 1 kept each row's words."""
    if "words" in arrays:
        words = Ragged(arrays["words"], arrays["row_splits"])
        no_openings = Ragged.from_lengths(np.zeros(0, np.uint64), np.zeros(len(words), np.int64))
        return Fingerprints.of(WordSets(arrays["keys"], words, no_openings))
    return Fingerprints(**arrays)
