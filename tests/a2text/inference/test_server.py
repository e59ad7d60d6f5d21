"""The server, on loopback ports that these tests open themselves."""

import asyncio
import http.client
import json
import re
import signal
import subprocess
import threading
import time

import numpy as np
import pytest
from aiohttp.test_utils import TestClient, TestServer

from a2text.inference.server import batching
from a2text.inference.server.protocol import MAX_ROWS, Prediction, Refusal
from a2text.inference.server.routes import MAX_BODY_BYTES, application
from tests import toy

TEXTS, PREDICT = ["bag dev totally!!", "bag dev"], "/v1/models/toy:predict"


@pytest.fixture(scope="module")
def ask(toy_run):
    async def start():
        client = TestClient(TestServer(application(toy_run, "toy")))
        await client.start_server()
        return client

    async def request(path, body):
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        response = await client.request("GET" if body is None else "POST", path, data=data)
        return response.status, await response.json()

    with asyncio.Runner() as runner:
        client = runner.run(start())
        yield lambda path, body=None: runner.run(request(path, body))
        runner.run(client.close())


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ({"instances": TEXTS}, "predictions"),
        ({"instances": [{"text": text} for text in TEXTS], "signature_name": ""}, "predictions"),
        ({"instances": [TEXTS[0], {"b64": "YmFnIGRldg=="}]}, "predictions"),
        ({"inputs": TEXTS}, "outputs"),
        ({"inputs": {"text": TEXTS}, "signature_name": "serving_default"}, "outputs"),
    ],
)
def test_rows_and_columns_give_the_exports_scores(ask, toy_run, body, key):
    for path in (PREDICT, "/v1/models/toy/versions/1:predict"):
        assert ask(path, body) == (200, {key: toy_run.probabilities(TEXTS).tolist()})


def test_several_outputs_keep_their_names():
    outputs = {"a": np.array([[1], [2]]), "b": np.array([[3], [4]])}
    assert Prediction("members", {}, True).answer(outputs) == {
        "predictions": [{"a": [1], "b": [3]}, {"a": [2], "b": [4]}]
    }
    assert Prediction("members", {}, False).answer(outputs) == {
        "outputs": {"a": [[1], [2]], "b": [[3], [4]]}
    }


def test_absent_context_is_blank_and_a_feature_may_be_a_number():
    body = b'{"instances": [{"text": "half \\ud83d", "stars": 4.0, "parent": ["a", "b"]}]}'
    found = Prediction.parse(body, ["text", "parent", "author", "stars"]).inputs
    assert found == {"text": ["half ?"], "parent": ["a\x1eb"], "author": [""], "stars": ["4"]}


def test_status_and_metadata(ask):
    assert ask("/v1/models/toy")[1]["model_version_status"][0]["state"] == "AVAILABLE"
    found = ask("/v1/models/toy/metadata")[1]
    signature = found["metadata"]["signature_def"]["signature_def"]["serving_default"]
    assert found["model_spec"] == {"name": "toy", "signature_name": "", "version": "1"}
    assert signature["inputs"]["text"]["dtype"] == "DT_STRING"
    assert [dim["size"] for dim in signature["outputs"]["probability"]["tensor_shape"]["dim"]] == [
        "-1",
        "1",
    ]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/models/other:predict", {"instances": TEXTS}, 404),
        ("/v1/models/toy/versions/2", None, 404),
        ("/nowhere", None, 404),
        (PREDICT, b"{secret", 400),
        (PREDICT, b"[" * 100_000, 400),
        (PREDICT, {"instances": TEXTS, "inputs": TEXTS}, 400),
        (PREDICT, {"instances": []}, 400),
        (PREDICT, {"instances": [1]}, 400),
        (PREDICT, {"instances": [{"text": "a"}, "secret"]}, 400),
        (PREDICT, {"inputs": {"text": TEXTS, "secret": TEXTS}}, 400),
        (PREDICT, {"inputs": {"text": 5}}, 400),
        (PREDICT, {"inputs": [{"b64": "?"}]}, 400),
        (PREDICT, {"inputs": TEXTS, "signature_name": ["secret"]}, 400),
        (PREDICT, {"inputs": [""] * (MAX_ROWS + 1)}, 413),
        (PREDICT, b" " * (MAX_BODY_BYTES + 1), 413),
        ("/explain", {"text": " "}, 400),
        ("/explain", {"text": "secret " * 15_000}, 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_an_error_in_json(ask, path, body, status):
    found, answer = ask(path, body)
    assert (found, list(answer), "secret" in answer["error"]) == (status, ["error"], False)


def test_a_text_of_the_greatest_length_is_explained_by_sentence(ask):
    text = ("Bag dev kin. " * 8000)[:99_980] + f"\nBag dev a {toy.CUE}"
    status, found = ask("/explain", {"text": text})
    assert (status, len(text), found["sentences"][-1]["end"]) == (200, 100_000, 100_000)
    assert found["sentences"][-1]["flagged"]


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses(monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_ROWS", 6)
    sizes, go = [], threading.Event()

    def call(_, inputs):
        go.wait()
        sizes.append(len(inputs["text"]))
        return {"echo": np.array(inputs["text"])}

    async def requests():
        batcher, tasks = batching.Batcher(call), []
        for texts in (["a"], ["b", "c"], ["d"], ["e", "f"], ["too many"]):
            tasks.append(asyncio.create_task(batcher.score("", {"text": texts})))
            await asyncio.sleep(0.01)
        go.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    *answers, refusal = asyncio.run(requests())
    assert ["".join(one["echo"]) for one in answers] == ["a", "bc", "d", "ef"]
    assert (sizes, type(refusal), refusal.status) == ([1, 5], Refusal, 503)


@pytest.mark.slow
def test_the_command_finishes_its_requests_on_sigterm_and_logs_no_text(toy_run):
    with subprocess.Popen(
        [*toy.COMMAND, "serve", toy_run.path, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            port = int(
                re.search(r"http://127\.0\.0\.1:(\d+)/v1/models/run:", server.stderr.readline())[1]
            )
            malformed = http.client.HTTPConnection("127.0.0.1", port)
            malformed.connect()
            malformed.sock.sendall(b"secret \x00 request\r\n\r\n")
            assert b"400" in malformed.sock.recv(100)
            client = http.client.HTTPConnection("127.0.0.1", port)
            client.request(
                "POST",
                "/v1/models/run:predict",
                json.dumps({"instances": ["secret bag " * 90] * 4000}),
            )
            time.sleep(0.5)
        finally:
            server.send_signal(signal.SIGTERM)
        assert len(json.load(client.getresponse())["predictions"]) == 4000
        assert (server.wait(60), server.stderr.read()) == (0, "")
