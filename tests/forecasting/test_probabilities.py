"""Probabilities against generated logs, where each pair's true chance is known."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, spearmanr

import linkcast as lc
from linkcast.forecasting.drift import estimate_drift, pace
from linkcast.forecasting.spread import fit_spread, interval
from linkcast.history import History
from tests.logs import START, all_pairs, poisson_log

USERS, ITEMS, DAYS = 120, 40, 56
_random = np.random.default_rng(0)
RATES = 0.004 * np.exp(
    _random.normal(0, 0.6, (USERS, 1))
    + _random.normal(0, 0.6, ITEMS)
    + _random.normal(0, 1.2, (USERS, ITEMS))
)
TRUTH = -np.expm1(-7 * RATES).ravel()
PAIRS = all_pairs([f"u{n}" for n in range(USERS)], [f"i{n}" for n in range(ITEMS)])
LOG = poisson_log(RATES, DAYS)


@pytest.fixture(scope="module")
def model():
    return lc.Forecaster(horizon="7d", epochs=2).fit(LOG)


def test_likely_and_unlikely_pairs_are_calibrated(model):
    probability = model.score(PAIRS).probability
    for _, rows in probability.groupby(pd.qcut(probability, 4)):
        assert rows.mean() == pytest.approx(TRUTH[rows.index].mean(), rel=0.25)


def test_bounds_cover_the_true_probability_at_about_their_rate(model):
    scores = model.score(PAIRS)
    assert 0.8 < ((scores.low <= TRUTH) & (scores.high >= TRUTH)).mean() < 0.98


def test_bounds_widen_for_cold_nodes_and_short_histories(model):
    def width(scores):
        return np.log(scores.high / scores.low).median()

    short = lc.Forecaster(horizon="7d", epochs=2).fit(LOG[LOG.time < START + pd.Timedelta("14D")])
    assert width(model.score(PAIRS.assign(src="stranger"))) > width(model.score(PAIRS))
    assert width(short.score(PAIRS)) > width(model.score(PAIRS))


def test_expected_counts_hold_the_truth(model):
    mean, low, high = model.expected_hits(PAIRS)
    assert mean == pytest.approx(model.score(PAIRS).probability.sum())
    assert low < TRUTH.sum() < high
    assert high - low < mean
    assert model.expected_links()[0] == pytest.approx(mean, rel=0.1)


def test_calibration_follows_updates_when_activity_falls(model):
    later = poisson_log(RATES, 2 * DAYS, seed=1, level=lambda day: 0.25 * (day >= DAYS))
    mean, _, _ = deepcopy(model).update(later).expected_hits(PAIRS)
    assert mean == pytest.approx(-np.expm1(-7 * RATES / 4).sum(), rel=0.25)


def test_without_evidence_probabilities_keep_the_models_ranking():
    rule = lc.Forecaster("recency", horizon="7d").fit(LOG)
    probability = rule.score(PAIRS).probability
    assert spearmanr(probability, rule.raw_scores(PAIRS)).statistic == pytest.approx(1)
    assert probability.sum() == pytest.approx(TRUTH.sum(), rel=0.2)


def test_spread_is_recovered_from_links_that_repeat():
    random, variance = np.random.default_rng(0), 0.3
    chance = norm.cdf(
        norm.ppf(0.2) * np.sqrt(1 + variance) + random.normal(0, variance**0.5, 150_000)
    )
    linked, again = random.random((2, len(chance))) < chance
    count = linked.sum()
    spread = fit_spread(np.full(count, 0.2), np.tile([1.0, 0, 0, 0], (count, 1)), again[linked])
    low, high = interval(np.array([0.2]), spread[:1], np.zeros(1))
    assert [low[0], high[0]] == pytest.approx(np.quantile(chance, [0.05, 0.95]), rel=0.15)


def drift_of(shifts, paces=0.0):
    measured = np.full((len(shifts), 2, 3, 2), 1e-4)
    measured[:, 0, :, 0] = np.array(shifts)[:, None]
    cuts = np.arange(len(shifts), dtype=float)
    return estimate_drift(cuts, measured, np.zeros_like(cuts) + paces)


def test_a_halt_is_heeded_unless_the_log_often_pauses():
    history = History(lc.read_events(LOG))
    week, end = history.schema.clock.duration("7d"), int(history.time[-1])
    assert pace(history, end, week) == pytest.approx(0, abs=0.2)
    halted = pace(history, end + week // 2, week)
    assert drift_of([0.0] * 12).levels(halted)[0, 0] < -1.5
    assert drift_of([0.0] * 12, [0, halted] * 6).levels(halted)[0, 0] == pytest.approx(0, abs=0.1)


def test_drift_leans_to_recent_windows_and_follows_a_trend():
    assert drift_of([0.0] * 8 + [-1.0] * 6).levels(0)[:, 0] == pytest.approx(-1, abs=0.25)
    assert drift_of(np.arange(12) / 10).levels(0)[:, 0] == pytest.approx(1.2, abs=0.05)


def test_drift_learns_its_own_error():
    shifts = np.array([[1.0, 0]] * 3)
    assert drift_of([0.0, 1.0] * 6).variance(shifts) > 4 * drift_of([0.0] * 12).variance(shifts)
