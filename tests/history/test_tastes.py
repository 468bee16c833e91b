"""The low-rank view: what it finds, and that it rests on the past alone."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.history import History, Queries, taste_evidence, to_their_taste

GROUPS, USERS, ITEMS = 8, 400, 800


def shop(events=12_000):
    """Four in five purchases are within the customer's group. A number's remainder is its group."""
    random = np.random.default_rng(0)
    user, item = random.integers(USERS, size=events), random.integers(ITEMS, size=events)
    item = np.where(random.random(events) < 0.8, item - item % GROUPS + user % GROUPS, item)
    return pd.DataFrame({"src": [f"u{n}" for n in user], "dst": item, "time": np.arange(events)})


def evidence(history, pairs, time):
    time *= history.schema.clock.duration(1)
    src, dst = (history.vocabulary.lookup(pairs[end], end) for end in ("src", "dst"))
    return taste_evidence(Queries.of_pairs(history, src, time, dst))


@pytest.fixture(scope="module")
def history():
    return History(lc.read_events(shop(), bipartite=True))


def test_suggestions_are_unbought_products_of_the_customers_group(history):
    users = history.vocabulary.lookup([f"u{n}" for n in range(USERS)], "src")
    found = to_their_taste(history, users, history.time[-1] + 1, 10)
    items = history.vocabulary.labels(found.ravel()).astype(int).reshape(found.shape)
    assert (items % GROUPS == np.arange(USERS)[:, None] % GROUPS).mean() > 0.9
    bought = set(zip(history.src, history.dst, strict=True))
    assert bought.isdisjoint(zip(users.repeat(10), found.ravel(), strict=True))


@pytest.mark.parametrize("time", [1, 40, 5003])
def test_neither_later_events_nor_the_numbering_of_nodes_matter(history, time):
    past = shop()[:time][::-1]
    alone = History(lc.read_events(past, bipartite=True), history.index.scales)
    pairs = shop()[:300]
    expected = evidence(history, pairs, time)
    assert expected.any()
    np.testing.assert_allclose(evidence(alone, pairs, time), expected, atol=1e-5)


def test_a_late_event_outdates_the_view():
    events = lc.read_events(shop(2048), bipartite=True)
    whole, pairs = History(events), shop(300)
    partial = History(events[500:], whole.index.scales)
    before = evidence(partial, pairs, 2048)
    partial = partial.merged(events[:500])
    np.testing.assert_array_equal(evidence(partial, pairs, 2048), evidence(whole, pairs, 2048))
    assert not np.allclose(before, evidence(whole, pairs, 2048))


def test_cold_ends_and_an_empty_past_have_no_taste(history):
    cold = pd.DataFrame({"src": ["nobody", "u1"], "dst": [1, ITEMS]})
    assert not evidence(history, cold, 12_000).any()
    assert not evidence(history, shop(5), 0).any()
    assert (to_their_taste(history, np.array([-1]), history.time[-1], 3) == -1).all()
