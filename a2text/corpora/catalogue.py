"""Public corpora by name."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path

from a2text.corpora import layouts, sarc
from a2text.corpora.columns import Columns
from a2text.corpora.downloads import File, HandFetched
from a2text.corpora.label_values import SARCASTIC
from a2text.corpora.layouts import Files, Reader
from a2text.exceptions import InputError, require_choice, suggestion
from a2text.files.table import Table

_GITHUB = "https://raw.githubusercontent.com"
_LEWIDI = "Le-Wi-Di/le-wi-di.github.io"
# In sha256sum's format, by each file's place under the data folder.
_CHECKSUM_LINES = Path(__file__).with_name("checksums.txt").read_text().splitlines()
_CHECKSUMS = {place: sha256 for sha256, place in map(str.split, _CHECKSUM_LINES)}


@dataclass(frozen=True)
class NamedCorpus:
    """A public corpus: the files of its ``splits``, how to ``read`` them, and its ``columns``."""

    splits: dict[str, Files]
    read: Reader
    columns: Columns


def _on_github(folder: str, base: str, path: str) -> File:
    """The file at ``path`` under GitHub's ``base``, which is kept in ``folder``."""
    place = f"{folder}/{Path(path).name}"
    return File(place, f"{_GITHUB}/{base}/{path}", _CHECKSUMS[place])


def _files(folder: str, base: str, **paths: str) -> dict[str, Files]:
    """The one file of each split, from its path under GitHub's ``base``."""
    return {split: [_on_github(folder, base, path)] for split, path in paths.items()}


def _figlang(site: str) -> NamedCorpus:
    """The half of the FigLang 2020 shared task that is from this ``site``."""
    return NamedCorpus(
        _files(
            f"figlang2020_{site}",
            f"EducationalTestingService/sarcasm/a3cf26d81909cc4801b2fd77faf3287ec9e7372d/{site}",
            train=f"sarcasm_detection_shared_task_{site}_training.jsonl",
            test=f"sarcasm_detection_shared_task_{site}_testing.jsonl",
        ),
        layouts.renamed({"label": SARCASTIC}),
        Columns(text="response", parent="context"),
    )


def _tweeteval(task: str, classes: tuple[str, ...], splits: tuple[str, ...]) -> NamedCorpus:
    base = f"cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets/{task}"
    files: dict[str, Files] = {
        split: [
            _on_github(f"tweeteval/{task}", base, f"{split}_{part}.txt")
            for part in ("text", "labels")
        ]
        for split in splits
    }
    columns = Columns(text="text", multiclass=True)
    return NamedCorpus(files, layouts.numbered_classes(classes), columns)


_RILOFF = [
    _on_github(
        "riloff/adgcn",
        "HLT-HITSZ/ADGCN/28e41e382fcf489916a5f9e2b951c1d36bc82589/datasets/riloff",
        name,
    )
    for name in ("train.raw", "test.raw")
]
_RILOFF_FOURFOLD = [
    _on_github(
        "riloff/pislar",
        "MirunaPislar/Sarcasm-Detection/c59b94835bfcf6c89686da32972bfb9fb0275ef0/res/datasets/riloff",
        name,
    )
    for name in ("train.txt", "labels_train.txt", "test.txt", "labels_test.txt")
]

# A corpus's first split is the one that its bare name trains on.
CORPORA = {
    "headlines": NamedCorpus(
        _files(
            "headlines",
            "rishabhmisra/News-Headlines-Dataset-For-Sarcasm-Detection"
            "/533946fdb9907fd13805072453d895cedcb7e6fc",
            all="Sarcasm_Headlines_Dataset.json",
        ),
        layouts.renamed({"is_sarcastic": SARCASTIC}),
        Columns(text="headline"),
    ),
    "headlines-split": NamedCorpus(
        _files(
            "headlines/author_split",
            "rishabhmisra/Sarcasm-Detection-using-NN/25cf8b0417578c8b7738403959f41e4f94c50c2c/DATA/txt",
            train="headline_train.txt",
            val="headline_val.txt",
            test="headline_test.txt",
        ),
        layouts.renamed({"1": "id", "2": "id_again", "3": SARCASTIC, "4": "headline"}),
        Columns(text="headline"),
    ),
    "ghosh": NamedCorpus(
        _files(
            "ghosh",
            "AniSkywalker/SarcasmDetection/c830b82fbe59ec7f6e02e29f14ebbe845b618d3d/resource",
            train="train/Train_v1.txt",
            test="test/Test_v1.txt",
        ),
        layouts.renamed({"1": "tag", "2": SARCASTIC, "3": "text"}),
        Columns(text="text"),
    ),
    "riloff": NamedCorpus(
        {"all": _RILOFF, "fourfold": _RILOFF_FOURFOLD},
        layouts.riloff,
        Columns(text="text"),
    ),
    "reddit": _figlang("reddit"),
    "twitter": _figlang("twitter"),
    "iac": NamedCorpus(
        _files(
            "iac",
            "soraby/sarcasm2/d14f736803d0720ca7f2df84b9f71b45d5b45777/sarcasm_v2",
            **{split: f"{split.upper()}-sarc-notsarc.csv" for split in ("gen", "hyp", "rq")},
        ),
        layouts.renamed({"class": SARCASTIC}),
        Columns(text="text"),
    ),
    "csc": NamedCorpus(
        {
            "train": [
                HandFetched(
                    ("csc/CSC_train.json",),
                    f"CSC/CSC_train.json out of {_GITHUB}/{_LEWIDI}"
                    "/0fc0f189defa8f3c34b9f8636e6f5c4a7bbe704c/data_practice_phase.zip",
                )
            ],
            **_files(
                "csc",
                f"{_LEWIDI}/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0/LeWiDi_3-2025/CSC",
                val="CSC_dev.json",
                test="CSC_test.json",
            ),
        },
        layouts.rated_replies,
        Columns(text="response", parent="context"),
    ),
    "isarcasm": NamedCorpus(
        _files(
            "isarcasmeval",
            "iabufarha/iSarcasmEval/dfc708b53bde1bb571abfb5692f63231c2232195",
            train="train/train.En.csv",
            test="test/task_A_En_test.csv",
        ),
        layouts.renamed({"tweet": "text"}),
        Columns(text="text"),
    ),
    "sarc-pol": NamedCorpus(
        {
            split: [
                HandFetched(
                    (
                        f"sarc/pol/{split}-balanced.csv.bz2",
                        f"sarc/pol/{split}-balanced.csv",
                        "sarc/sarc2.0_pol_balanced_rejoined.csv",
                    ),
                    f"{split}-balanced.csv.bz2, with comments.json.bz2 to go beside it, from "
                    "https://nlp.cs.princeton.edu/old/SARC/2.0/pol/",
                )
            ]
            for split in ("train", "test")
        },
        layouts.politics,
        sarc.COLUMNS,
    ),
    "sarc-kaggle": NamedCorpus(
        {
            "15k": [
                HandFetched(
                    ("sarc/kaggle15k_Train.csv",),
                    "Train.csv from https://www.kaggle.com/sachinichake/detect-sarcasm-in-comments",
                )
            ],
            "full": [
                HandFetched(
                    ("sarc/train-balanced-sarcasm.csv",),
                    "train-balanced-sarcasm.csv from https://www.kaggle.com/datasets/danofer/sarcasm",
                )
            ],
        },
        layouts.renamed({"label": SARCASTIC, "user": "author", "topic": "subreddit"}),
        Columns(text="comment", parent="parent_comment", author="author", forum="subreddit"),
    ),
    "jigsaw": NamedCorpus(
        {
            "train": [
                HandFetched(
                    ("jigsaw/train.csv", "jigsaw/train_merged.csv"),
                    "train.csv from "
                    "https://www.kaggle.com/c/jigsaw-toxic-comment-classification-challenge/data",
                )
            ]
        },
        layouts.jigsaw,
        Columns(
            text="comment_text",
            labels=("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"),
        ),
    ),
    "ucc": NamedCorpus(
        _files(
            "ucc",
            "conversationai/unhealthy-conversations/55934d0079073095af8b69807d235e40c8aceff4/corpus",
            val="val.csv",
            test="test.csv",
        ),
        layouts.unhealthy_comments,
        Columns(text="comment", labels=("toxic", SARCASTIC)),
    ),
    "arsarcasm": NamedCorpus(
        _files(
            "arsarcasm",
            "iabufarha/ArSarcasm/62a114b6082e8ef652203605078de4bb16630380/dataset",
            train="ArSarcasm_train.csv",
            test="ArSarcasm_test.csv",
        ),
        layouts.renamed({}),
        Columns(text="tweet"),
    ),
    "tweeteval-emotion": _tweeteval(
        "emotion", ("anger", "joy", "optimism", "sadness"), ("train", "val", "test")
    ),
    "tweeteval-sentiment": _tweeteval(
        "sentiment", ("negative", "neutral", "positive"), ("val", "test")
    ),
}


def is_named(source: str) -> bool:
    """Whether ``source`` names a corpus. A file of the same name wins."""
    if Path(source).is_file():
        return False
    if source.partition(":")[0].lower() in CORPORA:
        return True
    if source != "-" and not Path(source).exists() and not {".", os.sep} & set(source):
        raise InputError(
            f"{source} is neither a file nor a known corpus.{suggestion(source, CORPORA)} "
            f"The corpora are: {', '.join(CORPORA)}."
        )
    return False


def open_named(source: str, given: Columns, preferred: str) -> tuple[Table, Columns]:
    """Open ``name`` or ``name:split``. Columns that the user gave win over the corpus's own.

    A bare name is the ``preferred`` split, or else the first.
    """
    name, _, split = source.lower().partition(":")
    corpus = CORPORA[name]
    if not split and preferred in corpus.splits:
        split = preferred
    title = f"{name}:{split}" if split else name
    split = split or next(iter(corpus.splits))
    require_choice(f"split of {name}", split, corpus.splits)
    table = dataclasses.replace(corpus.read(corpus.splits[split], split), name=title)
    return table, given.over(corpus.columns)
