"""Keeps tokens out of the environment that jobs inherit.

Slurm's plugin exports the whole environment to each job, which prints it under `--verbose`, and
users' own code runs in jobs too.
"""

import os
from typing import Literal

Service = Literal["ibm", "huggingface"]

# By how their names start. IBM's include the instance's CRN, which holds the account's id.
_VARIABLES: dict[Service, tuple[str, ...]] = {
    "ibm": ("QISKIT_IBM_",),
    "huggingface": ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"),
}
_withheld: dict[str, str] = {}


def withhold() -> None:
    """Move the variables out of `os.environ`. Call it before any process is started."""
    for prefixes in _VARIABLES.values():
        for name in [name for name in os.environ if name.startswith(prefixes)]:
            _withheld[name] = os.environ.pop(name)


def withheld(service: Service = "ibm") -> dict[str, str]:
    """The variables to add to the environment of a local job that calls `service`.

    >>> withheld("huggingface").get("QISKIT_IBM_TOKEN") is None
    True
    """
    prefixes = _VARIABLES[service]
    return {name: value for name, value in _withheld.items() if name.startswith(prefixes)}
