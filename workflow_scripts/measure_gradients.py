from qstudy.circuits.gate_list import GateList
from qstudy.config.conditions import Condition
from qstudy.core.hdf5 import load_arrays
from qstudy.core.job import Job
from qstudy.core.records import write_record
from qstudy.metrics.gradient_variance import measure_gradients


def main(job: Job) -> None:
    run, sampling = job.settings["run"], job.settings["sampling"]
    circuit, data = GateList.load(job.input["circuit"]), load_arrays(job.input["features"])
    condition = Condition(**job.settings["condition"])
    record = measure_gradients(
        circuit, data, seed=run["seed"], condition=condition, **sampling
    ).record()
    write_record(job.output["record"], run, {"settings": sampling, **record})
