"""Fetching encoders, from a hub that these tests run on a loopback port."""

import hashlib
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from a2text import InputError
from a2text.corpora.downloads import File
from a2text.pretrained import names
from a2text.pretrained.fetching import encoder_folder
from a2text.pretrained.loading import load_encoder
from tests.checkpoints import save_checkpoint, toy_tokenizer
from tests.runs import messages

NAME, COMMIT, WEIGHTS = "toy/encoder", "c" * 40, "model.safetensors"
NO_WAITING = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})


def git_hash(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, file = self.server, self.path.rpartition("/")[2]
        hub.asked.append(f"{self.command} {file}")
        status, code = hub.failure(hub.asked) or (200, "")
        tree = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in hub.files]
        body = json.dumps(tree).encode() if "/tree/" in self.path else hub.files.get(file, b"")
        body = body if status == 200 else b""
        digest = hashlib.sha256(body).hexdigest() if file == WEIGHTS else git_hash(body)
        self.send_response(status)
        headers = {"X-Repo-Commit": COMMIT, "ETag": digest, "X-Error-Code": code}
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    save_checkpoint(tmp_path, "bert", toy_tokenizer())
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        server.asked, server.failure = [], lambda asked: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", server.url)
        monkeypatch.setattr("huggingface_hub.utils._http.time", NO_WAITING)
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "own")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def pin(hub, monkeypatch):
    digests = [hashlib.sha256(hub.files[one]).hexdigest()[:16] for one in names.PINNED_FILES[:3]]
    monkeypatch.setitem(names.PINNED, NAME, " ".join([COMMIT, *digests]))


def damage(path):
    content = path.read_bytes()
    path.write_bytes(content[:-9] + bytes(9))
    # A write within one tick of the clock would leave the times as they were.
    os.utime(path, (0, 0))


@pytest.mark.parametrize("file", [WEIGHTS, "config.json", "tokenizer.json"])
@pytest.mark.parametrize("is_pinned_copy", [True, False])
def test_a_damaged_file_is_fetched_again(hub, monkeypatch, file, is_pinned_copy):
    if is_pinned_copy:
        pin(hub, monkeypatch)
    path = encoder_folder(NAME) / file
    if is_pinned_copy:
        path.resolve().replace(path)
    damage(path)
    assert (encoder_folder(NAME) / file).read_bytes() == hub.files[file]


def test_the_size_is_said_before_the_first_download_alone(hub):
    hub.files[WEIGHTS] += bytes(3_000_000)
    with messages() as said:
        for _ in range(2):
            encoder_folder(NAME)
    assert said.getvalue() == f"Downloading {NAME}, once: 3 MB.\n"


def test_a_damaged_file_that_cannot_be_replaced_is_refused(hub, monkeypatch):
    pin(hub, monkeypatch)
    damage(encoder_folder(NAME) / WEIGHTS)
    hub.files[WEIGHTS] += b"more"
    with pytest.raises(InputError, match=r"damaged model\.safetensors .* wrong digest"):
        encoder_folder(NAME)
    hub.failure = lambda asked: (503, "")
    with pytest.raises(InputError, match=r"damaged model\.safetensors .* 503"):
        encoder_folder(NAME)


def test_three_cached_files_are_enough_and_are_hashed_once(hub, monkeypatch):
    hub.files["vocab.txt"] = b"[UNK]"
    folder = encoder_folder(NAME)
    (folder / "vocab.txt").unlink()
    hub.asked.clear()
    monkeypatch.delattr(hashlib, "file_digest")
    assert (encoder_folder(NAME), hub.asked) == (folder, [])


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (401, "GatedRepo", "it is gated"),
        (404, "RepoNotFound", "no such model"),
        (404, "RevisionNotFound", "no such revision"),
        (429, "", "429 Too Many Requests"),
        (503, "", "503 Service Unavailable"),
    ],
)
@pytest.mark.parametrize("start", ["HEAD config.json", f"HEAD {WEIGHTS}"])
def test_the_cause_of_a_failure_is_named(hub, status, code, cause, start):
    hub.failure = lambda asked: start in asked and (status, code)
    with pytest.raises(InputError, match=cause):
        encoder_folder(NAME)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("request_number", range(1, 9))
def test_one_busy_answer_costs_nothing(hub, status, request_number):
    hub.failure = lambda asked: len(asked) == request_number and (status, "")
    assert (encoder_folder(NAME) / WEIGHTS).read_bytes() == hub.files[WEIGHTS]
    assert len(hub.asked) > 8


@pytest.mark.parametrize(
    ("file", "change", "reason"),
    [
        ("config.json", {"model_type": "electra"}, "type 'electra'|the encoder extra"),
        ("config.json", {"hidden_act": "mish"}, "its activation"),
        ("tokenizer.json", {"model": {"type": "WordLevel", "vocab": {}}}, "type WordLevel"),
    ],
)
def test_what_cannot_load_is_refused_before_its_weights_are_fetched(hub, file, change, reason):
    hub.files[file] = json.dumps(json.loads(hub.files[file]) | change).encode()
    with pytest.raises(InputError, match=f"^(Cannot load|This needs).*({reason})"):
        load_encoder(NAME)
    assert f"GET {WEIGHTS}" not in hub.asked


def test_pickled_weights_are_refused(hub):
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    with pytest.raises(InputError, match="pickled"):
        encoder_folder(NAME)


def test_a_corpus_that_cannot_be_downloaded_names_the_status(hub):
    hub.failure = lambda asked: (429, "")
    with pytest.raises(InputError, match="429 Too Many Requests"):
        File("toy.csv", f"{hub.url}/toy.csv", "0" * 64).fetch()
