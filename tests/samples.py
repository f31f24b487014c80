"""Real samples in the official formats, which are not part of the repository, and a server."""

import hashlib
import os
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

DEBIAN_FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def sample_folder(kind):
    if kind == "fashion_mnist":
        if not DEBIAN_FASHION_MNIST.is_dir():
            pytest.skip("needs Debian's package dataset-fashion-mnist")
        return DEBIAN_FASHION_MNIST
    folder = Path(os.environ.get("QSTUDY_TEST_DATA", "/nonexistent"), kind)
    if not folder.is_dir():
        pytest.skip(f"needs real samples in $QSTUDY_TEST_DATA/{kind}")
    return folder


def sample_files(kind):
    return {path.name: path for path in sample_folder(kind).iterdir()}


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, handler=Quiet):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
