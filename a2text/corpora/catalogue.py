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
from a2text.errors import InputError, require_choice, suggestion
from a2text.files.table import Table

_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Entry:
    splits: dict[str, Files]
    read: Reader
    columns: Columns


def _files(folder: str, base: str, checksums: dict[str, tuple[str, str]]) -> dict[str, Files]:
    return {
        split: [File(f"{folder}/{Path(path).name}", f"{_GITHUB}/{base}/{path}", sha256)]
        for split, (path, sha256) in checksums.items()
    }


def _tweeteval(task: str, classes: tuple[str, ...], checksums: dict[str, tuple[str, str]]) -> Entry:
    base = f"{_GITHUB}/cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66/datasets"
    splits: dict[str, Files] = {
        split: [
            File(
                f"tweeteval/{task}/{split}_{part}.txt", f"{base}/{task}/{split}_{part}.txt", sha256
            )
            for part, sha256 in zip(("text", "labels"), both, strict=True)
        ]
        for split, both in checksums.items()
    }
    return Entry(splits, layouts.numbered_classes(classes), Columns(text="text", multiclass=True))


_RILOFF = _files(
    "riloff/adgcn",
    "HLT-HITSZ/ADGCN/28e41e382fcf489916a5f9e2b951c1d36bc82589/datasets/riloff",
    {
        "train": ("train.raw", "8a8487838e1f745a0bfb05ddfb2a40c705e1ce0689c936cdeb7242ce85fb067d"),
        "test": ("test.raw", "b7a8b5829f2d135371223ece34942c5952630f4cbb278ece40c6c32dbf9ba57c"),
    },
)

_RILOFF_FOURFOLD = _files(
    "riloff/pislar",
    "MirunaPislar/Sarcasm-Detection/c59b94835bfcf6c89686da32972bfb9fb0275ef0/res/datasets/riloff",
    {
        name: (f"{name}.txt", sha256)
        for name, sha256 in (
            ("train", "32ef923b7af9e6a18db0b05b12371f7b559b05d791a132e117e4b4a55eee80f1"),
            ("labels_train", "f7fb426252e4d6da283659ac0f1104c2f773b0ff03045518c566f5d4461977cb"),
            ("test", "48d63724fee6aa5b2a453a3d758594ec576b67275d79d17139c80365808cc61d"),
            ("labels_test", "f5134405236965d064b0a10b40e227875c428b7014738b26d1ec06b7f969a35c"),
        )
    },
)

# A corpus's first split is the one that its bare name trains on.
CORPORA = {
    "headlines": Entry(
        _files(
            "headlines",
            "rishabhmisra/News-Headlines-Dataset-For-Sarcasm-Detection"
            "/533946fdb9907fd13805072453d895cedcb7e6fc",
            {
                "all": (
                    "Sarcasm_Headlines_Dataset.json",
                    "a0ef80faee87588f307aceb44eba562bc5c6b6f655c96c91677ae2fcc554ac51",
                )
            },
        ),
        layouts.renamed({"is_sarcastic": SARCASTIC}),
        Columns(text="headline"),
    ),
    "headlines-split": Entry(
        _files(
            "headlines/author_split",
            "rishabhmisra/Sarcasm-Detection-using-NN/25cf8b0417578c8b7738403959f41e4f94c50c2c/DATA/txt",
            {
                "train": (
                    "headline_train.txt",
                    "a316505b0db3441faec0943764fbc7f41b708169bf824909d4be9bf518e7f399",
                ),
                "val": (
                    "headline_val.txt",
                    "0d94f2b1cfbf375513a3377a009bf11489c1cfcfdd4fa5efbdbc28e53a26c470",
                ),
                "test": (
                    "headline_test.txt",
                    "9cd160bd609f998d6ebd23f19b5b825b18338bd86912b8abcb0d64fbca622741",
                ),
            },
        ),
        layouts.renamed({"1": "id", "2": "id_again", "3": SARCASTIC, "4": "headline"}),
        Columns(text="headline"),
    ),
    "ghosh": Entry(
        _files(
            "ghosh",
            "AniSkywalker/SarcasmDetection/c830b82fbe59ec7f6e02e29f14ebbe845b618d3d/resource",
            {
                "train": (
                    "train/Train_v1.txt",
                    "de50d95e0fdea9ffc931daa21a9f9647682e8ce704b347de67fbeeb6e7095e06",
                ),
                "test": (
                    "test/Test_v1.txt",
                    "d28276e679c2f5038346df755759b37492c6b48e7151b1364c261f8e8df25af0",
                ),
            },
        ),
        layouts.renamed({"1": "tag", "2": SARCASTIC, "3": "text"}),
        Columns(text="text"),
    ),
    "riloff": Entry(
        {
            "all": [file for files in _RILOFF.values() for file in files],
            "fourfold": [file for files in _RILOFF_FOURFOLD.values() for file in files],
        },
        layouts.riloff,
        Columns(text="text"),
    ),
    "reddit": Entry(
        _files(
            "figlang2020_reddit",
            "EducationalTestingService/sarcasm/a3cf26d81909cc4801b2fd77faf3287ec9e7372d/reddit",
            {
                "train": (
                    "sarcasm_detection_shared_task_reddit_training.jsonl",
                    "aa69ff5a809e63b3336fa297dbfbd1d8f884c27dd68001b0633c128ad5f07059",
                ),
                "test": (
                    "sarcasm_detection_shared_task_reddit_testing.jsonl",
                    "401a451af95f89c402c48a83c66034c2c8931aade35a73b2907d03f0efbffb95",
                ),
            },
        ),
        layouts.renamed({"label": SARCASTIC}),
        Columns(text="response", parent="context"),
    ),
    "isarcasm": Entry(
        _files(
            "isarcasmeval",
            "iabufarha/iSarcasmEval/dfc708b53bde1bb571abfb5692f63231c2232195",
            {
                "train": (
                    "train/train.En.csv",
                    "fde737b69caffbcf81ebe79858ad16ac21881573c308343cd5219c4f7a800ae7",
                ),
                "test": (
                    "test/task_A_En_test.csv",
                    "0ea25619ca3358ecc8440daac1b9bba4d18455bf5b76d874d8dd6a959e72fc49",
                ),
            },
        ),
        layouts.renamed({"tweet": "text"}),
        Columns(text="text"),
    ),
    "sarc-pol": Entry(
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
    "sarc-kaggle": Entry(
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
    "jigsaw": Entry(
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
    "ucc": Entry(
        _files(
            "ucc",
            "conversationai/unhealthy-conversations/55934d0079073095af8b69807d235e40c8aceff4/corpus",
            {
                "val": (
                    "val.csv",
                    "4968adb126904bb8778ff4da5c91db5e98f065a8ce3d11026017f227bf47ee69",
                ),
                "test": (
                    "test.csv",
                    "e657c55978bd67290c1867b04dc64a0ee8c868073979953656349d54cacb1758",
                ),
            },
        ),
        layouts.unhealthy_comments,
        Columns(text="comment", labels=("toxic", SARCASTIC)),
    ),
    "arsarcasm": Entry(
        _files(
            "arsarcasm",
            "iabufarha/ArSarcasm/62a114b6082e8ef652203605078de4bb16630380/dataset",
            {
                "train": (
                    "ArSarcasm_train.csv",
                    "6705a3d11572a6f20d41e32a38abee1462c38aa93eec7d9996db8545a3da5364",
                ),
                "test": (
                    "ArSarcasm_test.csv",
                    "1a0e0df65d6dde96f7e01ad81c512bf8397cc9b66a7b3ff2fa0318b793883a34",
                ),
            },
        ),
        layouts.renamed({}),
        Columns(text="tweet"),
    ),
    "tweeteval-emotion": _tweeteval(
        "emotion",
        ("anger", "joy", "optimism", "sadness"),
        {
            "train": (
                "2c62f67aeb3eac1aea0e5a9c3d0f4bc337992581f3f858061786a1fb4d79d95e",
                "987e767d8679e18abdf7de37a6d2bcd0a40a296ddd704e8d515cf0e3033c8d9c",
            ),
            "val": (
                "e2e30c86b8cbb97944d6543aedc06eace3bb275cb2f381aba787b838b4f23ca5",
                "313730630160b7e0a6b4235b800c76683f4aeeb72d094eb69646630cd5cfe338",
            ),
            "test": (
                "7e1070f5d3e3fcece5bc73680bff9981e90d8f7b2f1009bfe7a01d059d1c6091",
                "245072348c711961785be6d395997f97cf7fcda3effeae7805664171dc75f913",
            ),
        },
    ),
    "tweeteval-sentiment": _tweeteval(
        "sentiment",
        ("negative", "neutral", "positive"),
        {
            "val": (
                "e5b021e6fc45064c260b09814b803d8f56cada519c4d952d72f43d48a350a964",
                "b4566926c72e2e4e2916c864def94e76c4cdde52446af2c7ba4fc2006e057e51",
            ),
            "test": (
                "09a93a55c63fd93f97485ef7302889d7edb4091cd49733aa37da094f0bfa0675",
                "6afb4afe9374d1f983bcf9a7c79b108d0f37fdf020a83f30488309bed215db9d",
            ),
        },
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
    entry = CORPORA[name]
    if not split and preferred in entry.splits:
        split = preferred
    title = f"{name}:{split}" if split else name
    split = split or next(iter(entry.splits))
    require_choice(f"split of {name}", split, entry.splits)
    table = dataclasses.replace(entry.read(entry.splits[split], split), name=title)
    return table, given.over(entry.columns)
