# Reads the configuration and makes its plan. A rule names its files here, and asks `steps` for the
# rest: a job's inputs, settings, script and cost are in lib/qstudy/studies/.

import sys
from pathlib import Path

ROOT = Path(workflow.current_basedir.join("..").get_path_or_uri(secret_free=True)).resolve()
if (ROOT / "lib").is_dir():  # a checkout; in an installed package, ROOT is qstudy/workflow
    sys.path.insert(0, str(ROOT / "lib"))

from qstudy.launch.steps import Steps, exiting_on_faults
from qstudy.studies import run_key
from qstudy.studies.paths import *
from qstudy.studies.plan import one_of

with exiting_on_faults():
    steps = Steps(workflow, config)
PLAN = steps.plan


wildcard_constraints:
    study=one_of(PLAN.studies),
    dataset=one_of(PLAN.config.all_datasets),
    ending=r"(?:\.targets)?",
    model=r"[A-Za-z][A-Za-z0-9_-]*",
    qubits=r"\d+",
    layers=r"\d+",
    precision="float32|float64",
    key=run_key.RUN_PATTERN,
    cloud_key=run_key.CLOUD_RUN_PATTERN,
    features=run_key.FEATURES_PATTERN,
    repeat=r"seed\d+(?:/fold\d+)?",
    figure=r"\w+",
