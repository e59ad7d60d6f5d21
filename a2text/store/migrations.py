"""Runs of earlier formats, as today's code needs them.

Records are migrated in memory, so a read-only run opens. The folder itself takes the new format
when it is next trained or saved. Format 1's folds have no description, which marks them as unfit:
they are trained again from the run's rows when they are needed.
"""

import numpy as np

from a2text.corpora.copies import WordSets
from a2text.corpora.fingerprints import Fingerprints
from a2text.store.layout import REPORT, ROWS, SIGNALS, Arrays, Record
from a2text.text.options import ENGLISH
from a2text.text.ragged import Ragged

# Format 1 kept these digests among its settings, and none for a Hub module.
_FORMAT_1_LOADED = {"encoder": ["encoder"], "cascade": ["essays", "history"], "hub": ["hub"]}


def migrate_description(description: Record, metrics: Record | None) -> Record:
    """``description`` is the content of run.json, and ``metrics`` that of metrics.json."""
    if description["format_version"] == 1:
        old = description["settings"]

        def loaded(member: str) -> dict[str, str | None]:
            names = _FORMAT_1_LOADED.get(member, [])
            return {n: old.get(f"{n}_sha256") for n in names if old.get(f"{n}_sha256", True)}

        members = (metrics or {}).get("members", {})
        description = description | {
            "format_version": 2,
            "settings": {k: v for k, v in old.items() if k.removesuffix("_sha256") in (k, "folds")}
            | {"abusive_words": old.get("folded_words") or None}
            | {
                "keep_giveaways": False,
                "removed_tags": [],
                "start": None,
                "text_language": ENGLISH,
            },
            "members": {
                name: {"revision": 0, "options": {}, "loaded": loaded(name)} for name in members
            },
        }
    return description


def migrate_stack(stack: Record, version: int) -> Record:
    """``stack`` is the content of stack.json, in format ``version``."""
    if version == 1:
        return stack | {"checksums": dict.fromkeys((ROWS, SIGNALS, REPORT)) | stack["checksums"]}
    return stack


def migrate_fingerprints(arrays: Arrays) -> Fingerprints:
    """``arrays`` are the content of trained_rows.npz, where format 1 kept each row's words."""
    if "words" in arrays:
        words = Ragged(arrays["words"], arrays["row_splits"])
        no_openings = Ragged.from_lengths(np.zeros(0, np.uint64), np.zeros(len(words), np.int64))
        return Fingerprints.of(WordSets(arrays["keys"], words, no_openings))
    return Fingerprints(**arrays)
