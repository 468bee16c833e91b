"""Encoders of pairs, and TPNet's walks."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import linkcast as lc
from linkcast.history import recent_neighbors
from linkcast.metrics import roc_auc
from linkcast.models.stream import PairEncoder
from linkcast.models.stream.encoders.walk_memory import id_hashes
from tests.logs import habit_log
from tests.models.stream.logs import fit, rich_events


class HasMet(PairEncoder):
    def __init__(self, blueprint):
        super().__init__(blueprint.options.width)
        self.embed = nn.Linear(1, 2 * self.width)

    def gather(self, history, pairs, times):
        around = recent_neighbors(history, pairs[:, 0], times, 8).node
        return (((around == pairs[:, 1:]) & (around >= 0)).any(1, keepdims=True),)

    def forward(self, past, pairs, times, met):
        return self.embed(met.float()).unflatten(1, (2, self.width))


@pytest.mark.parametrize(
    ("encoder", "low", "high"), [(HasMet, 0.8, 1), ("tpnet", 0.8, 1), ("light", 0.4, 0.6)]
)
def test_only_an_encoder_of_pairs_learns_who_returns_to_whom(encoder, low, high, tmp_path):
    log = habit_log(events=1000, nodes=40, two_kinds=True)
    past, later = log[:800], log[800:]
    options = {"width": 8, "neighbors": 4, "epochs": 3, "learning_rate": 0.02, "device": "cpu"}
    model = lc.Forecaster("gsnop", encoder=encoder, validation_events=20, **options)
    model.fit(past, calibrate=False).save(tmp_path / "model.linkcast")
    model = lc.load(tmp_path / "model.linkcast", None if isinstance(encoder, str) else encoder)
    others = later.assign(dst=np.random.default_rng(0).permutation(later.dst))
    assert low < roc_auc(*(model.replay_pairs(later, pairs) for pairs in (later, others))) < high
    assert len(model.embeddings()) == model.history.node_count


def test_the_levels_are_projections_of_the_decayed_walk_matrices():
    model, history = fit(rich_events(), "plain", "tpnet", batch_size=10, decay=2.0)
    reader, count, nodes = model.reader, len(history), np.arange(history.node_count)
    levels = reader.network.encoder.memory(
        reader.past, torch.tensor(nodes), torch.tensor(id_hashes(history, nodes))
    ).numpy()
    weight = np.exp(-2.0 * (history.time[-1] - history.time) / reader.stats.span)
    one, two = np.zeros((2, len(nodes), len(nodes)))
    for block in np.arange(count).reshape(-1, 10):
        steps = np.zeros_like(one)
        np.add.at(steps, (history.src[block], history.dst[block]), weight[block])
        two += (steps + steps.T) @ one
        one += steps + steps.T
    np.testing.assert_allclose(levels[:, 1], one @ levels[:, 0], atol=1e-3)
    np.testing.assert_allclose(levels[:, 2], two @ levels[:, 0], atol=1e-2)
    np.testing.assert_allclose(levels[:, 0] @ levels[:, 0].T, np.eye(len(nodes)), atol=0.35)


def test_a_node_that_is_yet_to_link_scores_as_a_cold_one():
    log = habit_log()
    later = pd.concat([log[300:], log[-1:].assign(dst="coming")])
    model = lc.Forecaster("plain", encoder="tpnet", width=8, epochs=1, device="cpu")
    pairs = log.iloc[[320] * 3].assign(dst=["coming", "stranger", "n1"])
    coming, stranger, known = model.fit(log[:300], calibrate=False).replay_pairs(later, pairs)
    assert coming == pytest.approx(stranger, abs=1e-6)
    assert coming != pytest.approx(known, abs=1e-4)
