# A hash of the code that each job runs. An edit to any other code does not rerun it.

import json
import pickle
import tempfile

from qstudy.core.code_hash import code_hash
from qstudy.config.circuits import UserCircuit
from qstudy.config.models import FITTED


def script_hash(rule, *unused, but=""):
    return code_hash(ROOT / "workflow_scripts" / f"{rule}.py", *unused, but=but)


def code(rule):
    return lambda wildcards: script_hash(rule)


def conversion_code(wildcards):
    reader = DATASETS[wildcards.dataset].reader
    return script_hash("load_dataset", "data.formats.*", but=f"data.formats.{reader}")


def feature_code(wildcards):
    is_linear = STUDIES[wildcards.study].features["reducer"] == "pca"
    return script_hash("extract_features", *["manifold.*"] * is_linear)


def tracing_code(wildcards):
    circuit = CIRCUITS[wildcards.model]
    if isinstance(circuit, UserCircuit):
        return f"{script_hash('trace_circuit', 'circuits.builtin.*')}-{code_hash(circuit.file)}"
    own = f"circuits.builtin.{circuit.module}"
    return script_hash("trace_circuit", "circuits.builtin.*", "tracing.from_q*", but=own)


def front_end_code(wildcards):
    unused = "manifold.*", "training.fitted*", "simulator.*", "tracing.on_pennylane*"
    return script_hash("train_front_end", *unused)


def training_code(wildcards):
    job = job_of_run(wildcards)
    unused = ["manifold.*", "training.frozen*"]
    unused += ["training.networks*" if job.model.kind in FITTED else "training.fitted*"]
    unused += ["simulator.*"] * (not job.model.circuit)
    unused += ["tracing.on_pennylane*"] * (job.simulator == "qstudy")
    return script_hash("train_model", *unused)


def figure_code(wildcards):
    return script_hash("plot_figure")


RUN_SCRIPT = """
import pickle, runpy, sys
class Named(dict):
    __getattr__ = dict.__getitem__
rule, parts = pickle.loads(bytes.fromhex(sys.stdin.read()))
snakemake = Named({name: Named(part) for name, part in parts.items()}, rule=rule)
runpy.run_path(sys.argv[1], {"snakemake": snakemake})
"""


def script_with_tokens(script, tokens, job):
    """As `script:`, which cannot give one job variables of its own. `job` is the rule's locals()."""
    parts = {name: dict(job[name].items()) for name in ("params", "wildcards")}
    for name in ("input", "output", "log"):
        parts[name] = json.loads(json.dumps(dict(job[name].items())))  # as plain strings
        parts[name] |= enumerate(map(str, job[name]))
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(pickle.dumps((job["rule"], parts)).hex())
        file.flush()
        shell(
            "{python:q} -c {RUN_SCRIPT:q} {script:q} < {file.name:q}",
            python="python" if job["conda_env"] else sys.executable,
            script=str(ROOT / script),
            additional_envvars=tokens,
            **{name: job[name] for name in ("conda_env", "threads", "resources")},
        )


def ibm_tokens(wildcards):
    return {} if STUDIES[wildcards.study].is_simulated else withheld("ibm")


def pending_usage(wildcards):
    """It changes whenever collect_jobs ends with usage that IBM has not settled."""
    marker = Path(LEDGER, f"{wildcards.study}.pending")
    return marker.read_text() if marker.exists() else ""
