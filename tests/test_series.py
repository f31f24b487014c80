"""Numbers to predict, and rows in the order of time."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from own_files import columns, converted, new_rows, notes, of_frame
from qstudy.errors import QStudyError

RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("2023-12-20", periods=40)
LOAD = pd.DataFrame({"day": DAYS, "heat": RANDOM.normal(size=40), "mw": RANDOM.normal(50, 5, 40)})


def regression(folder, frame, **keys):
    return of_frame(folder, frame, task="regression", **{"label": "mw"} | keys)


def test_targets(tmp_path):
    frame = LOAD.drop(columns="day").assign(log=np.log(LOAD.mw), kw=(LOAD.mw * 1000).round(-2))
    frame.loc[3, "mw"], frame.loc[5, "log"], frame["near"] = np.nan, 0, LOAD.mw + LOAD.heat
    data = regression(tmp_path, frame)
    np.testing.assert_array_equal(data["targets"], frame.mw)
    assert not {"labels", "classes"} & data.keys() and [*columns(data)] == ["heat", "near"]
    np.savez(tmp_path / "a.npz", x=frame[["heat", "kw"]], y=frame[["mw"]])
    data = converted(tmp_path / "a.npz", "arrays", "regression")
    np.testing.assert_equal([data["targets"], data["inputs"][:, 0]], [frame.mw, frame.heat])
    np.testing.assert_equal(new_rows(data, frame[["heat", "kw"]]), data["inputs"])


def test_units_and_a_total_are_no_targets(tmp_path):
    total = pd.DataFrame({"day": ["Total"], "mw": [LOAD.mw.sum()]})
    data = regression(
        tmp_path, pd.concat([pd.DataFrame({"heat": ["K"], "mw": ["MW"]}), LOAD, total]), time="day"
    )
    np.testing.assert_array_equal(data["targets"], LOAD.mw)


def test_the_wrong_task_is_refused(tmp_path):
    with pytest.raises(QStudyError, match=r"`label`: column 'mw' has 'low' .*`kind: classify`"):
        regression(tmp_path, LOAD.assign(mw=["low", "high"] * 20), time="day")
    with pytest.raises(QStudyError, match="`kind: regress`"):
        of_frame(tmp_path, pd.concat([LOAD] * 3), label="mw", time="day")


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"],
)
def test_dates_give_ranks(tmp_path, form):
    order = [*RANDOM.permutation(40), 7]
    frame = LOAD.assign(day=DAYS.strftime(form)).iloc[order]
    data = regression(tmp_path, frame, time="Day")
    assert data["time"].tolist() == order and [*columns(data)] == ["heat"]


def test_dates_in_other_formats_and_zones(tmp_path):
    LOAD.set_index("day")[::-1].to_parquet(tmp_path / "a.parquet")
    LOAD[::-1].to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.parquet", "a.xlsx"):
        data = converted(tmp_path / name, task="regression", label="mw", time="day")
        assert data["time"].tolist() == [*range(40)][::-1]
    clocks = ["02:30+02:00", "02:10+01:00", "01:00Z"]
    frame = LOAD[:3].assign(day=[f"2023-10-29T{clock}" for clock in clocks])
    assert regression(tmp_path, frame, time="day")["time"].tolist() == [0, 2, 1]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%y-%m-%d", "%m.%Y"])
def test_unclear_dates_need_their_form(tmp_path, form):
    days = [pd.Timestamp(2020 + n // 20, 1 + n // 2 % 10, 1 + n % 2) for n in range(40)]
    frame = LOAD.assign(day=pd.DatetimeIndex(days).strftime(form))
    if form == "%m.%Y":  # these look like numbers
        assert regression(tmp_path, frame, time="day")["time"].tolist() == [*np.arange(40) // 2]
        return
    with pytest.raises(QStudyError, match="`date_format`"):
        regression(tmp_path, frame, time="day")
    assert regression(tmp_path, frame, time="day", date_format=form)["time"].tolist() == [
        *range(40)
    ]


def test_a_series_is_not_shuffled_silently(tmp_path):
    with pytest.raises(QStudyError, match=r"column 'day' holds dates\. Name it as `time`"):
        regression(tmp_path, LOAD)
    for frame, keys in [
        (LOAD, {"ignore": "day"}),
        (LOAD[::-1], {"columns": "heat"}),
        (LOAD.assign(day=range(40)), {}),
    ]:
        with pytest.raises(QStudyError, match=r"order of column 'day'.*`shuffle: true`"):
            regression(tmp_path, frame, **keys)
        assert "time" not in regression(tmp_path, frame, shuffle=True, **keys)
    unordered = LOAD.sample(frac=1, random_state=0)
    assert "ignores the times in 'day'" in notes(regression(tmp_path, unordered, ignore="day"))


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 3))
def test_only_the_past_of_its_own_group_enters_a_row(tmp_path_factory, seed, lags):
    frame = pd.DataFrame([(t, s, 100.0 * s + t) for t in range(12) for s in (1, 2)])
    frame = frame.set_axis(["t", "site", "mw"], axis=1).sample(frac=1, random_state=seed)
    frame.loc[frame.mw == 105, "mw"] = np.nan
    data = regression(tmp_path_factory.mktemp("own"), frame, time="t", group="site", lags=lags)
    is_used = ~np.isnan(data["targets"])
    assert is_used.tolist() == [
        *(frame.t >= lags) & ~(frame.site.eq(1) & frame.t.between(5, 5 + lags))
    ]
    expected = data["targets"][is_used, None] - np.arange(1, lags + 1)
    np.testing.assert_array_equal(data["inputs"][is_used], expected)
    np.testing.assert_array_equal(data["previous"][is_used], expected[:, 0])


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_a_forecast_sees_of_its_own_row_only_what_is_known_ahead(tmp_path_factory, seed):
    draw = np.random.default_rng(seed).normal
    frame = pd.DataFrame([(t, s) for t in range(15) for s in (1, 2)], columns=["t", "site"])
    frame = frame.assign(rain=draw(size=30), plan=draw(size=30), mw=draw(size=30))
    frame["rain_before"] = frame.groupby("site").rain.shift()
    frame = frame.sample(frac=1, random_state=seed)
    keys = {"time": "t", "group": "site", "lags": 1, "known_ahead": "PLAN"}
    data = regression(tmp_path_factory.mktemp("own"), frame.drop(columns="rain_before"), **keys)
    assert [*json.loads(data["columns"].item())] == ["rain_lag_1", "plan", "mw_lag_1"]
    np.testing.assert_allclose(data["inputs"][:, :2], frame[["rain_before", "plan"]])
    assert "'rain' came from the row before" in notes(data)


def test_rows_at_one_time_know_nothing_of_each_other(tmp_path):
    frame = LOAD[:5].assign(day=[1, 1, 2, 2, 3], mw=[1, 3, 10, np.nan, 7])
    previous = regression(tmp_path, frame, time="day")["previous"]
    np.testing.assert_equal(previous, [np.nan, np.nan, 2, 2, 10])
    with pytest.raises(QStudyError, match=r"rows 0 and 1 have the same time.*`group`"):
        regression(tmp_path, frame, time="day", lags=1)


def test_earlier_classes_and_new_rows(tmp_path):
    data = of_frame(tmp_path, LOAD.assign(kind=[*"abb"] * 13 + ["a"]), time="day", lags=1)
    assert data["labels"][0] == -1 and data["inputs"][1:3, 2:].tolist() == [[1, 0], [0, 1]]
    row = {"heat_lag_1": 1, "mw_lag_1": 2, "kind_lag_1": "b"}
    assert new_rows(data, [row]).tolist() == [[1, 2, 0, 1]]
    with pytest.raises(QStudyError, match="earlier rows as the columns 'kind_lag_1'"):
        new_rows(data, LOAD)
