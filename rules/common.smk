# Makes lib/ importable, here and in every job, and checks config.yaml's syntax.

import shlex
import sys
from pathlib import Path

ROOT = Path(workflow.current_basedir.join("..").get_path_or_uri(secret_free=True)).resolve()
sys.path.insert(0, str(ROOT / "lib"))
# Snakemake drops PYTHONPATH for conda rules. A prefix replaces its strict mode, so repeat that.
# With glibc's own thresholds, page faults take two thirds of a CNN's step on large images.
shell.prefix(
    f"set -euo pipefail; export PYTHONPATH={shlex.quote(str(ROOT / 'lib'))} "
    f"MALLOC_MMAP_THRESHOLD_={256 << 20} MALLOC_TRIM_THRESHOLD_={1 << 30}; "
)

from qstudy.code_hash import code_hash
from qstudy.config.loading import check_study_names, check_yaml, validate
from qstudy.errors import QStudyError


def or_exit(check, *arguments):
    try:
        return check(*arguments)
    except QStudyError as error:
        print(error, file=sys.stderr)
        sys.exit(1)


def code(rule):
    return code_hash(ROOT / "workflow_scripts" / f"{rule}.py")


for path in [*Path().glob("config.yaml"), *workflow.overwrite_configfiles] or ["config.yaml"]:
    or_exit(check_yaml, path)
