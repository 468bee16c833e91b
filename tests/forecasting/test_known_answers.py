"""The default model on logs whose right answer is known."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from tests.logs import START, all_pairs, poisson_log

RATES = np.random.default_rng(0).gamma(0.25, 0.2, (60, 25))
PAIRS = all_pairs([f"u{n}" for n in range(60)], [f"i{n}" for n in range(25)])


def day(number):
    return START + pd.Timedelta(days=number)


def truth(days):
    return -np.expm1(-days * RATES).sum()


def recurring(times, pairs=60):
    rows = [(f"u{n}", f"p{n % 9}", time) for n in range(pairs) for time in times]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


@pytest.fixture(scope="module")
def steady():
    return lc.Forecaster(horizon="8d").fit(poisson_log(RATES, 160))


@pytest.fixture(scope="module")
def office_log():
    log = poisson_log(RATES, 140, level=lambda number: number % 7 < 5)
    return log.assign(
        time=(date := log.time.dt.floor("D")) + (log.time - date) / 3 + pd.Timedelta("9h")
    )


@pytest.mark.parametrize("days", [1, 2, 8, 32, 128])
def test_one_fit_gives_poisson_totals_at_any_horizon(steady, days):
    mean, low, high = steady.expected_hits(PAIRS, horizon=f"{days}d")
    assert mean == pytest.approx(truth(days), rel=0.2)
    assert low < truth(days) < high


def test_a_longer_horizon_never_gives_a_lower_probability(steady):
    hours = np.geomspace(24, 128 * 24, 30).round().astype(int)
    chances = [steady.score(PAIRS, horizon=f"{n}h").probability for n in hours]
    assert (np.diff(chances, axis=0) >= 0).all()


def test_a_closed_weekend_is_no_collapse(office_log, caplog):
    model = lc.Forecaster(horizon="7d").fit(office_log)
    totals = [model.expected_hits(PAIRS, as_of=day(n))[0] for n in (138, 139, 140)]
    assert totals == pytest.approx([truth(5)] * 3, rel=0.1)
    assert not caplog.text


def test_daily_forecasts_know_the_weekend(office_log):
    model = lc.Forecaster(horizon="1d").fit(office_log[office_log.time < day(130)])
    for today in range(130, 137):
        model.update(office_log[office_log.time < day(today)])
        expected = model.expected_hits(PAIRS, as_of=day(today))[0]
        assert expected == pytest.approx(truth(today % 7 < 5), rel=0.2, abs=3), today


def test_a_silence_is_forecast_across_and_named(steady, caplog):
    assert steady.expected_hits(PAIRS, as_of=day(190))[0] == pytest.approx(truth(8), rel=0.1)
    assert "closure or a late export" in caplog.text


def test_a_past_closure_is_no_collapse():
    log = poisson_log(RATES, 140, level=lambda number: not 128 <= number < 138)
    total = lc.Forecaster(horizon="7d").fit(log).expected_hits(PAIRS)[0]
    assert total == pytest.approx(truth(7), rel=0.2)


@pytest.mark.parametrize(
    "export", [None, 140, 141, 147], ids=["none", "on time", "late", "skipped"]
)
def test_weekly_snapshots_off_their_grid(export):
    def snapshots(days, seed):
        log = poisson_log(7 * RATES, 150, seed, level=lambda number: number in days)
        return log.assign(time=log.time.dt.floor("D")).drop_duplicates()

    model = lc.Forecaster(horizon="7d").fit(snapshots(range(0, 140, 7), seed=0))
    as_of = day(137) if export is None else None
    if export:
        model.update(snapshots([export], seed=1))
    assert model.expected_hits(PAIRS, as_of=as_of)[0] == pytest.approx(truth(7), rel=0.15)


def test_monthly_bills_come_once_a_month():
    bills = recurring(pd.date_range("2022-01-01", "2024-01-01", freq="MS"))
    assert lc.Forecaster().fit(bills).expected_links()[0] == pytest.approx(60, rel=0.05)
    assert lc.Forecaster(horizon="30d").fit(bills).expected_links()[0] < 0.1


def test_subscriptions_are_forecast_when_they_fall_due():
    rows = [(f"u{n}", f"p{n % 9}", day(d)) for n in range(280) for d in range(n % 28, 280, 28)]
    forecast = lc.Forecaster(horizon="7d").fit(pd.DataFrame(rows)).forecast(k=1)
    due = forecast.src.str[1:].astype(int) % 28 < 7
    assert forecast.probability[due].mean() > 0.9
    assert forecast.probability[~due].mean() < 0.03


def test_weekly_meetings_keep_their_weekday():
    rows = [(f"u{n}", f"p{n % 9}", day(d)) for n in range(70) for d in range(n % 7, 140, 7)]
    forecast = lc.Forecaster(horizon="1d").fit(pd.DataFrame(rows)).forecast(k=1)
    monday = forecast.src.str[1:].astype(int) % 7 == 0
    assert forecast.probability[monday].min() > 0.8
    assert forecast.probability[~monday].max() < 0.1


def test_pairs_that_never_repeat_are_not_forecast_to():
    log = poisson_log(np.full((200, 150), 0.002), 100).drop_duplicates(["src", "dst"])
    model = lc.Forecaster(horizon="7d").fit(log)
    assert model.forecast().is_new.mean() > 0.99
    assert model.score(log).probability.mean() < model.forecast().probability.mean() / 4


def test_the_latent_follows_a_log_that_the_network_alone_misjudges():
    log = poisson_log(np.full((200, 150), 0.002), 100).drop_duplicates(["src", "dst"])
    models = [
        lc.Forecaster(horizon="7d", adapt=False, use_latent=z).fit(log) for z in (True, False)
    ]
    with_z, without = (model.score(log).probability.mean() for model in models)
    assert with_z < 0.8 * without
