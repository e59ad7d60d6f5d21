"""Starting the server, and ending it once its requests are answered."""

import logging
import re
import socket
import threading
from contextlib import closing

from a2text.exceptions import InputError, require_extra
from a2text.inference.predictor import SIGNATURES
from a2text.inference.run import RunLike, as_run
from a2text.store.record import Kind

log = logging.getLogger(__name__)

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
_FINISHING_SECONDS, _BACKLOG = 60, 1024


def serve(run: RunLike, host: str = "127.0.0.1", port: int = 8501, name: str | None = None) -> None:
    """Answer TensorFlow Serving's REST requests, until SIGTERM or Ctrl-C.

    Args:
        run: A finished run, a fitted estimator or a run's folder.
        host: The address to listen on. The default can be reached only from this machine.
        port: The port, or 0 for any that is free.
        name: The model's name in addresses. The default is its folder's.

    >>> serve("runs/tweets", port=8501)
    """
    require_extra("serve", ["aiohttp"])
    from aiohttp import web

    run = as_run(run)
    if name is None:
        folder = (
            run.record.stack.served[0] if run.record.kind is Kind.READY else run.path.resolve().name
        )
        name = "_".join(re.findall(_NAME, folder)) or "model"
    elif not re.fullmatch(_NAME, name):
        raise InputError(f"--name takes letters, digits, and any of _.-; got {name!r}.")
    with closing(_listener(host, port)) as listener:
        for signature in SIGNATURES:
            run.predictor.call(signature, {"text": ["The first call is slow."]})
        from a2text.inference.server.routes import application

        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        # aiohttp's own log quotes a request that it cannot parse.
        silent = logging.Logger("a2text.server", logging.CRITICAL + 1)
        web.run_app(
            application(run, name),
            sock=listener,
            backlog=_BACKLOG,
            shutdown_timeout=_FINISHING_SECONDS,
            handle_signals=threading.current_thread() is threading.main_thread(),
            access_log=None,
            logger=silent,
            print=lambda *_: log.info(
                "Serving %s/v1/models/%s:predict, and a page at %s/", address, name, address
            ),
        )


def _listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}.") from None
