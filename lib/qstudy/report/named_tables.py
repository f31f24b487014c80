"""Tables by the name of their file."""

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
from qstudy.report.tables import audit_table
from qstudy.report.trainability.tables import variance_table

TABLES = {
    "accuracy": accuracy_table,
    "differences": difference_table,
    "controls": control_table,
    "changes": change_table,
    "choices": choice_table,
    "variance": variance_table,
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
