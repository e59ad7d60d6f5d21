"""A finished run's members and their starts, built again from its record."""

import dataclasses
import functools
import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from a2text.assembly.member_set import SEEN, MemberSet, assemble
from a2text.corpora.corpus import Corpus
from a2text.corpora.fingerprints import Fingerprints
from a2text.exceptions import InputError, Unreachable
from a2text.members.pretrained import Start
from a2text.members.registry import KINDS, listed_members
from a2text.parameters import from_options
from a2text.settings import Settings
from a2text.store import layout
from a2text.store.folds import finished_states
from a2text.store.layout import Arrays
from a2text.store.ready import READY_MODELS, ReadyFile
from a2text.store.record import EncoderRecord, Kind
from a2text.store.run_folder import RunFolder

log = logging.getLogger(__name__)


def recorded_members(
    run: RunFolder,
    names: Sequence[str],
    corpus: Corpus | None = None,
    visited: Collection[Path] = (),
) -> MemberSet:
    """The members of ``run`` with these ``names``, as it had them.

    With a ``corpus`` they can train. ``visited`` are the folders of any later runs that are
    looking for their start through it.
    """
    record, chosen = run.record, {name: run.record.members[name] for name in names}
    settings = from_options(Settings, record.settings)
    # Some options follow the corpus, which a member that only scores is not shown.
    settled = {
        f"{name}.{option}": value
        for name, one in chosen.items()
        for option, value in one.options.items()
        if one.kind and option in KINDS[one.kind].load().option_types()
    }
    same = {repr(one.encoder): name for name, one in chosen.items()}
    load = functools.cache(lambda name: recorded_start(run, name, visited))
    members = assemble(
        {name: one.kind for name, one in chosen.items()},
        dataclasses.replace(settings, set=settings.set | settled),
        corpus,
        text_options=record.text,
        start_of=lambda name, _: load(same[repr(chosen[name].encoder)]),
        roles=record.data.columns,
        task=record.task,
        states={name: run.arrays(layout.weights_file(name)) or {} for name in names},
    )
    for name, before in chosen.items():
        now = members.descriptions[name]["loaded"]
        for setting, digest in before.loaded.items():
            if (
                digest
                and now.get(setting, digest) != digest
                and not has_lost_start(run, members, name)
            ):
                raise InputError(
                    f"The --{setting} {record.settings.get(setting) or 'model'} has changed since "
                    f"{run.path} was trained."
                )
            if corpus is not None and setting not in now:
                log.warning("The run does not name its --%s: %s trains without.", setting, name)
    return members


def has_lost_start(run: RunFolder, members: MemberSet, name: str) -> bool:
    """Whether the one of ``members`` with this ``name`` lacks the start that it had in ``run``."""
    encoder = run.record.members[name].encoder
    return bool(encoder and encoder.origins and not members.starts[name].origins)


def recorded_start(run: RunFolder, name: str, visited: Collection[Path] = ()) -> Start:
    """What the member ``name`` of ``run`` started from or, if that is lost, its public encoder.

    ``visited`` is as for ``recorded_members``.
    """
    member = run.record.members[name]
    encoder: EncoderRecord = member.encoder  # type: ignore[assignment]
    if not encoder.origins:
        return Start.public(encoder.name)
    if encoder.file and (changes := run.arrays(encoder.file)):
        seen = {key.removeprefix(SEEN): changes.pop(key) for key in [*changes] if SEEN in key}
        return _changed_start(encoder, changes, Fingerprints(**seen))
    # Earlier formats kept no copy, but the model itself may still be as it was.
    origin, start, visited = encoder.origins[0], None, {*visited, run.path.resolve()}
    if origin.is_ready and origin.name in READY_MODELS:
        start = ready_start(ReadyFile.read(origin.name))
    elif not origin.is_ready and Path(origin.name).resolve() not in visited:
        with suppress(InputError):
            start = start_after(RunFolder.open(Path(origin.name)), visited)
    if start and member.loaded.get("encoder") in (None, start.encoder.digest):
        return start
    log.warning("%s started from %s, which has gone or changed.", run.path, origin.name)
    return Start.public(encoder.name)


def ready_start(file: ReadyFile) -> Start:
    """The tuned encoder of the ready model in ``file``."""
    return _changed_start(file.encoder, file.adapter, file.seen)


def _changed_start(encoder: EncoderRecord, changes: Arrays, seen: Fingerprints) -> Start:
    try:
        return Start.public(encoder.name).changed(changes, seen, encoder.origins)
    except Unreachable as error:
        name, _, revision = encoder.name.partition("@")
        raise Unreachable(
            f"{encoder.origins[0].name} needs an encoder. {error.reason} On a machine that can "
            "fetch it, run this once, and copy its Hugging Face cache here: "
            f"hf download {name} --revision={revision or 'main'}"
        ) from None


def leading_member(run: RunFolder) -> str:
    """The member of ``run`` that a later run starts from: its tuned encoder, or else its probe."""
    for kind in ("encoder", "probe"):
        for name in (name for name, one in run.record.members.items() if one.kind == kind):
            return name
    if run.record.kind is not Kind.STACK:
        raise InputError(f"{run.path} is a student. Give its teacher to --from.")
    members = ",".join(listed_members({n: one.kind for n, one in run.record.members.items()}))
    raise InputError(
        f"--from needs a run with the member probe or encoder, and {run.path} has neither. To add "
        f"one, repeat its train command with --members {members},encoder"
    )


def start_after(run: RunFolder, visited: Collection[Path] = ()) -> Start:
    """The start that holds what ``run`` has learned. ``visited`` is as for ``recorded_members``."""
    name, seen = leading_member(run), run.fingerprints()
    if seen is None:
        raise InputError(
            f"--from needs the {layout.TRAINED_ROWS} of {run.path}, which was deleted."
        )
    members = recorded_members(run, [name], visited=visited)
    if has_lost_start(run, members, name):
        raise InputError(f"--from needs what {run.path} itself started from. Train that run again.")
    start, origins = members.starts[name], run.record.as_origin(run.path)
    if run.record.kind is Kind.READY:
        return start.changed({}, seen, origins)
    if not (states := finished_states(run.path, name, run.record.settings["folds"])):
        raise InputError(f"--from needs the folds of {name}, and {run.path} has none that suit.")
    return start.changed(members.members[name].passed_on(states), seen, origins)
