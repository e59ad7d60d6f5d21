"""The model card of a run and its export. It holds no training text and no local path."""

from pathlib import PurePath

from a2text.files.markup import Row, markdown
from a2text.members.registry import EMBEDDINGS, KINDS
from a2text.pretrained.names import LICENCES
from a2text.store.record import Kind, RunRecord
from a2text.text.options import ENGLISH
from a2text.text.patterns import MAX_TEXT_CHARACTERS
from ensembles.metrics import METRICS, Scores, each_label

_UNKNOWN = "Not recorded: see its own terms"
_LIMITS = (
    "The scores hold for text like the training text. On another kind, they may be near chance.",
    "The probabilities assume the base rates above. Where those differ, use `a2text calibrate`.",
    "It has learned its labels, with any bias in them. Do not use it to judge people unreviewed.",
    "The intervals count the choice of rows, and not the choice of seed.",
    f"It reads up to {MAX_TEXT_CHARACTERS:,} characters. A blank text is never flagged.",
)


def model_card(record: RunRecord) -> bytes:
    """The card of the run with this ``record``, as Markdown."""
    data, task = record.data, record.task
    facts = [
        f"Task: {task.describe(len(data.labels))}.",
        f"Inputs, all strings: {', '.join(data.columns)}.",
        *record.describe_features(),
        f"Language: {record.text.language}.",
        f"Labelled rows: {data.rows:,}. Sources: {len(data.sources)}.",
        f"Members: {', '.join(record.stack.served)}.",
        f"Made with a2text {record.versions['a2text']}.",
    ]
    each = (data.labels, each_label(record.metrics["stack"]), record.base_rates, record.thresholds)
    label_rows = [
        {
            "label": label.name,
            "positive": str(label.positive),
            "scored rows": scores["rows"],
            "positives": scores["positives"],
            "base rate": float(rate),
            "threshold": f"{threshold:.4g}",
        }
        for label, scores, rate, threshold in zip(*each, strict=True)
    ]
    parts = [
        "# Model card",
        *chance_warnings(record),
        "\n".join(f"- {fact}" for fact in facts),
        "## Labels, in the order of the outputs",
        markdown(label_rows),
        task.rule,
        "## Scores",
        markdown(_score_rows(record)),
        "## Pretrained parts",
        markdown(_pretrained_parts(record)) or "None.",
        "## Limits",
        "\n".join(f"- {limit}" for limit in (*record.limits, *_LIMITS)),
    ]
    return ("\n\n".join(parts) + "\n").encode(errors="replace")


def chance_warnings(record: RunRecord) -> list[str]:
    """A warning for each label that the run with this ``record`` is not shown to have learned."""
    stack, combiners, found = record.metrics["stack"], record.stack.combiners, []
    # Exclusive classes are one question, with one score.
    for (name, scores), combiner in zip(
        stack.get("labels", {None: stack}).items(), combiners, strict=False
    ):
        interval = scores.get("intervals", {}).get("roc_auc")
        if not any(combiner.weights.values()):
            why = "no member predicted the held-out rows, so it gives every text the same score"
        elif interval and interval[0] <= 0.5:
            why = (
                f"its AUC on {scores['rows']:,} held-out rows is {scores['roc_auc']:.3f} "
                f"(95% interval {interval[0]:.3f} to {interval[1]:.3f}), and guessing gives 0.5"
            )
        else:
            continue
        found.append(
            f"This run is no better than chance{f' for {name!r}' if name else ''}, as far as its "
            f"rows show: {why}. Do not rely on it. Label more rows, or start from a pretrained "
            "encoder with --preset default."
        )
    return found


def _score_rows(record: RunRecord) -> list[Row]:
    metrics = record.metrics
    kind = {"dev": "dev rows", "teacher-labelled": "rows that the teacher labelled"}.get(
        record.splits.scored_on, "held-out rows"
    )
    parts: dict[str, Scores] = {f"{metrics['stack']['rows']:,} {kind}": metrics["stack"]}
    if record.splits.test_sha256:
        parts[f"{metrics['test']['rows']:,} test rows"] = metrics["test"]
    return [
        {
            "on": title,
            "metric": name,
            "score": scores[name],
            "95% interval": scores.get("intervals", {}).get(name),
        }
        for title, scores in parts.items()
        for name in METRICS
        if scores[name] is not None
    ]


def _pretrained_parts(record: RunRecord) -> list[Row]:
    served, parts = [record.members[name] for name in record.stack.served], {}
    kinds = {member.kind for member in served}
    encoders = [member.encoder for member in served if member.encoder]
    for encoder in encoders:
        name = encoder.name.partition("@")[0]
        shown = "a local encoder" if PurePath(name).is_absolute() else name
        parts[shown] = LICENCES.get(name, _UNKNOWN)
    # What a stack does not serve has left no mark on it, but a student has all of its teacher's.
    of_encoders = [origin for encoder in encoders for origin in encoder.origins]
    for origin in of_encoders if record.kind is Kind.STACK else record.origins:
        if not origin.is_ready:
            parts["what an earlier run learned"] = "Those of that run's rows"
        for corpus, terms in origin.terms.items():
            parts[f"{corpus}, through a2text's ready model {origin.name}"] = terms
    if "hub" in kinds:
        parts["a TensorFlow Hub embedding"] = _UNKNOWN
    # A member of the user's own may read tags.
    if record.text.language == ENGLISH and any(k is None or KINDS[k].reads_tags for k in kinds):
        parts["Matthew Honnibal's part-of-speech weights"] = "MIT"
    if record.text.language == ENGLISH and any("families" in one.options for one in served):
        parts["Hutto and Gilbert's VADER lexicon"] = "MIT"
    if record.text.lexicons and "a2text" in kinds:
        parts["lexicons of the user's own"] = _UNKNOWN
    if record.kind is Kind.STACK and record.settings["embedding"] not in EMBEDDINGS:
        parts["word vectors from a file"] = _UNKNOWN
    return [{"part": part, "licence": licence} for part, licence in parts.items()]
