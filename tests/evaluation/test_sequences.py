import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.evaluation.sequences import NextBasket, NextItem

ROWS = [
    ("ann", "x", 1),
    ("ann", "y", 5),
    ("ann", "z", 9),
    ("ann", "x", 9),
    ("bob", "z", 2),
    ("bob", "w", 3),
]
EVENTS = lc.read_events(pd.DataFrame(ROWS, columns=["user", "item", "time"]))


def rows(events):
    return sorted(events.to_frame().itertuples(index=False, name=None))


def test_each_last_basket_is_hidden_and_all_sources_end_together():
    assert rows(NextBasket().divide(EVENTS).shown) == [
        ("ann", "x", -2),
        ("ann", "y", -1),
        ("bob", "z", -1),
    ]
    assert rows(NextBasket(period="validation").divide(EVENTS).shown) == [("ann", "x", -1)]


def test_sources_that_are_not_tested_are_shown_whole():
    split = NextBasket(sources=["ann"]).divide(EVENTS)
    assert rows(split.shown)[2:] == [("bob", "w", -1), ("bob", "z", -2)]
    assert len(split.sources) == 1


def test_next_item_counts_only_new_items_that_somebody_had():
    truth = NextItem().divide(EVENTS).truth
    assert EVENTS.vocabulary.labels(truth.dst).tolist() == ["z"]


def test_metrics_are_over_the_whole_basket():
    protocol, lookup = NextBasket(k=2, sources=["ann"]), EVENTS.vocabulary.lookup
    found = protocol.judge(
        protocol.divide(EVENTS), lookup(["ann"] * 2, "src"), lookup(["y", "z"], "dst"), [1, 2]
    )
    assert found["recall@2"] == 0.5
    assert found["ndcg@2"] == pytest.approx(1 / np.log2(3) / (1 + 1 / np.log2(3)))


def test_auto_learns_what_follows_what():
    starts = np.random.default_rng(0).integers(600, size=900)
    log = pd.DataFrame(
        [(f"u{n}", (s + t) % 600, t) for n, s in enumerate(starts) for t in range(5)]
    )
    found = lc.evaluate(
        log, {name: lc.Forecaster(name) for name in ("auto", "popularity")}, "next-item"
    )
    assert found["ndcg@10"][0] > 0.9 > 0.1 > found["ndcg@10"][1]
