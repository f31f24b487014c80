"""Spending and recovery, against a stand-in service. No test here may reach another host."""

import logging
import os
import shutil
import socket
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import mkdtemp
from threading import Thread
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit_ibm_runtime.accounts import management
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.api.session import RetrySession
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.readout import outputs_from, plan_readout
from qstudy.config.hardware import Hardware
from qstudy.core.records import read_record
from qstudy.errors import QStudyError
from qstudy.hardware import budget, preparation, programs, reconciliation, retrieval, submission
from qstudy.hardware.account import stop_repeating_submissions
from qstudy.hardware.ledger import Ledger, usages
from qstudy.hardware.steps import analyse_jobs, collect_jobs, submit_jobs
from qstudy.hardware.workload import Workload
from qstudy.simulator.runner import Simulator
from stand_in import OTHER_CRN, Killed, StandIn
from tasks import gate_list

TOKEN = "s3cr3t-api-key"
ALLOWED = {"backend": "ibm_busy", "spend": True, "budget_seconds": 60}
FORMATS = Path(__file__).parent / "formats"
RUN = "runs/enc_iqp/q2_l1/seed1"
PAID_TAG = "qstudy-935e1dfdb24cf2db-1"  # what 0.3.0 called the job in formats/paid_0_3


def stand_in(monkeypatch, folder):
    for name in ("socket.connect", "getaddrinfo"):
        monkeypatch.setattr(f"{socket.__name__}.{name}", lambda *_: pytest.fail("a connection"))
    for name in ("URL", "INSTANCE", "CHANNEL"):
        monkeypatch.delenv(f"QISKIT_IBM_{name}", raising=False)
    monkeypatch.setenv("QISKIT_IBM_TOKEN", TOKEN)
    monkeypatch.setattr(management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(folder / "account"))
    service = StandIn(monkeypatch)
    for module in (reconciliation, retrieval, submission):
        monkeypatch.setattr(module, "time", service)
    service.results, service.ledger = folder, Ledger(folder / "_qpu_jobs")
    retrain(service, 0)
    return service


@pytest.fixture
def ibm(monkeypatch, tmp_path):
    return stand_in(monkeypatch, tmp_path)


def retrain(ibm, change, part="circuit.weights", run=RUN):
    """The stored model, with `change` added to some of its weights."""
    folder = ibm.results / "trained" / run
    shutil.copytree(FORMATS / "study_0_2/trained" / RUN, folder, dirs_exist_ok=True)
    with h5py.File(folder / "model.h5", "r+") as file:
        for name in file:
            if name.startswith(f"weights.{part}"):
                file[name][0] += change


def submit(ibm, name="check", **settings):
    usual = {"kind": "hardware", "study": "trained", "shots": 64, "rows_per_class": 1}
    study = Hardware(**usual | ALLOWED | settings)
    models = sorted((ibm.results / study.study).rglob("model.h5"))
    submit_jobs(name, study, models, ibm.ledger.folder, ibm.results / name / "submitted.json")
    return models


def run(ibm, name="check", **settings):
    """The three rules, as Snakemake would start them; the first run's record."""
    model, folder, ledger = submit(ibm, name, **settings)[0], ibm.results / name, ibm.ledger.folder
    collect_jobs(name, folder / "submitted.json", ledger, folder / "collected.json")
    files = [folder / RUN / own for own in ("hardware.json", "circuit.qasm", "parameters.csv")]
    files[0].unlink(missing_ok=True)
    analyse_jobs({"model": "enc_iqp"}, model, folder / "collected.json", ledger, *files)
    return read_record(files[0])


def findings(record):
    return [record[section] for section in ("metrics", "test", "outputs")]


def states(ibm):
    return [job["state"]["status"] for job in ibm.jobs.values()]


def spent(ibm):
    return budget.committed(ibm.ledger.submissions("check"))


def work(name="enc_angle", qubits=3, seed=0):
    circuit, draw = gate_list(name, qubits), np.random.default_rng(seed).normal
    return Workload(
        circuit, draw(size=circuit.weight_count), draw(size=(3, qubits)), plan_readout(circuit)
    )


def send(ibm, *works, **settings):
    """Workloads of any circuit, with no trained model behind them."""
    study = Hardware(kind="hardware", study="source", **ALLOWED | settings)
    tagged = {f"qstudy-{own.key(study)}-1": own for own in works or [work()]}
    submission.send("check", study, tagged, ibm.ledger)
    return list(tagged)


@pytest.mark.parametrize("settings", [{}, {"primitive": "estimator"}, {"backend": "least_busy"}])
def test_a_job_goes_through_the_client_and_comes_back(ibm, settings):
    # As many rows as outputs, where a flat list of observables would pair them one to one.
    own, tags = work(), send(ibm, **settings)
    retrieval.collect("check", tags, ibm.ledger)
    result = ibm.ledger.load(tags[0], "result")
    if "outputs" not in result:
        result = {"outputs": outputs_from(own.circuit, own.readout, result["outcomes"])}
    exact = Simulator(own.circuit)(own.inputs, own.weights)
    np.testing.assert_allclose(result["outputs"], exact, atol=0.07)
    ((job,), (entry,)) = ibm.jobs.values(), ibm.ledger.entries()
    assert (
        job["backend"] == entry["backend"] == ("ibm_idle" if "backend" in settings else "ibm_busy")
    )
    assert (job["cost"], entry["usage_seconds"], entry["status"]) == (60, 3, "DONE")


@pytest.mark.parametrize("is_after", [False, True])
@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [
        *[(Ledger, "update", call) for call in range(1, 4)],  # program, intent, id
        (Ledger, "save", 2),
        (StandIn, "program_run", 1),
        (StandIn, "job_results", 1),
    ],
)
def test_a_kill_at_any_step_costs_one_submission(ibm, monkeypatch, owner, method, call, is_after):
    original, calls = getattr(owner, method), iter(range(1, 999))

    def deadly(*arguments, **keywords):
        if next(calls) != call:
            return original(*arguments, **keywords)
        if is_after:
            original(*arguments, **keywords)
        raise Killed

    ibm.listing_lag = 45
    monkeypatch.setattr(owner, method, deadly)
    with pytest.raises(Killed):
        run(ibm)
    assert run(ibm)["metrics"]["largest_error"] < 0.3
    assert (len(ibm.jobs), spent(ibm)) == (1, 3)


def test_even_without_the_ledger_nothing_is_paid_twice(ibm):
    first = run(ibm)
    shutil.rmtree(ibm.ledger.folder)
    assert findings(run(ibm)) == findings(first)
    assert len(ibm.jobs) == 1


def test_a_saved_result_needs_no_account_and_no_permission(ibm, monkeypatch):
    first = run(ibm)
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    assert findings(run(ibm, spend=False, budget_seconds=0, resilience_level=2)) == findings(first)


@pytest.mark.parametrize(("part", "change"), [("circuit.weights", 1e-15), ("head", 9)])
def test_a_retrained_model_is_reported_with_the_weights_that_were_sent(ibm, caplog, part, change):
    first = run(ibm)
    retrain(ibm, change, part)
    second = run(ibm)
    assert (findings(second), len(ibm.jobs)) == (findings(first), 1)
    assert [own["jobs"][0]["is_retrained"] for own in (first, second)] == [False, True]
    assert "To pay for the new weights, add job0 to studies.check.resubmit" in caplog.text


def test_an_id_in_resubmit_pays_for_new_weights_once(ibm):
    first = run(ibm)
    retrain(ibm, 1)
    with pytest.raises(QStudyError, match=r"settings have changed too.* add job0 to"):
        run(ibm, shots=32)
    second = run(ibm, resubmit="job0")
    assert findings(second) != findings(first)
    retrain(ibm, 2)
    assert findings(run(ibm, resubmit="job0")) == findings(second)
    retrain(ibm, 0)
    assert findings(run(ibm, resubmit="job0")) == findings(first)
    assert len(ibm.jobs) == 2


def test_retraining_after_a_crash_finishes_the_weights_that_were_begun(ibm):
    ibm.faults["program_run"] = [Killed]
    with pytest.raises(Killed):
        submit(ibm, rows_per_job=1)
    retrain(ibm, 1)
    record = run(ibm, rows_per_job=1)
    stored = read_record(FORMATS / "paid_0_3/check" / RUN / "hardware.json")
    exact = [[output["exact"] for output in own["outputs"]] for own in (record, stored)]
    assert (exact[0], len(ibm.jobs)) == (pytest.approx(exact[1]), 2)


def test_a_renamed_study_keeps_what_it_paid_for_and_a_new_seed_is_sent(ibm):
    run(ibm)
    run(ibm, "renamed")
    retrain(ibm, 1)
    retrain(ibm, 2, run=RUN.replace("seed1", "seed2"))
    assert run(ibm, "renamed")["jobs"][0]["job_id"] == "job0"
    assert len(ibm.jobs) == 2


@pytest.fixture
def upgraded(ibm):
    """What 0.3.0 left after paying for job0."""
    shutil.copytree(FORMATS / "paid_0_3", ibm.results, dirs_exist_ok=True)
    ibm.jobs["job0"] = {"tags": [], "state": {"status": "Completed"}, "id": "job0"}
    return read_record(ibm.results / "check" / RUN / "hardware.json")


def test_a_job_of_0_3_keeps_its_tag_and_gains_a_copy_of_its_model(ibm, upgraded):
    shutil.rmtree(ibm.results / "check")
    assert run(ibm)["metrics"] == pytest.approx(upgraded["metrics"])
    retrain(ibm, 1)
    assert run(ibm)["metrics"] == pytest.approx(upgraded["metrics"])
    assert ([entry["tag"] for entry in ibm.ledger.entries()], len(ibm.jobs)) == ([PAID_TAG], 1)


def test_a_job_of_0_3_whose_model_was_retrained_keeps_its_analysis(ibm, upgraded):
    retrain(ibm, 1)
    for _ in range(2):
        record = run(ibm)
        assert findings(record) == findings(upgraded)
        assert (record["jobs"][0]["is_retrained"], len(ibm.jobs)) == (True, 1)
    with pytest.raises(QStudyError, match="restore the settings"):
        run(ibm, rows_per_class=2)
    assert run(ibm, resubmit="job0")["jobs"][0]["job_id"] == "job1"


def test_a_job_of_0_3_with_neither_model_nor_analysis_stops_the_study(ibm, upgraded):
    shutil.rmtree(ibm.results / "check")
    retrain(ibm, 1)
    with pytest.raises(QStudyError, match=r"cannot be reported without their weights.* add job0"):
        run(ibm)
    assert len(ibm.jobs) == 1
    assert run(ibm, resubmit="job0")["jobs"][0]["job_id"] == "job1"


def test_a_server_error_after_the_job_was_taken_makes_no_copy(ibm):
    ibm.faults["program_run"], ibm.listing_lag = [504], 45
    run(ibm)
    assert states(ibm) == ["Completed"]


def test_the_clients_own_session_repeats_reads_and_no_submission():
    seen = []

    class Failing(BaseHTTPRequestHandler):
        def answer(self):
            seen.append(self.command)
            self.send_response(504 if seen.count(self.command) == 1 else 200)
            self.end_headers()

        do_GET = do_POST = answer

    with HTTPServer(("127.0.0.1", 0), Failing) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        session = RetrySession(f"http://127.0.0.1:{server.server_port}")
        session.trust_env = False  # no proxy
        stop_repeating_submissions(SimpleNamespace(_api_client=SimpleNamespace(_session=session)))
        session.get("/jobs")
        with pytest.raises(RequestsApiError, match="504"):
            session.post("/jobs")
        server.shutdown()
    assert seen == ["GET", "GET", "POST"]


def test_a_copy_that_is_listed_after_minutes_is_still_counted(ibm):
    ibm.faults["program_run"], ibm.listing_lag, ibm.queue_seconds = [504], 200, 190
    (job,) = run(ibm)["jobs"]
    assert (job["copies"], spent(ibm)) == (1, sum(own["used"] for own in ibm.jobs.values()))


@pytest.mark.parametrize(
    ("queue_seconds", "copy", "seconds"), [(100, "Cancelled", 3), (0, "Completed", 6)]
)
def test_a_copy_that_is_listed_late_is_cancelled_or_counted(ibm, queue_seconds, copy, seconds):
    ibm.faults["program_run"], ibm.heeds_session = [504], False
    ibm.listing_lag, ibm.queue_seconds = 45, queue_seconds
    (job,) = run(ibm)["jobs"]
    assert states(ibm) == [copy, "Completed"]
    assert (job["copies"], job["usage_seconds"], spent(ibm)) == (1, seconds, seconds)


@pytest.mark.parametrize("status", [400, 403, 409])
def test_a_refused_submission_leaves_the_budget_whole(ibm, status):
    ibm.faults["program_run"] = [status]
    with pytest.raises(QStudyError, match=f"IBM refused job .*{status}"):
        run(ibm)
    retrain(ibm, 1)  # nothing was paid for, so nothing holds the old weights
    assert not run(ibm, shots=32)["jobs"][0]["is_retrained"]
    assert [job["cost"] for job in ibm.jobs.values()] == [60]


def test_submissions_are_paced_and_wait_out_a_429(ibm):
    ibm.posts = [ibm.now] * 3  # by another program with the same token
    send(ibm, *(work(qubits=2, seed=seed) for seed in range(12)), shots=8)
    assert (len(ibm.jobs), ibm.throttled) == (12, 1)


def test_each_result_is_saved_whatever_happens_to_the_others(ibm, monkeypatch):
    def all_but_the_first(job_id):
        return "" if job_id == "job0" else StandIn.job_results(ibm, job_id)

    tags = send(ibm, work(seed=1), work(seed=2), shots=8)
    ibm.faults["job_metadata"] = [500] * 99
    monkeypatch.setattr(ibm, "job_results", all_but_the_first)
    with pytest.raises(QStudyError, match="job0 could not be read: IBM sent an empty result"):
        retrieval.collect("check", tags, ibm.ledger)
    assert [*map(ibm.ledger.has_result, tags)] == [False, True]


def test_pending_usage_is_filled_in_later(ibm):
    ibm.usage_lag, marker = 1000, ibm.ledger.folder / "check.pending"
    assert (run(ibm)["jobs"][0]["usage_seconds"], spent(ibm)) == (None, 60)
    text = marker.read_text()
    ibm.sleep(1000)
    assert (run(ibm, spend=False)["jobs"][0]["usage_seconds"], spent(ibm)) == (3, 3)
    ibm.requests.clear()
    run(ibm)
    assert (ibm.requests, marker.read_text()) == ([], text)


def test_usage_without_its_old_field(ibm, monkeypatch):
    usage = {"status": "complete", "value": 0.25, "details": [{"metric": {"value": 15}}]}
    monkeypatch.setattr(ibm, "job_metadata", lambda _: {"usage": usage})
    assert run(ibm)["jobs"][0]["usage_seconds"] == 15


def test_reads_are_retried(ibm):
    ibm.faults |= {"job_results": [-1], "job_get": [None, 429, 503]}
    assert run(ibm)["jobs"][0]["usage_seconds"] == 3


@pytest.mark.parametrize("instance", [None, "mine"])
def test_an_instance_that_answers_403_is_passed_over(ibm, instance):
    ibm.instances, ibm.forbidden = {OTHER_CRN: "open", **ibm.instances}, {OTHER_CRN}
    run(ibm, instance=instance)
    assert len(ibm.jobs) == 1


def test_nothing_is_sent_to_an_instance_that_does_not_list_its_jobs(ibm):
    ibm.faults["jobs_get"] = [403]
    with pytest.raises(QStudyError, match="could be paid for twice"):
        submit(ibm)
    assert not ibm.jobs


STEPS = st.fixed_dictionaries(
    {
        "weights": st.sampled_from([0, 0, 1, 2]),
        "shots": st.sampled_from([8, 8, 16]),
        "rows_per_job": st.sampled_from([1, 2, 2]),
        "budget_seconds": st.sampled_from([7, 14, 30]),
        "pays_again": st.sampled_from([False, False, True]),
        "pause": st.sampled_from([0, 500]),
        "posts": st.lists(st.sampled_from([None, 400, 409, 429, 502, 504, Killed]), max_size=3),
        "read": st.sampled_from(["jobs_get", "job_get", "job_metadata", "job_cancel"]),
        "reads": st.lists(st.sampled_from([None, None, 403, 429, 500, Killed]), max_size=3),
    }
)


@settings(max_examples=int(os.environ.get("QSTUDY_EXAMPLES", 15)))
@given(
    st.lists(STEPS, min_size=2, max_size=4),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "listing_lag": st.sampled_from([0, 59]),
            "queue_seconds": st.sampled_from([0, 100]),
            "usage_lag": st.sampled_from([0, 200]),
        }
    ),
)
def test_no_sequence_of_faults_loses_usage_or_passes_the_budget(
    tmp_path_factory, steps, heeds_session, delays
):
    with pytest.MonkeyPatch.context() as patch:
        ibm = stand_in(patch, Path(mkdtemp(dir=tmp_path_factory.getbasetemp())))
        vars(ibm).update(delays, heeds_session=heeds_session)
        take_job, overdrafts = ibm.program_run, []

        def watched(**request):
            """By IBM's own books. A client that repeats a POST can pass the budget unseen."""
            taken = take_job(**request)
            jobs = ibm.jobs.values()
            most = sum(j["cost"] if j["state"]["status"] == "Queued" else j["used"] for j in jobs)
            known = spent(ibm)
            if max(known, most if heeds_session else 0) > step["budget_seconds"]:
                overdrafts.append((known, most))
            return taken

        patch.setattr(ibm, "program_run", watched)
        for step in steps:
            retrain(ibm, step["weights"])
            ibm.sleep(step["pause"])
            ibm.faults.clear()
            ibm.faults |= {"program_run": [*step["posts"]], step["read"]: [*step["reads"]]}
            chosen = {key: step[key] for key in ("shots", "rows_per_job", "budget_seconds")}
            with suppress(QStudyError, Killed):
                run(ibm, resubmit=[*ibm.jobs] if step["pays_again"] else [], **chosen)
            assert not overdrafts
            if heeds_session:
                assert spent(ibm) >= sum(job["used"] for job in ibm.jobs.values())
        ibm.faults.clear()
        ibm.sleep(1000)
        retrieval.catch_up("check", ibm.ledger)
        recorded = {job: s for entry in ibm.ledger.entries() for job, s in usages(entry).items()}
        assert recorded == {name: job["used"] for name, job in ibm.jobs.items()}
        if not any(step["pays_again"] for step in steps):
            weights = {ibm.ledger.entry(job["tags"][0])["qasm"] for job in ibm.jobs.values()}
            assert len(weights) <= 1


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        ({"status": "Cancelled"}, "Job job0 was cancelled"),
        ({"status": "Failed", "reason": "memory", "reason_code": 6073}, "Lower rows_per_job"),
        ({"status": "Cancelled", "reason": "cap", "reason_code": 1305}, "Raise budget_seconds"),
    ],
)
def test_a_failed_job_is_reported_and_sent_again_only_when_asked(ibm, fate, message):
    ibm.fate = fate
    for _ in range(2):
        with pytest.raises(QStudyError, match=message):
            run(ibm)
    assert len(ibm.jobs) == 1
    ibm.fate = {"status": "Completed"}
    for resubmit in (["job0"], ["job0"], []):
        assert run(ibm, resubmit=resubmit)["jobs"][0]["job_id"] == "job1"
    assert len(ibm.jobs) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spend": False}, "about 2 QPU seconds on ibm_busy. To allow that, set spend: true"),
        ({"budget_seconds": 0}, "set spend: true and budget_seconds under studies.check"),
        ({"budget_seconds": 2}, "about 3 QPU seconds, but .* only 2 are left"),
        ({"backend": "ibm_gone"}, r"no device is named ibm_gone; the account has: ibm_busy \(5\)"),
    ],
)
def test_refusals_send_nothing(ibm, settings, message):
    with pytest.raises(QStudyError, match=message):
        submit(ibm, **settings)
    assert not ibm.jobs
    if "spend: true" in message:
        assert not ibm.requests


def test_the_budget_covers_all_that_a_study_ever_sends(ibm):
    send(ibm, work(seed=1), work(seed=2), budget_seconds=15)
    assert [job["cost"] for job in ibm.jobs.values()] == [7, 8]
    with pytest.raises(QStudyError, match="only 0 are left"):
        send(ibm, work(seed=3), budget_seconds=15)
    ibm.sleep(1)  # each used 3 s
    send(ibm, work(seed=3), budget_seconds=15)
    assert ibm.jobs["job2"]["cost"] == 9


@pytest.mark.parametrize(
    ("usage", "left"),
    [
        ({"usage_limit_seconds": 600, "usage_consumed_seconds": 598}, "2 QPU seconds"),
        ({"usage_limit_reached": True}, "0 QPU seconds"),
        ({"usage_limit_ru": 10, "usage_consumed_ru": 9.95}, "0.05 resource units"),
    ],
)
def test_an_exhausted_quota(ibm, usage, left):
    ibm.usage = usage
    with pytest.raises(QStudyError, match=f"has {left} of its quota left"):
        send(ibm)
    assert not ibm.jobs
    ibm.usage = {"usage_limit_ru": 10, "usage_consumed_ru": 9}
    send(ibm)
    assert len(ibm.jobs) == 1


def test_a_paid_instance_is_used_only_if_it_is_named(ibm):
    ibm.instances = dict.fromkeys(ibm.instances, "pay-as-you-go")
    with pytest.raises(QStudyError, match="No matching instances"):
        send(ibm)
    send(ibm, instance="mine")
    assert len(ibm.jobs) == 1


@pytest.mark.parametrize(
    ("backend", "message"),
    [("ibm_busy", "has 6 wires, and ibm_busy 5"), ("least_busy", "6 qubits")],
)
def test_one_circuit_that_is_too_wide_stops_them_all(ibm, backend, message):
    with pytest.raises(QStudyError, match=message):
        send(ibm, work(), work(qubits=6), backend=backend)
    assert not ibm.jobs


def test_a_circuit_that_differs_from_the_simulator_is_not_sent(ibm, monkeypatch):
    def in_reverse(*arguments):
        program = programs.transpile(*arguments)
        return program._replace(values=program.values[..., ::-1])

    monkeypatch.setattr(preparation, "transpile", in_reverse)
    with pytest.raises(QStudyError, match="differs from the simulator"):
        send(ibm)
    assert not ibm.jobs


def test_a_tag_is_the_same_in_every_release():
    """Another tag for the same work would pay for it again."""
    circuit = GateList.load(FORMATS / "gates_v1.json")
    inputs, weights = np.full((2, circuit.input_count), 0.1), np.arange(circuit.weight_count) / 3
    study = Hardware(kind="hardware", study="any", backend="ibm_fez")
    assert (
        Workload(circuit, weights, inputs, plan_readout(circuit)).key(study) == "ef9a9236aac04378"
    )


def test_a_missing_token(ibm, monkeypatch):
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    with pytest.raises(QStudyError, match="no IBM account: set QISKIT_IBM_TOKEN"):
        send(ibm)


def test_the_token_reaches_no_message_and_no_file(ibm, monkeypatch, caplog):
    run(ibm)
    files = [path for path in ibm.results.rglob("*") if path.is_file()]
    assert not [path for path in files if TOKEN.encode() in path.read_bytes()]

    def leaky():
        logging.getLogger("urllib3").warning("retrying with apikey=%s", TOKEN)
        raise ValueError(f"bad key {TOKEN}")

    monkeypatch.setattr(ibm, "list_instances", leaky)
    with pytest.raises(QStudyError, match="bad key <token>") as caught:
        send(ibm, work(seed=1))
    assert "apikey=<token>" in caplog.text
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(caught.value))
