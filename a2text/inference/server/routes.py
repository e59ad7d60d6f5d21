"""What the server answers at each address."""

import functools
import logging
import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web

from a2text.exceptions import InputError
from a2text.inference.explaining import MAX_COPIED_CHARACTERS, MAX_PIECES, explain
from a2text.inference.run import Run
from a2text.inference.server import protocol
from a2text.inference.server.batching import Batcher
from a2text.inference.server.protocol import Prediction, Refusal
from a2text.report.templates import render
from a2text.store import layout

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 4 * 2**20

_MODEL = "/v1/models/{name:[^/:]+}"
_POLICY = "default-src 'none'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"


def application(run: Run, name: str) -> web.Application:
    """The server for ``run``, under the model's ``name``."""
    batcher, roles = Batcher(run.predictor.score), list(run.columns)
    described = protocol.metadata(run.folder.files[f"{layout.MODEL}/{layout.GRAPH}"], name)

    def require_model(request: web.Request) -> None:
        asked, version = request.match_info["name"], request.match_info.get("version")
        if asked != name or version not in (None, protocol.VERSION):
            which = f"Specific({asked}, {version})" if version else f"Latest({asked})"
            raise Refusal(404, f"Servable not found for request: {which}")

    async def status(request: web.Request) -> web.Response:
        require_model(request)
        return web.json_response(protocol.STATUS)

    async def metadata(request: web.Request) -> web.Response:
        require_model(request)
        return web.json_response(described)

    async def predict(request: web.Request) -> web.Response:
        require_model(request)
        asked = Prediction.parse(await _body(request), roles)
        # Before requests are joined, so that none changes how another's numbers are read.
        inputs = run.predictor.read_features(asked.inputs)
        return web.json_response(asked.answer(await batcher.score(asked.signature, inputs)))

    async def explanation(request: web.Request) -> web.Response:
        given = protocol.json_object(await _body(request))
        row = protocol.read_columns({role: [value] for role, value in given.items()}, roles)
        context = {role: values[0] for role, values in row.items()}
        size = sum(map(len, context.values()))
        characters = size + min(MAX_PIECES * size, MAX_COPIED_CHARACTERS)
        work = functools.partial(explain, run, context.pop("text"), context)
        return web.json_response(await batcher.take_turn(work, MAX_PIECES, characters))

    async def page(_: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe()
        return web.Response(
            body=render("try.html", name=name, roles=roles, nonce=nonce),
            content_type="text/html",
            charset="utf-8",
            headers={"Content-Security-Policy": f"{_POLICY}; script-src 'nonce-{nonce}'"},
        )

    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[_errors_as_json])
    app.add_routes([web.get("/", page), web.post("/explain", explanation)])
    for model in (_MODEL, _MODEL + r"/versions/{version:\d+}"):
        app.router.add_get(model, status)
        app.router.add_get(f"{model}/metadata", metadata)
        app.router.add_post(f"{model}:predict", predict)
    return app


async def _body(request: web.Request) -> bytes:
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise Refusal(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
    try:
        return await request.read()
    except (web.RequestPayloadError, ConnectionError):
        raise Refusal(400, "The body is cut short or damaged.") from None


@web.middleware
async def _errors_as_json(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        status, message = refusal.status, str(refusal)
    except InputError as error:
        status, message = 400, str(error)
    except web.HTTPException as error:
        status, message = error.status, error.text or error.reason
    # An error's own message may quote a text, so only its kind is given.
    except Exception as error:
        status, message = 500, f"The model failed with {type(error).__name__}."
        log.error("%s", message)
    return web.json_response({"error": message}, status=status)
