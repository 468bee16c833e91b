"""The index against a naive scan of the same events."""

import numpy as np
import pandas as pd
import pytest

from linkcast import read_events
from linkcast.history import (
    PAIR_EVIDENCE,
    History,
    Queries,
    Scales,
    facts,
    hard_negatives,
    katz,
    recent_neighbors,
    sampled_neighbors,
)
from linkcast.history.features.baskets import MEMORY
from linkcast.history.index import BURSTS, ECHO
from linkcast.updating import updated

cases = pytest.mark.parametrize(
    ("seed", "directed"), [(s, d) for s in range(4) for d in (True, False)]
)


def random_frame(seed, events=150, nodes=9):
    """Unsorted, with equal times, loops and identical rows."""
    random = np.random.default_rng(seed)
    src, dst = random.integers(nodes, size=(2, events))
    return pd.DataFrame({"src": src, "dst": dst, "time": random.integers(90, size=events)})


def history_of(frame, directed=True, scales=None):
    return History(read_events(frame, bipartite=False, directed=directed), scales)


def arcs(history):
    src, dst, time = history.src, history.dst, history.time
    if history.symmetric:
        return np.append(src, dst), np.append(dst, src), np.append(time, time)
    return src, dst, time


def weights(history, scale):
    """What each of `arcs` counts for: less at the slow scales, if it echoes its pair's last."""
    src, dst, time = arcs(history)
    if scale >= len(BURSTS):
        return np.ones(len(time))
    by_pair = pd.Series(time).sort_values(kind="stable").groupby([pd.Series(src), pd.Series(dst)])
    pause = by_pair.diff().sort_index().fillna(np.inf).to_numpy() / history.index.scales.span
    return 1 - (1 - ECHO) * np.exp(-pause / BURSTS[scale])


def everyone_asks(history, time):
    nodes = history.known_before(history.time[-1] + 1)
    return Queries.of_rows(
        history, nodes, np.full(len(nodes), time), np.tile(nodes, (len(nodes), 1))
    )


def column(queries, name, resolution=20):
    return np.expm1(4 * queries.evidence[:, PAIR_EVIDENCE.index(name)].astype(float)) / resolution


@cases
def test_counts_match_a_scan(seed, directed):
    history = history_of(random_frame(seed), directed)
    src, dst, time = arcs(history)
    for now in history.time[[0, 40, 100, -1]]:
        queries = everyone_asks(history, now)
        u, v = queries.src[queries.query_of_pair, None], queries.dst[:, None]
        selections = {
            "pair": (src == u) & (dst == v),
            "reverse": (src == v) & (dst == u),
            "src_out": src == u,
            "dst_in": dst == v,
            "dst_out": src == v,
        }
        age = (now - time).clip(0) / history.index.scales.span
        for name, selected in selections.items():
            before = selected & (time < now)
            np.testing.assert_allclose(column(queries, f"{name}_count"), before.sum(1), atol=1e-3)
            for scale in range(3):
                expected = before @ (weights(history, scale) * np.exp(-2 * 6**scale * age))
                np.testing.assert_allclose(
                    column(queries, f"{name}_decayed{scale}"), expected, atol=1e-3
                )
        known, before = facts(queries), selections["pair"] & (time < now)
        assert known.count.tolist() == before.sum(1).tolist()
        last = np.where(known.count > 0, history.time[known.last_event], -1)
        assert last.tolist() == np.where(before, time, -1).max(1).tolist()


@cases
def test_katz_matches_matrix_powers(seed, directed):
    history = history_of(random_frame(seed, events=40, nodes=14), directed)
    now, scales = history.time[30], history.index.scales
    src, dst, time = arcs(history)
    adjacency = np.zeros((history.node_count,) * 2)
    decayed = weights(history, 0) * np.exp(2 * (time - now) / scales.span)
    np.add.at(adjacency, (src, dst), (time < now) * decayed)
    adjacency += adjacency.T
    root = np.sqrt(adjacency.sum(1)).clip(1e-30)
    step = 0.9 * adjacency / root / root[:, None]
    expected = sum(np.linalg.matrix_power(step, length + 1) for length in range(scales.steps))
    queries = everyone_asks(history, now)
    np.testing.assert_allclose(
        katz(queries), expected[queries.src[queries.query_of_pair], queries.dst], atol=1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_neighbors_match_a_scan(seed):
    frame = random_frame(seed).query("src != dst")
    history = history_of(frame)
    nodes = np.arange(-1, history.node_count)
    since, now = history.time[[60, 110]]
    times = np.full(len(nodes), now)
    recent = recent_neighbors(history, nodes, times, 5, since=np.full(len(nodes), since))
    sampled = sampled_neighbors(history, nodes, times, 5)
    for row, node in enumerate(nodes):
        events = np.flatnonzero(
            ((history.src == node) | (history.dst == node)) & (history.time < now)
        )
        latest = events[history.time[events] >= since][::-1][:5]
        assert recent.event[row].tolist() == [*latest, *[-1] * (5 - len(latest))]
        assert (recent.node[row, : len(latest)] == (history.src + history.dst)[latest] - node).all()
        drawn = sampled.event[row][sampled.event[row] >= 0]
        assert set(drawn) <= set(events)
        assert len(drawn) == min(5, len(events))


@cases
def test_delivery_does_not_matter(seed, directed):
    frame = random_frame(seed)
    whole = history_of(frame, directed)
    pieces = history_of(frame[:10], directed, whole.index.scales)
    for start in range(10, len(frame), 35):
        pieces, _ = updated(pieces, frame[start : start + 35], "append")
    assert pieces.fingerprint(len(pieces)) == whole.fingerprint(len(whole))
    for now in (whole.time[70], whole.time[-1] + 1):
        np.testing.assert_array_equal(
            everyone_asks(pieces, now).evidence, everyone_asks(whole, now).evidence
        )


@cases
def test_evidence_ignores_the_present_and_the_future(seed, directed):
    whole = history_of(random_frame(seed), directed)
    now = whole.time[80]
    past = History(whole.events.until(now - 1), whole.index.scales)
    queries = everyone_asks(whole, now)
    blind = Queries(past, queries.src, queries.time, queries.offsets, queries.dst)
    np.testing.assert_array_equal(queries.evidence, blind.evidence)
    np.testing.assert_array_equal(
        *(hard_negatives(h, queries.src, queries.time, 5) for h in (whole, past))
    )


def test_skipping_copies_counts_multiplicity():
    frame = pd.DataFrame({"src": list("aab"), "dst": list("bba"), "time": [1, 1, 5]})
    history = history_of(frame)
    export = pd.DataFrame({"src": list("aaaba"), "dst": list("bbbac"), "time": [1, 1, 1, 5, 6]})
    history, counts = updated(history, export)
    assert counts == (2, 3, 1, 1)
    assert history.events.to_frame()["time"].tolist() == [1, 1, 1, 5, 6]


def test_transitions_point_to_what_usually_follows():
    visits = [
        (f"u{user}", page, 3 * user + step) for user in range(9) for step, page in enumerate("xyz")
    ]
    frame = pd.DataFrame([*visits, ("new", "x", 40)], columns=["src", "dst", "time"])
    history = History(read_events(frame))
    pages, user = (
        history.vocabulary.lookup(list("xyz"), "dst"),
        history.vocabulary.lookup(["new"], "src"),
    )
    queries = Queries.of_rows(history, user, history.time[-1:] + 1, pages[None])
    np.testing.assert_allclose(column(queries, "next", 1e4), [0, 0.9, 0], atol=1e-4)


def test_a_cold_pair_has_no_evidence():
    history = history_of(random_frame(0))
    cold = np.array([-1])
    assert not Queries.of_pairs(history, cold, history.time[-1], cold).evidence.any()


def test_a_hub_is_walked_only_as_far_as_the_fan():
    leaves = np.arange(1, 5001)
    history = history_of(pd.DataFrame({"src": leaves, "dst": 0, "time": leaves}))
    found = hard_negatives(history, history.src[:1], history.time[-1] + 1, 5000)
    assert 0 < np.count_nonzero(found >= 0) < 4 * Scales.of(history.events).fan


@cases
def test_frequencies_match_a_scan_of_baskets(seed, directed):
    history = history_of(random_frame(seed).eval("time = time // 6"), directed)
    (src, dst, time), now = arcs(history), history.time[120]
    queries = everyone_asks(history, now)
    expected = []
    for u, v in zip(queries.src[queries.query_of_pair], queries.dst, strict=True):
        own = (src == u) & (time < now)
        held = np.isin(np.unique(time[own])[::-1], time[own & (dst == v)])
        frequency = (1 - MEMORY) * held @ MEMORY ** np.arange(len(held))
        expected.append([frequency, held.any() and 1 / (held.argmax() + 1)])
    found = [column(queries, name, 1e4) for name in ("frequency", "basket_rank")]
    np.testing.assert_allclose(np.transpose(found), expected, atol=1e-4)


def test_a_mail_marks_its_other_recipients_and_awaits_an_answer():
    rows = [("ann", "bob", 1), ("ann", "cy", 1), ("ann", "cy", 1), ("ann", "di", 2)]
    history = history_of(pd.DataFrame(rows, columns=["src", "dst", "time"]))
    bob, *others = history.vocabulary.lookup(["bob", "ann", "cy", "di"], "src")
    queries = Queries.of_pairs(history, np.full(3, bob), history.time[-1] + 1, np.array(others))
    assert column(queries, "co_recipient", 1e4) == pytest.approx([0, 0.5, 0], abs=1e-4)
    assert (column(queries, "is_answer") > 0).tolist() == [True, False, False]
