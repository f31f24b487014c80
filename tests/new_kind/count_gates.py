from qstudy.circuits.gate_list import GateList
from qstudy.core.records import write_record


def main(job):
    metrics = {"gates": len(GateList.load(job.input["circuit"]).gates)}
    write_record(job.output["record"], job.settings["run"], {"metrics": metrics})
