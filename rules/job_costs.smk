# What each job asks of a cluster: threads, memory and time, and whether it shares an allocation.

import math
import shutil

from qstudy import costs
from qstudy.config.data_forms import Extent
from qstudy.costs import Cost

HAS_GPU = shutil.which("nvidia-smi") is not None

workflow.register_resource("qpu", 1)


def sized(cost_of):
    """`mem_mb` and `runtime`, which grow with each attempt."""
    return {
        "mem_mb": lambda wildcards, attempt: cost_of(wildcards).mem_mb(attempt),
        "runtime": lambda wildcards, attempt: cost_of(wildcards).runtime(attempt),
    }


def when_submitting(group):
    """Only a run that submits jobs has groups. For those inside an allocation, see the Snakefile."""
    if workflow.remote_exec:
        return None
    return lambda wildcards: None if workflow.local_exec else group(wildcards)


def packed(stage, cost_of):
    """A study's short jobs of one stage share allocations, of the profile's `runs` jobs each."""

    def group(wildcards):
        if cost_of(wildcards).seconds > costs.SHORT_SECONDS:
            return None
        name = "_".join([stage, *filter(None, [wildcards.get("study")])])
        workflow.parent_groupids[name] = "runs"
        return name

    return when_submitting(group)


SUMMARY = when_submitting(lambda wildcards: f"summary_{wildcards.study}")


def small(wildcards):
    return Cost()


def size_of(wildcards):
    return int(wildcards.qubits), int(wildcards.layers)


def conversion_cost(wildcards):
    return costs.conversion(DATASETS[wildcards.dataset].extent)


def embedding_cost(wildcards):
    return costs.embedding(DATASETS[wildcards.dataset].extent)


def feature_cost(wildcards):
    study = STUDIES[wildcards.study]
    rows, values = DATASETS[study.dataset].extent
    is_learnt = getattr(study, "front_end", None) == "pretrained"
    return costs.features(Extent(rows, 64 if is_learnt else values), study.features["reducer"])


def tracing_cost(wildcards):
    """PennyLane checks the trace."""
    megabytes, seconds = costs.simulation(*size_of(wildcards), rows=100)
    return Cost(2 * megabytes, seconds)


def audit_cost(wildcards):
    study, count = STUDIES[wildcards.study], len(study_circuits(wildcards))
    return costs.simulation(max(study.qubits), max(study.layers), rows=3 * count)


def front_end_cost(wildcards):
    study = FRONT_ENDS[wildcards.front_end]
    extent = DATASETS[study.dataset].extent
    return costs.training(front_end_job(study), extent, study.split.limits.train, 0, 0)


def training_cost(wildcards):
    study, job = STUDIES[wildcards.study], job_of_run(wildcards)
    if job.model.kind == "cnn":  # it copies the front end
        return Cost()
    extent = DATASETS[study.dataset].extent
    return costs.training(job, extent, study.split.limits.train, *size_of(wildcards))


def metrics_cost(wildcards):
    return costs.metrics(STUDIES[wildcards.study], *size_of(wildcards))


def gradients_cost(wildcards):
    study = STUDIES[wildcards.study]
    return costs.simulation(*size_of(wildcards), rows=4 * study.draws * study.rows)


def entanglement_cost(wildcards):
    return costs.entanglement(*size_of(wildcards), 2 * STUDIES[wildcards.study].measured_rows)


def rehearsal_cost(wildcards):
    study, runs = STUDIES[wildcards.study], run_count(wildcards.study)
    return costs.rehearsal(max(study.qubits), 10 * runs * study.rows_per_class * study.shots)


def analysis_cost(wildcards):
    return costs.simulation(*size_of(wildcards), 10 * STUDIES[wildcards.study].rows_per_class)


@cache
def run_count(study):
    return len(SETTINGS.runs(study))


def summary_cost(wildcards):
    """A record takes up to a megabyte in memory."""
    runs = run_count(wildcards.study)
    return Cost(runs, runs / 100)


def cloud_size(wildcards):
    cloud = DATASETS[wildcards.dataset]
    if hasattr(cloud, "path"):
        return math.ceil(cloud.path.stat().st_size / 24)
    return getattr(cloud, "points", None) or cloud.extent.rows


def manifold_cost(wildcards):
    return costs.manifold(wildcards.model, cloud_size(wildcards))


def manifold_threads(wildcards):
    """A cloud of one patch takes a second or two on one."""
    return 1 if getattr(DATASETS[wildcards.dataset], "points", 10**6) <= 3000 else 8


def cnn_threads(study):
    """On a GPU, the cores that a job claims keep the jobs that share it few."""
    on_gpu = study.device == "cuda" or (study.device == "auto" and HAS_GPU)
    return 4 if on_gpu or DATASETS[study.dataset].extent.values > 50_000 else 1


def training_threads(wildcards):
    """Small images and circuits gain little from a second thread."""
    study = STUDIES[wildcards.study]
    if model_of(wildcards).circuit and 14 <= int(wildcards.qubits) <= costs.MAX_WIRES:
        return 4
    return cnn_threads(study) if study.front_end == "joint" else 1
