from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.evaluation.snapshots import PROTOCOLS, non_links
from tests.logs import habit_log
from tests.models.snapshot import logs


def measured(protocol, events, model="katz", settings=None, **options):
    protocol = replace(PROTOCOLS[protocol], **options)
    return protocol.measure(events, protocol.fit(events, lc.Forecaster(model, **settings or {})))


@pytest.fixture(scope="module")
def events():
    return logs.undirected(logs.community_log(snapshots=8))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_structure_is_found(protocol, events):
    assert measured(protocol, events, draws=5)["auc"] > 0.85


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("model", ["recency", "auto"])
def test_noise_scores_at_chance(protocol, model):
    noise = logs.undirected(logs.sampled_log(lambda i, j, t: 0.15, snapshots=7, nodes=70))
    auc = measured(protocol, noise, model, {"epochs": 5}, draws=5)["auc"]
    # New links were absent from the snapshot before, unlike some of their negatives.
    assert 0.37 < auc < 0.58


def test_a_fit_sees_no_test_snapshot(events):
    for split, last in ((None, 4), (5, 2)):
        fitted = replace(PROTOCOLS["snapshot-predict"], split=split).fit(
            events, lc.Forecaster("katz")
        )
        assert fitted.history.events.to_frame()["time"].max() == last


def test_the_validation_period_does_not_read_the_test_snapshots():
    log, other = (logs.community_log(snapshots=9, seed=seed) for seed in (0, 1))
    swapped = pd.concat([log[log.time < 6], other[other.time >= 6]])
    for protocol in PROTOCOLS:
        first, second = (
            measured(protocol, logs.undirected(x), period="validation") for x in (log, swapped)
        )
        assert first == second


def test_detection_never_shows_what_it_asks_about(events, monkeypatch):
    protocol, asked = PROTOCOLS["snapshot-detect"], []
    fitted = protocol.fit(events, lc.Forecaster("edgebank"))

    def spy(pairs, as_of):
        shown = fitted.history.events.to_frame()
        asked.append((pairs, shown[shown.time == shown.time.max()]))
        return np.zeros(len(pairs))

    monkeypatch.setattr(fitted, "raw_scores", spy)
    protocol.measure(events, fitted)
    sizes = events.to_frame().groupby("time").size().iloc[-3:]
    for (pairs, shown), size in zip(asked, sizes, strict=True):
        assert len(pairs) / 2 == pytest.approx(0.1 * size, abs=1)
        assert len(shown) == pytest.approx(0.85 * size, abs=1)
        assert not set(map(frozenset, pairs.to_numpy())) & set(
            map(frozenset, shown[["src", "dst"]].to_numpy())
        )


def test_a_separate_fit_holds_one_test_snapshot_and_no_hidden_link(events, monkeypatch):
    held = []

    def spy(model, pairs, as_of):
        held.append(model.events.to_frame())
        shown = set(map(frozenset, held[-1][["src", "dst"]].to_numpy()))
        assert not shown & set(map(frozenset, pairs.to_numpy()))
        return np.zeros(len(pairs))

    monkeypatch.setattr(lc.Forecaster, "raw_scores", spy)
    measured("snapshot-detect", events, separately=True)
    assert [set(frame.time) for frame in held] == [{5}, {6}, {7}]


def test_new_links_are_those_absent_from_the_snapshot_before():
    log = logs.sampled_log(lambda i, j, t: (j - i == 1) | (j - i == 2 + t), snapshots=6, nodes=40)
    both = measured("snapshot-predict", logs.undirected(log), "edgebank")
    new = measured("snapshot-new", logs.undirected(log), "edgebank")
    assert both["new_auc"] == new["auc"] <= 0.5 < both["auc"]


def test_negatives_are_non_links_of_two_nodes(events):
    series = logs.series_of(events)
    drawn = non_links(series, 3, 500, present_only=False)
    assert len(drawn) == 500
    assert not drawn.among(series.arcs, series.rows).any()
    assert (drawn.src != drawn.dst).all()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_dated_log_of_two_kinds_is_cut_by_the_horizon(protocol):
    events = lc.read_events(habit_log(events=900, two_kinds=True))
    assert measured(protocol, events, "counts", {"horizon": "4d"}, draws=5)["auc"] > 0.6


@pytest.mark.parametrize(
    ("split", "message"), [(8, "No snapshot is left"), (0.3, "number of test")]
)
def test_a_bad_split_is_refused(events, split, message):
    with pytest.raises(lc.LinkcastError, match=message):
        measured("snapshot-predict", events, split=split)
