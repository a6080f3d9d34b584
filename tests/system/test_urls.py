"""URLs, against a web server on loopback."""

import gzip
import http.server
import re
import socket
import threading
import traceback

import numpy as np
import pytest

import fastcbow
from fastcbow.system import files, urls
from tests.samples import same_weights, topic_lines

LINES = topic_lines(4000)
TEXT = "".join(" ".join(line) + "\n" for line in LINES).encode()
SMALL = {"preset": "classic", "vector_size": 8, "epochs": 1, "workers": 1}
SECRET = "hunter2"


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves /MANNER/NAME."""

    def do_GET(self):
        _, manner, name = self.path.partition("?")[0].split("/")
        if name not in self.server.files or SECRET not in self.path:
            return self.send_error(404)
        if manner == "silent":
            return self.server.closing.wait()
        body = self.server.files[name]
        asked = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if ranged := asked and manner == "ranges":
            whole = len(body)
            body = body[int(asked[1]) :]
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {asked[1]}-{whole - 1}/{whole}")
        if manner in ("ranges", "boasting"):
            self.send_header("Accept-Ranges", "bytes")
        if manner != "endless":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if manner in ("dropping", "stalling") else body)
        if manner == "stalling":
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"a.txt": TEXT, "a.txt.gz": gzip.compress(TEXT)}
        server.closing = threading.Event()
        server.url = lambda path: f"http://me:{SECRET}@127.0.0.1:{server.server_port}/{path}?sig={SECRET}"
        server.handle_error = lambda *_: None  # a reader may leave before the end
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def refused(action, message):
    with pytest.raises((OSError, ValueError), match=message) as caught:
        action()
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize("manner", ["ranges", "plain", "boasting", "endless"])
def test_any_server_serves_checkpoints_and_encode(server, tmp_path, manner, name):
    url = server.url(f"{manner}/{name}")
    expected = fastcbow.train(LINES, **SMALL)
    for _ in range(2):
        assert same_weights(fastcbow.train(url, checkpoint=tmp_path / "run", resume=True, **SMALL), expected)
    assert len(fastcbow.Corpus.encode(url, tmp_path / "encoded")) == 48_000
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize("manner", ["ranges", "plain", "boasting", "endless"])
def test_only_a_server_with_ranges_is_seekable(server, manner):
    with files.reading(server.url(f"{manner}/a.txt")) as stream:
        assert stream.seekable() == (manner == "ranges")
        start = stream.seek(150_000) if stream.seekable() else 0
        assert stream.read() == TEXT[start:]


def test_a_query_does_not_hide_the_format_of_vectors(server, tmp_path):
    vectors = fastcbow.Vectors(["a", "b"], np.eye(2, dtype=np.float32))
    vectors.save(tmp_path / "v.bin")
    server.files["v.bin"] = (tmp_path / "v.bin").read_bytes()
    assert np.array_equal(fastcbow.Vectors.load(server.url("plain/v.bin")).vectors, vectors.vectors)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("dropping/a.txt", "broke before the end"),
        ("dropping/a.txt.gz", "broke before the end"),
        ("silent/a.txt", "no answer"),
        ("stalling/a.txt", "no answer"),
        ("plain/missing.txt", "404"),
    ],
)
def test_a_failing_server_gives_a_plain_error(server, monkeypatch, path, cause):
    if cause == "no answer":
        monkeypatch.setattr(urls, "TIMEOUT_SECONDS", 0.2)
    refused(lambda: fastcbow.train(server.url(path), **SMALL), rf"cannot read http://127.*/{path}: .*{cause}")


def test_the_cause_is_not_an_error_that_the_caller_is_handling(server):
    try:
        raise KeyError("not in the cache")
    except KeyError:
        refused(lambda: fastcbow.train(server.url("plain/missing.txt")), "404")


def test_a_model_is_refused(server):
    refused(lambda: fastcbow.load(server.url("plain/m")), "only from a local file")


def test_no_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/a.txt?sig={SECRET}"
        refused(lambda: fastcbow.train(url), "cannot read .*refused")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", b"caf\xe9 au lait\n"),
        ("b.txt", b"\0\1"),
        ("b.gz", TEXT[:99]),
        ("b.bin", b""),
        ("b.jsonl", b"{\n"),
        ("b.csv", b"a,b\n"),
        ("b.zip", b"PK"),
        ("b.parquet", b"PAR1"),
        ("b.tar.gz", b"x"),
    ],
)
def test_no_message_about_the_contents_shows_a_secret(server, name, content):
    server.files[name] = content
    url = server.url(f"plain/{name}")
    refused(lambda: fastcbow.train(url), None)
    refused(lambda: fastcbow.Vectors.load(url), name)
    refused(lambda: fastcbow.Vectors(["a"], np.ones((1, 2), np.float32)).evaluate(url), name)
