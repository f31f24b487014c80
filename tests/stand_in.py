"""A stand-in for IBM's service. It replaces the client's HTTP layer alone, so that the client's own
service, backend, primitive and job classes run, with their errors and their result format."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path

from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor.version_2_0 import QuantumProgramResultModel
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import qiskit_runtime_service
from qiskit_ibm_runtime.accounts.account import Account
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.api.session import RetrySession
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from qiskit_ibm_runtime.fake_provider.executor.run_quantum_program import run_quantum_program
from qiskit_ibm_runtime.options_models import SimulatorOptions
from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/account:instance::"
OTHER_CRN = CRN.replace("instance", "other")
NAMES = {CRN: "mine", OTHER_CRN: "other"}
QUEUES = {"ibm_busy": 9, "ibm_idle": 0}  # both are noiseless copies of a five-qubit device


class Killed(BaseException):
    """No handler in the code catches this, so it leaves what SIGKILL would."""


class Client:
    """The service makes one for each instance. Its session only tells what would be repeated."""

    def __init__(self, server, params):
        self._server, self._instance = server, params.instance
        if server.heeds_session:
            self._session = RetrySession("")

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(self._server.request, self, name)

    def repeats_posts(self, status):
        session = vars(self).get("_session") or RetrySession("")
        return session.adapters["https://"].max_retries.is_retry("POST", status)


class StandIn:
    """`faults[method]` lists what the next requests meet: a status, or `Killed`. A 5xx reply or a
    kill comes after the request has had its effect. The clock moves only while the code sleeps."""

    def __init__(self, monkeypatch):
        self.jobs, self.now, self.faults, self.requests = {}, 2e9, defaultdict(list), []
        self.instances, self.forbidden = {CRN: "open"}, set()
        self.usage = {"usage_limit_seconds": 600, "usage_consumed_seconds": 0}
        self.fate = {"status": "Completed"}  # of the jobs that are submitted from now on
        self.queue_seconds = self.listing_lag = self.usage_lag = 0
        self.heeds_session = True  # or else the client repeats a POST, whatever it was told
        self.throttled, self.posts = 0, []
        monkeypatch.setattr(
            qiskit_runtime_service, "RuntimeClient", lambda params: Client(self, params)
        )
        monkeypatch.setattr(Account, "list_instances", lambda account: self.list_instances())

    def request(self, client, name, *arguments, **keywords):
        self.requests.append(name)
        if client._instance in self.forbidden:
            raise RequestsApiError("403 Forbidden", 403)
        if name in ("program_run", "jobs_get"):
            keywords["instance"] = client._instance
        for repeats_left in range(5, -1, -1):
            fault = self.faults[name].pop(0) if self.faults[name] else None
            if fault in range(400, 500):
                raise RequestsApiError(f"{fault} Client Error", fault)
            answer = getattr(self, name)(*arguments, **keywords)
            if fault is None:
                return answer
            if fault is Killed:
                raise Killed
            if not (name == "program_run" and repeats_left and client.repeats_posts(fault)):
                raise RequestsApiError(f"{fault} Server Error", fault)

    def list_instances(self):
        return [
            {"crn": crn, "name": NAMES[crn], "plan": plan, "tags": [], "pricing_type": "free"}
            for crn, plan in self.instances.items()
        ]

    def list_backends(self, include_mocks=False):
        return [
            {"name": name, "status": {"name": "online"}, "qubits": 5, "queue_length": queue}
            for name, queue in QUEUES.items()
        ]

    def _file(self, name, backend_name):
        fields = json.loads(Path(FakeManilaV2.dirname, name).read_text())
        return fields | {"backend_name": backend_name}

    def backend_configuration(self, backend_name, **_):
        return self._file(FakeManilaV2.conf_filename, backend_name)

    def backend_properties(self, backend_name, **_):
        return self._file(FakeManilaV2.props_filename, backend_name)

    def backend_status(self, backend_name):
        status = {"operational": True, "pending_jobs": 0, "status_msg": "active"}
        return {"backend_name": backend_name, "backend_version": "1", **status}

    def cloud_usage(self):
        return dict(self.usage)

    def program_run(self, program_id, backend_name, params, job_tags, instance, **options):
        if sum(self.now - 60 < post for post in self.posts) >= 5:
            self.throttled += 1
            raise RequestsApiError("429 Too Many Requests", 429)
        self.posts.append(self.now)
        job = {"id": f"job{len(self.jobs)}", "backend": backend_name, "program": {"id": program_id}}
        job |= {"tags": job_tags, "params": params, "instance": instance, "fate": self.fate}
        job |= {"cost": options["max_execution_time"], "used": 0, "state": {"status": "Queued"}}
        job |= {"listed": self.now + self.listing_lag, "ends": self.now + self.queue_seconds}
        self.jobs[job["id"]] = job
        return job

    def job_get(self, job_id, **_):
        if job_id not in self.jobs:
            raise RequestsApiError("not found", 404)
        return self.jobs[job_id]

    def jobs_get(self, job_tags, instance, **_):
        found = [
            job
            for job in self.jobs.values()
            if {*job_tags} <= {*job["tags"]}
            and job["instance"] == instance
            and job["listed"] <= self.now
        ]
        return {"jobs": found, "count": len(found)}

    def job_cancel(self, job_id):
        if self.jobs[job_id]["state"]["status"] != "Queued":
            raise RequestsApiError("it has ended", 409)
        self.jobs[job_id] |= {"state": {"status": "Cancelled"}, "ends": self.now}

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        for job in self.jobs.values():
            if job["state"]["status"] == "Queued" and job["ends"] <= self.now:
                job |= {"state": job["fate"], "used": min(3, job["cost"])}

    def job_metadata(self, job_id):
        job = self.jobs[job_id]
        if job["state"]["status"] == "Queued" or self.now < job["ends"] + self.usage_lag:
            return {"usage": {"status": "pending", "qpu_charge_time_seconds": 0}}
        return {"usage": {"status": "complete", "qpu_charge_time_seconds": job["used"]}}

    def job_results(self, job_id):
        job = self.jobs[job_id]
        if job["state"]["status"] != "Completed":
            return ""
        converter = QUANTUM_PROGRAM_PARAMS_CONVERTERS[job["params"]["schema_version"]]
        program, _ = converter.decoder(converter.model.model_validate(job["params"]))
        for item in (item for item in program.items if hasattr(item, "samplex")):
            item.samplex.finalize()
        result = run_quantum_program(AerSimulator(), program, SimulatorOptions(seed_simulator=1))
        tensors = [{n: CompressedTensorModel.from_numpy(a) for n, a in i.items()} for i in result]
        sent = job["params"]["quantum_program"]
        return QuantumProgramResultModel(
            data=[{"results": item, "metadata": {}} for item in tensors],
            metadata={"chunk_timing": []},
            passthrough_data=sent["passthrough_data"],
            semantic_role=sent["semantic_role"],
        ).model_dump_json()
