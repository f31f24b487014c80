import json

from pydantic import TypeAdapter
from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.hdf5 import load_arrays
from qstudy.core.job import Job
from qstudy.core.records import write_record
from qstudy.metrics.trained import before_and_after


def main(job: Job) -> None:
    run, weights = job.settings["run"], load_arrays(job.input["weights"])
    blueprint = json.loads(load_arrays(job.input["model"])["blueprint"].item())
    record = before_and_after(
        without_channels(TypeAdapter(GateList).validate_python(blueprint["circuit"])),
        load_arrays(job.input["test"])["circuit_inputs"],
        weights["circuit.start"],
        weights["circuit.weights"],
        job.settings["taken"],
        job.settings["measured_rows"],
        run["seed"],
    )
    write_record(job.output["record"], run, record)
