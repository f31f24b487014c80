"""The names of IBM's fake backends, found without importing its client."""

from importlib.util import find_spec
from pathlib import Path

from qstudy.config.base import Misplaced, nearest


def check_fake_device(name: str, key: str) -> None:
    """Under conda the launcher need not have the client, and the job then names the fault."""
    if (client := find_spec("qiskit_ibm_runtime")) is None or client.origin is None:
        return
    files = Path(client.origin).parent.glob("fake_provider/backends/*/fake_*.py")
    if (names := sorted(file.stem for file in files)) and name not in names:
        raise Misplaced(f"no fake backend {name!r}; {nearest(name, names)}", key)
