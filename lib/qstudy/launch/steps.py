"""What the rules call. Each function takes the name of a step, and looks it up in the plan."""

import atexit
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from snakemake.logging import logger
from snakemake.shell import shell
from snakemake.utils import update_config

import qstudy
from qstudy.config.validation import PREFIX, read_config
from qstudy.core import digests, secrets
from qstudy.core.job import Job
from qstudy.errors import QStudyError
from qstudy.launch import private, workers
from qstudy.launch.freshness import Stamps, code_of
from qstudy.launch.terminal import Terminal
from qstudy.report.index import finding_of, write_index
from qstudy.studies.config import validate
from qstudy.studies.costs import SHORT_SECONDS, allocation_minutes
from qstudy.studies.plan import Plan
from qstudy.studies.step import Step

DIGESTS = Path(".snakemake/qstudy_digests.json")
LEAST_SECONDS = 2  # of a job, on the scale of the estimates in costs.py
Wildcards = Mapping[str, str]


@contextmanager
def exiting_on_faults() -> Iterator[None]:
    """Snakemake would show a traceback."""
    try:
        yield
    except QStudyError as error:
        print(error, file=sys.stderr)
        sys.exit(1)


def _read_configuration(workflow: Any) -> dict[str, Any]:
    """As `configfile:` does, but keeping words such as `no` as they were typed."""
    files, values, is_replaced = private.command_line_config(workflow)
    own = Path("config.yaml")
    config: dict[str, Any] = {}
    for path in [own, *files] if not files or (own.exists() and not is_replaced) else files:
        update_config(config, read_config(path))
    update_config(config, values)
    return config


class Steps:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        """`config` is Snakemake's, which holds a module's own or what the command line gives."""
        secrets.withhold()
        # Slurm's plugin names the default partition that sinfo shows it, and NERSC picks the
        # partition from the QOS. With none shown, a job that names no partition is left to Slurm.
        os.environ["SINFO_PARTITION"] = "none-for-qstudy"
        self._workflow, self.is_module = workflow, private.is_module(workflow)
        given = config if self.is_module and config else _read_configuration(workflow)
        self.plan, self._prefixed = Plan(validate(given)), private.prefixer(workflow)
        self._stamps = Stamps(Path(self._prefixed("results/_made")))
        self._steps: dict[str, Step] = {}  # by output
        self._minutes: dict[str, int] = {}  # of the jobs that share an allocation, by output
        self._workers, self._terminal = workers.Workers(), None
        atexit.register(self._workers.close)
        digests.load(DIGESTS)
        if workflow.is_main_process:
            atexit.register(digests.save, DIGESTS.resolve())
        if not self.is_module and (handler := private.terminal_handler(workflow)):
            self._terminal = Terminal(self.list_findings)
            handler.filters.insert(0, self._terminal)

    def inputs(self, name: str) -> Callable[[Wildcards], Mapping[str, Any]]:
        """Also marks the job as one to run, unless its result is current."""

        def files(wildcards: Wildcards) -> Mapping[str, Any]:
            step = self._step(name, wildcards)
            self._steps[output := self._prefixed(step.output)] = step
            if self._workflow.is_main_process and not (
                step.is_kept or self._stamps.is_current(step)
            ):
                private.force(self._workflow, output)
            return step.inputs

        return files

    def threads(self, name: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._step(name, wildcards).threads

    def resources(self, name: str) -> dict[str, Callable[[Wildcards, int], int]]:
        """Memory and time, which grow with each attempt."""

        def mem_mb(wildcards: Wildcards, attempt: int) -> int:
            return self._step(name, wildcards).cost.mem_mb(attempt)

        def runtime(wildcards: Wildcards, attempt: int) -> int:
            step = self._step(name, wildcards)
            alone = allocation_minutes([step.cost])
            return self._minutes.get(self._prefixed(step.output), alone) << (attempt - 1)

        return {"mem_mb": mem_mb, "runtime": runtime}

    def group(self, name: str) -> Callable[[Wildcards], str | None] | None:
        """On a cluster, a study's short jobs of one stage share allocations."""

        def group(wildcards: Wildcards) -> str | None:
            step = self._step(name, wildcards)
            if self._workflow.local_exec or not step.stage:
                return None
            own = "_".join(filter(None, [step.stage, wildcards.get("study")]))
            if step.stage == "summary":
                return own
            private.pack(self._workflow, own, "runs")
            return own if step.cost.seconds <= SHORT_SECONDS else None

        return None if self._workflow.remote_exec else group

    def run(self, name: str, rule: Mapping[str, Any]) -> None:
        """`rule` is `locals()` of a rule's `run:` block."""
        step = self._step(name, rule["wildcards"])
        code, stamp = code_of(step), self._stamps.begin(step)
        # Through JSON, Snakemake's own types of string and list become plain ones.
        files = json.loads(
            json.dumps({side: dict(rule[side].items()) for side in ("input", "output")})
        )
        job = Job(
            rule=str(rule["rule"]),
            script=str(step.script_path),
            **files,
            settings=step.settings,
            threads=rule["threads"],
            log=str(rule["log"][0]),
            code=code.digest,
            imports=code.imports,
        )
        tokens = secrets.withheld(step.service) if step.service else {}
        if rule["conda_env"]:
            self._run_in_environment(job, tokens, rule)
        else:
            self._workers.run(job, self._show, tokens)
        self._stamps.finish(step, stamp)

    def finish_rules(self) -> None:
        """Call it after the last rule but the studies' own."""
        folders = [Path(qstudy.SNAKEFILE).resolve().parent, Path(qstudy.__file__).resolve().parent]
        rules = private.own_rules(self._workflow, folders)
        if taken := self.plan.studies.keys() & {rule.name for rule in self._workflow.rules}:
            raise QStudyError(
                f"{PREFIX} studies.{min(taken)}: a rule has that name; choose another"
            )
        for rule in rules:
            private.run_in_a_thread(rule)
        # Inside an allocation, Slurm's plugin would start srun and another Snakemake for each job.
        if self._workflow.remote_exec:
            self._workflow.localrules(*(rule.name for rule in rules))

    def start(self) -> None:
        awaited = {output: map(self._prefixed, own.after) for output, own in self._steps.items()}
        private.hold_back(self._workflow, awaited)
        self._time_packs()
        if self._terminal:
            seconds = {output: own.cost.seconds for output, own in self._steps.items()}
            jobs = private.planned_jobs(self._workflow).items()
            self._terminal.start({n: LEAST_SECONDS + seconds.get(o, 0) for n, o in jobs})

    def list_findings(self, logs: Iterable[str] = ()) -> None:
        """The index is no rule's output, since it must not make a study run."""
        if self._terminal:
            self._terminal.end()
        pages, lines = private.outputs_named(self._workflow, "page"), []
        outdated = {page.parent.name for page, is_current in pages.items() if not is_current}
        for page in sorted(page.resolve() for page in pages if page.parent.name not in outdated):
            lines += [f"{page.parent.name}: {finding_of(page.parent)}", f"  Report: {page}"]
        if pages:
            index = next(iter(pages)).resolve().parent.with_name("index.html")
            kinds = {name: study.settings.kind for name, study in self.plan.studies.items()}
            write_index(index, {name: kinds[name] for name in kinds if name not in outdated})
            lines += [f"Index: {index}"] if lines else []
        if outdated:
            lines.append(f"Not finished: {', '.join(sorted(outdated))}")
        if self._terminal:
            lines += [f"Snakemake's log: {path}" for path in logs]
        if lines:
            print(*lines, sep="\n", file=sys.stderr)

    def _time_packs(self) -> None:
        """Snakemake adds up the whole minutes of a pack's jobs, so one of them asks for all."""
        is_warm = not private.uses_conda(self._workflow)
        for pack in private.packs(self._workflow):
            if outputs := [output for output in pack if output in self._steps]:
                costs = [self._steps[output].cost for output in outputs]
                self._minutes |= dict.fromkeys(outputs, 0)
                self._minutes[outputs[0]] = allocation_minutes(costs, is_warm)
        private.forget_resources(self._workflow)

    def _step(self, name: str, wildcards: Wildcards) -> Step:
        return self.plan.step(name, **dict(wildcards.items()))

    def _show(self, message: str, is_progress: bool) -> None:
        if self._terminal:
            self._terminal.show(message, is_progress)
        else:
            logger.info(message)

    def _run_in_environment(
        self, job: Job, tokens: dict[str, str], rule: Mapping[str, Any]
    ) -> None:
        with NamedTemporaryFile("w", suffix=".json") as request:
            request.write(json.dumps(asdict(job)))
            request.flush()
            replies = shell(
                "python {arguments:q}",
                arguments=[*workers.ARGUMENTS, request.name],
                iterable=True,
                additional_envvars=workers.variables(job.threads) | tokens,
                **{
                    key: rule[key]
                    for key in ("conda_env", "conda_base_path", "threads", "resources")
                },
            )
            if not workers.follow(replies, self._show):
                raise workers.JobFailed("its process ended early")
            list(replies)  # until the process has ended
