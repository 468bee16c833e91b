"""The invariants through `forecast` and `score` at their defaults, on a large catalogue."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.fitting.questions import Question
from tests.logs import all_pairs, grouped_log, poisson_log

LOG = grouped_log(events=6000, users=100, items=1600, days=60)
PAST, FUTURE = LOG[LOG.time < 40], LOG[LOG.time >= 40]
USERS = [f"u{n}" for n in range(12)]
PAIRS = all_pairs(USERS[:3], [f"i{n}" for n in range(0, 1600, 3)])


@pytest.fixture(scope="module", params=["auto", "counts"])
def fitted(request):
    return lc.Forecaster(request.param, horizon=5).fit(PAST)


def answers(model):
    return pd.concat(
        [
            model.forecast(USERS),
            model.forecast(None, 3, destinations=["i1"], per="dst"),
            model.score(PAIRS),
        ]
    )


def assert_same(left, right):
    pd.testing.assert_frame_equal(left, right, rtol=1e-4, atol=1e-7)


def test_retrieval_leaves_out_most_items(fitted):
    assert len(fitted.candidates(["u0"])) < PAST.dst.nunique() / 2


def test_later_events_do_not_reach_an_earlier_cut_off(fitted):
    window, later = fitted.window(), deepcopy(fitted).update(FUTURE).fitted
    nodes = fitted.history.vocabulary.lookup(USERS, "src")
    then, now = (Question().top_k(x.prediction(*window)).of(nodes) for x in (fitted.fitted, later))
    np.testing.assert_array_equal(then.dst, now.dst)
    np.testing.assert_allclose(then.estimate.value, now.estimate.value, rtol=1e-4)


@pytest.mark.parametrize("name", ["auto", "counts"])
def test_noise_is_forecast_at_chance(name):
    """A feature that saw its own window's links would make some pairs look likely."""
    rates = np.full((100, 1200), 0.001)
    model = lc.Forecaster(name, horizon="7d").fit(poisson_log(rates, days=56))
    for answer in (model.forecast(), model.score(PAIRS[PAIRS.dst.str.len() < 5])):
        assert answer.probability.mean() == pytest.approx(7 * 0.001, rel=0.5)


def test_probabilities_hold_both_among_the_candidates_and_beyond_them():
    random = np.random.default_rng(0)
    spreads = {(120, 1): 0.5, (1, 1500): 1.0, (120, 1500): 1.2}
    rates = 0.0002 * np.exp(sum(random.normal(0, x, shape) for shape, x in spreads.items()))
    model = lc.Forecaster(horizon="7d").fit(log := poisson_log(rates, days=70))
    pairs, candidates = all_pairs(log.src.unique()[:40], log.dst.unique()), model.candidates()
    others = pairs[~pd.MultiIndex.from_frame(pairs).isin(pd.MultiIndex.from_frame(candidates))]
    assert len(others) > len(pairs) / 2

    def truth(rows):
        src, dst = (rows[end].str[1:].astype(int) for end in ("src", "dst"))
        return -np.expm1(-7 * rates[src, dst]).sum()

    for answer in (model.forecast(), model.score(candidates), model.score(others)):
        assert answer.probability.sum() == pytest.approx(truth(answer), rel=0.2)
    _, low, high = model.expected_links()
    assert low < truth(all_pairs(log.src.unique(), log.dst.unique())) < high


def test_a_forecast_is_its_own_scores_in_any_batch(fitted):
    forecast = fitted.forecast()
    assert_same(fitted.score(forecast).probability.to_frame(), forecast[["probability"]])
    assert_same(fitted.forecast(["u3"]), forecast[forecast.src == "u3"].reset_index(drop=True))


def test_state_follows_from_the_history_over_a_restart_of_the_context(fitted, tmp_path):
    more = pd.concat([FUTURE, FUTURE.assign(time=FUTURE.time + 22)])
    at_once, in_pieces = deepcopy(fitted).update(more), deepcopy(fitted)
    for part in (more[1000:2000], more[:1000], more[2000:]):
        in_pieces.update(part, "append", force=True).forecast(USERS)
        in_pieces.save(tmp_path / "model", force=True)
        in_pieces = lc.load(tmp_path / "model")
    assert_same(answers(in_pieces), answers(at_once))


def test_threads_may_ask_while_one_updates(fitted):
    parts = [FUTURE[FUTURE.time // 5 == n] for n in (8, 9, 10)]
    model, alone = deepcopy(fitted), deepcopy(fitted)
    states = [alone.forecast(USERS), *(alone.update(part).forecast(USERS) for part in parts)]
    with ThreadPoolExecutor(4) as pool:
        asked = []
        for part in parts:
            asked += [pool.submit(model.forecast, USERS) for _ in range(5)]
            model.update(part)
    for found in asked:
        assert any(
            np.allclose(found.result().probability, x.probability, rtol=1e-4) for x in states
        )
    assert_same(answers(model), answers(alone))


def test_nothing_grows_as_nodes_times_nodes():
    src = np.arange(30_000)
    log = pd.DataFrame({"src": src % 20_000, "dst": src + len(src), "time": src})
    lc.Forecaster(horizon=100).fit(log[:400]).forecast([0], per="dst", k=1)
    tracemalloc.start()
    model = lc.Forecaster(horizon=len(src) // 4).fit(log)
    model.forecast(src[:500]), model.forecast(destinations=[30_000], per="dst")
    model.expected_links(), model.embeddings()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000 * len(src) / 4
