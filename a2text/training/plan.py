"""One training, step by step: the checks, the members, each seed's folds, and the results."""

import dataclasses
import json
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from a2text.config import config_bytes
from a2text.corpora.audit import audit, require_honest_features
from a2text.errors import InputError
from a2text.members.registry import MEMBERS, WORD_VECTORS
from a2text.pretrained.names import default_encoder
from a2text.report.findings import findings, summary
from a2text.runtime.devices import describe_device
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.settings import Settings
from a2text.store import layout
from a2text.store.layout import Record
from a2text.store.locking import locked
from a2text.store.ownership import require_run_folder
from a2text.store.publishing import discard_replacement, publish, replace_run
from a2text.store.reading import read_run
from a2text.store.records import Records, checksum, new_description
from a2text.text.options import ENGLISH
from a2text.training.folding import checked_folds
from a2text.training.resuming import begin, finished_members, settings_that_trained
from a2text.training.splits import Splits
from a2text.training.workers import open_workers
from ensembles.jobs import Workers

if TYPE_CHECKING:
    from a2text.members.protocol import Member, Rival
    from a2text.training.member_set import MemberSet

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """What ``train`` was asked for."""

    splits: Splits
    settings: Settings
    models: Mapping[str, "Member | Rival"]
    jobs: int | None
    scheduler: str | None
    deadline: float | None
    progress: bool

    def carry_out(self, out: Path, overwrite: bool) -> None:
        """Leave the finished run in ``out``, in place of any other there if ``overwrite``."""
        corpus, settings = self.splits.corpus, self.settings
        built_in = settings.member_names(corpus.inputs)
        settings.require_members([*built_in, *self.models])
        folds = checked_folds(corpus, settings.folds, settings.seed)
        if not settings.keep_giveaways:
            require_honest_features(corpus)
        inputs = [*self.splits.sources(), settings.essays, settings.history, settings.embedding]
        require_run_folder(out, True, inputs)

        with ExitStack() as stack:
            training = stack.enter_context(ExitStack())
            workers = training.enter_context(open_workers(self.jobs, self.scheduler))
            if overwrite or not (out / layout.RUN).exists():
                # A new run is sure to need them, and they start while this process imports.
                workers.warm_up()
            members, description = self._assemble(built_in, None if overwrite else out)
            stack.enter_context(locked(out))
            place = begin(out, description, overwrite)
            required = []
            if not overwrite:
                required = finished_members(out, members.describe(), members.unreachable)
            for name, error in members.unreachable.items():
                log.warning("Training without %s. %s", name, error.reason)
            if not overwrite and _finished(out, members, description):
                log.info("The run in %s is already finished.", out)
                return
            found = audit(corpus.training_rows())
            lines = summary(found) + findings(found, settings.keep_giveaways)
            lines += _language_notice(members, description)
            for line in (*lines, describe_device(self.scheduler)):
                log.info("%s", line)

            step = _Seed(self, workers, lines, required, overwrite)
            others = {
                seed: step.repeat(place / layout.SEEDS / str(seed), members, description, seed)
                for seed in range(settings.seed + 1, settings.seed + settings.seeds)
            }
            # The workers' memory is given back before saving needs its own.
            step.train(place, members, description, folds, others, training.close)
            if place == out:
                discard_replacement(out)
            else:
                replace_run(out, place)

    def _assemble(self, built_in: list[str], resumed: Path | None) -> tuple["MemberSet", Record]:
        """The members, and the run's description. TensorFlow is imported only now."""
        corpus, settings = self.splits.corpus, self.settings
        text_options = settings.text_options(corpus)
        description = new_description(
            settings.describe() | text_options.describe(), corpus.describe()
        )
        import_tensorflow()
        from a2text.members.base import describe
        from a2text.training.head_start import choose_start
        from a2text.training.member_set import assemble

        start = None
        if pretrained := {name for name in built_in if "from_run" in MEMBERS[name].settings}:
            earlier = settings_that_trained(resumed, pretrained) if resumed else None
            recorded, start = choose_start(settings, corpus, earlier)
            description["settings"] |= recorded
        wanted = {name: name for name in built_in} | dict(self.models)
        members = assemble(wanted, settings, corpus, text_options, True, start)
        recipe = [members.describe(), describe(members.vectors), text_options.describe()]
        return members, description | {
            WORD_VECTORS: describe(members.vectors),
            "recipe_sha256": checksum(json.dumps(recipe, sort_keys=True).encode()),
            "test_sha256": None if self.splits.test is None else self.splits.test.digest(),
        }


@dataclass(frozen=True)
class _Seed:
    """The training of any one seed. ``required`` are the members that the run already has."""

    plan: Plan
    workers: Workers
    findings: list[str]
    required: list[str]
    overwrite: bool

    def repeat(self, folder: Path, members: "MemberSet", first: Record, seed: int) -> Record:
        """The metrics of a run in ``folder`` that differs from the ``first`` by its ``seed``."""
        log.info("Seed %d.", seed)
        settings = dataclasses.replace(members.settings, seed=seed, seeds=1)
        members = dataclasses.replace(members, settings=settings)
        description = first | {"settings": first["settings"] | {"seed": seed, "seeds": 1}}
        with locked(folder):
            begin(folder, description, overwrite=False)
            if not _finished(folder, members, description, exactly=True):
                folds = checked_folds(self.plan.splits.corpus, settings.folds, seed)
                self.train(folder, members, description, folds, {}, lambda: None)
        return layout.read_record(folder / layout.METRICS) or {}

    def train(
        self,
        place: Path,
        members: "MemberSet",
        description: Record,
        folds: np.ndarray,
        other_seeds: Mapping[int, Record],
        release_workers: Callable[[], None],
    ) -> None:
        """Train the ``members`` on the ``folds``, and publish the run in the locked ``place``."""
        from a2text.training.out_of_fold import OutOfFold
        from a2text.training.results import run_results
        from a2text.training.time_limit import train_until
        from a2text.training.trials import train_with_trials

        plan, names = self.plan, list(members.members)
        if other_seeds:
            log.info("Seed %d.", members.settings.seed)
        may_stop = members.settings.on_trial(names)
        on_trial = [name for name in may_stop if name not in self.required]
        with closing(OutOfFold(place, plan.splits.corpus, folds, members)) as work:
            # A model of the user's own may read files, and nothing shows that those have changed.
            for name in plan.models if self.overwrite else ():
                work.saved.forget(name)
            if plan.deadline is None:
                stopped = train_with_trials(work, on_trial, self.workers, plan.progress)
                names = [name for name in names if name not in stopped]
            else:
                names, stopped = train_until(
                    work, plan.deadline, self.workers, plan.progress, self.required, on_trial
                )
            release_workers()

            log.info("Stacking and saving the model.")
            options = plan.splits.corpus.reading | members.settings.describe()
            if plan.deadline or members.unreachable or on_trial != may_stop:
                # The preset alone might not end with the same members again.
                options["members"] = [name for name in names if name in MEMBERS]
            config = config_bytes(options, members.options())
            results = run_results(
                work,
                names,
                stopped,
                description,
                config,
                self.findings,
                plan.splits.test,
                other_seeds,
            )
            publish(place, results, [*members.members, WORD_VECTORS])


def _language_notice(members: "MemberSet", description: Record) -> list[str]:
    settings, language = description["settings"], members.pipeline.options.language
    if language == ENGLISH:
        return []
    notice = f"The texts are not in English ({language}), so parts of speech are left out."
    has_encoder = any("encoder" in one["loaded"] for one in members.describe().values())
    if has_encoder and not settings["encoder"] and not settings.get("start"):
        name = default_encoder(language).partition("@")[0]
        notice += f" So is the ready model: the encoder is the multilingual {name}."
    return [
        notice + ("" if settings["language"] else " If they are English, set the language to en.")
    ]


def _finished(folder: Path, members: "MemberSet", wanted: Record, exactly: bool = False) -> bool:
    """Whether ``folder`` has the whole of the run that is ``wanted``, or has ``exactly`` that."""
    with suppress(InputError):
        run = Records.parse(read_run(folder), folder)
        have, stopped = run.description, run.metrics.get("stopped", {}).keys()
        settled = have["members"].keys() | stopped & set(members.settings.on_trial(members.members))
        # Format 1 has no recipe, and had no options.
        usual = (
            None if members.settings.set or members.settings.configured else wanted["recipe_sha256"]
        )
        seeds = have["settings"].get("seeds", 1), wanted["settings"]["seeds"]
        others = run.metrics.get("seeds", {}).get("values", [])[1:]
        tests = {have.get("test_sha256")} | (set() if exactly else {None})
        return (
            members.members.keys() <= settled
            and have.get("recipe_sha256", usual) == wanted["recipe_sha256"]
            and wanted["test_sha256"] in tests
            and seeds[0] == seeds[1]
            and all(
                (folder / layout.SEEDS / str(seed) / layout.METRICS).exists() for seed in others
            )
        )
    return False
