"""From a corpus to a finished run."""

import dataclasses
import math
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from a2text.config import with_config
from a2text.exceptions import InputError
from a2text.inference.run import Run
from a2text.members.registry import MEMBERS, require_model_names
from a2text.parameters import from_options
from a2text.runtime.host import with_suitable_keras
from a2text.settings import Settings
from a2text.training.curves import require_log_folder, write_events
from a2text.training.plan import Plan
from a2text.training.resuming import under_earlier_name
from a2text.training.splits import Data, Splits


def train(
    corpus: Data | Splits | None,
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    dev: Data | None = None,
    test: Data | None = None,
    config: str | os.PathLike[str] | None = None,
    models: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    started: float | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train a stack into a run folder, going on from whatever finished there before.

    Args:
        corpus: The labelled rows from ``load_corpus``, anything that it reads, or None for those
            that ``config`` names.
        out: The run's folder.
        settings: What to train. The default is ``Settings()``.
        dev: Rows for early stopping, the combiner and the threshold, read as ``corpus`` was.
        test: Rows to score once, at the end, into ``metrics["test"]``.
        config: A TOML file of options. Any of the ``settings`` that you gave win.
        models: Your own members and baselines, by name, to train beside the built-in ones.
        jobs: How many worker processes. The default is one a core, up to 8; -1 is every core.
        scheduler: The address of a Dask scheduler, to train on its cluster instead.
        time_limit: Seconds, after which the members that have not finished are skipped.
        started: When the time limit began, on the clock of ``time.time``. The default is now.
        tensorboard: A folder that gets each network's learning curves, once the run is finished.
        overwrite: Replace the run in ``out``, keeping the folds of unchanged members. Without it,
            only members, seeds or a test split may be added.
        progress: Show a progress bar.

    Returns:
        The finished run.

    Raises:
        InputError: If the rows or settings cannot be used, or ``out`` holds another run.

    >>> run = train(load_corpus("tweets.csv"), "runs/tweets", Settings(preset="fast"))
    >>> run.metrics["stack"]["roc_auc"]
    """
    deadline, out = deadline_after(time_limit, started), Path(out)
    require_model_names(models or {}, MEMBERS)
    splits, settings = read_request(settings, data=corpus, dev=dev, test=test, config=config)
    if deadline and settings.seeds > 1:
        raise InputError("Under --time-limit, --seeds would each train other members. Give one.")
    if not overwrite:
        splits = dataclasses.replace(splits, corpus=under_earlier_name(splits.corpus, out))
    plan = Plan(splits, settings, models or {}, jobs, scheduler, deadline, progress)
    require_log_folder(tensorboard)
    with_suitable_keras(plan.carry_out, out, overwrite)
    run = Run(out)
    if tensorboard:
        write_events(run, Path(tensorboard))
    return run


def deadline_after(time_limit: float | None, started: float | None) -> float | None:
    """When a ``time_limit`` ends that ``started`` then, or now."""
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"The time limit must be a positive number of seconds; got {time_limit}.")
    return None if time_limit is None else (started or time.time()) + time_limit


def given_options(settings: Settings | None, **given: Any) -> dict[str, Any]:
    """The ``settings`` and whatever else a call was ``given``, over any config among them."""
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be an a2text.Settings; got {settings!r:.40}.")
    given = {key: value for key, value in given.items() if value is not None}
    return with_config(given | (settings or Settings()).given())


def read_request(settings: Settings | None, **given: Any) -> tuple[Splits, Settings]:
    """The rows and ``settings`` of a call that was ``given`` data, splits and a config."""
    options = given_options(settings, **given)
    settings, data = from_options(Settings, options), options.get("data")
    return data if isinstance(data, Splits) else Splits.read(options), settings
