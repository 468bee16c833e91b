"""Snapshot models as users meet them. The contract suite holds what all models share."""

import numpy as np
import pandas as pd
import pytest
import torch

import linkcast as lc
from linkcast.metrics import roc_auc
from linkcast.models.snapshot import sequences
from tests.logs import habit_log
from tests.models.snapshot import logs

PAIRS = logs.pairs_of(32)
TOGETHER = (PAIRS.src % 4 == PAIRS.dst % 4).to_numpy()


def fitted(name="sgrnn", log=None, calibrate=False, device="cpu", **settings):
    events = logs.undirected(logs.community_log() if log is None else log)
    return lc.Forecaster(name, device=device, **settings).fit(events, calibrate=calibrate)


def community_auc(scores):
    return roc_auc(scores[TOGETHER], scores[~TOGETHER])


@pytest.mark.parametrize(
    "settings",
    [
        *({"name": name} for name in ("grnn", "vgrnn", "si-vgrnn", "dynrnn", "dynaernn")),
        {"name": "vgae", "node_weights": True},
        *({"posterior": posterior} for posterior in ("plain", "res", "no_std")),
        *({"layer": layer} for layer in ("sage", "gin")),
        {"preset": "paper"},
        {"task": "missing"},
    ],
    ids=str,
)
def test_every_variant_finds_communities(settings):
    model = fitted(log=logs.community_log(snapshots=4), epochs=50, learning_rate=0.01, **settings)
    assert community_auc(model.raw_scores(PAIRS)) > 0.85


def test_a_series_longer_than_one_sequence_is_learned(monkeypatch):
    monkeypatch.setattr(sequences, "_MAX_STEPS", 2)
    assert community_auc(fitted(epochs=20).raw_scores(PAIRS)) > 0.85


@pytest.mark.parametrize("name", ["auto", "sgrnn"])
@pytest.mark.parametrize("snapshots", [2, 3])
def test_evidence_forecasts_from_a_short_history(name, snapshots):
    model = fitted(name, logs.community_log(snapshots), calibrate=True, evidence=True, epochs=5)
    assert community_auc(model.score(PAIRS)["probability"].to_numpy()) > 0.9
    assert any("Katz" in note for note in model.notes) == (name == "sgrnn")


@pytest.mark.parametrize("name", ["auto", "sgrnn"])
def test_evidence_lists_the_missing_links_of_a_single_snapshot(name):
    cliques = PAIRS[TOGETHER].assign(time=0)
    gaps = cliques.sample(8, random_state=0)
    model = fitted(name, cliques.drop(gaps.index), True, evidence=True, task="missing", epochs=5)
    missing = model.missing(8)
    found = {frozenset(pair) for pair in missing[["src", "dst"]].to_numpy()}
    assert found == {frozenset(pair) for pair in gaps[["src", "dst"]].to_numpy()}
    assert (missing["low"] < missing["high"]).all()


def test_an_unfinished_snapshot_is_not_read():
    log = habit_log()
    model = lc.Forecaster("sgrnn", horizon="5d", evidence=True, epochs=2, device="cpu")
    model.fit(log, calibrate=False)
    end, pairs = log.time.max(), log[["src", "dst"]].head(20)
    before = model.raw_scores(pairs)
    model.update(log.head(50).assign(time=end + pd.Timedelta("1D")))
    np.testing.assert_allclose(model.raw_scores(pairs), before, atol=1e-5)
    assert not np.allclose(model.raw_scores(pairs, as_of=end + pd.Timedelta("5D")), before)


def test_a_long_silence_is_skipped():
    model = fitted(epochs=2)
    far = model.raw_scores(PAIRS, as_of=10**9)
    assert np.isfinite(far).all()
    np.testing.assert_array_equal(far, model.raw_scores(PAIRS, as_of=100))
    model.update(PAIRS.head(9).assign(time=10**9), force=True)
    assert not np.allclose(model.raw_scores(PAIRS), far)


def test_too_many_snapshots_are_refused_with_a_horizon_that_would_do():
    with pytest.raises(lc.LinkcastError, match=r"at most 1,000.*such as 3d"):
        lc.Forecaster("sgrnn", horizon="1h").fit(habit_log(days=300))


@pytest.mark.parametrize(
    "options",
    [
        {"gamma": 0},
        {"gamma": "high"},
        {"layer": "gat"},
        {"posterior": None},
        {"preset": "best"},
        {"width": 1.5},
        {"link_dropout": 1},
        {"node_weights": "yes"},
        {"learning_rate": float("nan")},
        {"encoder": "tgn"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(lc.LinkcastError, match=next(iter(options))):
        lc.Forecaster("sgrnn", **options)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("name", ["si-sgrnn", "vgrnn", "dynrnn", "auto"])
@pytest.mark.parametrize("task", ["forecast", "missing"])
def test_cuda_learns_and_agrees_with_the_cpu(name, task, tmp_path):
    model = fitted(name, device="cuda", task=task, epochs=100)
    model.save(tmp_path / "model")
    scores = model.raw_scores(PAIRS)
    assert community_auc(scores) > 0.85
    on_cpu = lc.load(tmp_path / "model", device="cpu").raw_scores(PAIRS)
    np.testing.assert_allclose(scores, on_cpu, atol=1e-3)
