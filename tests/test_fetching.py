"""Downloads, against a server on this machine."""

import gzip
import logging
import socket
import tarfile

import pytest
from qstudy.config.datasets import parse_dataset
from qstudy.core import progress
from qstudy.data import fetching
from qstudy.errors import QStudyError
from samples import Quiet, sample_folder, serving, sha256

NAME, CONTENT = "SST-2.zip", bytes(range(256)) * 10_000


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(fetching._download.retry, "sleep", lambda _: None)


@pytest.fixture
def mirror(tmp_path):
    (folder := tmp_path / "mirror").mkdir()
    (folder / NAME).write_bytes(CONTENT)
    return folder


def fetch(mirror, source, checksum=None):
    checksums = {NAME: checksum or sha256(mirror / NAME)}
    dataset = parse_dataset({"kind": "sst2", "source": str(source), "checksums": checksums})
    fetching.fetch(*dataset.downloads("mine"), target := mirror.with_name("out") / NAME)
    return target


def left_behind(mirror):
    return list(mirror.with_name("out").iterdir())


def scripted(*answers):
    """A handler that gives these answers, then repeats the last; and the ranges it was asked."""
    ranges = []

    class Handler(Quiet):
        def do_GET(self):
            answer = answers[min(len(ranges), len(answers) - 1)]
            ranges.append(self.headers["Range"])
            if isinstance(answer, int):
                return self.send_error(answer)
            start = int(ranges[-1][6:-1]) if answer == "rest" else 0
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(CONTENT) - start)
            self.end_headers()
            self.wfile.write(CONTENT[: len(CONTENT) // 2] if answer == "half" else CONTENT[start:])

    return Handler, ranges


def test_a_download_shows_progress(mirror, monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_PROGRESS_LINES", 0)
    with serving(mirror) as url, caplog.at_level(logging.INFO, "qstudy"):
        assert fetch(mirror, url + "/").read_bytes() == CONTENT
    assert "Downloading SST-2.zip: 2 MB" in caplog.text


@pytest.mark.parametrize("last", ["rest", "whole"])
def test_a_broken_download_goes_on_whether_or_not_the_server_has_ranges(mirror, last):
    handler, ranges = scripted(503, "half", last)
    with serving(mirror, handler) as url:
        assert fetch(mirror, url).read_bytes() == CONTENT
    assert ranges == [None, None, f"bytes={fetching.CHUNK_BYTES}-"]


@pytest.mark.parametrize(
    ("answer", "message", "attempts"),
    [("half", "the transfer was cut short", 4), (404, "the server answered 404", 1)],
)
def test_a_failed_download_leaves_nothing(mirror, answer, message, attempts):
    handler, ranges = scripted(answer)
    with serving(mirror, handler) as url, pytest.raises(QStudyError, match=message):
        fetch(mirror, url)
    assert (len(ranges), left_behind(mirror)) == (attempts, [])


def test_a_wrong_checksum_leaves_nothing(mirror):
    with serving(mirror) as url, pytest.raises(QStudyError) as caught:
        fetch(mirror, url, "0" * 64)
    assert f"'{NAME}: {sha256(mirror / NAME)}' under datasets.mine.checksums" in str(caught.value)
    assert left_behind(mirror) == []


def test_with_no_network_the_message_says_what_to_do(mirror):
    with socket.socket() as deaf, pytest.raises(QStudyError) as caught:
        deaf.bind(("127.0.0.1", 0))
        fetch(mirror, f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "no connection. Fetch https://dl.fbaipublicfiles.com/glue/" in str(caught.value)
    assert "set datasets.mine.source to FOLDER" in str(caught.value)


def test_a_copy_on_disk_is_verified_and_linked(mirror):
    assert (
        fetch(mirror, mirror).resolve() == fetch(mirror, mirror / NAME).resolve() == mirror / NAME
    )
    with pytest.raises(QStudyError, match="has the md5 checksum"):
        fetch(mirror, mirror, "AB" * 16)
    with pytest.raises(QStudyError, match=r"no file .*elsewhere/SST-2\.zip"):
        fetch(mirror, mirror / "elsewhere")


@pytest.mark.parametrize("kind", ["mnist", "fashion_mnist"])
def test_the_official_sums_accept_a_copy_that_was_compressed_anew(kind, tmp_path):
    files = parse_dataset({"kind": kind, "source": str(sample_folder(kind))}).downloads(kind)
    for file in files:
        fetching.fetch(file, tmp_path / file.name)
    (other := tmp_path / "other.gz").write_bytes(gzip.compress(b"other"))
    with pytest.raises(QStudyError, match="damaged or another file"):
        fetching.fetch(files[0]._replace(location=str(other)), tmp_path / "refused")
    assert len(files) == 4


def test_eeg_files_are_checked_against_the_sums_in_mne(tmp_path):
    with tarfile.open(next(sample_folder("eeg").iterdir())) as archive:
        archive.extractall(tmp_path, filter="data")
    first, second, *_ = parse_dataset({"kind": "eeg", "source": str(tmp_path)}).downloads("eeg")
    fetching.fetch(first, tmp_path / "right")
    with pytest.raises(QStudyError, match="not 3d161f88e1c00632585287d2ce584c2bc0f08862"):
        fetching.fetch(first._replace(location=second.location), tmp_path / "wrong")
