from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.job import Job
from qstudy.metrics.audit_file import write_audits


def main(job: Job) -> None:
    circuits = zip(job.settings["circuits"], job.input.get("circuits", ()), strict=True)
    write_audits(
        job.output["audit"],
        {tuple(key): without_channels(GateList.load(path)) for key, path in circuits},
    )
