import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import time_step
from linkcast.forecasting.exposure import Exposure
from linkcast.history import History
from linkcast.history.features.cutoff import Cutoff
from tests.logs import poisson_log

RATES = np.full((20, 20), 0.25)


def exposure(log, horizon="7d"):
    history = History(events := lc.read_events(log))
    cutoff = Cutoff(history, int(events.time[-1]), events.schema.clock.duration(horizon))
    return Exposure(cutoff, time_step(events)), events.schema.clock.instant


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "America/New_York"])
def test_a_closed_weekday_has_none_and_a_week_has_one(zone):
    log = poisson_log(RATES, 56, level=lambda day: day % 7 != 2)
    found, at = exposure(log.assign(time=log.time.dt.tz_localize(zone)))
    assert found.between(at("2024-02-28 00:00"), at("2024-02-29 00:00")) < 0.002
    assert found.between(at("2024-02-29 00:00"), at("2024-03-01 00:00")) == pytest.approx(
        1 / 6, rel=0.1
    )
    assert found.between(at("2024-02-26 05:00"), at("2024-03-04 05:00")) == pytest.approx(1)


def test_noise_is_not_taken_for_a_weekly_pattern():
    found, at = exposure(poisson_log(RATES / 50, 28), "1d")
    edges = [at(f"2024-02-0{day} 00:00") for day in range(1, 9)]
    assert np.diff(found.through(np.array(edges))) == pytest.approx(1, abs=0.3)


def test_only_the_dates_of_snapshots_count():
    log = poisson_log(RATES, 56, level=lambda day: day % 7 == 0)
    found, at = exposure(log.assign(time=log.time.dt.floor("D")))
    assert found.between(at("2024-02-19"), at("2024-02-25")) == 0
    assert found.between(at("2024-02-25"), at("2024-02-26")) == 1


def test_a_closure_is_taken_out_in_hindsight():
    log = poisson_log(RATES, 140, level=lambda day: not 126 <= day < 133)
    found, _ = exposure(log)
    fortnight = found.earlier(found.cutoff.now, [2, 0])
    assert np.diff(found.while_open(fortnight)) == pytest.approx(1, abs=0.02)


def test_a_sparse_logs_gaps_are_no_closures():
    found, _ = exposure(pd.DataFrame({"src": 1, "dst": 2, "time": [0, 1, 2, 30, 31, 70]}), 10)
    times = found.earlier(found.cutoff.now, [7, 0])
    assert np.diff(found.while_open(times)) == pytest.approx(7)
