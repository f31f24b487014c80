"""Each file in envs/ holds what its rules import, no more, at the pinned versions."""

import re
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.utils import canonicalize_name
from qstudy.core.code_hash import imported_files, packages_of
from workflows import ROOT

RULES = "".join(path.read_text() for path in sorted((ROOT / "rules").glob("*.smk")))
STEPS = {*re.findall(r'envs/(\w+)\.yaml".*?steps\.run\("(\w+)"', RULES, re.S)}
SCRIPTS = {(env, step.replace("train_front_end", "train_model") + ".py") for env, step in STEPS}
SCRIPTS.add(("circuits", "copy_run.py"))  # train_model's, for a run that equals another
DISTRIBUTIONS = packages_distributions()
# Loaded by name, by us or by a library.
IMPLIED = {
    "numba": {"llvmlite"},
    "pennylane": {"pennylane-lightning"},
    "qstudy/manifold/peers.py": {"umap-learn", "pydiffmap", "potpourri3d"},
    "qstudy/data/tables.py": {"pyarrow"},
    "qstudy/report/results.py": {"pyarrow"},
}


def needed_by(script):
    packages = set()
    for file in imported_files(script):
        for name in packages_of([file]):
            packages |= {*map(canonicalize_name, DISTRIBUTIONS[name]), *IMPLIED.get(name, ())}
        packages |= IMPLIED.get(file.as_posix().partition("/lib/")[2], set())
    return packages


@pytest.mark.parametrize("path", sorted((ROOT / "envs").iterdir()), ids=lambda path: path.name)
def test_an_environment(path):
    settings = yaml.safe_load(path.read_text())
    assert settings["channels"] == ["conda-forge"]
    pins = settings["dependencies"][-1]["pip"]
    assert set(pins) <= set((ROOT / "requirements.txt").read_text().split())
    scripts = [ROOT / "workflow_scripts" / script for own, script in SCRIPTS if own == path.stem]
    needed = set().union(*map(needed_by, scripts))
    assert {canonicalize_name(pin.partition("==")[0]) for pin in pins} == needed


def test_every_script_has_an_environment():
    scripts = [path.name for path in (ROOT / "workflow_scripts").glob("*.py")]
    assert sorted(script for _, script in SCRIPTS) == sorted(scripts)


def test_an_import_deep_in_the_library_is_seen(tmp_path):
    (script := tmp_path / "job.py").write_text("def f():\n    import qstudy.core.devices")
    assert needed_by(script) == {"torch"}
