"""The ready model's rows, its training, and the file that ships."""

import dataclasses

import numpy as np
from scipy.special import expit, logit

import a2text
from a2text.corpora.fingerprints import Fingerprints
from a2text.corpora.labels import Label
from a2text.members.pretrained import Start
from a2text.members.probe import Probe
from a2text.pretrained.adapters import Adapter, train_adapter
from a2text.pretrained.checkpoint import Checkpoint
from a2text.pretrained.names import Origin
from a2text.pretrained.tokenising import PairTokenizer
from a2text.research import Corpus, corpus_from_frame, merge_corpora, overlap
from a2text.store.layout import start_file
from a2text.store.ready import GENERAL, ReadyFile
from a2text.store.record import (
    Data,
    EncoderRecord,
    Kind,
    MemberRecord,
    RunRecord,
    SplitRecord,
    StackRecord,
    measured_base_rates,
)
from a2text.text.fields import TextPipeline, corpus_fields
from a2text.text.options import AS_WRITTEN
from ensembles.calibration import choose_threshold, fit_logistic
from ensembles.combining import Combiner
from ensembles.metrics import scores
from experiments.kit.experiment import Experiment

# Rows from each training split. Their fingerprints must fit in the file too.
MIX = {
    "isarcasm": 3467,
    "sarc-kaggle": 4000,
    "reddit": 3000,
    "ghosh": 3000,
    "sarc-pol": 1200,
    "headlines": 600,
}
TERMS = {
    "iSarcasmEval": "MIT",
    "SARC": "None stated; treat as for research",
    "FigLang 2020 Reddit": "None stated",
    "Ghosh's tweets": "LGPL-3.0, and X's terms",
    "News headlines": "None stated",
}
TESTS = ("isarcasm:test", "reddit:test", "ghosh:test", "sarc-pol:test", "headlines-split:test")
# The share of sarcasm that its probabilities assume: that of iSarcasmEval's training split.
BASE_RATE = 0.25
LABEL = Label("sarcastic", "sarcastic", 1, 0)
_VALIDATION_PARTS, _TRAINING_TOKENS = 14, 48


def sample(corpus: Corpus, size: int, seed: int) -> Corpus:
    """Up to ``size`` rows of ``corpus``, with the text alone."""
    return corpus.without_context().take(
        np.random.default_rng(seed).permutation(len(corpus))[:size]
    )


def _plain(texts: np.ndarray, target: np.ndarray, source: str, groups: np.ndarray) -> Corpus:
    corpus = corpus_from_frame(
        texts, target.astype(int), [f"{source} {g}" for g in groups], a2text.Columns()
    )
    return dataclasses.replace(
        corpus, labels=(LABEL,), origins=corpus.origins.assign(source=source)
    )


def mixed_rows(experiment: Experiment) -> tuple[Corpus, Corpus]:
    """Rows to train on and rows to validate on. None has a copy in a test split."""
    tests = [] if experiment.quick else [experiment.corpus(name).word_sets for name in TESTS]
    training: list[Corpus] = []
    validation: list[Corpus] = []
    for name, size in list(MIX.items())[: 4 if experiment.quick else None]:
        rows = sample(experiment.corpus(name), size, experiment.seed)
        rows = rows.take(~overlap(rows.word_sets, sum(tests[1:], tests[0]))) if tests else rows
        held, groups = rows.groups % _VALIDATION_PARTS == 0, rows.groups
        for part, side in ((training, ~held), (validation, held)):
            part.append(_plain(rows.texts[side], rows.targets[side, 0], name, groups[side]))
        if "rephrase" in rows.others:
            # Each author's sincere way to say the same shows that the topic is not the cue.
            sincere = rows.others["rephrase"].fillna("").to_numpy(object)
            has = ~held & (sincere != "")
            training.append(_plain(sincere[has], np.zeros(has.sum()), name, groups[has]))
    return merge_corpora(training), merge_corpora(validation)


def _base_logits(corpus: Corpus) -> np.ndarray:
    rates = corpus.origins.assign(y=corpus.targets[:, 0]).groupby("source")["y"].transform("mean")
    return logit(rates.to_numpy(np.float64).clip(0.02, 0.98))


def train(start: Start, corpus: Corpus, seed: int) -> Adapter:
    """The adapter for ``corpus``, whose logit is that of a source with as many of each class."""
    if not isinstance(start.encoder, Checkpoint):
        raise a2text.InputError("The ready model needs an encoder of BERT's design.")
    tokenizer = PairTokenizer(start.subwords, start.encoder.positions, _TRAINING_TOKENS)
    pipeline = TextPipeline(a2text.Settings().text_options(corpus), {"tokens": tokenizer})
    tokens = corpus_fields(["tokens"], corpus.inputs, pipeline)["tokens"]
    return train_adapter(start.encoder, tokens, corpus.targets, _base_logits(corpus), seed)


def head_logits(member: Probe, vectors: np.ndarray) -> np.ndarray:
    """The logits of the head that ``member`` started from."""
    return vectors @ member.earlier_directions(vectors.shape[1])[:, 0]


def packed(
    encoder: str, adapter: Adapter, mix: Corpus, validation: Corpus, logits: np.ndarray
) -> ReadyFile:
    """The file, calibrated on the ``logits`` of ``validation``, thinned to the base rate."""
    targets, random = validation.targets, np.random.default_rng(0)
    odds = np.exp(logit(BASE_RATE) - _base_logits(validation))
    kept = (targets[:, 0] == 0) | (random.random(len(odds)) < odds)
    (weight,), bias = fit_logistic(logits[kept, None].astype(np.float64), targets[kept, 0])
    probability = expit(weight * logits + bias)[:, None]
    threshold = choose_threshold(probability[kept, 0], targets[kept, 0])

    def score(rows: np.ndarray) -> dict[str, object]:
        return scores(
            targets[rows], probability[rows], probability[rows] >= threshold, [LABEL.name]
        )

    sources = validation.origins.groupby("source", sort=False).indices
    origins = (Origin(GENERAL, True, TERMS),)
    member = MemberRecord(
        "encoder",
        0,
        {"tuned_layers": 1},
        {},
        None,
        EncoderRecord(encoder, origins, start_file(GENERAL)),
    )
    combiner = Combiner("logistic", np.array([weight]), bias, threshold)
    record = RunRecord(
        kind=Kind.READY,
        settings=a2text.Settings().describe(),
        text=AS_WRITTEN,
        data=Data(**mix.description),
        splits=SplitRecord("held-out"),
        seeds=(0,),
        members={GENERAL: member},
        origins=origins,
        stack=StackRecord.of([combiner], {GENERAL: [0]}, measured_base_rates(score(kept))),
        metrics={
            "rows": int(kept.sum()),
            "stack": score(kept),
            "members": {GENERAL: score(kept)},
            "sources": {name: score(rows) for name, rows in sources.items()},
        },
    )
    # The validation rows chose its threshold, so they count as seen too.
    return ReadyFile(record, adapter, Fingerprints.of(mix.word_sets + validation.word_sets))
