import hashlib
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from coupled import InputError, load_corpus
from coupled.io import downloads

CONTENT = b"good:2 #label#:5.0\nbad:1 #label#:1.0\n"


class Limited(SimpleHTTPRequestHandler):
    """Answers 429 to the server's first `refusals` requests."""

    def do_GET(self):
        self.server.times.append(time.monotonic())
        if len(self.server.times) > self.server.refusals:
            return super().do_GET()
        self.send_response(429)
        self.send_header("Retry-After", self.server.pause)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "train").write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(Limited, directory=tmp_path))
    server.times, server.refusals, server.pause = [], 0, 1
    threading.Thread(target=server.serve_forever, daemon=True).start()
    row = [
        "amazon-counts/books/train",
        hashlib.sha256(CONTENT).hexdigest(),
        f"http://127.0.0.1:{server.server_port}/train",
    ]
    (tmp_path / "manifest.tsv").write_text("path\tsha256\turl\n" + "\t".join(row))
    monkeypatch.setattr(downloads, "MANIFEST", tmp_path / "manifest.tsv")
    monkeypatch.setenv("COUPLED_DATA", str(tmp_path / "cache"))
    yield server
    stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def test_downloads_once_into_the_cache(server, tmp_path):
    assert load_corpus("amazon-counts:books").labels.tolist() == [5, 1]
    stop(server)
    assert load_corpus("amazon-counts:books").texts == ["good:2", "bad:1"]
    assert (tmp_path / "cache/amazon-counts/books/train").read_bytes() == CONTENT


def test_a_wrong_checksum_is_refused(server, tmp_path):
    (tmp_path / "train").write_bytes(CONTENT + b"x")
    with pytest.raises(InputError, match="wrong checksum"):
        load_corpus("amazon-counts:books")
    assert not (tmp_path / "cache/amazon-counts/books/train").exists()


def test_offline_says_what_to_do(server):
    stop(server)
    with pytest.raises(InputError, match="offline.*COUPLED_DATA"):
        load_corpus("amazon-counts:books")


def test_a_limit_is_waited_out(server):
    server.refusals = 1
    assert load_corpus("amazon-counts:books").labels.tolist() == [5, 1]
    assert server.times[1] - server.times[0] >= 1


def test_a_lasting_limit_gives_the_status_and_a_rerun_resumes(server, monkeypatch):
    monkeypatch.setattr(downloads, "RETRY", downloads.RETRY.new(backoff_factor=0))
    server.refusals, server.pause = 7, 0
    with pytest.raises(InputError, match="429.*resumes"):
        load_corpus("amazon-counts:books")
    assert len(server.times) == 7 and len(load_corpus("amazon-counts:books").texts) == 2
