"""What made a file: the job's settings, the code's revision and the packages' versions."""

import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import qstudy

# By the name that they are imported under; their versions can change a result.
_PACKAGES = {
    **{name: name for name in ("numpy", "scipy", "numba", "torch", "pennylane", "qiskit")},
    **{
        name: name for name in ("transformers", "pandas", "h5py", "mne", "potpourri3d", "pydiffmap")
    },
    **{"sklearn": "scikit-learn", "PIL": "pillow", "umap": "umap-learn"},
    **{"qiskit_aer": "qiskit-aer", "qiskit_ibm_runtime": "qiskit-ibm-runtime"},
}
_version = cache(version)
_job: dict[str, Any] = {}
_imported = [*_PACKAGES]


def note_job(rule: str, code: str, settings: Mapping[str, Any], imports: Iterable[str]) -> None:
    """`imports` are the top-level modules that the job's code names."""
    _job.update(rule=rule, code=code, settings=settings)
    _imported[:] = [module for module in _PACKAGES if module in imports]


def package_versions() -> dict[str, str]:
    """Of the packages that the job loaded. A worker may hold others, from its earlier jobs."""
    loaded = [_PACKAGES[module] for module in _imported if module in sys.modules]
    return {name: _version(name) for name in loaded}


def provenance() -> dict[str, Any]:
    revision = {"qstudy": qstudy.__version__, "commit": _commit()}
    return revision | _job | {"python": platform.python_version(), "versions": package_versions()}


@cache
def _commit() -> str | None:
    """That of a checkout, or the one that pip installed from git. A wheel has none."""
    library = Path(qstudy.__file__).parent.parent
    if library.name == "lib" and (library.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        done = subprocess.run(command, cwd=library, capture_output=True, text=True)
        return done.stdout.strip() or None
    for installed in distributions(name="qstudy", path=[str(library)]):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
