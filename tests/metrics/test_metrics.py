import math

import numpy as np
import pytest
from scipy.stats import chisquare, rankdata
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from linkcast import metrics


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_ap_and_auc_equal_scikit_learns_with_ties(rng, decimals):
    positives = rng.normal(1, size=200).round(decimals)
    negatives = rng.normal(size=(200, 7)).round(decimals)
    scores = np.append(positives, negatives)
    labels = np.arange(len(scores)) < len(positives)
    ap, auc = oracle.average_precision_score(labels, scores), oracle.roc_auc_score(labels, scores)
    assert metrics.average_precision(positives, negatives) == pytest.approx(ap)
    assert metrics.roc_auc(positives, negatives) == pytest.approx(auc)


def test_ranks_are_the_average_ranks_among_valid_negatives(rng):
    scores, valid = rng.integers(4, size=(50, 9)).astype(float), rng.random((50, 8)) < 0.7
    expected = [rankdata(-row[[True, *keep]])[0] for row, keep in zip(scores, valid, strict=True)]
    assert metrics.middle_ranks(scores[:, 0], scores[:, 1:], valid).tolist() == expected


def test_a_constant_or_broken_scorer_wins_nothing():
    ranks = metrics.middle_ranks(np.array([0.0, np.nan]), np.zeros((2, 50)))
    assert ranks.tolist() == [26, 51]
    assert metrics.hits_at_k(ranks, 10) == 0
    assert metrics.mean_reciprocal_rank(ranks) == pytest.approx((1 / 26 + 1 / 51) / 2)


def test_recall_caps_true_links_at_k_and_skips_idle_sources():
    assert metrics.recall_at_k(np.array([10, 1, 0]), np.array([40, 2, 0]), k=10) == 0.75


def test_probability_metrics_equal_scikit_learns(rng):
    probability = rng.beta(1, 4, 1000)
    linked = rng.random(1000) < probability * 0.7
    base = oracle.brier_score_loss(linked, np.full(1000, linked.mean()))
    skill = 1 - oracle.brier_score_loss(linked, probability) / base
    outcome, forecast = calibration_curve(linked, probability, n_bins=10, strategy="quantile")
    error = np.abs(outcome - forecast).mean() / linked.mean()
    loss = oracle.log_loss(linked, probability)
    assert metrics.brier_skill(probability, linked) == pytest.approx(skill)
    assert metrics.log_loss(probability, linked) == pytest.approx(loss)
    assert metrics.calibration_error(probability, linked) == pytest.approx(error)


def test_calibration_error_ignores_the_order_of_tied_rows():
    linked = np.arange(100) < 20
    assert metrics.calibration_error(np.full(100, 0.2), linked) == pytest.approx(0)


def test_undefined_measures_are_nan():
    none, no_links = np.empty(0), np.empty(0, bool)
    for measure in (metrics.brier_skill, metrics.log_loss, metrics.calibration_error):
        assert math.isnan(measure(none, no_links))
    assert math.isnan(metrics.roc_auc(np.ones(3), none))
    assert math.isnan(metrics.average_precision(none, np.ones(3)))
    assert len(metrics.reliability(none, no_links).rows) == 0


def test_random_negatives_are_uniform_false_and_independent_of_the_batch():
    keys, pool = np.arange(2000), np.arange(10, 30)

    def draw(keys):
        return metrics.random_negatives(keys, pool, 5, lambda _, nodes: nodes < 15)

    drawn = draw(keys)
    assert drawn.min() == 15
    assert chisquare(np.bincount(drawn.ravel())[15:]).pvalue > 0.001
    assert np.array_equal(draw(keys[700:710]), drawn[700:710])


def test_historical_negatives_fill_up_to_half_without_repeats():
    past, fallback = np.arange(100, 120), np.zeros((3, 8), int)
    start, stop = np.array([0, 0, 3]), np.array([0, 3, 20])
    drawn = metrics.historical_negatives(
        np.arange(3), past, start, stop, fallback, lambda _, nodes: nodes == 101
    )
    taken = [set(row) - {0} for row in drawn.tolist()]
    assert taken[:2] == [set(), {100, 102}]
    assert len(taken[2]) == 4
    assert taken[2] <= set(past[3:])


@pytest.mark.parametrize("rows", [300, 20_000])
def test_calibration_noise_is_the_error_of_true_probabilities(rows):
    random = np.random.default_rng(0)
    truth = random.beta(0.5, 5, rows)
    errors = [metrics.calibration_error(truth, random.random(rows) < truth) for _ in range(100)]
    assert metrics.calibration_noise(truth) == pytest.approx(np.mean(errors), rel=0.1)


def test_a_nan_never_counts_for_a_positive():
    nan, some = np.full(2, np.nan), np.array([-np.inf, np.inf])
    for positives, negatives in [(nan, some), (some, nan), (nan, nan)]:
        assert metrics.roc_auc(positives, negatives) == 0
        assert metrics.average_precision(positives, negatives) <= 0.5


def test_ranking_metrics_take_lists():
    ranks = metrics.middle_ranks([2.0, 1.0], [[1.0, 3.0], [1.0, 0.0]]).tolist()
    assert ranks == [2, 1.5]
    assert metrics.mean_reciprocal_rank([1, 2]) == 0.75
    assert metrics.hits_at_k([1, 3], 2) == 0.5
    assert metrics.roc_auc([1, 2], [0, 1]) == 0.875
    assert metrics.average_precision([2], [3, 1]) == 0.5
