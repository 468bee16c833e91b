"""Scoring a Temporal Graph Benchmark candidate list through `replay`."""

import numpy as np
import pytest

import linkcast as lc
from linkcast import metrics


@pytest.fixture(scope="module")
def scores(habits):
    """A row for each test event: its destination's score, then its negatives'."""
    past, test = habits[habits.time <= 500], habits[habits.time > 500]
    true_links = test.groupby(["src", "time"]).dst.agg(set)
    negatives = [sorted(set(habits.dst) - true_links[x.src, x.time]) for x in test.itertuples()]
    model = lc.Forecaster("edgebank").fit(past, calibrate=False)
    return model.replay(test, [[dst, *row] for dst, row in zip(test.dst, negatives, strict=True)])


@pytest.fixture(scope="module")
def ours(habits):
    return lc.evaluate(habits, "edgebank", "ranking", split=(400, 500)).iloc[0]


def test_replaying_the_lists_equals_the_ranking_protocol(scores, ours):
    ranks = np.concatenate([metrics.middle_ranks(row[:1], row[None, 1:]) for row in scores])
    assert metrics.mean_reciprocal_rank(ranks) == pytest.approx(ours.mrr)


def test_our_mrr_equals_tgbs_evaluator(scores, ours):
    evaluator = pytest.importorskip("tgb.linkproppred.evaluate").Evaluator("tgbl-wiki")
    theirs = [
        evaluator.eval({"y_pred_pos": row[:1], "y_pred_neg": row[1:], "eval_metric": ["mrr"]})
        for row in scores
    ]
    assert np.mean([x["mrr"] for x in theirs]) == pytest.approx(ours.mrr)
    assert np.mean([x["hits@10"] for x in theirs]) == pytest.approx(ours["hits@10"])
