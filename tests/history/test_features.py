"""The window model's features: what they find, and that they rest on the past alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.history import History
from linkcast.history.features.blocks import (
    LOCAL,
    LOCAL_FEATURES,
    PAIR_FEATURES,
    SHIPPED,
    pair_features,
)
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.edge_features import pair_edge_features
from linkcast.history.features.pairs import Pairs
from linkcast.metrics import roc_auc
from tests.logs import GROUPS, all_pairs, grouped_items, grouped_log

FEATURES = PAIR_FEATURES + LOCAL_FEATURES


def all_blocks(pairs):
    return pair_features(pairs, SHIPPED + LOCAL)


def features(history, pairs, time, compute=all_blocks):
    tick = history.schema.clock.duration(1)
    src, dst = (history.vocabulary.lookup(pairs[end], end) for end in ("src", "dst"))
    return compute(Pairs(Cutoff(history, time * tick, 10 * tick), src, dst))


def table(rows, pairs, time=1000):
    history = History(
        lc.read_events(pd.DataFrame(rows, columns=["src", "dst", "time"]), bipartite=True)
    )
    return pd.DataFrame(features(history, pairs, time), pairs.dst, FEATURES)


def read(log):
    log = log.assign(price=log.dst.str[1:].astype(int))
    return lc.read_events(log, "src", "dst", "time", nodes=grouped_items(), features=["price"])


@pytest.fixture(scope="module")
def history():
    return History(read(grouped_log()))


@pytest.mark.parametrize("time", [0, 3, 61])
@pytest.mark.parametrize("compute", [all_blocks, pair_edge_features])
def test_neither_later_events_nor_the_numbering_of_nodes_matter(history, time, compute):
    log = grouped_log()
    alone = History(read(log[log.time <= time][::-1]), history.index.scales)
    expected = features(history, log[:300], time, compute)
    assert expected.any()
    np.testing.assert_allclose(features(alone, log[:300], time, compute), expected, atol=1e-4)


@pytest.mark.parametrize(
    "name", ["factors", "later_slow", "earlier_slow", "relative_slow_cosine", "like_all_partners"]
)
def test_unbought_products_of_the_customers_group_stand_out(history, name):
    pairs = all_pairs([f"u{n}" for n in range(16)], grouped_items().item)
    found = pd.DataFrame(features(history, pairs, 1000), columns=FEATURES)
    alike = (pairs.src.str[1:].astype(int) - pairs.dst.str[1:].astype(int)) % GROUPS == 0
    new = found[found.pair_count == 0]
    assert roc_auc(new[name][alike].to_numpy(), new[name][~alike].to_numpy()) > 0.7


def test_a_cold_pair_has_no_features(history):
    assert not features(history, all_pairs(["nobody"], ["nothing"]), 1000, pair_features).any()


def test_similarity_is_relative_to_the_sources_best_and_takes_two_hops():
    chains = {"me": "a", "p": "ab", "q": "ab", "r": "ac", "s": "bd", "t": "ef"}
    rows = [(who, item, at) for who, items in chains.items() for at, item in enumerate(items)]
    found = table(rows, all_pairs(["me"], list("abcde")))
    shares = np.expm1(4 * found.relative_follows)
    np.testing.assert_allclose(shares, [0, 1, 0.5, 0, 0], atol=1e-5)
    assert found.cosine["d"] == found.two_hop_cosine["e"] == 0 < found.two_hop_cosine["d"]


def test_transitions_have_a_direction_and_a_distance():
    rows = [(f"u{n}", item, 10 * n + step) for n in range(9) for step, item in enumerate("vwxyz")]
    found = table([*rows, ("me", "x", 100)], all_pairs(["me"], list("vwyz"))) > 0
    assert found.follows_last.tolist() == [False, False, True, False]
    assert found.later_last.tolist() == [False, False, False, True]
    assert found.earlier_last.tolist() == [True, True, False, False]


def test_within_a_basket_order_means_nothing():
    others = [f"item {n}" for n in range(6)]
    rows = [(f"u{n}", item, n) for n in range(9) for item in ["x", *others]]
    found = table([*rows, ("me", "x", 9)], all_pairs(["me"], others))
    assert found.together_last.min() == found.together_last.max() > 0
    assert not found.filter(regex="follows|later|earlier").to_numpy().any()


def test_a_regular_pair_is_due_in_its_turn():
    rows = [
        ("me", item, t) for item, first in (("due", 5), ("not", 20)) for t in range(first, 200, 40)
    ]
    found = table([*rows, ("you", "other", 200)], all_pairs(["me"], ["due", "not"]), 200)
    assert found.pair_is_due.tolist() == [1, 0]
    assert found.pair_regularity.tolist() == [1, 1]


def test_a_late_event_outdates_the_factors(history):
    partial = History(history.events[500:], history.index.scales)
    early = Cutoff(partial, int(history.time[-1]), 10)
    stale = early.factors
    whole = replace(early, history=partial.merged(history.events[:500]))
    np.testing.assert_array_equal(
        whole.factors.outputs, Cutoff(history, early.time, 10).factors.outputs
    )
    assert not np.array_equal(whole.factors.outputs, stale.outputs)
