"""The connection to IBM. No message that leaves it holds a token."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from qiskit.providers.exceptions import QiskitBackendNotFoundError
from qiskit_ibm_runtime import IBMBackend, QiskitRuntimeService
from qiskit_ibm_runtime.accounts import AccountNotFoundError
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.exceptions import IBMNotAuthorizedError
from urllib3 import Retry

from qstudy.errors import QStudyError

TOO_MANY_REQUESTS = 429


@contextmanager
def connected(instance: str | None) -> Iterator[QiskitRuntimeService]:
    """The service, for the saved account or the one in the environment."""
    saved = [account.get("token") for account in QiskitRuntimeService.saved_accounts().values()]
    tokens = [token.strip() for token in [os.environ.get("QISKIT_IBM_TOKEN"), *saved] if token]
    make_record = logging.getLogRecordFactory()

    def hidden(text: str) -> str:
        for token in filter(None, tokens):
            text = text.replace(token, "<token>")
        return text

    def make_clean_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = make_record(*arguments, **keywords)
        record.msg, record.args, record.exc_info = hidden(record.getMessage()), (), None
        return record

    logging.setLogRecordFactory(make_clean_record)
    try:
        # Without a named instance, the client would otherwise fall back on one that costs money.
        yield QiskitRuntimeService(instance=instance, plans_preference=["open"])
    except AccountNotFoundError:
        raise QStudyError(
            "no IBM account: set QISKIT_IBM_TOKEN to an IBM Cloud API key, or save one with "
            "QiskitRuntimeService.save_account"
        ) from None
    except Exception as error:
        cause = "" if isinstance(error, QStudyError) else f"{type(error).__name__}: "
        raise QStudyError(hidden(f"{cause}{error}")) from None
    finally:
        logging.setLogRecordFactory(make_record)


def real_backend(service: QiskitRuntimeService, name: str, wires: int) -> IBMBackend:
    try:
        return service.least_busy(wires) if name == "least_busy" else service.backend(name)
    except QiskitBackendNotFoundError:
        offered = ", ".join(f"{one.name} ({one.num_qubits})" for one in service.backends())
        wanted = f"with {wires} qubits is online" if name == "least_busy" else f"is named {name}"
        raise QStudyError(f"no device {wanted}; the account has: {offered}") from None


def stop_repeating_submissions(backend: IBMBackend) -> None:
    """After a 5xx reply the client posts a job again, though IBM may have taken it. urllib3's own
    rule repeats only reads. The client has no option for this, so the names are private."""
    with suppress(AttributeError):  # copies are then still found, cancelled and counted
        for adapter in backend._api_client._session.adapters.values():
            own = adapter.max_retries
            adapter.max_retries = Retry(
                own.total,
                own.connect,
                backoff_factor=own.backoff_factor,
                status_forcelist=own.status_forcelist,
            )


def http_status(error: BaseException | None) -> int | None:
    """That of the reply behind one of the client's errors."""
    while error is not None:
        if isinstance(error, RequestsApiError):
            return error.status_code
        if isinstance(error, IBMNotAuthorizedError):
            return 401
        error = error.__context__
    return None


def is_refusal(error: BaseException) -> bool:
    """IBM said no, and would again."""
    status = http_status(error) or 0
    return 400 <= status < 500 and status not in (408, TOO_MANY_REQUESTS)
