from qstudy.circuits.channels import without_channels
from qstudy.circuits.gate_list import GateList
from qstudy.core.job import Job
from qstudy.report.drawing import draw_circuit
from qstudy.report.style import make_figure


def main(job: Job) -> None:
    make_figure(
        lambda: draw_circuit(without_channels(GateList.load(job.input["circuit"]))),
        job.output.values(),
    )
