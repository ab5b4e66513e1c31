"""Downloads, against a server of our own on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from featsift.datasets import download, load
from featsift.datasets.catalogue import DOWNLOADS, Download
from featsift.datasets.download import Unavailable, fetch, fetch_all, fingerprint

CONTENT = b"@attribute x real\n@attribute y {a,b}\n@data\n1,a\n2,b\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Every address leads to loopback, where `body` is sent as if it had CONTENT's length."""
    site = SimpleNamespace(body=CONTENT, status=200, requests=[], n_dropped=0, cache=tmp_path / "cache")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if len(site.requests) <= site.n_dropped:
                return
            self.send_response(site.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(site.body)

    def lead_to(port, files=DOWNLOADS):
        for file in files:
            monkeypatch.setitem(DOWNLOADS, file, Download(SHA256, f"http://127.0.0.1:{port}/{file}"))

    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.delenv("FEATSIFT_MIRROR", raising=False)
    monkeypatch.setenv("FEATSIFT_DOWNLOADS", str(site.cache))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.lead_to = lead_to
        lead_to(server.server_port)
        yield site
        server.shutdown()


def test_file_is_downloaded_once(site):
    assert list(load("zoo").y) == list(load("zoo").y) == ["a", "b"]
    assert site.requests == ["/zoo.arff"]


def test_damaged_cache_entry_is_made_again(site):
    (path,) = fetch("zoo")
    path.write_bytes(CONTENT[:-4])
    assert fetch("zoo")[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "reason"),
    [({"body": CONTENT.upper()}, "wrong checksum"), ({"body": CONTENT[:9]}, "cut off"), ({"status": 404}, "404")],
)
def test_failed_download_leaves_nothing_and_is_tried_again(site, fault, reason):
    vars(site).update(fault)
    absent = fetch_all(["zoo", "labor", "colic"])
    assert list(absent) == ["zoo", "colic"] and reason in absent["colic"]
    assert not list(site.cache.iterdir())
    site.body, site.status = CONTENT, 200
    assert fetch_all(["zoo", "colic"]) == {}


def test_dropped_connection_is_tried_again(site):
    site.n_dropped = 2
    assert fetch_all(["zoo", "colic"]) == {}
    assert site.requests == ["/zoo.arff"] * 3 + ["/colic.arff"]


def test_one_file_that_never_arrives_does_not_stop_the_others(site):
    site.n_dropped = 3
    assert list(fetch_all(["zoo", "colic", "lymph"])) == ["zoo"]


@pytest.mark.parametrize(("status", "n_requests"), [(404, 1), (503, 3)])
def test_only_a_passing_refusal_is_tried_again(site, status, n_requests):
    site.status = status
    assert list(fetch_all(["zoo"])) == ["zoo"] and len(site.requests) == n_requests


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_two_sets_without_a_connection_end_the_attempts_and_cached_sets_still_count(site, monkeypatch, listening):
    monkeypatch.setattr(download, "TIMEOUT", (1, 0.1))
    fetch("lymph")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        site.lead_to(dead.getsockname()[1], ["zoo.arff", "anneal.arff"])
        assert list(fetch_all(["zoo", "labor", "anneal", "colic", "lymph"])) == ["zoo", "anneal", "colic"]
    assert site.requests == ["/lymph.arff"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_download_has_the_users_usual_permissions(site, umask):
    before = os.umask(umask)
    try:
        assert fetch("zoo")[0].stat().st_mode & 0o777 == 0o666 & ~umask
    finally:
        os.umask(before)


def test_mirror_is_the_only_source_and_is_checked(site, monkeypatch, tmp_path):
    monkeypatch.setenv("FEATSIFT_MIRROR", str(tmp_path))
    (tmp_path / "zoo.arff").write_bytes(CONTENT)
    (tmp_path / "lymph.arff").write_bytes(CONTENT + b"3,a\n")
    assert fetch("zoo") == [tmp_path / "zoo.arff"]
    with pytest.raises(Unavailable, match="wrong checksum"):
        load("lymph")
    with pytest.raises(Unavailable, match="is not in the folder"):
        load("colic")
    assert not site.requests


def test_fingerprint_follows_the_checksum(monkeypatch):
    before = fingerprint("zoo")
    monkeypatch.setitem(DOWNLOADS, "zoo.arff", Download(SHA256, ""))
    assert len({before, fingerprint("zoo"), fingerprint("labor"), fingerprint("vote")}) == 4


def test_fetching_imports_no_numerical_library(offline):
    script = """
import sys
from featsift.datasets.download import fetch_all
from featsift.datasets.download import fingerprint
fetch_all(["zoo", "labor"]), fingerprint("labor")
print({"numpy", "pandas", "numba", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
