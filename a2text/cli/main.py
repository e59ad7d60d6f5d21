"""The entry point: results on stdout, progress on stderr, and one message for a mistake."""

import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from a2text.cli.arguments import build_parser
from a2text.exceptions import InputError
from a2text.runtime.tensorflow_setup import own_the_process
from a2text.runtime.terminal import printable
from ensembles.errors import JobError

_FAILED, _MISTAKE, _CHECK_FAILED, _SIGNALLED = 1, 2, 3, 128


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """A request to end is taken like Ctrl-C, so that partial files are cleared."""
    ending = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in ending:
        signal.signal(number, _interrupt)
    try:
        yield
    finally:
        for number in ending:
            signal.signal(number, signal.SIG_DFL)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that ``argv`` gives, and return its exit status."""
    own_the_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("a2text")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.handlers[0].setFormatter(_Printable())
    log.setLevel(logging.INFO)
    advice, has_failed = "", False
    try:
        arguments = build_parser().parse_args(argv)
        if arguments.command in ("train", "tune", "benchmark"):
            advice = " Finished work is kept: repeat the command to resume."
        from a2text.cli import commands

        with _ending_tidily():
            has_failed = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except InputError as error:
        log.error("a2text: %s", error.with_options)
        return _MISTAKE
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`; Python must not try to flush again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        log.error("a2text: cannot use %s: %s.", error.filename, error.strerror)
        return _MISTAKE
    except (OSError, JobError) as error:
        log.error("a2text: %s.%s", str(error).rstrip("."), advice)
        return _FAILED
    except KeyboardInterrupt as interruption:
        log.error("\na2text: interrupted.%s", advice)
        return _SIGNALLED + (interruption.args or [signal.SIGINT])[0]
    return _CHECK_FAILED if has_failed else 0
