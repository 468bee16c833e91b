"""Scoring, and stopping early, on pairs of the user's own."""

import numpy as np
import pytest

import linkcast as lc
from linkcast.metrics import average_precision
from tests.logs import habit_log

LOG = habit_log()
TRAIN, VALIDATION, TEST = LOG[:240], LOG[240:320], LOG[320:]
SMALL = {"width": 8, "epochs": 2, "batch_size": 20, "device": "cpu"}


@pytest.mark.parametrize(
    "settings", [{"model": "recency"}, {"model": "gsnop", "encoder": "tgn", **SMALL}]
)
def test_rows_score_as_in_replay_in_any_order_and_change_nothing(settings):
    model = lc.Forecaster(**settings).fit(LOG[:320], calibrate=False)
    pairs = TEST.assign(dst=["n1", "stranger"] * 40)
    expected = model.replay(TEST, pairs[["dst"]])[:, 0]
    order = np.random.default_rng(0).permutation(80).repeat(2)
    np.testing.assert_allclose(
        model.replay_pairs(TEST, pairs.iloc[order]), expected[order], atol=1e-5
    )
    assert len(model.history) == 320
    assert model.replay_pairs(TEST, pairs[:0]).shape == (0,)


def test_a_row_sees_only_what_is_strictly_earlier_even_within_the_history():
    model = lc.Forecaster("edgebank").fit(LOG[:320], calibrate=False)
    first = LOG.groupby(["src", "dst"]).time.transform("min")
    assert model.replay_pairs(TEST, LOG).tolist() == (LOG.time > first).tolist()
    held = first <= LOG.time[319]
    assert model.replay_pairs(None, LOG).tolist() == ((LOG.time > first) & held).tolist()


def test_a_fit_stops_on_the_users_negatives_and_gives_their_score_again():
    negatives = VALIDATION.assign(dst=["n2", "n3", "n5", "stranger"] * 20)
    model = lc.Forecaster("plain", encoder="jodie", **SMALL)
    model.fit(TRAIN, VALIDATION, calibrate=False, negatives=negatives)
    later = VALIDATION[VALIDATION.time > TRAIN.time.max()]
    scores = (model.replay_pairs(None, rows) for rows in (later, negatives))
    assert model.training_log["ap"].max() == pytest.approx(average_precision(*scores), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "validation", "negatives", "message"),
    [
        ("plain", None, VALIDATION, "needs validation"),
        ("plain", VALIDATION, TRAIN, "in its period"),
        ("sgrnn", VALIDATION, VALIDATION, "Leave out negatives"),
    ],
)
def test_negatives_that_cannot_serve_are_refused(model, validation, negatives, message):
    with pytest.raises(lc.LinkcastError, match=message):
        lc.Forecaster(model).fit(TRAIN, validation, calibrate=False, negatives=negatives)
