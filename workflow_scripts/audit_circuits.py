from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.job import Job
from qstudy.core.progress import log
from qstudy.metrics.audit import audit
from qstudy.metrics.audit_file import write_audits
from qstudy.studies.audit_remarks import audit_remarks


def main(job: Job) -> None:
    circuits = zip(job.settings["circuits"], job.input.get("circuits", ()), strict=True)
    audits = {tuple(key): audit(without_channels(GateList.load(path))) for key, path in circuits}
    write_audits(job.output["audit"], audits)
    for remark in audit_remarks(audits):
        log.info("%s", remark)
