"""Tables by the name of their file."""

from collections.abc import Callable
from functools import partial

from qstudy.report.classify.tables import (
    accuracy_table,
    change_table,
    choice_table,
    control_table,
    difference_table,
    entanglement_table,
)
from qstudy.report.hardware import tables as hardware
from qstudy.report.manifold.tables import score_table
from qstudy.report.metrics.tables import metric_difference_table, metric_table
from qstudy.report.overview.tables import overview_table
from qstudy.report.results import Results
from qstudy.report.tables import Table, audit_table
from qstudy.report.trainability.tables import variance_table

TABLES: dict[str, Callable[[Results], Table]] = {
    "accuracy": accuracy_table,
    "differences": difference_table,
    "controls": control_table,
    "changes": change_table,
    "choices": choice_table,
    "variance": variance_table,
    "loss_variance": partial(variance_table, prefix="loss"),
    "overview": overview_table,
    "hardware": hardware.hardware_table,
    "agreement_by_class": hardware.class_table,
    "fits": hardware.fit_table,
    "jobs": hardware.job_table,
    "scores": score_table,
    "entanglement": entanglement_table,
    "metrics": metric_table,
    "metric_differences": metric_difference_table,
    "audit": audit_table,
}
