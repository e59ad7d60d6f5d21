"""The model card of a run and its export. It holds no training text and no local path."""

from collections.abc import Sequence
from pathlib import PurePath

from a2text.corpora.labels import Label, task_of
from a2text.files.markup import Row, markdown
from a2text.members.registry import EMBEDDINGS, MEMBERS, SMALL
from a2text.pretrained.names import LICENCES, default_encoder
from a2text.store.general_file import GENERAL
from a2text.store.layout import Record
from a2text.text.options import ENGLISH
from a2text.text.patterns import MAX_TEXT_CHARACTERS
from ensembles.metrics import METRICS, Scores, each_label

_UNKNOWN = "Not recorded: see its own terms"
_LIMITS = (
    "The scores hold for text like the training text. On another kind, they may be near chance.",
    "The probabilities assume the base rates above. Where those differ, use `a2text calibrate`.",
    "It has learned its labels, with any bias in them. Do not use it to judge people unreviewed.",
    "The intervals count the choice of rows, and not the choice of seed.",
    f"It reads up to {MAX_TEXT_CHARACTERS:,} characters, and gives even a blank text a score.",
)


def model_card(
    description: Record, stack: Record, metrics: Record, labels: Sequence[Label]
) -> bytes:
    """The card, as Markdown, for a run with these records and ``labels``."""
    settings, data, exclusive = (
        description["settings"],
        description["data"],
        task_of(labels).exclusive,
    )
    task = (
        f"{len(labels)} exclusive classes"
        if exclusive
        else f"{len(labels)} yes-or-no label{'s' * (len(labels) > 1)}"
    )
    facts = [
        f"Task: {task}.",
        f"Inputs, all strings: {', '.join(data['columns'])}.",
        f"Language: {settings.get('text_language', ENGLISH)}.",
        f"Labelled rows: {data['rows']:,}. Sources: {len(data['sources'])}.",
        f"Members: {', '.join(stack['served'])}.",
        f"Made with a2text {description['versions']['a2text']}.",
    ]
    each = each_label(metrics["stack"])
    label_rows = [
        {"label": label.name, "positive": str(label.positive), "scored rows": scores["rows"]}
        | {
            "positives": scores["positives"],
            "base rate": rate,
            "threshold": f"{combiner['threshold']:.4g}",
        }
        for label, scores, rate, combiner in zip(
            labels, each, base_rates(stack, metrics), stack["combiners"], strict=True
        )
    ]
    rule = "The class is the one whose probability is the largest multiple of its threshold."
    parts = [
        "# Model card",
        "\n".join(f"- {fact}" for fact in facts),
        "## Labels, in the order of the outputs",
        markdown(label_rows),
        rule if exclusive else "A row is positive if its probability is at least the threshold.",
        "## Scores",
        markdown(_score_rows(metrics)),
        "## Pretrained parts",
        markdown(_pretrained(settings, stack["served"])) or "None.",
        "## Limits",
        "\n".join(f"- {limit}" for limit in _LIMITS),
    ]
    return ("\n\n".join(parts) + "\n").encode(errors="replace")


def base_rates(stack: Record, metrics: Record) -> list[float]:
    """The share of positives that each label's probabilities assume, from a run's records."""
    measured = [
        x.get("base_rate", x["positives"] / max(x["rows"], 1)) for x in each_label(metrics["stack"])
    ]
    return stack.get("base_rates", measured)


def _score_rows(metrics: Record) -> list[Row]:
    kind = "dev" if "dev" in metrics else "held-out"
    kind = "rows that the teacher labelled" if metrics.get("labelled_by") else f"{kind} rows"
    parts: dict[str, Scores] = {f"{metrics['stack']['rows']:,} {kind}": metrics["stack"]}
    if "test" in metrics:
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


def _pretrained(settings: Record, served: Sequence[str]) -> list[Row]:
    parts = {}
    language, given = (
        settings.get("text_language", ENGLISH),
        {s for n in served if n in MEMBERS for s in MEMBERS[n].settings},
    )
    is_general = GENERAL in (*served, settings.get("start"))
    if "encoder" in given or {GENERAL, SMALL} & set(served):
        name = (settings.get("encoder") or default_encoder(language)).partition("@")[0]
        if settings.get("start") and not is_general:
            name = "an encoder that an earlier run tuned"
        parts["a local encoder" if PurePath(name).is_absolute() else name] = LICENCES.get(
            name, _UNKNOWN
        )
        if is_general:
            parts["a2text's ready model"] = "Trained on corpora of which some state no terms"
    if "hub" in given:
        parts["a TensorFlow Hub embedding"] = _UNKNOWN
    if language == ENGLISH and any(map(_reads_tags, served)):
        parts["Matthew Honnibal's part-of-speech weights"] = "MIT"
    if settings.get("embedding", EMBEDDINGS[0]) not in EMBEDDINGS and set(served) & set(MEMBERS):
        parts["word vectors from a file"] = _UNKNOWN
    return [{"part": part, "licence": licence} for part, licence in parts.items()]


def _reads_tags(member: str) -> bool:
    """A member of the user's own may do so, and a student keeps each word's usual tag."""
    return MEMBERS[member].reads_tags if member in MEMBERS else member != GENERAL
