"""Properties of the networks' equations."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch.autograd.graph import saved_tensors_hooks

import linkcast as lc
from linkcast.metrics import roc_auc
from linkcast.models.snapshot.diagnostics import noise_share
from linkcast.models.snapshot.networks import NETWORKS
from linkcast.nn import recomputation
from linkcast.nn.gaussian import Gaussian
from tests.models.snapshot import logs


def kl_by_epoch(**options):
    """In nats a node. The log holds the objective's term, which is per latent dimension."""
    model = lc.Forecaster("sgrnn", epochs=60, latent=8, kl_weight=1, device="cpu", **options)
    events = logs.undirected(logs.community_log(snapshots=4))
    return 8 * model.fit(events, calibrate=False).training_log["kl"]


@pytest.mark.parametrize("gamma", [0.5, 1.0])
def test_the_kl_stays_above_the_bound_of_equation_14(gamma):
    assert kl_by_epoch(gamma=gamma).min() >= 0.999 * 8 * gamma**2 / 2


def test_without_the_batch_norm_the_kl_sinks_far_below_that_bound():
    assert kl_by_epoch(posterior="plain").iloc[-10:].mean() < 0.5 * 8 * 0.8**2 / 2


@pytest.mark.parametrize("name", NETWORKS)
def test_a_forecast_reads_the_snapshot_before_and_not_its_own(name):
    log = logs.community_log()
    noise = logs.sampled_log(lambda i, j, t: 0.2, 1, 32, seed=1).assign(time=4)
    real, noisy = (
        logs.series_of(logs.undirected(frame))
        for frame in (log, pd.concat([log[log.time != 4], noise]))
    )
    network = logs.network_for(real, name).eval()
    first, second = (logs.read(network, series).predictive.mean for series in (real, noisy))
    assert torch.equal(first[:5], second[:5])
    assert not torch.allclose(first[5], second[5])


def test_in_training_the_posterior_reads_later_snapshots():
    log, latents = logs.community_log(), []
    for frame in (log, log.drop(log.index[-10:])):
        series = logs.series_of(logs.undirected(frame))
        latents.append(logs.read(logs.network_for(series, dropout=0), series).latents[3])
    assert not torch.allclose(*latents)


@pytest.mark.parametrize(("name", "evidence"), [("sgrnn", False), ("sgrnn", True), ("auto", True)])
def test_a_sequence_of_period_two_is_learned(name, evidence):
    def together(i, j, t):
        return i % 4 == j % 4 if t % 2 else i // 4 == j // 4

    log = logs.sampled_log(together, snapshots=10, nodes=16)
    model = lc.Forecaster(name, evidence=evidence, device="cpu")
    model.fit(logs.undirected(log[log.time < 8]), calibrate=False)
    pairs = logs.pairs_of(16)
    for t in (8, 9):
        scores = model.raw_scores(pairs)
        now, before = (together(pairs.src, pairs.dst, when) for when in (t, t - 1))
        assert roc_auc(scores[now], scores[before]) > 0.95
        model.update(log[log.time == t])


@pytest.mark.parametrize("layer", ["gcn", "sage", "gin"])
def test_with_attributes_the_numbering_of_nodes_does_not_matter(layer):
    log, random = logs.community_log(), np.random.default_rng(0)
    nodes = (
        pd.DataFrame(random.random((32, 3)), columns=list("abc")).rename_axis("id").reset_index()
    )
    means, network = [], None
    for names in (np.arange(32), 100 + random.permutation(32)):
        renamed = log.assign(src=names[log.src], dst=names[log.dst])
        series = logs.series_of(logs.undirected(renamed, nodes=nodes.assign(id=names)))
        network = network or logs.network_for(series, layer=layer).eval()
        rows = series.history.vocabulary.lookup(names, "src")
        means.append(logs.read(network, series).predictive.mean[:, rows.tolist()])
    torch.testing.assert_close(*means, atol=1e-4, rtol=1e-4)


def test_an_attribute_counts_from_its_time_on():
    nodes = pd.DataFrame({"id": range(32), "time": 0, "a": np.arange(32.0)})
    changed = pd.concat([nodes, pd.DataFrame({"id": [5], "time": 3, "a": 30.0})])
    before, after = (
        logs.series_of(logs.undirected(logs.community_log(), nodes=table))
        for table in (nodes, changed)
    )
    network = logs.network_for(before, detects=True).eval()
    first, second = (logs.read(network, series).predictive.mean for series in (before, after))
    torch.testing.assert_close(first[:3], second[:3])
    assert not torch.allclose(first[3], second[3])


@pytest.mark.parametrize("name", ["sgrnn", "auto"])
def test_direction_is_learned(name):
    log = logs.sampled_log(lambda i, j, t: 0.5 * (j - i < 4), snapshots=4, nodes=16)
    events = lc.read_events(log, "src", "dst", "time", bipartite=False)
    model = lc.Forecaster(name, device="cpu").fit(events, calibrate=False)
    reverse = log.rename(columns={"src": "dst", "dst": "src"})
    assert roc_auc(model.raw_scores(log), model.raw_scores(reverse)) > 0.85


def test_vgae_knows_nothing_of_a_link_but_its_own_snapshot():
    log, pairs = logs.community_log(), logs.pairs_of(32)
    together = pairs.src % 4 == pairs.dst % 4
    model = lc.Forecaster("vgae", task="missing", epochs=60, device="cpu")
    model.fit(logs.undirected(log), calibrate=False)
    shown = model.raw_scores(pairs)
    hidden = model.update(log[:1].assign(time=6)).raw_scores(pairs)
    assert roc_auc(shown[together], shown[~together]) > 0.75
    assert roc_auc(hidden[together], hidden[~together]) == pytest.approx(0.5, abs=0.1)


def test_the_mixtures_kl_is_below_its_components_by_at_most_the_log_of_their_number():
    series = logs.series_of(logs.undirected(logs.community_log()))
    network, drawn = logs.network_for(series, "si-sgrnn", mixture=4), iter(range(8))

    def kl_correction(apart):
        def encode():
            return Gaussian(torch.full((50, 3), apart * next(drawn)), torch.ones(50, 3))

        return float(network.infer(encode, noisy=True).kl_correction)

    assert [kl_correction(0.0), kl_correction(20.0)] == pytest.approx([0, np.log(4)], abs=1e-4)


def test_the_semi_implicit_noise_is_a_real_share_of_the_variance():
    model = lc.Forecaster("si-sgrnn", epochs=20, latent=8, device="cpu")
    fitted = model.fit(logs.undirected(logs.community_log(snapshots=4)), calibrate=False).fitted
    assert 0.02 < noise_share(fitted.model.network, fitted.model.series(fitted.history)) < 0.9


@pytest.mark.parametrize("name", ["sgrnn", "si-sgrnn", "vgrnn"])
def test_a_large_graph_recomputes_its_activations_for_the_same_gradients(name, monkeypatch):
    series, kept, gradients = logs.series_of(logs.undirected(logs.community_log())), [], []
    for large in (1000, 1):
        monkeypatch.setattr(recomputation, "LARGE_GRAPH", large)
        network, sizes = logs.network_for(series, name), []
        with saved_tensors_hooks(lambda x, sizes=sizes: sizes.append(x.numel()) or x, lambda x: x):
            output = logs.read(network, series)
        loss = output.kl + output.latents.square().mean()
        gradients.append(torch.autograd.grad(loss, list(network.parameters())))
        kept.append(sum(sizes))
    torch.testing.assert_close(*gradients)
    assert kept[1] < (0.9 if name == "vgrnn" else 0.5) * kept[0]
