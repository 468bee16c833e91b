import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.evaluation.compare import find_protocol
from linkcast.evaluation.outcomes import HeldOutWindow


def window_of(events, start, end, **options):
    return HeldOutWindow(events, *map(events.schema.clock.instant, (start, end)), **options)


def pairs(*names):
    return pd.DataFrame(
        {"src": [x[0] for x in names], "dst": [x[1] for x in names], "probability": 0.5}
    )


@pytest.fixture(scope="module")
def small():
    past, window = pairs("ax", "by", "cz"), pairs("ax", "ax", "ay", "bw", "dx")
    return pd.concat([past.assign(time=1), window.assign(time=2)])[["src", "dst", "time"]]


def test_a_forecast_is_judged_as_by_hand(small):
    window = window_of(lc.read_events(small), 1, 2)
    outcome = window.judge(pairs("ax", "az", "bx", "by", "cx", "cz"), k=2)
    expected = {"recall": 0.25, "recall_new": 0, "recall_repeat": 1, "precision": 1 / 6}
    assert outcome.ranking_metrics() == pytest.approx(expected)
    assert outcome.band_metrics(2, 2, 3)["coverage"] == 0
    assert window.share_lost(pairs("ax", "bx")) == 0.5


def test_new_only_leaves_repeats_out_of_the_truth(small):
    window = window_of(lc.read_events(small), 1, 2, new_only=True)
    assert window.judge(pairs("ay", "bx"), k=2).recall() == 0.5


def test_an_undirected_link_is_a_hit_from_both_ends(small):
    window = window_of(lc.read_events(small, directed=False, bipartite=False), 1, 2)
    assert window.judge(pairs("ay", "ya", "yb"), k=1).linked.tolist() == [True, True, False]


def test_one_cut_off_equals_a_forecast_made_by_hand(habits):
    model = lc.Forecaster("recency", horizon=30)
    result = lc.evaluate(habits, model, split=450, cutoffs=1, k=3).iloc[0]
    forecast = model.fit(habits[habits.time <= 450]).forecast(k=3, as_of=450)
    true = habits[habits.time.between(451, 480)].drop_duplicates(["src", "dst"])
    hits = forecast.merge(true).groupby("src").size()
    recall = (hits / true.groupby("src").size().clip(upper=3)).fillna(0).mean()
    assert result["recall@3"] == pytest.approx(recall)
    assert result.expected_hits == pytest.approx(forecast.probability.sum(), rel=0.05)
    assert (result.windows, result.hits, result.retrieval_loss) == (1, hits.sum(), 0)


def test_the_model_has_seen_exactly_what_precedes_the_last_cut_off(events):
    protocol = find_protocol("window", split=300, cutoffs=3)
    fitted = protocol.fit(events, lc.Forecaster("recency", horizon=30))
    starts = protocol.by_window(events, fitted).start.to_numpy()
    assert events.schema.clock.values(starts).tolist() == [300, 420, 540]
    assert np.array_equal(fitted.history.time, events.until(starts[-1]).time)


@pytest.mark.parametrize("split", [450, (350, 450)])
def test_validation_windows_end_before_the_test_period(events, split):
    clock = events.schema.clock
    protocol = find_protocol("window", split=split, period="validation")
    windows = protocol.windows(events, clock.duration(30))
    assert len(windows) >= 3
    assert windows[-1].end <= clock.instant(450)


def test_a_period_shorter_than_the_horizon_is_explained(events):
    with pytest.raises(lc.LinkcastError, match="No whole window of 200"):
        lc.evaluate(events, lc.Forecaster("recency", horizon=200))
