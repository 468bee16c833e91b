"""Probabilities against generated logs, where each pair's true chance is known."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, spearmanr

import linkcast as lc
from linkcast.forecasting.overdispersion import Overdispersion, interval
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
    return lc.Forecaster(horizon="7d").fit(LOG)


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

    short = lc.Forecaster(horizon="7d").fit(LOG[LOG.time < START + pd.Timedelta("14D")])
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
    keys, usual = np.arange(count), np.full(count, 0.9)
    spread = Overdispersion.unknown()._replace(
        keys=keys, probability=np.full(count, 0.2), variance=usual
    )
    factor = spread._replace(log_likelihood=spread.evidence(keys[again[linked]])).factor
    low, high = interval(np.array([0.2]), factor * usual[:1], np.zeros(1))
    assert [low[0], high[0]] == pytest.approx(np.quantile(chance, [0.05, 0.95]), rel=0.15)
