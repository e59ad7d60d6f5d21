"""The Optuna study: each trial retrains one member with other options, and scores the stack."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from a2text.assembly.recorded import recorded_members
from a2text.corpora.corpus import Corpus
from a2text.exceptions import InputError
from a2text.inference.run import Run
from a2text.members.options import Search, note_of
from a2text.members.registry import MEMBERS
from a2text.settings import Settings
from a2text.store.layout import Json
from a2text.training.folding import combiner_parts
from a2text.training.out_of_fold import OutOfFold
from a2text.training.search.folder import SearchFolder
from ensembles.jobs import Workers
from ensembles.significance import share_estimate
from ensembles.weights import weights_of

log = logging.getLogger(__name__)

_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)
_FIRST_FOLDS, _RANDOM_TRIALS = 2, 4


@dataclass(frozen=True)
class Found:
    """Every ended trial, and the options that are worth keeping, by ``member.option``."""

    trials: list[Json]
    options: Json


def run_trials(
    folder: SearchFolder,
    base: Run,
    corpus: Corpus,
    settings: Settings,
    workers: Workers,
    trials: int | None,
    deadline: float | None,
) -> Found:
    """Start or resume the search in ``folder`` for options that beat the run ``base``.

    It stops when ``trials`` have ended, counting earlier ones, or in time to train the best
    options by the ``deadline``. Options in the ``set`` of ``settings`` are not searched.
    """
    spaces = {name: _space(name, one.kind, settings) for name, one in base.record.members.items()}
    spaces = {name: space for name, space in spaces.items() if space}
    if not spaces:
        raise InputError("These members have no options to search. Add others with --members.")
    journal = folder.repair_journal()
    judge = _Judge(base, corpus)
    members = recorded_members(base.folder, list(spaces), corpus)
    with _quiet(), closing(OutOfFold(folder.work, corpus, judge.folds, members)) as work:

        def use_options(name: str, options: Json) -> None:
            own = {key.removeprefix(f"{name}."): value for key, value in options.items()}
            work.replace(name, members.members[name].with_options(**own))

        def trial_logits(record: Json) -> np.ndarray:
            number, name = record["number"], record["member"]
            if (logits := folder.read_logits(number, name)) is None:
                log.info("Trial %d, %s: its scores are lost, so it trains again.", number + 1, name)
                use_options(name, record["options"])
                work.train(work.missing([name]), workers, False)
                logits = work.logits(name, work.states(name))
                folder.write_logits(number, name, logits)
            return logits

        storage = JournalStorage(JournalFileBackend(str(journal)))
        pruner = optuna.pruners.MedianPruner(n_startup_trials=0, n_min_trials=2)
        study = optuna.create_study(
            storage=storage,
            pruner=pruner,
            study_name="a2text",
            direction="maximize",
            load_if_exists=True,
        )
        while True:
            # Only ended trials count, so a search that was interrupted tries the same options.
            ended = study.get_trials(states=_ENDED)
            stop = deadline and deadline - _seconds_to_train(ended)
            if len(ended) >= (trials or np.inf) or (stop and time.time() >= stop):
                break
            name = list(spaces)[len(ended) % len(spaces)]
            study.sampler = optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM_TRIALS * len(spaces),
                seed=(settings.seed + len(ended)) % 2**31,
                constant_liar=False,
                multivariate=False,
            )
            trial = study.ask()
            use_options(name, {key: _suggest(trial, key, x) for key, x in spaces[name].items()})
            if not _run_trial(trial, name, work, workers, judge, stop, folder):
                break
        records = [_record(trial) for trial in study.get_trials(states=_ENDED)]
        return Found(records, _choose_options(records, judge, trial_logits))


@contextmanager
def _quiet() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


def _space(name: str, kind: Any, settings: Settings) -> dict[str, Any]:
    """The type hints of the options to search for the member ``name``, by ``member.option``."""
    return {
        f"{name}.{option}": hint
        for option, hint in MEMBERS[kind].load().option_types().items()
        if note_of(hint, Search) and f"{name}.{option}" not in settings.set
    }


def _suggest(trial: optuna.Trial, key: str, hint: Any) -> float:
    limits: Any = note_of(hint, Search)
    if get_args(hint)[0] is int:
        return trial.suggest_int(key, limits.low, limits.high, log=limits.low > 0)
    return _rounded(trial.suggest_float(key, limits.low, limits.high, log=limits.low > 0))


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value


class _Judge:
    """The loss of the stack of ``base`` on ``corpus``, with other logits for some members."""

    def __init__(self, base: Run, corpus: Corpus) -> None:
        arrays = base.out_of_fold()
        # The base has left out any rows that its start had seen.
        is_lost = np.isnan(arrays["targets"]).all(1) & np.isfinite(corpus.judged_targets).any(1)
        self._corpus = corpus = corpus.with_origins(scored=corpus.origins["scored"] & ~is_lost)
        self.folds = arrays["fold"]
        self.judged = np.isfinite(corpus.judged_targets).any(1)
        self._parts = combiner_parts(corpus, self.folds)
        self._logits = {name: arrays[f"logits_{name}"] for name in base.record.stack.members}
        # The base's own losses, which every trial is set against.
        self._unchanged: dict[bytes, np.ndarray] = {}

    def gain(
        self, new: dict[str, np.ndarray], old: dict[str, np.ndarray], rows: np.ndarray
    ) -> tuple[float, float]:
        """How far the mean loss on ``rows`` falls from ``old`` logits to ``new``, and its error."""
        rows = rows & np.isfinite(self._corpus.scored_targets).any(1)
        if not old and rows.tobytes() not in self._unchanged:
            self._unchanged[rows.tobytes()] = self._losses(old, rows)
        before = self._losses(old, rows) if old else self._unchanged[rows.tobytes()]
        falls = before - self._losses(new, rows)
        mean = share_estimate(falls, weights_of(self._corpus.weights, rows))
        return mean.value, mean.error(self._corpus.groups[rows])

    def _losses(self, changed: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
        corpus, task = self._corpus, self._corpus.task
        logits = np.stack([own[rows] for own in (self._logits | changed).values()], 2)
        targets, weights = corpus.scored_targets[rows], weights_of(corpus.weights, rows)
        combiners = task.fit_combiners(logits, targets, self._parts[rows], weights)
        return task.row_losses(targets, task.combine(combiners, logits))


def _run_trial(
    trial: optuna.Trial,
    name: str,
    work: OutOfFold,
    workers: Workers,
    judge: _Judge,
    stop: float | None,
    folder: SearchFolder,
) -> bool:
    """Train and judge the member ``name``. False if the time ran out first."""
    started, folds = time.time(), judge.folds.max() + 1
    trial.set_user_attr("member", name)
    for first in (_FIRST_FOLDS, None) if folds > _FIRST_FOLDS else (None,):
        work.train(work.missing([name], first), workers, False, stop)
        if work.missing([name], first):
            return False
        logits = work.logits(name, work.states(name, first))
        gain, _ = judge.gain(
            {name: logits}, {}, np.isin(judge.folds, range(first)) if first else judge.judged
        )
        trial.set_user_attr("seconds", time.time() - started)
        if first:
            # The pruner compares trials at one step, so each member has a step of its own.
            trial.report(gain, list(work.members.members).index(name))
            if trial.should_prune():
                log.info("Trial %d, %s: pruned.", trial.number + 1, name)
                trial.study.tell(trial, state=TrialState.PRUNED)
                return True
    folder.write_logits(trial.number, name, logits)
    log.info("Trial %d, %s: the loss falls by %+.4f.", trial.number + 1, name, gain)
    trial.study.tell(trial, gain)
    return True


def _record(trial: optuna.trial.FrozenTrial) -> Json:
    return {
        "number": trial.number,
        "member": trial.user_attrs["member"],
        "options": {key: _rounded(value) for key, value in trial.params.items()},
        "gain": trial.value,
        "pruned": trial.state == TrialState.PRUNED,
    }


def _seconds_to_train(ended: list[optuna.trial.FrozenTrial]) -> float:
    """The seconds needed to train the best trial of each member that has a gain."""
    gainers = sorted(
        (one for one in ended if one.state == TrialState.COMPLETE), key=lambda one: one.values
    )
    return sum(
        {
            x.user_attrs["member"]: x.user_attrs["seconds"] for x in gainers if x.values[0] > 0
        }.values()
    )


def _choose_options(
    trials: list[Json], judge: _Judge, trial_logits: Callable[[Json], np.ndarray]
) -> Json:
    """Each member's best options, if their gain over those kept so far beats its error."""
    options: Json = {}
    kept: dict[str, np.ndarray] = {}
    ranked = sorted((one for one in trials if not one["pruned"]), key=lambda one: one["gain"])
    best = {trial["member"]: trial for trial in ranked}
    for trial in sorted(best.values(), key=lambda one: -one["gain"]):
        logits = kept | {trial["member"]: trial_logits(trial)}
        gain, error = judge.gain(logits, kept, judge.judged)
        if gain > max(error, 1e-4):
            kept, options = logits, options | trial["options"]
    return options
