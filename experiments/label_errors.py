"""Does `a2text errors` find labels that were flipped on purpose, and a slice that was made weak?"""

import dataclasses
import importlib
import importlib.util

import numpy as np
import pandas as pd

import a2text
from a2text.research import Corpus, Row
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

_NOISE_COLUMNS, _NOISE_VALUES, _DRAWS = 20, 5, 20


def flipped(corpus: Corpus, share: float, seed: int) -> tuple[Corpus, np.ndarray]:
    """``corpus`` with this ``share`` of its labels flipped, and which. Rows know their place."""
    is_flipped = np.random.default_rng(seed).permutation(len(corpus)) < share * len(corpus)
    targets = np.where(is_flipped[:, None], 1 - corpus.targets, corpus.targets)
    others = pd.DataFrame({"place": range(len(corpus))})
    return dataclasses.replace(corpus, targets=targets, others=others), is_flipped


def found_row(method: str, ranked: np.ndarray, is_flipped: np.ndarray) -> Row:
    """The scores of the ``ranked`` suspects. The first are as many as were flipped."""
    hits = is_flipped[ranked]
    return {
        "method": method,
        "flipped": int(is_flipped.sum()),
        "suspects": len(ranked),
        "flipped among the first": float(hits[: is_flipped.sum()].sum() / is_flipped.sum()),
        "precision": float(hits.sum() / max(len(hits), 1)),
        "recall": float(hits.sum() / is_flipped.sum()),
    }


def suspects_of(run: a2text.Run) -> dict[str, np.ndarray]:
    """The places of the suspects, likeliest first, by our rule and by cleanlab's if it is here."""
    found = {"a2text": a2text.errors(run).table.query("suspect")["place"].to_numpy(int)}
    if importlib.util.find_spec("cleanlab"):
        arrays = run.out_of_fold()
        rows = np.flatnonzero(np.isfinite(arrays["targets"][:, 0]))
        probability = arrays["probability"][rows]
        ranked = importlib.import_module("cleanlab.filter").find_label_issues(
            arrays["targets"][rows, 0].astype(int),
            np.hstack([1 - probability, probability]),
            return_indices_ranked_by="self_confidence",
            n_jobs=1,
        )
        found["cleanlab"] = rows[ranked]
    return found


def planted_slice(run: a2text.Run, test: Corpus, seed: int) -> Row:
    """A twentieth of ``test`` has a third of its labels flipped, beside columns of noise."""
    firsts, alarms = [], []
    for draw in range(seed, seed + _DRAWS):
        random = np.random.default_rng(draw)
        columns = pd.DataFrame(random.integers(_NOISE_VALUES, size=(len(test), _NOISE_COLUMNS)))
        is_inside = random.random(len(test)) < 0.05
        columns = columns.add_prefix("noise ").assign(planted=np.where(is_inside, "in", "out"))
        is_flipped = is_inside & (random.random(len(test)) < 1 / 3)
        targets = np.where(is_flipped[:, None], 1 - test.targets, test.targets)
        rows = dataclasses.replace(test, targets=targets, others=columns)
        slices = a2text.errors(run, rows, by=[*columns])["slices"]
        firsts.append((slices[0]["by"], slices[0]["value"]) == ("planted", "in"))
        alarms.append(sum(one["weak"] and one["by"].startswith("noise") for one in slices))
    return {
        "draws": _DRAWS,
        "found first": float(np.mean(firsts)),
        "most false alarms": max(alarms),
        "mean": float(np.mean(alarms)),
    }


def study(experiment: Experiment) -> None:
    corpus, test = (experiment.corpus(f"headlines-split{end}") for end in ("", ":test"))
    rows: list[Row] = []
    for share in (0.05, 0.15):
        noisy, is_flipped = flipped(corpus, share, experiment.seed)
        run = experiment.run(f"flipped {share}", noisy, test=test, preset="default")
        suspects = suspects_of(run)
        rows += [{"share": share} | found_row(*one, is_flipped) for one in suspects.items()]
    experiment.table(
        "Flipped labels",
        rows,
        "The training headlines, under the preset default. Both methods read the same out-of-fold "
        "probabilities. The first suspects are as many as there are flipped labels.",
    )
    kept = noisy.take(np.setdiff1d(np.arange(len(noisy)), suspects["a2text"]))
    again = experiment.run("without suspects", kept, test=test, preset="default")
    gain = a2text.compare([run, again], test, metric="accuracy")["tests"][0]
    experiment.table(
        "Training again, at 15% flipped",
        [
            {"trained on": name, "rows": one.metrics["rows"]}
            | {metric: one.metrics["test"][metric] for metric in ("accuracy", "roc_auc", "ece")}
            for name, one in (("every row", run), ("all but the suspects", again))
        ],
        f"On the test split, whose labels were left as they are. The gain in accuracy is "
        f"{gain['difference']:+.4f} ±{gain['margin']:.4f}.",
    )
    quick = experiment.run("clean", corpus, preset="fast", members="tfidf", folds=2)
    experiment.table(
        "A planted weak slice",
        [planted_slice(quick, test, experiment.seed)],
        f"tfidf on the test split. A twentieth of its rows have a third of their labels flipped, "
        f"beside {_NOISE_COLUMNS} columns of {_NOISE_VALUES} random values.",
    )


main = launcher(study, "label_errors", __doc__)

if __name__ == "__main__":
    main(None)
