"""Tables by the name of their file."""

from qstudy.report.classify.tables import accuracy_table, difference_table, entanglement_table
from qstudy.report.grid.tables import metric_difference_table, metric_table
from qstudy.report.tables import audit_table

TABLES = {
    "accuracy": accuracy_table,
    "differences": difference_table,
    "entanglement": entanglement_table,
    "metrics": metric_table,
    "metric_differences": metric_difference_table,
    "audit": audit_table,
}
