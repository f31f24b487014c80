import shutil

from qstudy.core.files import atomic
from qstudy.core.job import Job
from qstudy.core.records import read_record, write_record
from qstudy.models.networks.linear import LinearModel
from qstudy.models.networks.no_circuit import NoCircuit


def main(job: Job) -> None:
    """Gives a run the files of an equal one, which is trained only once."""
    named = {"linear": LinearModel, "no_circuit": NoCircuit}.get(
        job.settings["job"]["model"]["kind"]
    )
    words = {"label": named.label, "description": named.description} if named else {}
    for place, columns in enumerate(job.settings["runs"]):
        for name in ("weights", "test", "model"):
            with atomic(job.output[name][place]) as draft:
                shutil.copyfile(job.input[name][place], draft)
        record = read_record(job.input["record"][place])
        write_record(job.output["record"][place], columns, record | words)
