"""A finished run's members, built again from its records."""

import logging
from collections.abc import Sequence

from a2text.corpora.corpus import Corpus
from a2text.errors import InputError
from a2text.inference.run import Run
from a2text.members.base import BaseMember, describe
from a2text.members.registry import MEMBERS
from a2text.settings import Settings, from_options
from a2text.text.options import TextOptions
from a2text.training.head_start import load_start
from a2text.training.member_set import MemberSet, assemble

log = logging.getLogger(__name__)


def recorded_members(run: Run, names: Sequence[str], corpus: Corpus | None = None) -> MemberSet:
    """The run's members called ``names``, as it had them. With a ``corpus`` they can train."""
    recorded = run.description["settings"]
    settings = from_options(Settings, recorded)
    is_pretrained = any("from_run" in MEMBERS[name].settings for name in names)
    start = load_start(recorded.get("start")) if is_pretrained else None
    members = assemble(names, settings, corpus, TextOptions.from_description(recorded), start=start)
    for name, member in members.members.items():
        # Some options follow the corpus, which a member that only scores is not shown.
        before, now = run.description["members"][name], describe(member)
        if before["revision"] == now["revision"] and isinstance(member, BaseMember):
            members.members[name] = member.with_options(**before["options"])
        for setting, digest in run.description["members"][name]["loaded"].items():
            if digest and now["loaded"].get(setting, digest) != digest:
                raise InputError(
                    f"The --{setting} {recorded.get(setting) or 'model'} has changed since "
                    f"{run.path} was trained."
                )
            if corpus is not None and setting not in now["loaded"]:
                log.warning("The run does not name its --%s: %s trains without.", setting, name)
    members.introduce(run.columns)
    return members
