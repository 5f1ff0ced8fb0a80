"""A local server in place of the network, and the command line."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks import (
    datasets,
    sources,
)
from benchmarks.__main__ import THREAD_VARIABLES, main
from tests.benchmarks.samples import ARFF


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(self.server.body) + self.server.withheld)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stand in for GitHub in every test, so that none can reach the network."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.withheld, server.asked = 200, ARFF, 0, []
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sources, "GITHUB", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(datasets, "CACHE", tmp_path / "cache")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    for variable in THREAD_VARIABLES:
        monkeypatch.setenv(variable, "1")

    def run(*args):
        main([*map(str, args), "--out", str(tmp_path / "out")])
        return capsys.readouterr()

    return run
