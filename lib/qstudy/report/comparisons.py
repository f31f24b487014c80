"""From a study's runs to its summary and its tests."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from qstudy.core.wording import ALPHA
from qstudy.report.ceilings import ceilings
from qstudy.report.designs import Design, Rows
from qstudy.report.results import Pair
from qstudy.statistics import repeats as tests
from qstudy.statistics.repeats import Dependence, Floats, half_width, moments, variance_of_mean

ROWS_ALONE = "the randomness of training is not covered"
# Metrics that describe a run, and are not compared.
_DESCRIPTIVE = (
    r"validation_.*|.*_start|test_recall|test_f1_class_\d+|best_epoch|seconds|(circuit_)?weights"
    r"|expressibility_noise_floor"
)


class Series:
    """A study's values, with a row for each model, setting and metric, and a column for each
    repeat. `keys` names the rows."""

    def __init__(self, design: Design) -> None:
        self.design, results = design, design.results
        runs, columns = results.runs.dropna(subset="value"), ["model", *results.axes, "metric"]
        rows = runs.groupby(columns, sort=False, dropna=False).ngroup()
        repeats = runs.groupby(results.repeats, dropna=False).ngroup()
        self.keys = runs.loc[~rows.duplicated(), columns].reset_index(drop=True)
        self.values = np.full((len(self.keys), repeats.max() + 1), np.nan)
        self.values[rows, repeats] = runs["value"]
        self.bounds = np.array([design.bounds(metric) for metric in self.keys["metric"]], float)
        most = ceilings(self.keys, moments(self.values).mean)
        self.bounds[:, 1] = np.minimum(self.bounds[:, 1], most)
        self.seeds = runs["seed"].nunique()

    def summary(self) -> pd.DataFrame:
        n, mean, variance = moments(self.values)
        dependence = self.design.dependence(self.keys, None, variance > 0)
        half = half_width(*variance_of_mean(variance, n, dependence))
        is_of_rows = np.isnan(dependence.shared) | ~np.isnan(dependence.sampling_df)
        half[(variance == 0) & (n > 1) & ~is_of_rows] = 0  # such as a count of gates
        low, high = np.clip([mean - half, mean + half], *self.bounds.T)
        spread = np.where(n > 1, np.sqrt(variance), np.nan)
        return self.keys.assign(n=n, mean=mean, std=spread, ci_low=low, ci_high=high)

    def comparisons(self, pairs: Sequence[Pair]) -> pd.DataFrame:
        """Each pair at each setting. Holm's family is one metric's rows under one pair of
        conditions, with the rows of controls as a family of their own."""
        shared = list(self.keys.columns.drop("model"))
        keys = self.keys[~self.keys["metric"].str.fullmatch(_DESCRIPTIVE)].reset_index(names="a")
        named = pd.DataFrame(pairs, columns=["model_a", "model_b", "control"])
        table = keys[shared].drop_duplicates().merge(named, how="cross")
        for side in "ab":
            own = keys.rename(columns={"model": f"model_{side}", "a": side})
            table = table.merge(own.astype({f"model_{side}": object}))
        rows, others = table.pop("a").to_numpy(), table.pop("b").to_numpy()
        a, b, control = self.values[rows], self.values[others], table.pop("control")
        conditions = [table[key] for key in ("train_under", "test_under") if key in table]
        families = [table["metric"], control, *conditions]
        found = self.test(rows, others, families)
        table = table.assign(n_a=moments(a).n, n_b=moments(b).n, difference=found.pop("difference"))
        for name in ("welch", "paired"):
            plain = tests.plain_test(a, b, is_paired=name == "paired")
            plain.insert(plain.columns.get_loc("note"), "p_holm", tests.holm(plain["p"], families))
            table = table.join(plain.add_prefix(f"{name}_"))
        table["cohens_d"], table["hedges_g"] = tests.effect_sizes(a, b)
        return table.assign(seeds_needed=found.pop("seeds_needed"), control=control).join(found)

    def changes(self, metric: str, settings: Sequence[str]) -> pd.DataFrame:
        """Each model against itself, wherever just one of these settings differs."""
        keys, settings = self.keys[self.keys["metric"] == metric], list(settings)
        shared = list(keys.columns.drop([*settings, "metric"]))
        pairs = [
            (a, b)
            for _, own in keys.groupby(shared, sort=False)
            for a, b in combinations(own.index, 2)
            if (own.loc[a, settings] != own.loc[b, settings]).sum() == 1
        ]
        a, b = np.array(pairs, int).reshape(-1, 2).T
        sides = [keys.loc[a, shared], keys.loc[a, settings].add_suffix("_a")]
        sides += [keys.loc[b, settings].add_suffix("_b"), self.test(a, b)]
        return pd.concat([side.reset_index(drop=True) for side in sides], axis=1)

    def test(self, a: Rows, b: Rows, families: list[pd.Series] | None = None) -> pd.DataFrame:
        """The series numbered `a` less those numbered `b`, by the test that the design needs."""
        x, y = moments(self.values[a]), moments(self.values[b])
        has_folds = self.values.shape[1] > self.seeds
        if self.design.is_paired:
            n, difference, spread = moments(self.values[a] - self.values[b], x.mean)
            dependence = self.design.dependence(self.keys.loc[a], self.keys.loc[b], spread > 0)
            variance, df = variance_of_mean(spread, n, dependence)
            name, note = self._describe(n, difference, spread, variance, dependence)

            if has_folds:  # further seeds would share each fold's rows, as a first one does not
                shared = np.fmax(dependence.shared, dependence.sampling)
                dependence = dependence._replace(shared=shared)

            def with_seeds(seeds: Floats) -> tuple[Floats, Floats]:
                repeats = np.where(n > 1, seeds * n / self.seeds, np.nan)
                return variance_of_mean(spread, repeats, dependence)

        else:
            welch = tests.plain_test(self.values[a], self.values[b], is_paired=False)
            difference, name, note = x.mean - y.mean, np.full(len(a), "welch"), welch["note"]
            variance = np.where(note == "", x.variance / x.n + y.variance / y.n, np.nan)
            df = welch["df"].to_numpy()

            def with_seeds(seeds: Floats) -> tuple[Floats, Floats]:
                return variance * x.n / seeds, 2 * seeds - 2

        p = pd.Series(tests.p_value(difference, variance, df))
        factors, reach = tests.holm_factors(p, families), np.ptp(self.bounds[a], axis=1)
        table = pd.DataFrame({"difference": difference, "test": name})
        for suffix, level in [("", ALPHA), ("_holm", ALPHA / factors)]:
            half = half_width(variance, df, level)
            ends = np.clip([difference - half, difference + half], -reach, reach)
            table[f"ci_low{suffix}"], table[f"ci_high{suffix}"] = ends
        seeds = tests.seeds_needed(difference, with_seeds, fewest=1 if has_folds else 2)
        table = table.assign(t=difference / np.sqrt(variance), df=df, p=p)
        table["p_holm"] = (p * factors).clip(upper=1)
        return table.assign(seeds_needed=pd.array(seeds, "Int64"), note=note)

    def _describe(
        self, n: Floats, difference: Floats, spread: Floats, variance: Floats, ties: Dependence
    ) -> tuple[np.ndarray, np.ndarray]:
        """The name of each paired test, and what a reader must know of it."""
        is_made, is_of_rows = ~np.isnan(variance), ~np.isnan(ties.sampling_df)
        names = {
            "rows": is_made & (spread == 0),
            "corrected_resampled": np.asarray(ties.test_share) > 0,
            "shared_rows": is_of_rows,
        }
        notes = {
            ROWS_ALONE: names["rows"],
            "": is_made,
            "too few test rows or groups are on record": np.isnan(ties.shared),
            "one seed": (n < 2) & ~is_of_rows,
            "all values equal": np.abs(difference) <= tests.ROUND_OFF,
        }
        return (
            np.select(list(names.values()), list(names), "paired"),
            np.select(list(notes.values()), list(notes), "same difference for every seed"),
        )
