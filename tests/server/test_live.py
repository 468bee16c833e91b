"""How a served model takes in a stream of events, without the HTTP around it."""

import gc
import weakref

import pandas as pd
import pytest

import linkcast as lc
from linkcast.history import History
from linkcast.retrieval import Retrieval
from tests.logs import habit_log

pytest.importorskip("fastapi")
from linkcast.server import live
from linkcast.server.answering import Asked, Options
from linkcast.server.intake import Posting

LOG = habit_log(two_kinds=True)


@pytest.fixture
def model(tmp_path):
    lc.Forecaster(horizon="5d").fit(LOG).save(tmp_path / "model")
    return live.LiveModel(tmp_path / "model")


def post(model, second, src):
    time = (LOG.time.max() + pd.Timedelta(seconds=second)).isoformat()
    model.add([Posting([{"src": src, "dst": "m2", "time": time}], False)])


def test_a_stream_in_whole_seconds_never_copies_the_index(model, monkeypatch):
    monkeypatch.setattr(live, "_TIE_SECONDS", 1000)
    monkeypatch.delattr(History, "_copy_first")
    for second in range(1, 4):
        for source in range(5):
            post(model, second, f"n{source}")
            model.apply(everything=False)
    assert (len(model.snapshot.fitted.history), len(model.snapshot.pending)) == (len(LOG) + 10, 5)
    monkeypatch.setattr(live, "_TIE_SECONDS", 0)
    model.apply(everything=False)
    assert (len(model.snapshot.fitted.history), model.snapshot.pending) == (len(LOG) + 15, ())


def test_a_new_state_is_warm_for_what_was_asked(model, monkeypatch):
    asked = [Asked("n1", Options(3, new_only=True)), Asked("n2", Options(horizon="2d"))]
    model.snapshot.answering.forecasts(asked)
    post(model, 1, "n1")
    model.apply()
    monkeypatch.delattr(Retrieval, "__init__")
    assert all(isinstance(x, bytes) for x in model.snapshot.answering.forecasts(asked))


def test_an_old_state_is_freed_without_a_sweep(model):
    """Each may hold a copy of the index."""
    model.snapshot.answering.forecasts([Asked("n1")])
    old = weakref.ref(model.snapshot.fitted.history)
    gc.disable()
    try:
        post(model, 1, "n1")
        model.apply()
        assert old() is None
    finally:
        gc.enable()
