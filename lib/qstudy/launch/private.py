"""All that we use of Snakemake beyond its documented interface, whose version is bounded."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod


def is_module(workflow: Any) -> bool:
    return not workflow.modifier.is_main_snakefile()


def command_line_config(workflow: Any) -> tuple[list[Path], dict[str, Any], bool]:
    """What --configfile and --config give, and whether --replace-workflow-config is set."""
    given = workflow.config_settings
    return list(given.configfiles), dict(given.config), given.replace_workflow_config


def prefixer(workflow: Any) -> Any:
    """A function that puts a module's `prefix` before a path."""
    modifier = workflow.modifier.path_modifier
    return lambda path: str(modifier.replace_prefix(path, "output"))


def force(workflow: Any, output: str) -> None:
    """As --forcerun, while the jobs are being planned, and without making the file a target."""
    workflow.dag.forcefiles.add(output)


def own_rules(workflow: Any, folders: list[Path]) -> list[Any]:
    return [r for r in workflow.rules if any(str(own) in str(r.basedir) for own in folders)]


def run_in_a_thread(rule: Any) -> None:
    """Snakemake starts itself anew for each job of a `run:` rule, unless the rule has a command.

    --force-use-threads would do the same, but to a user's own rules too, and not in a Slurm pack.
    """
    if rule.is_run:
        rule.shellcmd = "(in a qstudy worker)"


def pack(workflow: Any, group: str, parent: str) -> None:
    """Let a profile's `group-components` for `parent` apply to this group."""
    workflow.parent_groupids[group] = parent


def hold_back(workflow: Any, waiting: Mapping[str, Iterable[str]]) -> None:
    """Let jobs wait for others, each named by its first output, once all are planned.

    As an input, even an `ancient` one, the awaited file would rerun them whenever it is missing.
    """
    dag = workflow.dag
    jobs = {str(job.output[0]): job for job in dag.needrun_jobs() if job.output}
    for output, job in jobs.items():
        for first in filter(None, map(jobs.get, waiting.get(output, ()))):
            dag.depending[first][job] = set()
            dag._n_until_ready[job] += 1
            dag.ready_jobs.difference_update([job, dag.get_job_group(job)])


def packs(workflow: Any) -> list[list[str]]:
    """The first outputs of the jobs that share each allocation."""
    return [[str(job.output[0]) for job in group] for group in _groups(workflow)]


def forget_resources(workflow: Any) -> None:
    """Snakemake then asks again for those of the jobs that share allocations."""
    for group in _groups(workflow):
        group.attempt = group.attempt


def _groups(workflow: Any) -> set[Any]:
    return set(map(workflow.dag.get_job_group, workflow.dag.needrun_jobs())) - {None}


def uses_conda(workflow: Any) -> bool:
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def terminal_handler(workflow: Any) -> logging.Handler | None:
    """Snakemake's own, unless the user has chosen what the terminal shows."""
    shown = workflow.output_settings
    if shown.dryrun or shown.verbose or shown.quiet or shown.printshellcmds or shown.debug_dag:
        return None
    if not workflow.is_main_process:
        return None
    return next((own for own in logger.handlers if own.name == "DefaultStreamHandler"), None)


def planned_jobs(workflow: Any) -> dict[int, str]:
    """The first output of each job that is to run, by the job's number."""
    return {job.jobid: str(job.output[0]) for job in workflow.dag.needrun_jobs() if job.output}


def outputs_named(workflow: Any, name: str) -> dict[Path, bool]:
    """Each output of this name among the jobs, and whether it is now up to date."""
    dag = workflow.dag
    jobs = [job for job in dag.jobs if name in job.output.keys()]  # noqa: SIM118
    return {Path(job.output[name]): dag.finished(job) or not dag.needrun(job) for job in jobs}
