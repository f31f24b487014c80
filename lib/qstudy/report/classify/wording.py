"""The sentences of a classify study's report."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from qstudy.config.classify import Classify
from qstudy.config.datasets import Digits
from qstudy.report.results import SETTINGS, Results
from qstudy.report.wording import ALPHA, counted, setting_name

CAVEAT = (
    "The seeds split one data set in different ways, so their rows overlap. The intervals and "
    "tests describe this data set, and understate the uncertainty about new data."
)


def findings(results: Results) -> list[str]:
    """For each setting, the model in the lead and the differences that pass the paired test."""
    summary, comparisons = results.summary, results.comparisons
    pairs = comparisons[comparisons["metric"] == "test_accuracy"]
    sentences = []
    for setting, means in summary[summary["metric"] == "test_accuracy"].groupby(SETTINGS):
        ranked = means.sort_values("mean", ascending=False, kind="stable")
        scores = ", ".join(f"{row.model} {100 * row.mean:.1f} %" for row in ranked.itertuples())
        seeds = counted(int(ranked["n"].min()), "seed")
        verdict = _verdict(pairs[(pairs[SETTINGS] == list(setting)).all(axis=1)])
        sentences.append(
            f"At {setting_name(*setting)}, mean test accuracy over {seeds}: {scores}. {verdict}"
        )
    return sentences


def _verdict(pairs: pd.DataFrame) -> str:
    if pairs.empty:
        return ""
    if pairs["paired_p"].isna().all():
        return f"No difference can be tested: {', '.join(pairs['paired_note'].unique())}."
    wins = [
        " over ".join((row.model_a, row.model_b)[:: 1 if row.difference > 0 else -1])
        for row in pairs[pairs["paired_p_holm"] < ALPHA].itertuples()
    ]
    test = "at the 5 % level (paired t-test, Holm-corrected)"
    if wins:
        return f"Significant {test}: {'; '.join(wins)}."
    return f"No tested difference is significant {test}; that does not make the models equal."


def methods(settings: Mapping[str, Any]) -> str:
    study, dataset = Classify(**settings["study"]), Digits(**settings["dataset"])
    sizes, training = study.split.sizes(dataset.row_count), study.training
    simulator = {"qstudy": f"qstudy's state-vector simulator in {study.precision}"}.get(
        study.simulator, f"PennyLane's {study.simulator}"
    )
    entanglement = (
        f" Entanglement was measured on {min(study.measured_rows, sizes['test'])} random test rows."
    )
    return (
        f"Data: {dataset.credit}. "
        f"Each seed ({', '.join(map(str, study.seeds))}) drew a stratified split "
        f"into {sizes['train']:,} training, {sizes['validation']:,} validation and "
        f"{sizes['test']:,} test rows, which all models of that seed share, with the batch order. "
        f"Columns were {'standardised, ' if study.features.standardise else ''}reduced by PCA and "
        f"scaled to ±{study.features.max_angle:.3g}, all fitted on the training rows. "
        f"A linear layer maps each circuit's measurements to the classes. "
        f"Adam minimised the cross-entropy in batches of {training.batch_size}, at a rate of "
        f"{training.circuit_learning_rate:g} for circuit weights and {training.learning_rate:g} "
        f"for the others, with weight decay {training.weight_decay:g}, for at most "
        f"{counted(training.epochs, 'epoch')}, stopping after {training.patience} without a better "
        f"validation accuracy. The best epoch was tested once. "
        f"Circuits were simulated exactly, without noise or shots, on {simulator}; "
        f"nothing ran on quantum hardware.{entanglement * bool(study.taken)}"
    )
