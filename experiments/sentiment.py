"""How much worse is sentiment on sarcastic tweets, and does the probability of sarcasm mend it?"""

import numpy as np
import pandas as pd

import a2text
from a2text.research import Corpus, Row, with_margin
from experiments.kit.experiment import Experiment
from experiments.kit.launching import launcher

SEEDS = 3
# The feature of each sentiment model. The label itself shows the most that there is to gain.
FEATURES = {"text alone": (), "with the probability": "probability", "with the label": "sarcastic"}


def table_of(corpus: Corpus, probability: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "text": corpus.texts,
            "sentiment": corpus.others["sentiment"],
            "sarcastic": corpus.targets[:, 0],
            "probability": probability[:, 0],
        }
    )


def study(experiment: Experiment) -> None:
    training, test = experiment.corpus("arsarcasm:train"), experiment.corpus("arsarcasm:test")
    sarcasm = experiment.run("arsarcasm default", training, test=test, preset="default")
    # Out of fold, or the sentiment model would learn to trust scores that had seen their labels.
    known = table_of(training, sarcasm.out_of_fold()["probability"])
    new = table_of(test, sarcasm.probabilities(test.inputs))
    runs = {
        title: experiment.run(
            f"sentiment {title}",
            a2text.load_corpus(
                known, a2text.Columns("text", "sentiment", features=feature, multiclass=True)
            ),
            preset="fast",
            seeds=1 if experiment.quick else SEEDS,
        )
        for title, feature in FEATURES.items()
    }
    rows: list[Row] = []
    parts = {
        "all": new,
        "sincere": new[new["sarcastic"] == 0],
        "sarcastic": new[new["sarcastic"] == 1],
    }
    for part, frame in parts.items():
        found = a2text.compare(runs, frame)
        tests = {one["run"]: one for one in found["tests"] if one["against"] == "text alone"}
        for run in found["runs"]:
            row = {"tweets": f"{found['rows']:,} {part}", "model": run["name"]}
            row |= {
                title: with_margin(run[m]["value"], run[m]["margin"])
                for title, m in (("accuracy", "accuracy"), ("macro-F1", "f1"))
            }
            if one := tests.get(run["name"]):
                row |= {
                    "macro-F1 gain": with_margin(one["difference"], one["margin"]),
                    "p": one["p"],
                }
            rows.append(row)
    experiment.table(
        "Sentiment",
        rows,
        f"The preset fast, over {SEEDS} seeds, on the test split without its copies of training "
        "rows. ± is half of the 95% interval. The gain is over the text alone.",
    )


main = launcher(study, "sentiment", __doc__)

if __name__ == "__main__":
    main(None)
