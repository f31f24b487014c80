# Makes qstudy importable, here and in every job, and checks config.yaml's syntax.

import gc
import os
import shlex
import sys
from pathlib import Path

gc.set_threshold(200_000)  # searching for garbage takes a fifth of the time to plan a study

ROOT = Path(workflow.current_basedir.join("..").get_path_or_uri(secret_free=True)).resolve()
# In an installed package, this folder is qstudy/workflow.
IS_CHECKOUT = (ROOT / "lib").is_dir()
LIBRARY = ROOT / "lib" if IS_CHECKOUT else ROOT.parent.parent
# With glibc's own thresholds, page faults take two thirds of a CNN's step on large images.
VARIABLES = {"MALLOC_MMAP_THRESHOLD_": 256 << 20, "MALLOC_TRIM_THRESHOLD_": 1 << 30}
if IS_CHECKOUT:
    sys.path.insert(0, str(LIBRARY))
    VARIABLES["PYTHONPATH"] = LIBRARY
if not os.access(LIBRARY / "qstudy", os.W_OK) and "NUMBA_CACHE_DIR" not in os.environ:
    VARIABLES["NUMBA_CACHE_DIR"] = Path(".snakemake/numba").resolve()
# Snakemake drops PYTHONPATH for conda rules. A prefix replaces its strict mode, so repeat that.
EXPORTS = shlex.join(f"{name}={value}" for name, value in VARIABLES.items())
shell.prefix(f"set -euo pipefail; export {EXPORTS}; ")

from qstudy.config.validation import check_study_names, read_config, validate
from qstudy.core.secrets import withheld, withhold
from qstudy.errors import QStudyError

withhold()
# Slurm's plugin names the default partition that sinfo shows it, and NERSC picks the partition from
# the QOS. With none shown, a job that names no partition is left to Slurm.
os.environ.update(SINFO_PARTITION="none-for-qstudy")


def or_exit(check, *arguments):
    try:
        return check(*arguments)
    except QStudyError as error:
        print(error, file=sys.stderr)
        sys.exit(1)


IS_MODULE = not workflow.modifier.is_main_snakefile()
if not IS_MODULE:
    for path in [*Path().glob("config.yaml"), *workflow.overwrite_configfiles] or ["config.yaml"]:
        or_exit(read_config, path)
