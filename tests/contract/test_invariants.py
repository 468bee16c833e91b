"""The invariants, over every model in the registry and every stream model on every encoder."""

import tracemalloc
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch

import linkcast as lc
from linkcast.fitting import answers
from linkcast.fitting.questions import Question
from linkcast.models import AUTO, MODELS, RULES
from linkcast.models.registry import SNAPSHOT_MODELS, STREAM_MODELS
from tests.logs import all_pairs, habit_log, noise_log

ENCODERS = ["jodie", "dysat", "tgat", "tgn", "apan", "tpnet"]
SMALL = {"epochs": 1, "width": 8}
SMALL_STREAM = {**SMALL, "batch_size": 60}
CHOICES = {
    AUTO: {"model": AUTO, "epochs": 1, "batch_size": 60},
    **{name: {"model": name} for name in RULES},
    **{name: {"model": name, **SMALL} for name in SNAPSHOT_MODELS},
    **{name: {"model": name, **SMALL_STREAM} for name in STREAM_MODELS},
    **{
        f"{encoder}+{name}": {"model": name, "encoder": encoder, "neighbors": 3, **SMALL_STREAM}
        for encoder in ENCODERS
        for name in STREAM_MODELS
    },
    "stale tgn": {"model": "plain", "encoder": "tgn", "stale": True, **SMALL_STREAM},
    "tgn+gsnop+evidence": {"model": "gsnop", "encoder": "tgn", "evidence": True, **SMALL_STREAM},
    "sgrnn+evidence": {"model": "sgrnn", "evidence": True, **SMALL},
}

LOG = habit_log(events=330, nodes=12, days=22)
LOG.loc[[270, 300, 320], "src"] = ["newer", "newest", "newer"]
LOG.loc[[280, 310], "dst"] = "newest"
PAST, FUTURE = LOG[LOG.time < "2024-01-16"], LOG[LOG.time >= "2024-01-16"]
NODES = [f"n{node}" for node in range(12)]
PAIRS = all_pairs([*NODES[:4], "newer"], [*NODES, "newest"])
BOUNDS = ["probability", "low", "high"]


def build(name, **changes):
    return lc.Forecaster(**{"horizon": "5d", "device": "cpu", **CHOICES[name], **changes})


@pytest.fixture(scope="module", params=CHOICES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(name):
    return build(name).fit(PAST)


def assert_same(left, right):
    pd.testing.assert_frame_equal(left, right, rtol=1e-4, atol=1e-7)


def test_every_registered_model_is_covered():
    assert set(MODELS) <= set(CHOICES)


def test_a_score_ignores_its_own_time_and_the_future(fitted):
    now = FUTURE.time[FUTURE.time.duplicated()].iloc[3]
    altered = FUTURE.assign(dst=FUTURE.dst.where(FUTURE.time < now, "n0"))
    altered = altered[altered.time <= now + pd.Timedelta("1D")]
    scores = [fitted.replay(log, [[*NODES, "newest"]] * len(log)) for log in (FUTURE, altered)]
    until_now = np.count_nonzero(FUTURE.time <= now)
    np.testing.assert_allclose(scores[0][:until_now], scores[1][:until_now], rtol=1e-4, atol=1e-5)


def test_later_events_do_not_reach_a_forecast_or_a_score_of_an_earlier_window(fitted):
    """`as_of` can't go back, so the later model is asked as a back-test or `check` asks it."""
    prediction = deepcopy(fitted).update(FUTURE).fitted.prediction(*fitted.window())
    assert_same(answers.score(prediction, PAIRS), fitted.score(PAIRS))
    ranked = Question(k=3).top_k(prediction).of(prediction.history.vocabulary.lookup(NODES, "src"))
    wanted = fitted.forecast(NODES, k=3).probability
    np.testing.assert_allclose(ranked.estimate.value, wanted, rtol=1e-4)


def test_noise_is_ranked_at_chance(name):
    log = noise_log(events=700)
    past, future = log[log.time < "2024-01-11"], log[log.time >= "2024-01-11"]
    destinations = np.array(sorted(set(log.dst)))
    scores = build(name).fit(past, calibrate=False).replay(future, [destinations] * len(future))
    true = scores[future.dst.to_numpy()[:, None] == destinations][:, None]
    beaten = (scores < true).mean() + (scores == true).mean() / 2
    assert beaten == pytest.approx(0.5, abs=0.05)


def test_asking_changes_nothing(fitted):
    first = fitted.score(PAIRS)
    fitted.replay(FUTURE, [NODES] * len(FUTURE))
    forecast = fitted.forecast(k=3)
    fitted.score(PAIRS[:1], as_of="2024-03-01")
    shuffled = PAIRS.sample(frac=1, random_state=0)
    assert_same(fitted.score(shuffled).set_axis(shuffled.index).sort_index(), first)
    assert_same(fitted.score(PAIRS[:1]), first[:1])
    assert_same(fitted.score(forecast)[BOUNDS], forecast[BOUNDS])
    assert_same(fitted.forecast(["n3"], k=3), forecast[forecast.src == "n3"].reset_index(drop=True))


def test_state_follows_from_the_history(fitted, tmp_path):
    at_once, in_pieces = deepcopy(fitted).update(FUTURE), deepcopy(fitted)
    in_pieces.update(FUTURE[45:80]).score(PAIRS)
    in_pieces.save(tmp_path / "model.linkcast")
    in_pieces = lc.load(tmp_path / "model.linkcast", device="cpu")
    in_pieces.update(FUTURE[60:]).update(FUTURE[:50])
    assert len(in_pieces.history) == len(LOG)
    assert_same(in_pieces.score(PAIRS), at_once.score(PAIRS))
    assert_same(in_pieces.forecast(k=3), at_once.forecast(k=3))


def test_row_order_and_the_spelling_of_time_do_not_matter(name, fitted):
    seconds = (PAST.time - pd.Timestamp(0)) // pd.Timedelta("1s")
    again = build(name).fit(PAST.assign(time=seconds).sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(again.score(PAIRS), fitted.score(PAIRS), check_exact=True)


def test_unknown_ids_are_cold_until_seen(fitted):
    scores = fitted.score(all_pairs(["newer", "stranger", "n0"], ["n1", "newest"]))
    assert ((scores.low > 0) & (scores.low <= scores.probability)).all()
    assert ((scores.probability <= scores.high) & (scores.high <= 1)).all()
    np.testing.assert_allclose(scores[BOUNDS][:2], scores[BOUNDS][2:4], rtol=1e-4)
    assert "newest" not in set(fitted.forecast(["n0"], k=99).dst)
    assert "newest" in set(deepcopy(fitted).update(FUTURE).forecast(["n0"], k=99).dst)


class LargestTensor(torch.overrides.TorchFunctionMode):
    cells = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor) and result.layout == torch.strided:
            self.cells = max(self.cells, result.numel())
        return result


@pytest.mark.parametrize(
    ("name", "nodes"), [("katz", 8000), ("tgn+gsnop", 10_000), ("sgrnn", 8000)]
)
def test_nothing_grows_as_nodes_times_nodes(name, nodes):
    """With evidence, of which a stream model keeps 3,000 numbers for each training event."""
    src = np.arange(nodes)
    log, pairs = pd.DataFrame({"src": src, "dst": src + len(src), "time": src}), len(src) ** 2
    model = build(name, horizon=len(src) // 3, batch_size=None, evidence=True)
    tracemalloc.start()
    with LargestTensor() as largest:
        forecast = model.fit(log).forecast(src[:20])
    _, numpy_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(forecast) == 200
    assert largest.cells < pairs / 4
    assert numpy_bytes < 2 * pairs
