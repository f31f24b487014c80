"""What an overview takes from the studies that it names."""

import pandas as pd

from qstudy.report.results import Results
from qstudy.studies.trainability.report.intervals import at, variances


def first_study(results: Results) -> Results:
    return results.of_study(results.settings["study"]["studies"][0])


def accuracies(results: Results) -> dict[str, pd.DataFrame]:
    """For each study, a row for each model that the first lists; NaN where it was not run."""
    models = first_study(results).listed
    return {
        name: results.of_study(name).accuracy.set_index("model").reindex(models)
        for name in results.settings["study"]["studies"]
    }


def gradient_variances(results: Results) -> pd.DataFrame:
    """Of the summed outputs, for those of the models that were measured."""
    first, source = first_study(results), results.settings["study"]["trainability"]
    size = {setting: first.settings["study"][setting][0] for setting in ("qubits", "layers")}
    table = at(variances(results.of_study(source)), metric="gradient_variance", **size)
    return table[table["model"].isin(first.listed)]
