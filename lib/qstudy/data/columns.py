"""From a table's feature columns to numbers, in the same way for training and for prediction."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qstudy.core.limits import MAX_CATEGORIES
from qstudy.data.labelling import as_texts, in_one_spelling, natural_order
from qstudy.data.tables import column
from qstudy.errors import QStudyError

Columns = dict[str, list[str] | None]  # each one's categories, or None for numbers
_LIKE_A_NUMBER = r"[-+$€£ ]*\d[\d.,' ]*(?:[eE][-+]?\d+)?[%$€£ ]*"


def is_row_number(values: pd.Series) -> bool:
    """In a file that is sorted by class, such a column gives the label away."""
    name = re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", str(values.name)).lower()
    if re.fullmatch(r"(.*[ _.-])?id|index|unnamed: 0", name):
        return values.is_unique
    if not pd.api.types.is_numeric_dtype(values) or len(values) < 10:
        return False
    return bool((np.diff(values.to_numpy(float, na_value=np.nan)) == 1).all())


def categories_of(
    values: pd.Series, ignore_case: bool | None, notes: list[str]
) -> list[str] | None:
    if pd.api.types.is_numeric_dtype(values):
        return None
    texts = as_texts(values).dropna()
    if 2 * texts.str.fullmatch(_LIKE_A_NUMBER).sum() >= len(texts):
        return None  # the other cells are refused when it is read
    names = natural_order(in_one_spelling(texts, ignore_case, notes).unique())
    if len(names) > min(MAX_CATEGORIES, max(2, len(texts) / 2)):
        raise QStudyError(
            f"column {values.name!r} has {len(names):,} different texts, such as "
            f"{texts.iloc[0][:40]!r}. List it under `ignore`, or name it as the `text` to embed"
        )
    return names


def as_features(frame: pd.DataFrame, columns: Columns) -> NDArray[Any]:
    """NaN is a missing number. A category is a column of 0 and 1; an unknown one has no 1."""
    blocks = []
    for name, categories in columns.items():
        values = frame[name if name in frame else column(frame, name)]
        if categories is None:
            blocks.append(_numbers(values)[:, None])
            continue
        texts = as_texts(values)
        folded = texts.str.casefold().map({own.casefold(): own for own in categories})
        places = pd.Index(categories).get_indexer(texts.where(texts.isin(categories), folded))
        blocks.append(places[:, None] == np.arange(len(categories)))
    return np.hstack(blocks, dtype=float)


def _numbers(values: pd.Series) -> NDArray[Any]:
    is_plain = pd.api.types.is_numeric_dtype(values)
    cells = values if is_plain else as_texts(values)
    numbers = (cells if is_plain else pd.to_numeric(cells, "coerce")).to_numpy(
        float, na_value=np.nan
    )
    wrong = np.flatnonzero(~np.isfinite(numbers) & cells.notna().to_numpy())
    if len(wrong):
        # Beside decimal commas, one stray word leaves a whole column as text.
        is_word = ~cells.iloc[wrong].astype("str").str.fullmatch(_LIKE_A_NUMBER).to_numpy(bool)
        row = wrong[is_word.argmax()]
        raise QStudyError(
            f"column {values.name!r} has {str(cells.iloc[row])!r} in row {row}, not a finite number"
        )
    return numbers
