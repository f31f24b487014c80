"""Which weights each run has on a real device: those that were paid for, until the user asks for
others. Retraining, even a change in round-off, must not buy new jobs by itself."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from qstudy.config.hardware import Hardware
from qstudy.core.progress import log
from qstudy.core.records import read_record
from qstudy.errors import ChangedFileError, QStudyError
from qstudy.hardware.ledger import Entry, Ledger, job_name, may_be_sent
from qstudy.hardware.snapshots import ANALYSIS, Snapshot, Snapshots
from qstudy.hardware.trained import MODEL_FILES, Trained, load_trained
from qstudy.hardware.workload import Workload, split_into_jobs


@dataclass(frozen=True)
class Plan:
    """That of one run."""

    folder: Path  # of the model as it is trained now
    snapshot: Snapshot
    tags: list[str]
    unsent: dict[str, Workload]  # by tag
    is_retrained: bool  # since the snapshot, whose weights the jobs have

    def save(self) -> None:
        self.snapshot.save(self.tags, [self.folder / name for name in MODEL_FILES])


def plan_runs(
    name: str, study: Hardware, folders: Mapping[str, Path], results: Path, ledger: Ledger
) -> list[Plan]:
    """`folders` has each run's trained model, and `results` is the hardware study's own folder."""
    planner = _Planner(name, study, ledger)
    models = {run: load_trained(folder, study.rows_per_class) for run, folder in folders.items()}
    for run, folder in folders.items():
        planner.adopt_model(run, folder, models[run])
    planner.adopt_analyses(results / "runs")
    plans, refusals = [], []
    for run, folder in folders.items():
        try:
            plans.append(planner.plan(run, folder, models[run]))
        except QStudyError as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise QStudyError("\n".join([*refusals, "Nothing was sent"]))
    return plans


class _Planner:
    def __init__(self, name: str, study: Hardware, ledger: Ledger) -> None:
        self._name, self._study, self._ledger = name, study, ledger
        self._snapshots = Snapshots(ledger, name)
        kept = self._snapshots.tags()
        # 0.3.0 recorded neither the run of a job nor its model.
        self._orphans = {
            entry["tag"]: entry
            for entry in ledger.submissions(name)
            if may_be_sent(entry) and entry["tag"] not in kept
        }

    def plan(self, run: str, folder: Path, trained: Trained) -> Plan:
        study, ledger = self._study, self._ledger
        paid_for = [own for own in self._snapshots.of(run) if own.paid(ledger)]
        # An id in `resubmit` allows one payment: for its own weights again, or for others.
        asked = {*study.resubmit} - {job for own in paid_for for job in own.replaces}
        snapshot = self._snapshot_of(run, trained)
        if not snapshot.paid(ledger) and paid_for:
            snapshot.replaces = [*map(job_name, paid_for[-1].paid(ledger))]
            if not asked.issuperset(snapshot.replaces):
                return self._plan_as_paid(run, folder, paid_for[-1], asked)
        plan = self._plan_for(folder, snapshot, trained, asked, is_retrained=False)
        if plan.unsent and not paid_for:
            self._refuse_if_an_orphan_fits(run, trained)
        return plan

    def _snapshot_of(self, run: str, trained: Trained) -> Snapshot:
        for snapshot in self._snapshots.of(run):
            with suppress(ChangedFileError):  # then it is another model
                if snapshot.has_model and _is_same(trained, self._load(snapshot)):
                    return snapshot
        return self._snapshots.new(run, self._study.study)

    def _load(self, snapshot: Snapshot) -> Trained:
        return load_trained(snapshot.folder, self._study.rows_per_class)

    def _plan_for(
        self,
        folder: Path,
        snapshot: Snapshot,
        trained: Trained,
        asked: Collection[str],
        is_retrained: bool,
    ) -> Plan:
        works = split_into_jobs(trained, self._study)
        tagged = [(self._tag(work, asked), work) for work in works]
        unsent = {tag: work for tag, work in tagged if "job_id" not in self._ledger.entry(tag)}
        return Plan(folder, snapshot, [tag for tag, _ in tagged], unsent, is_retrained)

    def _tag(self, work: Workload, asked: Collection[str]) -> str:
        """That of its latest attempt, or of a new one if the user has asked for that."""
        stem, attempt = f"qstudy-{work.key(self._study)}", 1
        while may_be_sent(entry := self._ledger.entry(f"{stem}-{attempt}")):
            has_successor = may_be_sent(self._ledger.entry(f"{stem}-{attempt + 1}"))
            if not has_successor and job_name(entry) not in asked:
                break
            attempt += 1
        return f"{stem}-{attempt}"

    def _plan_as_paid(self, run: str, folder: Path, paid: Snapshot, asked: Collection[str]) -> Plan:
        """The model has changed, so its earlier weights stand in for it."""
        entries = paid.paid(self._ledger)
        advice = self._advice(entries)
        if paid.has_model:
            try:
                as_paid = self._load(paid)
            except ChangedFileError as error:
                raise QStudyError(
                    f"{run} was paid for with an earlier version of {error.file}. To report the "
                    f"paid jobs, restore that file. {advice}"
                ) from None
            plan = self._plan_for(folder, paid, as_paid, asked, is_retrained=True)
            fits = {*map(_key, plan.tags)} <= {*map(_key, paid.tags)}
        else:
            plan = Plan(folder, paid, paid.tags, {}, is_retrained=True)
            fits = all(self._has_present_settings(entry) for entry in entries)
        if not fits or paid.source != self._study.study:
            raise QStudyError(
                f"{run} has other weights than those that were paid for, and the study's settings "
                f"have changed too. To report the paid jobs, restore the settings. {advice}"
            )
        log.warning(
            "%s has been retrained since it was paid for. Its results stay those of the weights "
            "that were sent. %s",
            run,
            advice,
        )
        return plan

    def _advice(self, entries: list[Entry]) -> str:
        jobs = ", ".join(map(job_name, entries))
        return f"To pay for the new weights, add {jobs} to studies.{self._name}.resubmit."

    def _has_present_settings(self, entry: Entry) -> bool:
        then, now = self._settings_of(entry), self._study
        return (then.rows_per_class, then.execution) == (now.rows_per_class, now.execution)

    def _settings_of(self, entry: Entry) -> Hardware:
        """The study's when the job was prepared, as far as they were recorded."""
        recorded = entry["provenance"].get("settings", {}).get("study", {})
        return self._study.model_copy(update=recorded | entry["execution"])

    def adopt_model(self, run: str, folder: Path, trained: Trained) -> None:
        """An orphan whose tag hashes the present weights was sent with them."""
        tags, load = [], cache(partial(load_trained, folder))
        for tag, entry in self._orphans.items():
            then = self._settings_of(entry)
            works = split_into_jobs(load(then.rows_per_class), then)
            if _key(tag) in (work.key(then) for work in works):
                tags.append(tag)
        if tags:
            self._adopt(self._snapshot_of(run, trained), tags, [folder / n for n in MODEL_FILES])

    def adopt_analyses(self, runs: Path) -> None:
        """An orphan's model is gone, but its analysis may be there still, until the next one."""
        for path in sorted(runs.rglob(ANALYSIS)) if self._orphans else ():
            tags = {job_name(entry): tag for tag, entry in self._orphans.items()}
            jobs = [job["job_id"] for job in read_record(path)["jobs"]]
            if all(job in tags for job in jobs):
                source = self._settings_of(self._orphans[tags[jobs[0]]]).study
                snapshot = self._snapshots.new(path.parent.relative_to(runs).as_posix(), source)
                self._adopt(snapshot, [tags[job] for job in jobs], [path])

    def _adopt(self, snapshot: Snapshot, tags: list[str], files: list[Path]) -> None:
        snapshot.save(tags, files)
        self._orphans = {tag: entry for tag, entry in self._orphans.items() if tag not in tags}

    def _refuse_if_an_orphan_fits(self, run: str, trained: Trained) -> None:
        fitting = [
            entry
            for entry in self._orphans.values()
            if len(entry["layout"]) == trained.circuit.wire_count
            and job_name(entry) not in self._study.resubmit
        ]
        if fitting:
            raise QStudyError(
                f"{run} may have been paid for with other weights, by an earlier version of qstudy "
                "that kept no copy of them. Those jobs cannot be reported without their weights; "
                f"their circuits and raw results are in {self._ledger.folder}. "
                f"{self._advice(fitting)}"
            )


def _key(tag: str) -> str:
    return tag.split("-")[1]


def _is_same(one: Trained, other: Trained) -> bool:
    """By what the models compute, so that a newer file format is no change."""
    if one.circuit != other.circuit or one.classes != other.classes:
        return False
    names = ("weights", "angles", "rows", "targets")
    if not all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names):
        return False
    width = sum(measurement.columns for measurement in one.circuit.measurements)
    outputs = np.random.default_rng(0).uniform(-1, 1, (len(one.angles), width))
    return np.array_equal(one.scores(outputs), other.scores(outputs))
