"""An experiment's command line."""

import argparse
import logging
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

import a2text
from a2text import research
from experiments.kit.experiment import Experiment


def launcher(
    study: Callable[[Experiment], None], name: str, summary: str | None, **more: str
) -> Callable[[Sequence[str] | None], None]:
    """A script's ``main``. ``more`` names options of its own, each with its help."""

    def main(argv: Sequence[str] | None = None) -> None:
        parser = argparse.ArgumentParser(f"python -m experiments.{name}", description=summary)
        parser.add_argument("--quick", action="store_true", help="a trial on the demo sample")
        parser.add_argument("--out", type=Path, help=f"default: experiments/results/{name}")
        parser.add_argument(
            "--work", type=Path, default=Path("runs/experiments"), help="kept, to resume"
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--jobs", type=int)
        for option, text in more.items():
            parser.add_argument(f"--{option}", help=text)
        arguments = parser.parse_args(argv)
        logging.basicConfig(format="%(message)s")
        try:
            experiment = Experiment(name, summary or "", _command(name, arguments), arguments)
            with research.keep_workers(arguments.jobs):
                study(experiment)
        except a2text.InputError as error:
            parser.exit(2, f"{name}: {error.with_options}\n")
        experiment.finish()

    return main


def _command(name: str, arguments: argparse.Namespace) -> str:
    """The options that shape the results, without this machine's folders."""
    words = ["python", "-m", f"experiments.{name}"]
    for option, value in vars(arguments).items():
        if value and option not in ("work", "out", "jobs"):
            shown = (
                Path(value).name if isinstance(value, str) and Path(value).exists() else str(value)
            )
            words += [f"--{option}"] if value is True else [f"--{option}", shown]
    return shlex.join(words)
