from pathlib import Path

from qstudy.core.job import Job
from qstudy.studies.reporting import plot_figure


def main(job: Job) -> None:
    plot_figure(Path(job.output["pdf"]).parent.parent, job.settings["name"])
