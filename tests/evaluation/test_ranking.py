import math

import numpy as np
import pytest
from scipy.stats import rankdata

import linkcast as lc
from linkcast.evaluation.compare import find_protocol


def naive_edgebank_mrr(log, after):
    reciprocals = []
    for event in log[log.time > after].itertuples():
        own = log[log.src == event.src]
        earlier, now = set(own.dst[own.time < event.time]), set(own.dst[own.time == event.time])
        candidates = [event.dst, *(set(log.dst) - now)]
        reciprocals.append(1 / rankdata([x not in earlier for x in candidates])[0])
    return np.mean(reciprocals)


def asked_ids(events, protocol):
    candidates = protocol.candidates(events)
    matrix = candidates.matrix(np.arange(len(candidates.asked)))
    return candidates.asked.to_frame(), events.vocabulary.labels(matrix.ravel()).reshape(
        matrix.shape
    )


def test_mrr_equals_a_naive_scan(habits):
    result = lc.evaluate(habits, "edgebank", "ranking", split=(400, 550))
    assert result.mrr[0] == pytest.approx(naive_edgebank_mrr(habits, 550))
    assert result.events[0] == (habits.time > 550).sum()


@pytest.mark.parametrize("negatives", ["random", "historical"])
def test_drawn_negatives_are_never_true_links(habits, events, negatives):
    asked, ids = asked_ids(events, find_protocol("ranking", negatives=negatives, draws=20))
    links = set(habits.itertuples(index=False, name=None))
    for event, row in zip(asked.itertuples(), ids, strict=True):
        assert [(event.src, x, event.time) in links for x in row] == [True] + [False] * 20


def test_historical_negatives_are_harder_for_a_memory(events):
    random, historical = (
        lc.evaluate(events, "edgebank", "ranking", negatives=kind, draws=10).auc[0]
        for kind in ("random", "historical")
    )
    assert historical < random - 0.1


@pytest.mark.parametrize("negatives", ["random", "historical"])
def test_candidates_ignore_the_order_of_rows(habits, events, negatives):
    protocol = find_protocol("ranking", negatives=negatives)
    shuffled = lc.read_events(habits.sample(frac=1, random_state=0))
    assert np.array_equal(asked_ids(events, protocol)[1], asked_ids(shuffled, protocol)[1])


def test_an_undirected_link_is_true_from_both_ends(habits):
    log = habits.assign(dst=habits.dst.str.replace("i", "u"), time=habits.time // 20)
    events = lc.read_events(log, directed=False)
    asked, ids = asked_ids(events, find_protocol("ranking", negatives="random"))
    links = {(frozenset([u, v]), t) for u, v, t in log.itertuples(index=False)}
    for event, row in zip(asked.itertuples(), ids, strict=True):
        assert not any((frozenset([event.src, x]), event.time) in links for x in row[1:])


def test_the_validation_period_never_reads_the_test_period(habits):
    changed = habits.assign(dst=habits.dst.where(habits.time <= 500, "other"))
    first, second = (
        lc.evaluate(log, "recency", "ranking", split=(400, 500), period="validation")
        for log in (habits, changed)
    )
    assert first[["mrr", "ap"]].equals(second[["mrr", "ap"]])
    assert first.events[0] == habits.time.between(401, 500).sum()


def test_a_sample_asks_less_but_replays_everything(events):
    whole = lc.evaluate(events, "recency", "gsnop-0.1")
    part = lc.evaluate(events, "recency", "gsnop-0.1", sample=600)
    assert part.events[0] == 600 < whole.events[0] == part.filter(like="links_q").sum(axis=1)[0]
    assert part.mrr[0] == pytest.approx(whole.mrr[0], abs=0.03)


def test_gsnop_draws_from_all_nodes(events):
    ids = asked_ids(events, find_protocol("gsnop-0.3"))[1]
    assert ids.shape[1] == 51
    assert len(set(ids.ravel())) == 70


def test_the_sample_ratio_removes_events_from_the_history(habits, events):
    protocol = find_protocol("gsnop-0.3", ratio=0.2)
    train, validation = (habits.time <= 179).sum(), habits.time.between(180, 299).sum()
    fitted = protocol.fit(events, lc.Forecaster("recency"))
    assert len(fitted.history) == math.ceil(0.2 * train) + validation
    density = protocol.measure(events, fitted)["density"]
    assert density == pytest.approx(2 * math.ceil(0.2 * train) / (70 * 69))
