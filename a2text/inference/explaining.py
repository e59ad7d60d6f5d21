"""Why a text got its score, measured on the served model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from a2text.corpora.cells import read_inputs
from a2text.corpora.labels import Label
from a2text.exceptions import InputError, require_choice
from a2text.inference.predictor import SERVING
from a2text.inference.run import Run, RunLike, as_run
from a2text.inference.segmenting import Span, split_sentences
from a2text.report.explanation import Explanation
from a2text.text.roles import CONTEXT, Inputs, feature_roles
from ensembles.tasks import LABELS

# A longer text is tested in runs of words, so that the work stays linear in its length.
MAX_PIECES = 100
# Each run of words costs a copy of the row, and each sentence a copy of its context. The runs
# grow until such copies come to no more than this.
MAX_COPIED_CHARACTERS = 500_000
_LONG_TEXT_CHARACTERS = 500
# Values and names of labels that do not say what was found.
_PLAIN_YES = ("1", "1.0", "true", "t", "yes", "y")
_PLAIN_NAMES = ("label", "labels", "target", "class", "y")
# A value that no feature has, and that models therefore take as neutral.
_UNSEEN = "a2text:unseen"
# Models read it as an empty text, where a blank one would not be scored at all.
_NO_WORDS = "#sarcasm"
_LEVEL = "false_discovery_rate"


def explain(run: RunLike, text: str, context: Mapping[str, Any] | None = None) -> Explanation:
    """Find which words and signals made a text's score.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        text: The text to score.
        context: Its ``parent``, ``author`` or ``forum``, and any features by their columns.

    Returns:
        Its ``probability`` and ``prediction``, the ``verdict`` in words, the ``threshold``, the
        score of each of the ``members``, its ``signals``, and its ``words``. A word's ``effect`` is
        how far the log-odds fall when it is left out. A long text also has ``sentences``, each
        scored alone. With several labels, each one's findings are under ``labels``. With several
        classes, they are the predicted class's, and each one's are under ``classes``.

    >>> explain(run, "Oh great, another Monday.")["words"]
    """
    run = as_run(run)
    features = {run.columns[role]: role for role in feature_roles(run.columns)}
    own = [role for role in run.columns if role != "text"]
    roles = {role: role for role in CONTEXT} | features | {role: role for role in own}
    for name in context or {}:
        require_choice("context", name, roles)
    given = {"text": text} | {
        roles[name]: v for name, v in (context or {}).items() if v is not None
    }
    row = read_inputs(
        "The input", [(1, list(given.values()))], {r: (i,) for i, r in enumerate(given)}
    )
    words = row["text"][0].split()
    if not words:
        raise InputError("There is no text to explain.")
    run.predictor.note_missing_context(row)
    text, characters = row["text"][0], sum(len(values[0]) for values in row.values())
    size = max(-(-len(words) // MAX_PIECES), _run_length(len(words), characters))
    starts = range(0, len(words), size)
    # The row itself, then without each run of words, then without each feature.
    shorter = (" ".join(words[:start] + words[start + size :]) or _NO_WORDS for start in starts)
    changes = [{}, *({"text": text} for text in shorter)]
    features = {name: role for name, role in features.items() if role in row}
    changes += [{role: _UNSEEN} for role in features.values()]
    probability = run.predictor.score(
        SERVING, {role: [one.get(role, v[0]) for one in changes] for role, v in row.items()}
    )["probability"]
    odds, decision = LABELS.unlink(probability), run.decide(probability)[0]
    members, signals = run.member_probabilities(row), _fired_signals(run, row)
    is_long = len(words) > MAX_PIECES or len(text) > _LONG_TEXT_CHARACTERS
    spans = _sentence_spans(text, characters - len(text)) if is_long else []
    sentences = _score_spans(run, row, spans)
    found = {}
    for i, label in enumerate(run.labels):
        effects = iter((odds[0, i] - odds[1:, i]).tolist())
        found[label.name] = {
            "probability": float(probability[0, i]),
            "prediction": label.positive if decision[i] else label.negative,
            "verdict": _verdict(label, decision[i]),
            "threshold": float(run.thresholds[i]),
            "members": {name: float(scores[0, i]) for name, scores in members.items()},
            "words": [
                {"word": " ".join(words[n : n + size]), "effect": next(effects)} for n in starts
            ],
            "sentences": sentences[i],
            "features": [
                {"feature": name, "value": row[role][0], "effect": next(effects)}
                for name, role in features.items()
            ],
            "signals": [
                {key: signal[key] for key in ("signal", "direction", "effect_size")}
                for signal in signals
                if signal["label"] == label.name
            ],
        }
    if run.record.task.exclusive:
        whole = list(found.values())[decision.argmax()] | {"classes": found}
    else:
        whole = {"labels": found} if len(found) > 1 else found.popitem()[1]
    return Explanation({"text": text} | whole)


def _run_length(pieces: int, characters: int) -> int:
    """How many of the ``pieces`` go in one run, if each run copies so many ``characters``."""
    return -(-pieces // max(MAX_COPIED_CHARACTERS // max(characters, 1), 1))


def _sentence_spans(text: str, context_characters: int) -> list[Span]:
    """The sentences, or runs of them beside a long context. A lone one would add nothing."""
    spans = split_sentences(text)
    size = _run_length(len(spans), context_characters)
    runs = [spans[n : n + size] for n in range(0, len(spans), size)]
    return [(one[0][0], one[-1][1]) for one in runs] if len(runs) > 1 else []


def _score_spans(run: Run, row: Inputs, spans: list[Span]) -> list[list[dict[str, Any]]]:
    """For each label, the score of each of the ``spans`` of the text, with the row's context."""
    if not spans:
        return [[] for _ in run.labels]
    texts = [row["text"][0][start:end] for start, end in spans]
    inputs = {role: values * len(spans) for role, values in row.items()} | {"text": texts}
    probability = run.predictor.score(SERVING, inputs)["probability"]
    return [
        [
            {"start": start, "end": end, "text": text, "probability": score, "flagged": flagged}
            for (start, end), text, score, flagged in zip(spans, texts, *column, strict=True)
        ]
        for column in zip(probability.T.tolist(), run.decide(probability).T.tolist(), strict=True)
    ]


def _verdict(label: Label, is_positive: bool) -> str:
    """The decision in words: the label's own value or, for a bare yes or no, its name."""
    if label.is_class or str(label.positive).casefold() not in _PLAIN_YES:
        return str(label.positive if is_positive else label.negative)
    is_plain = label.name.casefold() in _PLAIN_NAMES or label.name.isdigit()
    name = "sarcastic" if is_plain else label.name.removeprefix("is_")
    return name if is_positive else f"not {name}"


def _fired_signals(run: Run, row: Inputs) -> list[dict[str, Any]]:
    """The side signals in the text that passed the run's chi-squared test."""
    if (table := run.folder.signals()) is None:
        return []
    from a2text.features.chi_squared import FALSE_DISCOVERY_RATE
    from a2text.text.fields import SIGNAL_GLOSSARY, TextPipeline, corpus_fields

    inputs = {role: np.array(values, object) for role, values in row.items()}
    pipeline = TextPipeline(run.record.text)
    fired = corpus_fields(["signals"], inputs, pipeline)[SIGNAL_GLOSSARY].values()
    options = [one.options for one in run.record.members.values() if one.kind != "features"]
    level = next((one[_LEVEL] for one in options if _LEVEL in one), FALSE_DISCOVERY_RATE)
    return table[table["signal"].isin(fired) & (table["q"] <= level)].to_dict("records")
