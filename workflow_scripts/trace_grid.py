from qstudy.circuits.gate_list import save_grid
from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.core.job import Job


def main(job: Job) -> None:
    circuits = map(parse_circuit, job.settings["circuits"])
    save_grid(job.output["grid"], [gate_list_of(own, *job.settings["size"]) for own in circuits])
