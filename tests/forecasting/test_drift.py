"""Following the level of a whole log: its trend, its pace and its calendar."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.forecasting.drift import Course
from linkcast.forecasting.grid import Grid, places
from linkcast.forecasting.signs import SIGNS, signs
from linkcast.history import History
from tests.logs import START, all_pairs, poisson_log

RATES = 0.02 * np.random.default_rng(0).lognormal(0, 1, (50, 30))
PAIRS = all_pairs([f"u{n}" for n in range(50)], [f"i{n}" for n in range(30)])
EVEN = np.zeros(len(SIGNS))
SHIFTS = np.array([[1.0, 0]] * 3)


def day(number):
    return START + pd.Timedelta(days=number)


def office_week(number):
    return 1.0 if number % 7 < 5 else 0.1


def fitted(log, horizon):
    return lc.Forecaster("counts", evidence=True, horizon=horizon).fit(log)


def course_of(shifts, seen=EVEN):
    measured = np.full((len(shifts), 2, 3, 2), 1e-4)
    measured[:, 0, :, 0] = np.array(shifts)[:, None]
    seen = np.broadcast_to(seen, (len(shifts), len(SIGNS)))
    return Course.of(np.arange(len(shifts), dtype=float), measured, seen)


def test_drift_leans_to_recent_windows_and_follows_a_trend():
    assert course_of([0.0] * 8 + [-1.0] * 6).given(EVEN).levels[:, 0] == pytest.approx(-1, abs=0.25)
    assert course_of(np.arange(12) / 10).given(EVEN).levels[:, 0] == pytest.approx(1.2, abs=0.05)


def test_drift_learns_its_own_error():
    erratic, calm = (course_of(shifts).given(EVEN) for shifts in ([0.0, 1.0] * 6, [0.0] * 12))
    assert erratic.variance(SHIFTS) > 4 * calm.variance(SHIFTS)


def test_a_halt_is_heeded_and_doubted_unless_the_log_often_pauses():
    history = History(lc.read_events(poisson_log(RATES, 56)))
    week, end = history.schema.clock.duration("7d"), int(history.time[-1])
    assert signs(history, end, week) == pytest.approx(EVEN, abs=0.2)
    halted, steady = signs(history, end + week // 2, week), course_of([0.0] * 12)
    assert steady.given(halted).levels[0, 0] < -1.5
    assert steady.given(halted).variance(SHIFTS) > 4 * steady.given(EVEN).variance(SHIFTS)
    pausing = course_of([0.0] * 12, [EVEN, halted] * 6)
    assert pausing.given(halted).levels[0, 0] == pytest.approx(0, abs=0.1)


def test_a_busy_last_window_is_a_surge_and_lowers_the_level_that_it_raised():
    log = poisson_log(RATES, 56, level=lambda number: 2.0 if number >= 49 else 1.0)
    history = History(lc.read_events(log))
    busy = signs(history, int(history.time[-1]), history.schema.clock.duration("7d"))
    assert busy[SIGNS.index("surge")] == pytest.approx(np.tanh(np.log(2)), abs=0.1)
    course = course_of([0.0] * 11 + [0.7])
    assert 0 < course.given(busy).levels[0, 0] < course.given(EVEN).levels[0, 0] - 0.1


def test_daily_forecasts_know_the_weekend():
    log = poisson_log(RATES, 64, level=office_week)
    model = fitted(log[log.time < day(56)], "1d")
    for today in range(57, 64):
        model.update(log[log.time < day(today)])
        expected = model.expected_hits(PAIRS, as_of=day(today))[0]
        truth = -np.expm1(-RATES * office_week(today)).sum()
        assert truth / 2 < expected < 2 * truth, today


def test_probabilities_fade_over_a_long_silence():
    model = fitted(poisson_log(RATES, 56), "7d")
    hits = np.array([model.expected_hits(PAIRS, as_of=day(n))[0] for n in [*range(56, 72), 400]])
    assert np.diff(hits).max() < hits[0] / 20
    assert hits[7] < hits[0] / 3
    assert hits[-1] < hits[0] / 20


def test_a_horizon_of_one_tick_has_no_pace():
    history = History(lc.read_events(poisson_log(RATES, 20)))
    assert signs(history, int(history.time[-1]), horizon=1)[0] == pytest.approx(0, abs=1e-6)


def test_the_newest_cut_off_advances_between_the_others():
    grid = Grid(last=100, stride=40, count=3, step=5)
    assert grid.fitted == grid.through(0) == grid.through(104) == [20, 60, 100]
    assert grid.through(140) == [20, 60, 100, 140]
    assert grid.through(152) == [20, 60, 100, 140, 150]
    assert places([60, 100, 110], horizon=20).tolist() == [0, 1, 1.5]
