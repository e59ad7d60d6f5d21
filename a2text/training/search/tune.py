"""From a corpus to its best options, with an honest score for them."""

import dataclasses
import os
import time
from dataclasses import dataclass
from pathlib import Path

from a2text.config import config_bytes, read_config
from a2text.corpora.corpus import Corpus
from a2text.exceptions import InputError
from a2text.inference.comparison import compare
from a2text.inference.run import Run
from a2text.report.comparison import Comparison
from a2text.runtime.host import with_suitable_keras
from a2text.runtime.tensorflow_setup import import_tensorflow
from a2text.settings import Settings
from a2text.store import layout
from a2text.store.layout import Json
from a2text.store.locking import locked
from a2text.training.curves import require_log_folder, write_events
from a2text.training.folding import checked_folds
from a2text.training.search.folder import BEST, PAGE, RECORD, SearchFolder
from a2text.training.splits import Data, Splits
from a2text.training.training import deadline_after, read_request, train
from a2text.training.workers import keep_workers, open_workers

_USUAL_TRIALS, _UNTOUCHED_PARTS = 30, 5
# Saving the best run and scoring both, as a share of the time that the first took to train.
_CLOSING_SHARE = 0.55


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    Attributes:
        config: The path of ``best.toml``.
        options: The options that were changed, by ``member.option``.
        trials: Each trial's ``member``, ``options`` and ``gain``, and whether it was ``pruned``.
        comparison: The runs ``defaults`` and ``best``, on rows that the search never saw.
    """

    config: Path
    options: Json
    trials: list[Json]
    comparison: Comparison


def tune(
    corpus: Data | Splits | None,
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    trials: int | None = None,
    dev: Data | None = None,
    test: Data | None = None,
    config: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    started: float | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> SearchResult:
    """Search for better options, going on from any search in ``out``.

    Args:
        corpus: The labelled rows, as for ``train``.
        out: The search's folder.
        settings: What to start from. Options in its ``set`` are not searched.
        trials: How many in all. The default is 30, or as many as fit in ``time_limit``.
        dev: Rows to judge the trials on, in place of out-of-fold ones.
        test: Rows for the final score. The default is a fifth of ``corpus``, set aside.
        config: A TOML file of options to start from.
        jobs: How many worker processes.
        scheduler: The address of a Dask scheduler, to train on its cluster.
        time_limit: Seconds for the whole call. The starting options are always trained whole.
        started: When the time limit began, on the clock of ``time.time``. The default is now.
        tensorboard: A folder that gets the learning curves of the best run.
        overwrite: Start again, in place of an earlier search in ``out``.
        progress: Show progress bars.

    >>> found = tune("tweets.csv", "runs/search", trials=20)
    >>> train("tweets.csv", "runs/tuned", config=found.config)
    """
    deadline = deadline_after(time_limit, started)
    if trials is not None and (not isinstance(trials, int) or trials < 1):
        raise InputError(f"--trials must be a whole number from 1; got {trials!r}.")
    splits, settings = read_request(settings, data=corpus, dev=dev, test=test, config=config)
    trials = trials or (None if deadline else _USUAL_TRIALS)
    work = {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    require_log_folder(tensorboard)
    found = with_suitable_keras(
        _tune, splits, Path(out), settings, trials, deadline, overwrite, work
    )
    if tensorboard:
        write_events(Run(Path(out, "best")), Path(tensorboard))
    return found


def _tune(
    splits: Splits,
    out: Path,
    settings: Settings,
    trials: int | None,
    deadline: float | None,
    overwrite: bool,
    work: Json,
) -> SearchResult:
    searched, untouched = _set_aside(splits, settings.seed)
    request = {"settings": settings.describe(), "data": [searched.digest(), untouched.digest()]}
    request = layout.parse_json(layout.json_bytes(request)) or {}
    folder = SearchFolder(out)
    earlier = folder.earlier_record(request, overwrite)
    is_resumed = "seconds" in earlier and not (overwrite and "comparison" in earlier)
    seconds = earlier.get("seconds", 0)

    with locked(out), keep_workers(work["jobs"]):
        # A record has its "seconds" only once the journal's trials are those of its request.
        record: Json = {"request": request} | ({"seconds": seconds} if is_resumed else {})
        folder.write_record(record)
        began = time.time()
        base = train(searched, out / "defaults", settings, overwrite=not is_resumed, **work)
        import_tensorflow()
        from a2text.report.search import search_page
        from a2text.training.search.study import run_trials

        if not is_resumed:
            folder.forget_trials()
            # A training that reuses folds is quicker than the one that made them.
            record["seconds"] = seconds = max(seconds, time.time() - began)
            folder.write_record(record)
        stop = deadline and deadline - _CLOSING_SHARE * seconds
        with open_workers(work["jobs"], work["scheduler"]) as workers:
            found = run_trials(folder, base, searched, settings, workers, trials, stop)

        # From the first run's folds, so that only the members with new options are trained.
        base.copy_to(out / "best", overwrite=True)
        tuned = dataclasses.replace(settings, set=settings.set | found.options)
        best = train(searched, out / "best", tuned, overwrite=True, **work)
        comparison = compare({"defaults": base, "best": best}, untouched)
        folder.write(BEST, _best_config(best, splits.corpus, settings))
        folder.write(PAGE, search_page(found.trials, found.options, comparison))
        folder.write(RECORD, layout.json_bytes(record | vars(found) | {"comparison": comparison}))
    return SearchResult(out / BEST, found.options, found.trials, comparison)


def _set_aside(splits: Splits, seed: int) -> tuple[Corpus, Corpus]:
    """The rows to search on, and those that only the final score may use."""
    corpus = splits.corpus
    if splits.test is not None:
        return corpus, splits.test
    aside = checked_folds(corpus, _UNTOUCHED_PARTS, seed) == 0
    return corpus.take(~aside), corpus.take(aside)


def _best_config(best: Run, corpus: Corpus, settings: Settings) -> bytes:
    """The config of ``best``, for all of ``corpus``."""
    by_member: dict[str, Json] = {}
    for key, value in read_config(best.path / layout.CONFIG)["configured"].items():
        member, _, option = key.partition(".")
        by_member.setdefault(member, {})[option] = value
    return config_bytes(corpus.reading | settings.describe(), by_member)
