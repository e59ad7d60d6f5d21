"""What a ready model makes of wrapped texts, of contrasts and of a passage within a long text."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import logit

import a2text
from a2text.research import Row
from ensembles.metrics import roc_auc

WRAPPINGS: dict[str, Callable[[str], str]] = {
    "a mention": lambda text: f"@maria_k {text}",
    "a link": lambda text: f"{text} https://t.co/Zx81kqLm",
    "quotation marks": lambda text: f'"{text}"',
    "a lost full stop": lambda text: text.removesuffix("."),
}
# Model-written.
PASSAGE = (
    "Oh, and I just love how it stopped working on the second day. Brilliant design, really. "
    "Who needs a product that works when you can have such a lovely paperweight?"
)


def _scores(run: a2text.Run, texts: object) -> np.ndarray:
    return run.predictor.probabilities({"text": list(texts)})  # type: ignore[call-overload]


def unchanged_decisions(run: a2text.Run, texts: list[str]) -> Row:
    """For each wrapping, the share of the ``texts`` on which ``run`` decides as it did without."""
    plain = run.decide(_scores(run, texts))
    return {
        f"same decision with {name}": float(
            (run.decide(_scores(run, map(wrap, texts))) == plain).mean()
        )
        for name, wrap in WRAPPINGS.items()
    }


def on_contrasts(run: a2text.Run, rows: pd.DataFrame) -> Row:
    """How well ``run`` tells the sarcastic ``rows`` from their twins, and how many it flags."""
    probability, kind = _scores(run, rows["text"]), rows["kind"].to_numpy()
    twins, flagged = kind != "complaint", run.decide(probability)[:, 0]
    return {
        "contrasts, AUC against sincere twins": roc_auc(
            kind[twins] == "sarcastic", probability[twins, 0]
        ),
        "contrasts, AUC against twins and complaints": roc_auc(
            kind == "sarcastic", probability[:, 0]
        ),
    } | {f"contrasts, {one} flagged": float(flagged[kind == one].mean()) for one in pd.unique(kind)}


def passage_rises(run: a2text.Run, texts: list[str]) -> Row:
    """The mean rise in the log-odds of ``run``, when long ``texts`` gain a sarcastic passage."""

    def with_passage(text: str, share: float) -> str:
        place = text.find(". ", int(share * len(text))) + 1 if share else 0
        return f"{text[:place]} {PASSAGE} {text[place:]}"

    plain = logit(_scores(run, texts))
    return {
        f"rise from a passage {where}": float(
            (logit(_scores(run, (with_passage(text, share) for text in texts))) - plain).mean()
        )
        for where, share in (("at the start", 0), ("in the middle", 0.5))
    }
