"""Where a training goes on in a folder that may already hold a run, and what it may not change."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError, listing
from a2text.store import layout
from a2text.store.layout import METRICS, REPLACEMENT, RUN, Record
from a2text.store.publishing import discard_replacement
from a2text.store.records import read_description
from a2text.store.replacing import finish_installing, replacing_file

# All members of one run share these settings.
_SHARED = (
    "embedding",
    "folds",
    "seed",
    "folded_words",
    "drop_stop_words",
    "keep_giveaways",
    "folds_sha256",
)
_ADVICE = "Choose another folder, or use --overwrite to replace it."


def begin(out: Path, description: Record, overwrite: bool) -> Path:
    """The folder in which to train the run with this ``description``, for the locked ``out``.

    That is ``out`` itself, unless a run there is to be overwritten: it then stays as it is, and
    the new one trains in a hidden folder, from which it can resume too.
    """
    place = out
    if overwrite and _holds_a_run(out) and not _is_under_way(out, description):
        place = out / REPLACEMENT
        finish_installing(place)
        if not _is_same(place, description):
            discard_replacement(out)
    if not _holds_a_run(place):
        with replacing_file(place / RUN) as partial:
            partial.write_bytes(layout.json_bytes(description))
    elif changes := _changes(read_description(place), description):
        raise InputError(f"The run in {out} was trained with {' and '.join(changes)}. {_ADVICE}")
    return place


def under_earlier_name(corpus: Corpus, out: Path) -> Corpus:
    """``corpus``, with its one label named as in the run in ``out``, if that has the same rows."""
    data = (layout.read_record(out / RUN) or {}).get("data")
    labels: list[Record] = data.get("labels", []) if isinstance(data, dict) else []
    if len(labels) == len(corpus.labels) == 1 and labels[0]["name"] != corpus.label_names[0]:
        renamed = corpus.with_label_name(labels[0]["name"])
        return renamed if renamed.digest() == data["sha256"] else corpus  # type: ignore[index]
    return corpus


def settings_that_trained(out: Path, members: Collection[str]) -> Record | None:
    """The settings of the run in ``out``, if there is one and it has any of these ``members``."""
    with suppress(InputError):
        description = read_description(out)
        if description["members"].keys() & set(members):
            return description["settings"]
    return None


def finished_members(
    out: Path, wanted: Mapping[str, Record], unreachable: Mapping[str, InputError]
) -> list[str]:
    """The members that the run in ``out`` has, once ``wanted`` is known to keep them all.

    ``unreachable`` has the reason for each member that could not be built.
    """
    earlier = read_description(out)["members"]
    for name in earlier.keys() & unreachable.keys():
        raise unreachable[name]
    if dropped := [name for name in earlier if name not in wanted]:
        raise InputError(
            f"The run in {out} also has {listing(dropped)}, which these settings would "
            "drop. List them too, choose another folder, or use --overwrite to replace it."
        )
    for name, before in earlier.items():
        now = wanted[name]["loaded"]
        for setting in before["loaded"].keys() | now.keys():
            # A digest of None was never recorded, so it cannot be compared.
            if before["loaded"].get(setting, "") not in (None, now.get(setting)):
                raise InputError(f"The run in {out} has {name} with another --{setting}. {_ADVICE}")
    return list(earlier)


def _holds_a_run(folder: Path) -> bool:
    return (folder / RUN).exists() or (folder / layout.STACK).exists()


def _is_under_way(out: Path, description: Record) -> bool:
    """Whether ``out`` holds this very training, stopped early or by its time limit."""
    is_cut_short = not (out / METRICS).exists() or "skipped" in (
        layout.read_record(out / METRICS) or {}
    )
    return is_cut_short and _is_same(out, description)


def _is_same(folder: Path, description: Record) -> bool:
    try:
        return not _changes(read_description(folder), description)
    except InputError:
        return False


def _changes(earlier: Record, description: Record) -> list[str]:
    before, now = earlier["settings"], description["settings"]
    changes = [
        f"other settings ({name} was {before.get(name)!r:.60}, not {now.get(name)!r:.60})"
        for name in _SHARED
        if before.get(name) != now.get(name)
    ]
    if earlier["data"].get("sha256") != description["data"]["sha256"]:
        changes.append("other data")
    return changes
