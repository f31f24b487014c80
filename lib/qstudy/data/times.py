"""The order of a table's rows in time, and what each row may know of earlier ones."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from qstudy.config.table_format import TableFormat
from qstudy.data.cells import Cells, Rows, as_mask
from qstudy.data.leaks import Flags, Floats
from qstudy.data.numbers import read_numbers
from qstudy.data.spelling import NO_VALUE, name_key
from qstudy.errors import QStudyError

Ranks = NDArray[np.int64]  # from 0, and equal for equal times; -1 where there is none
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_DATE = (
    rf"^(?:\d\d?[-/.]\d\d?[-/.]\d\d|{_YEAR}[-/.]\d\d?[-/.]\d|{_YEAR}(?:[-/]\d\d?|-?[QWM]\d\d?)$"
    rf"|\d\d?[-/]{_YEAR}$|(?:\d\d?\.?[- ])?{_MONTH}[- ]\d\d?(?:,? \d\d)?)"
)
_NAME_OF_A_TIME = r"(.*[ _.-])?(date|datetime|time|timestamp|year|month|week|day|hour)|t"


def time_ranks(table: Cells, name: str, settings: TableFormat, form: str | None = None) -> Ranks:
    first, *others = _readings(table, name, settings, form)
    if any((first != other).any() for other in others):
        example = table.values(name)[(first != others[0]).argmax()]
        mark = re.search(r"[-/.]", example)[0]  # type: ignore[index]
        raise QStudyError(
            f"{example!r} in column {name!r} may have the day or the month first. Set "
            f'`date_format`, such as "%d{mark}%m{mark}%Y" or "%m{mark}%d{mark}%Y"'
        )
    return first


def _readings(table: Cells, name: str, settings: TableFormat, form: str | None) -> list[Ranks]:
    """The ranks under each way to read the column."""
    cells = pd.Series(table.values(name))
    if table.is_text(name):
        cells = cells.mask(cells.isin({"", "NaT", *NO_VALUE, *(settings.missing or ())}))
    elif form:
        cells = cells.astype("Int64")
    texts = cells.dropna().astype(str) if form or table.is_text(name) else pd.Series([], dtype=str)
    if texts.str.fullmatch(rf"\d\d?\.{_YEAR}").all() and len(texts):
        form = form or "%m.%Y"  # though it looks like a number
    if not form and not texts.head(20).str.contains(_DATE).any():
        numbers = read_numbers(table, [name], settings)
        if not numbers.is_word.any() and not numbers.units:
            return [_ranks(pd.Series(numbers.values[:, 0]))]
    if form:
        return [_ranks(_dates(texts, name, form).reindex(cells.index))]
    # With two digits for the year, any of three numbers may be it.
    _require(texts, texts.str.contains(_YEAR), name)
    fields = texts.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]\d").astype(float)
    orders = [order for order, month in [(False, 0), (True, 1)] if not (fields[month] > 12).any()]
    _require(texts, pd.Series(bool(orders), texts.index), name)
    if fields[0].isna().all():
        orders = [False]
    return [_ranks(_dates(texts, name, None, order).reindex(cells.index)) for order in orders]


def _dates(texts: pd.Series, name: str, form: str | None, day_first: bool = False) -> pd.Series:
    is_iso = texts.str.match(r"\d{4}-\d\d-\d\d").all()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the form is inferred
        form = form or ("ISO8601" if is_iso else "mixed")
        dates = pd.to_datetime(texts, "coerce", day_first, utc=True, format=form)
    _require(texts, dates.notna(), name)
    return dates


def _require(texts: pd.Series, is_clear: pd.Series, name: str) -> None:
    if not is_clear.all():
        row = is_clear.idxmin()
        raise QStudyError(
            f"column {name!r} has {texts[row][:40]!r} in row {row}, not a clear date or a number. "
            'Mend it, or give its form as `date_format`, such as "%d.%m.%y %H:%M"'
        )


def _ranks(times: pd.Series) -> Ranks:
    return pd.factorize(times, sort=True)[0].astype(np.int64)


def date_columns(table: Cells, names: Sequence[str], rows: Rows) -> list[str]:
    """Those of the columns whose first cells are mostly dates."""
    if not (texts := [name for name in names if table.is_text(name)]):
        return []
    cells = table.block(texts, rows[:10])
    dates = as_mask(pc.match_substring_regex(cells, _DATE)).reshape(-1, len(texts)).sum(axis=0)
    filled = as_mask(pc.not_equal(cells, "")).reshape(-1, len(texts)).sum(axis=0)
    return [texts[column] for column in np.flatnonzero(2 * dates > filled)]


def is_named_as_time(name: str) -> bool:
    return bool(re.fullmatch(_NAME_OF_A_TIME, name_key(name)))


def is_series(table: Cells, name: str, settings: TableFormat, rows: Rows) -> bool:
    """Whether these rows run forwards or backwards in this column, perhaps starting over."""
    sample = Cells.of_frame(pd.DataFrame({name: table.values(name)[rows[:2000]]}))
    for form in (None, "mixed"):
        with suppress(QStudyError):
            readings = _readings(sample, name, settings, form)
            for steps in (np.diff(ranks[ranks >= 0]) for ranks in readings):
                against, along = sorted([int((steps > 0).sum()), int((steps < 0).sum())])
                if along >= max(8, 5 * against):
                    return True
            return False
    return False


def lagged(values: Floats, ranks: Ranks, groups: NDArray[np.intp], lags: int) -> Floats:
    """Rows x lags: the values one, two, ... rows earlier in time in the same group, or NaN."""
    series = _in_order(values, ranks, groups)
    if (is_tied := series.duplicated(["group", "rank"], keep=False)).any():
        first, second = series.index[is_tied][:2]
        raise QStudyError(
            f"rows {first} and {second} have the same time, so `lags` finds no order. If the table "
            "holds several series, name the column that tells them apart as `group`"
        )
    by_group = series.groupby("group")["value"]
    shifted = [by_group.shift(lag).reindex(range(len(values))) for lag in range(1, lags + 1)]
    return np.column_stack(shifted)


def rows_before(ranks: Ranks, groups: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row that comes before each one in its group, or -1."""
    places = lagged(np.arange(len(ranks), dtype=float), ranks, groups, 1)[:, 0]
    return np.nan_to_num(places, nan=-1).astype(np.intp)


def previous_values(values: Floats, ranks: Ranks, groups: NDArray[np.intp]) -> Floats:
    """The latest value of each row's group at an earlier time, or NaN; of several, their mean."""
    series = _in_order(values, ranks, groups)
    means = series.groupby(["group", "rank"])["value"].mean()
    earlier = means.groupby("group").ffill().groupby("group").shift().rename("previous")
    joined = series.join(earlier, on=["group", "rank"])
    return joined["previous"].reindex(range(len(values))).to_numpy(float)


def _in_order(values: Floats, ranks: Ranks, groups: NDArray[np.intp]) -> pd.DataFrame:
    is_placed: Flags = (ranks >= 0) & (groups >= 0)
    series = pd.DataFrame({"value": values, "rank": ranks, "group": groups})[is_placed]
    return series.sort_values(["group", "rank"], kind="stable")
