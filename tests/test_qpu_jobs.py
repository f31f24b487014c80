"""Spending and recovery, against a stand-in service. No test here may open a connection."""

import logging
import shutil
import socket
import traceback
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from qiskit_ibm_runtime.accounts import management
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qstudy.circuits.gate_list import GateList
from qstudy.circuits.readout import outputs_from, plan_readout
from qstudy.config.hardware import Hardware
from qstudy.errors import QStudyError
from qstudy.hardware import programs, retrieval, submission
from qstudy.hardware.ledger import Ledger
from qstudy.hardware.workload import Workload
from qstudy.simulator.runner import Simulator
from stand_in import StandIn
from tasks import gate_list

TOKEN = "s3cr3t-api-key"
ALLOWED = {"backend": "ibm_busy", "spend": True, "budget_seconds": 60}


class Killed(BaseException):
    """No handler in the code catches this, so it leaves what SIGKILL would."""


@pytest.fixture
def ibm(monkeypatch, tmp_path):
    for name in ("socket.connect", "getaddrinfo"):
        monkeypatch.setattr(f"{socket.__name__}.{name}", lambda *_: pytest.fail("a connection"))
    for name in ("URL", "INSTANCE", "CHANNEL"):
        monkeypatch.delenv(f"QISKIT_IBM_{name}", raising=False)
    monkeypatch.setenv("QISKIT_IBM_TOKEN", TOKEN)
    monkeypatch.setattr(management, "_DEFAULT_ACCOUNT_CONFIG_JSON_FILE", str(tmp_path / "account"))
    service = StandIn(monkeypatch)
    monkeypatch.setattr(submission, "LISTING_DELAY_SECONDS", 0)
    monkeypatch.setattr(retrieval, "time", SimpleNamespace(sleep=service.pass_time))
    monkeypatch.setattr(retrieval._wait_for.retry, "sleep", lambda _: None)
    service.ledger, service.folder = Ledger(tmp_path / "jobs"), tmp_path / "jobs"
    return service


def work(name="enc_angle", qubits=3, seed=0):
    circuit, draw = gate_list(name, qubits), np.random.default_rng(seed).normal
    return Workload(
        circuit, draw(size=circuit.weight_count), draw(size=(3, qubits)), plan_readout(circuit)
    )


def send(ibm, *works, **settings):
    study = Hardware(kind="hardware", study="source", **ALLOWED | settings)
    return submission.submit("check", study, {"run": works or [work()]}, ibm.ledger)["run"]


def run(ibm, *works, **settings):
    """Both rules, as Snakemake would start them; the first job's measured outputs."""
    tags = send(ibm, *works, **settings)
    if waiting := [tag for tag in tags if not ibm.ledger.has_result(tag)]:
        retrieval.collect("check", waiting, ibm.ledger)
    result, own = ibm.ledger.load(tags[0], "result"), (works or [work()])[0]
    return (
        result["outputs"]
        if "outputs" in result
        else outputs_from(own.circuit, own.readout, result["outcomes"])
    )


def assert_near_exact(measured, own=None):
    own = own or work()
    np.testing.assert_allclose(measured, Simulator(own.circuit)(own.inputs, own.weights), atol=0.07)


@pytest.mark.parametrize("settings", [{}, {"primitive": "estimator"}, {"backend": "least_busy"}])
def test_a_job_goes_through_the_client_and_comes_back(ibm, settings):
    # As many rows as outputs, where a flat list of observables would pair them one to one.
    assert_near_exact(run(ibm, **settings))
    ((job,), (entry,)) = ibm.jobs.values(), ibm.ledger.entries()
    assert (
        job["backend"] == entry["backend"] == ("ibm_idle" if "backend" in settings else "ibm_busy")
    )
    assert (job["cost"], entry["usage_seconds"], entry["status"]) == (60, 3, "DONE")


@pytest.mark.parametrize("is_after", [False, True])
@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [
        *[(Ledger, "update", call) for call in range(1, 6)],  # program, intent, id, status, usage
        (Ledger, "save", 2),
        (StandIn, "program_run", 1),
        (StandIn, "pass_time", 1),
        (StandIn, "job_results", 1),
    ],
)
def test_a_kill_at_any_step_costs_one_submission(ibm, monkeypatch, owner, method, call, is_after):
    original, calls = getattr(owner, method), iter(range(1, 99))

    def deadly(*arguments, **keywords):
        if next(calls) != call:
            return original(*arguments, **keywords)
        if is_after:
            original(*arguments, **keywords)
        raise Killed

    monkeypatch.setattr(owner, method, deadly)
    monkeypatch.setattr(retrieval.time, "sleep", ibm.pass_time)
    with pytest.raises(Killed):
        run(ibm)
    assert_near_exact(run(ibm))
    assert len(ibm.jobs) == 1


def test_even_without_the_ledger_nothing_is_paid_twice(ibm):
    first = run(ibm)
    shutil.rmtree(ibm.folder)
    np.testing.assert_array_equal(run(ibm), first)
    assert len(ibm.jobs) == 1


def test_a_saved_result_needs_no_account_and_no_permission(ibm, monkeypatch):
    first = run(ibm)
    monkeypatch.delenv("QISKIT_IBM_TOKEN")
    np.testing.assert_array_equal(
        run(ibm, spend=False, budget_seconds=0, resilience_level=2), first
    )


def test_an_error_after_the_job_was_accepted(ibm, monkeypatch):
    def accepted_twice(**request):
        StandIn.program_run(ibm, **request)  # the client repeats a POST after a 5xx reply
        StandIn.program_run(ibm, **request)
        raise RequestsApiError("gateway timeout", 504)

    monkeypatch.setattr(ibm, "program_run", accepted_twice)
    with pytest.raises(QStudyError, match="gateway timeout"):
        run(ibm)
    assert_near_exact(run(ibm))
    assert [job["state"]["status"] for job in ibm.jobs.values()] == ["Completed", "Cancelled"]


def test_reads_are_retried(ibm, monkeypatch):
    failures = [RequestsApiError("reset", -1)] * 2

    def flaky(job_id):
        if failures:
            raise failures.pop()
        return StandIn.job_results(ibm, job_id)

    monkeypatch.setattr(ibm, "job_results", flaky)
    assert_near_exact(run(ibm))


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
    for _ in range(2):
        assert_near_exact(run(ibm, resubmit="job0"))
    assert len(ibm.jobs) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spend": False}, "about 6 QPU seconds on ibm_busy. To allow that, set spend: true"),
        ({"budget_seconds": 0}, "set spend: true and budget_seconds under studies.check"),
        ({"budget_seconds": 6}, "about 7 QPU seconds, but .* only 6 are left"),
        ({"backend": "ibm_gone"}, r"no device is named ibm_gone; the account has: ibm_busy \(5\)"),
    ],
)
def test_refusals_send_nothing(ibm, settings, message):
    with pytest.raises(QStudyError, match=message):
        send(ibm, **settings)
    assert not ibm.jobs


def test_the_budget_covers_all_that_a_study_ever_sends(ibm):
    send(ibm, work(seed=1), work(seed=2), budget_seconds=15)
    assert [job["cost"] for job in ibm.jobs.values()] == [7, 7]
    with pytest.raises(QStudyError, match="only 1 are left"):
        send(ibm, work(seed=3), budget_seconds=15)
    ibm.pass_time(0)  # each used 3 s
    send(ibm, work(seed=3), budget_seconds=15)
    assert ibm.jobs["job2"]["cost"] == 9


@pytest.mark.parametrize("usage", [{"usage_consumed_seconds": 598}, {"usage_limit_reached": True}])
def test_an_exhausted_quota(ibm, usage):
    ibm.usage |= usage
    with pytest.raises(QStudyError, match=r"has [20] QPU seconds of its quota left"):
        send(ibm)
    assert not ibm.jobs


def test_a_paid_instance_is_used_only_if_it_is_named(ibm):
    ibm.plan = "pay-as-you-go"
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

    monkeypatch.setattr(submission, "transpile", in_reverse)
    with pytest.raises(QStudyError, match="differs from the simulator"):
        send(ibm)
    assert not ibm.jobs


def test_a_tag_is_the_same_in_every_release():
    """Another tag for the same work would pay for it again."""
    circuit = GateList.load(Path(__file__).parent / "formats/gates_v1.json")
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
    assert not [path for path in ibm.folder.iterdir() if TOKEN.encode() in path.read_bytes()]

    def leaky():
        logging.getLogger("urllib3").warning("retrying with apikey=%s", TOKEN)
        raise ValueError(f"bad key {TOKEN}")

    monkeypatch.setattr(ibm, "list_instances", leaky)
    with pytest.raises(QStudyError, match="bad key <token>") as caught:
        send(ibm, work(seed=1))
    assert "apikey=<token>" in caplog.text
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(caught.value))
