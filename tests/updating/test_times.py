"""Stray times never become "now", and real pauses are never taken for them."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data.outliers import count_gaps
from tests.updating.logs import DAY, START, assert_refused, by_day, fitted, orders

LOG, WEEK = orders(), orders(70, 77)


def moved(log, rows, days):
    log = log.copy()
    log.iloc[rows, 2] += days * DAY
    return log


@pytest.mark.parametrize("grain", [lambda log: log, by_day])
@pytest.mark.parametrize(
    "export",
    [
        moved(WEEK, [5], 365),
        moved(WEEK, [5], 31),
        moved(WEEK, [5, 20, 40, 60, 80], 61),
        moved(WEEK, slice(None), 365),
        moved(WEEK[:1], [0], 120),
        moved(WEEK, [5], -3650),
        WEEK[:1].assign(time=np.datetime64("9999-12-31", "s")),
    ],
    ids=["year", "month", "scattered", "all", "alone", "early", "placeholder"],
)
def test_an_update_with_stray_times_is_refused(export, grain):
    assert_refused(fitted(grain(LOG)), grain(export), "lie far (after|before) the rest")


def test_the_refusal_names_the_row_even_after_a_real_pause():
    model = fitted(pd.concat([orders(-220, -150), LOG]))
    export = pd.DataFrame({"user": [1, 2], "item": 3, "time": ["2023-03-13", "2024-03-13"]})
    assert_refused(model, export, r"1 row\(s\).*\(2, 3, 2024-03-13")


def test_plain_numbers_stray_too():
    model = fitted(LOG.assign(time=LOG.index // 90), horizon=1)
    model.update(WEEK.assign(time=11))
    assert_refused(model, WEEK.assign(time=[12] * 90 + [120]), "lie far after")


@pytest.mark.parametrize("grain", [lambda log: log, by_day])
@pytest.mark.parametrize(
    "export",
    [orders(77, 84), orders(250, 257), pd.concat([orders(70, 140), orders(180, 183)])],
    ids=["a missing export", "half a year", "within the export"],
)
def test_a_pause_is_taken_and_named(export, grain, caplog):
    assert fitted(grain(LOG)).update(grain(export)).last_update.added == len(export)
    assert "no events between" in caplog.text


@pytest.mark.parametrize("a_day", [0.15, 13])
def test_ordinary_weeks_pass_in_silence(a_day, caplog):
    log = orders(0, 700, a_day)
    log = log[log.time.dt.day_of_week < 5]
    model = fitted(log[log.time < START + 200 * DAY])
    for day in range(207, 708, 7):
        model.update(log[log.time.between(START + (day - 14) * DAY, START + day * DAY)])
    assert len(model.history) == len(log)
    assert not caplog.text


@pytest.mark.parametrize(
    ("rows", "time"),
    [([-5], "2024-03-12"), ([-5], "2023-05-12"), (slice(0, None, 4), "2099-12-31"), ([9], "1970")],
)
def test_a_first_reading_leaves_strays_out_and_says_so(rows, time):
    log = LOG.copy()
    log.iloc[rows, 2] = pd.Timestamp(time)
    events = lc.read_events(log)
    assert events.digest() == lc.read_events(LOG[LOG.time == log.time]).digest()
    assert time in events.summary.warnings[0]


@pytest.mark.parametrize("grain", [lambda log: log, by_day])
@pytest.mark.parametrize("more", [orders(130, 132), orders(800, 830, 2), orders(-400, -399, 2)])
def test_a_first_reading_keeps_a_log_that_resumes_or_starts_slowly(more, grain):
    log = grain(pd.concat([LOG[:500], more]))
    assert len(lc.read_events(log)) == len(log)


def test_gaps_are_counted_as_by_a_scan():
    times = np.sort(np.random.default_rng(0).integers(500, size=60))
    for length in range(1, 60):
        assert count_gaps(times, length) == (np.diff(times) >= length).sum()


def test_a_report_names_a_placeholder_that_was_forced_in(tmp_path):
    model = lc.Forecaster("counts", horizon="7d").fit(LOG)
    model.update(WEEK[:1].assign(time="9999-12-31"), force=True)
    with pytest.raises(lc.LinkcastError, match="placeholder"):
        model.report(tmp_path / "report.html", backtest=False)
