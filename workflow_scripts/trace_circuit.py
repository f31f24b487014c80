from qstudy.circuits.loading import gate_list_of
from qstudy.config.circuits import parse_circuit
from qstudy.core.job import Job


def main(job: Job) -> None:
    circuit = gate_list_of(parse_circuit(job.settings["circuit"]), *job.settings["size"])
    circuit.save(job.output["circuit"])
