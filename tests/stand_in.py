"""A stand-in for IBM's service. It replaces the client's HTTP layer alone, so that the client's own
service, backend, primitive and job classes run, with their errors and their result format."""

import json
from pathlib import Path

from ibm_quantum_schemas.common import CompressedTensorModel
from ibm_quantum_schemas.executor.version_2_0 import QuantumProgramResultModel
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime import qiskit_runtime_service
from qiskit_ibm_runtime.accounts.account import Account
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from qiskit_ibm_runtime.fake_provider.executor.run_quantum_program import run_quantum_program
from qiskit_ibm_runtime.options_models import SimulatorOptions
from qiskit_ibm_runtime.quantum_program.params_converters import QUANTUM_PROGRAM_PARAMS_CONVERTERS

CRN = "crn:v1:bluemix:public:quantum-computing:us-east:a/account:instance::"
QUEUES = {"ibm_busy": 9, "ibm_idle": 0}  # both are noiseless copies of a five-qubit device


class Client:
    """The service makes one for each instance."""

    def __init__(self, server, params):
        self._server, self._instance = server, params.instance

    def __getattr__(self, name):
        return getattr(self._server, name)


class StandIn:
    def __init__(self, monkeypatch):
        self.jobs, self.polls, self.plan = {}, 0, "open"
        self.usage = {"usage_limit_seconds": 600, "usage_consumed_seconds": 0}
        self.fate = {"status": "Completed"}  # of the jobs that are submitted from now on
        monkeypatch.setattr(
            qiskit_runtime_service, "RuntimeClient", lambda params: Client(self, params)
        )
        monkeypatch.setattr(Account, "list_instances", lambda account: self.list_instances())

    def list_instances(self):
        return [{"crn": CRN, "name": "mine", "plan": self.plan, "tags": [], "pricing_type": "free"}]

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

    def program_run(self, program_id, backend_name, params, job_tags, max_execution_time, **_):
        job = {"id": f"job{len(self.jobs)}", "backend": backend_name, "program": {"id": program_id}}
        job |= {"tags": job_tags, "cost": max_execution_time, "params": params, "fate": self.fate}
        self.jobs[job["id"]] = job | {"state": {"status": "Queued"}}
        return job

    def job_get(self, job_id, **_):
        if job_id not in self.jobs:
            raise RequestsApiError("not found", 404)
        return self.jobs[job_id]

    def jobs_get(self, job_tags, **_):
        found = [job for job in self.jobs.values() if {*job_tags} <= {*job["tags"]}]
        return {"jobs": found, "count": len(found)}

    def job_cancel(self, job_id):
        self.jobs[job_id]["state"] = self.jobs[job_id]["fate"] = {"status": "Cancelled"}

    def pass_time(self, seconds):
        self.polls += 1
        for job in self.jobs.values():
            job["state"] = job["fate"]

    def job_metadata(self, job_id):
        is_pending = self.jobs[job_id]["state"]["status"] == "Queued"
        status = "pending" if is_pending else "completed"
        return {"usage": {"status": status, "qpu_charge_time_seconds": 3}}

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
