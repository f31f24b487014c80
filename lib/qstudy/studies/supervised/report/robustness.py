"""What noise and shots do to a circuit that is already trained."""

import numpy as np
import pandas as pd

from qstudy.core.wording import ALPHA, counted, listing
from qstudy.report.comparisons import Series
from qstudy.report.phrases import under
from qstudy.report.results import Results, at
from qstudy.report.tables import CORRECTED, TEST_HEADER, Table, notes_on
from qstudy.studies.supervised.report.gathering import SplitDesign
from qstudy.studies.supervised.report.standing import Standing


def testing_effects(results: Results) -> pd.DataFrame:
    """Each quantum model as tested under each condition, less as tested under the first."""
    standing = Standing(results)
    if "test_under" not in results.swept or not standing.quantum:
        return pd.DataFrame()
    series = Series(SplitDesign(results))
    keys = standing.here(at(series.keys, metric=standing.scale.metric), but="test_under")
    keys = keys[keys["model"].isin(standing.quantum)].reset_index()
    is_first = keys["test_under"] == standing.given["test_under"]
    pairs = keys[~is_first].merge(keys[is_first], on="model", suffixes=("", "_0"))
    if pairs.empty:  # each training is tested under its own condition alone
        return pairs
    a, b = pairs["index"].to_numpy(), pairs["index_0"].to_numpy()
    means = {"with_it": np.nanmean(series.values[a], 1), "without": np.nanmean(series.values[b], 1)}
    tests = series.test(a, b).replace({"note": {"": None}})
    return pairs[["model", "test_under"]].assign(**means).join(tests)


def testing_table(results: Results) -> Table:
    standing, tests = Standing(results), testing_effects(results)
    scale = standing.scale
    rows = [
        [
            *(results.labels[test.model], test.test_under),
            *(scale.number(test.with_it), *scale.test_cells(test)),
        ]
        for test in tests.itertuples()
    ]
    unit = ", in percentage points" if scale.is_share else ""
    caption = (
        f"The change in test {scale.name}{unit}, from that of the same trained model on the same "
        f"rows{standing.where}. {CORRECTED}{notes_on(tests) if rows else ''}"
    )
    return Table(caption, ["Model", "Tested under", scale.heading, "Change", *TEST_HEADER], rows, 2)


def testing_sentences(results: Results) -> list[str]:
    """One for each quantum model, with the best first, on the condition that suits it least."""
    standing, tests = Standing(results), testing_effects(results)
    if tests.empty:
        return []
    scale, found = standing.scale, []
    for model in (name for name in standing.means.index if name in standing.quantum):
        own = at(tests, model=model)
        gains = scale.sign * own["difference"]
        worst = next(own.loc[[gains.idxmin()]].itertuples())
        among = f", the worst of {counted(len(own), 'other condition')}" if len(own) > 1 else ""
        sentence = f"Tested {under(worst.test_under)}{among}, {results.phrase(model)} "
        if abs(worst.difference) < 1e-12:
            found.append(f"{sentence}kept its {scale.name} of {scale.text(worst.with_it)}.")
            continue
        sentence += (
            f"{'worsened' if gains.min() < 0 else 'improved'} from {scale.text(worst.without)} to "
            f"{scale.text(worst.with_it)}. {scale.verdict(worst)}"
        )
        is_hurt = (gains < 0) & (own["p_holm"] < ALPHA) & (own.index != worst.Index)
        if is_hurt.any():
            conditions = listing(map(under, own.loc[is_hurt, "test_under"]))
            sentence += f" It was significantly worse {conditions}."
        found.append(sentence)
    return found


TABLES = {"testing_effects": testing_table}
