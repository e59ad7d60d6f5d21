"""The command line's grammar."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from a2text.errors import InputError
from a2text.members.registry import EMBEDDINGS, MEMBERS, PRESETS, STUDENT_KINDS
from a2text.text.options import PACKAGED
from a2text.version import __version__

_DATA = "a file, or a corpus such as headlines or reddit:test"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


class _Once(argparse.Action):
    """By default, argparse would drop all but the last of a repeated column."""

    def __call__(self, parser: Any, found: Any, value: Any, option: str | None = None) -> None:
        if getattr(found, self.dest, None) not in (None, value):
            parser.error(f"{option} may be given only once")
        setattr(found, self.dest, value)


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in text.split(","))


def _add_reading(parser: argparse.ArgumentParser, labelled: bool = True) -> None:
    group = parser.add_argument_group("reading (a column is a name, or a number counting from 1)")
    group.add_argument(
        "--text", action="append", metavar="COL", help="usual names are found; repeat to join"
    )
    group.add_argument(
        "--parent", action=_Once, metavar="COL", help="the text it answers, or a list of turns"
    )
    group.add_argument("--author", action=_Once, metavar="COL")
    group.add_argument("--forum", action=_Once, metavar="COL")
    group.add_argument(
        "--feature",
        action="append",
        dest="features",
        metavar="COL",
        help="numbers or categories; may be repeated",
    )
    group.add_argument(
        "--encoding", default=argparse.SUPPRESS, metavar="NAME", help="default: utf-8"
    )
    if labelled:
        group.add_argument(
            "--label",
            action="append",
            dest="labels",
            metavar="COL",
            help="may be repeated",
        )
        for option, kind, meaning in (
            ("--label-file", "FILE", "each row's label, in order; one for each DATA"),
            ("--positive", "VALUE", "a value of the positive class; may be repeated"),
            ("--negative", "VALUE", "the same for the negative class; others are left out"),
        ):
            group.add_argument(option, action="append", metavar=kind, help=meaning)
        group.add_argument(
            "--group", action=_Once, metavar="COL", help="rows that share it stay in one fold"
        )
        group.add_argument(
            "--multiclass", action="store_true", help="learn each of the label's values"
        )
        group.add_argument("--weight", action=_Once, metavar="COL", help="how much each row counts")


def _add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def _add_json(parser: Any) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_training(parser: argparse.ArgumentParser, time_limit: str) -> None:
    """An option that is not given stays out of the result, so that a config can fill it in."""
    parser.add_argument("data", nargs="*", metavar="DATA", help=_DATA)
    parser.add_argument(
        "--config", action=_Once, metavar="FILE.toml", help="options, or a study's name"
    )
    _add_overwrite(parser)
    _add_reading(parser)
    splits = parser.add_argument_group("official splits")
    splits.add_argument(
        "--dev",
        action=_Once,
        metavar="DATA",
        help="for early stopping, the combiner and the threshold",
    )
    splits.add_argument("--test", action=_Once, metavar="DATA", help="scored once, at the end")
    for split in ("dev", "test"):
        splits.add_argument(f"--{split}-label-file", action=_Once, metavar="FILE")
    model = parser.add_argument_group("model")
    model.add_argument("--preset", metavar="|".join(PRESETS), help="default: default")
    model.add_argument(
        "--members", type=_names, action="extend", metavar="A,B", help=", ".join(MEMBERS)
    )
    model.add_argument(
        "--set", action="append", metavar="MEMBER.OPTION=VALUE", help="see 'a2text members'"
    )
    model.add_argument(
        "--embedding", metavar="|".join([*EMBEDDINGS, "FILE"]), help="default: word2vec"
    )
    model.add_argument("--folds", type=int, metavar="N", help="default: 5; with --dev, may be 1")
    model.add_argument("--seed", type=int, metavar="N", help="default: 0")
    model.add_argument(
        "--seeds", type=int, metavar="N", help="train N times, for a mean and deviation"
    )
    model.add_argument(
        "--abusive-words", metavar=f"{PACKAGED}|FILE", help="fold them into one token"
    )
    model.add_argument("--language", metavar="CODE", help="such as en; default: detected")
    model.add_argument("--drop-stop-words", action="store_true")
    model.add_argument(
        "--keep-giveaways",
        action="store_true",
        help="keep tags and features that give a label away",
    )
    pretrained = parser.add_argument_group("pretrained models")
    pretrained.add_argument("--encoder", metavar="NAME", help="a Hugging Face name or a folder")
    pretrained.add_argument(
        "--from", dest="from_run", metavar="RUN", help="start from its encoder; general or none"
    )
    pretrained.add_argument("--tuned-layers", type=int, metavar="N", help="the top N; default: 6")
    pretrained.add_argument("--hub", metavar="HANDLE", help="a TensorFlow Hub text embedding")
    context = parser.add_argument_group("context")
    context.add_argument("--no-context", action="store_true", help="ignore a corpus's own context")
    context.add_argument("--essays", metavar="FILE", help="Big Five essays, for cascade")
    context.add_argument("--essays-encoding", metavar="NAME")
    context.add_argument("--history", metavar="FILE", help="unlabelled comments, for cascade")
    work = parser.add_argument_group("work")
    work.add_argument("--jobs", type=int, metavar="N", help="default: one a core, up to 8")
    work.add_argument("--scheduler", metavar="ADDRESS", help="train on this Dask cluster")
    work.add_argument("--time-limit", type=float, metavar="SECONDS", help=time_limit)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="a2text", description="Train, test and export sarcasm models.")
    parser.add_argument("--version", action="version", version=f"a2text {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, on_run: bool = True, absent: Any = None
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name, help=summary, description=summary, argument_default=absent
        )
        if on_run:
            added.add_argument("run", type=Path, metavar="RUN", help="a run's folder, or general")
        return added

    train = command("train", "train a stack, or resume an unfinished one", False, argparse.SUPPRESS)
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run's folder")
    _add_training(train, "skip what does not fit")

    tune = command("tune", "search for better options", False, argparse.SUPPRESS)
    tune.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets best.toml")
    tune.add_argument("--trials", type=int, metavar="N", help="default: 30, or to the time limit")
    _add_training(tune, "for the whole search")

    members = command("members", "list the members, and their options for --set", on_run=False)
    members.add_argument("names", nargs="*", metavar="MEMBER", help="default: all")
    _add_json(members)

    compare = command("compare", "compare runs, with intervals and paired tests", on_run=False)
    compare.add_argument("runs", nargs="+", metavar="RUN")
    compare.add_argument("--data", metavar="DATA", help="default: their out-of-fold rows")
    compare.add_argument("--metric", metavar="NAME", help="the one to test; default: roc_auc")
    formats = compare.add_mutually_exclusive_group()
    _add_json(formats)
    formats.add_argument("--latex", action="store_true", help="print a LaTeX table")
    _add_reading(compare)

    predict = command("predict", "add a probability and a prediction to every row")
    predict.add_argument("file", metavar="FILE", help="a table or plain lines; - for stdin")
    predict.add_argument("--out", type=Path, metavar="FILE", help="default: CSV on stdout")
    predict.add_argument(
        "--verbatim", action="store_true", help="put no apostrophe before a formula in CSV"
    )
    _add_overwrite(predict)
    _add_reading(predict, labelled=False)

    evaluate = command("evaluate", "score a run on labelled rows that it was not trained on")
    evaluate.add_argument("data", metavar="DATA", help=_DATA)
    _add_json(evaluate)
    _add_reading(evaluate)

    explain = command("explain", "show which words and signals made a text's score")
    explain.add_argument("text", metavar="TEXT")
    explain.add_argument("--parent", metavar="TEXT", help="what it answers")
    explain.add_argument("--author", metavar="NAME")
    explain.add_argument("--forum", metavar="NAME")
    explain.add_argument("--feature", action="append", dest="features", metavar="COL=VALUE")
    _add_json(explain)

    suggest = command("suggest", "write the rows that are most worth labelling")
    suggest.add_argument("file", metavar="FILE", help="a table or plain lines; - for stdin")
    suggest.add_argument("--rows", type=int, required=True, metavar="N")
    suggest.add_argument("--out", type=Path, metavar="FILE", help="default: CSV on stdout")
    _add_overwrite(suggest)
    _add_reading(suggest, labelled=False)

    audit = command("audit", "look for copies, markers and other leaks", on_run=False)
    audit.add_argument("data", nargs="+", metavar="DATA", help=_DATA)
    audit.add_argument("--against", metavar="DATA", help="count its rows that are also in DATA")
    _add_json(audit)
    _add_reading(audit)

    distill = command("distill", "train one small, fast model on a run's scores")
    distill.add_argument("--out", type=Path, required=True, metavar="RUN2")
    distill.add_argument(
        "--student",
        default=STUDENT_KINDS[0],
        metavar="|".join(STUDENT_KINDS),
        help="default: ngrams, the quicker",
    )
    distill.add_argument("--unlabelled", metavar="FILE", help="more text to learn from")
    _add_overwrite(distill)
    _add_reading(distill, labelled=False)

    calibrate = command("calibrate", "write a run with another threshold or base rate")
    calibrate.add_argument("--out", type=Path, required=True, metavar="RUN2")
    calibrate.add_argument("--data", metavar="DATA", help="default: its out-of-fold rows")
    number: dict[str, Any] = {"type": float, "action": "append"}
    calibrate.add_argument(
        "--base-rate",
        **number,
        metavar="B",
        help="the share of positives in use; may be given for each label",
    )
    goal = calibrate.add_mutually_exclusive_group()
    goal.add_argument("--threshold", **number, metavar="T")
    goal.add_argument(
        "--precision", **number, metavar="P", help="the most recall at this precision"
    )
    goal.add_argument(
        "--recall", **number, metavar="R", help="the highest threshold with this recall"
    )
    goal.add_argument("--optimise", "--optimize", metavar="f1|accuracy")
    _add_overwrite(calibrate)
    _add_reading(calibrate)

    serve = command("serve", "answer TensorFlow Serving's REST requests, and show a page")
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine alone")
    serve.add_argument("--port", type=int, default=8501, help="default: 8501")
    serve.add_argument("--name", help="the model's name in addresses; default: its folder's")

    export = command("export", "write a SavedModel that takes raw strings")
    export.add_argument("--out", type=Path, required=True, metavar="DIR")
    _add_overwrite(export)
    return parser
