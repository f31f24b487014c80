"""Brings one file of a data set from its address or from a folder, and verifies it."""

import gzip
import hashlib
import zlib
from importlib.resources import files
from pathlib import Path

import requests
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt, wait_exponential

from qstudy.config.datasets import Download, is_address
from qstudy.core.files import StrPath, atomic
from qstudy.core.progress import Progress, log
from qstudy.errors import QStudyError

ATTEMPTS, TIMEOUT_SECONDS, CHUNK_BYTES = 4, 60, 1 << 20


def fetch(file: Download, target: StrPath) -> None:
    """`target` appears only once it is whole. For a file on disk it is a link."""
    with atomic(target) as draft:
        if is_address(file.location):
            try:
                _download(file.location, draft)
            except requests.RequestException as error:
                raise QStudyError(
                    f"cannot download {file.location}: {_cause(error)}. {_advice(file)}"
                ) from None
        elif Path(file.location).is_file():
            draft.symlink_to(Path(file.location).resolve())
        else:
            raise QStudyError(f"no file {file.location}. {_advice(file)}")
        _verify(file, draft)


def _advice(file: Download) -> str:
    return (
        f"Fetch {file.official_url} where there is a network, save it as FOLDER/{file.name}, and "
        f"set datasets.{file.dataset}.source to FOLDER in config.yaml"
    )


def _cause(error: BaseException | None) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection; check the server's certificate"
    return "no connection" if isinstance(error, requests.ConnectionError) else type(error).__name__


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in (408, 429)
    return isinstance(error, requests.RequestException)


def _announce_retry(state: RetryCallState) -> None:
    cause = _cause(state.outcome.exception() if state.outcome else None)
    log.info(
        "%s: %s; trying again (%d of %d)", state.args[0], cause, state.attempt_number + 1, ATTEMPTS
    )


@retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(ATTEMPTS),
    wait=wait_exponential(),
    before_sleep=_announce_retry,
    reraise=True,
)
def _download(url: str, path: Path) -> None:
    """A second attempt asks only for the bytes that are missing."""
    done = path.stat().st_size if path.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        length = int(response.headers.get("Content-Length", 0))
        progress = Progress(f"Downloading {path.name}", length)
        log.info("Downloading %s%s", url, f" ({length / 1e6:,.1f} MB)" if length else "")
        with path.open("ab" if response.status_code == 206 else "wb") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                progress.step(f"{file.tell() / 1e6:,.0f} MB", len(chunk))


def _verify(file: Download, path: Path) -> None:
    algorithm, expected = (file.checksum or _checksum_in_mne(file.name)).split(":")
    with path.open("rb") as stream:
        found = hashlib.file_digest(stream, algorithm).hexdigest()
    if found != expected and not (file.unpacked_md5 and _unpacked_md5(path) == file.unpacked_md5):
        raise QStudyError(
            f"{file.location} has the {algorithm} checksum {found}, not {expected}. It is damaged "
            f"or another file. If you trust it, add '{file.name}: {found}' under "
            f"datasets.{file.dataset}.checksums in config.yaml"
        )


def _unpacked_md5(path: Path) -> str | None:
    try:
        with gzip.open(path) as stream:
            return hashlib.file_digest(stream, "md5").hexdigest()
    except gzip.BadGzipFile, EOFError, zlib.error:
        return None


def _checksum_in_mne(name: str) -> str:
    words = files("mne.data").joinpath("eegbci_checksums.txt").read_text().split()
    return f"sha256:{words[words.index(name) + 1]}"
