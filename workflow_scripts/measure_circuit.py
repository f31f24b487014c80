from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.job import Job
from qstudy.core.records import write_record
from qstudy.metrics.measuring import measure


def main(job: Job) -> None:
    run, sampling = job.settings["run"], job.settings["sampling"]
    record = measure(
        without_channels(GateList.load(job.input["circuit"])), run["seed"], **sampling
    ).record()
    write_record(job.output["record"], run, {"settings": sampling, **record})
