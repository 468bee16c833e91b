from copy import deepcopy
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
import torch

import linkcast as lc
from linkcast.history import History, Queries
from linkcast.models.stream import ENCODERS, network
from linkcast.models.stream.batching import count_baskets
from linkcast.models.stream.learner import StreamLearner
from linkcast.models.stream.negatives import Negatives
from linkcast.models.stream.processes import PROCESSES
from linkcast.nn import deduplication
from linkcast.nn.ode import dopri5
from tests.logs import habit_log
from tests.models.stream.logs import fit, rich_events, score_events

EVERY_PART = list(zip(cycle(PROCESSES), ENCODERS))


@pytest.fixture(scope="module")
def events():
    return rich_events()


@pytest.mark.parametrize(("process", "encoder"), EVERY_PART)
def test_a_gradient_reaches_every_parameter(events, process, encoder):
    model, history = fit(events, process, encoder, evidence=True, hard_negatives=2, negatives=2)
    rows = range(len(history))
    model.reader.network.train().zero_grad()
    learner = StreamLearner(model.reader, history, rows, rows, seed=0)
    for batch in learner.batches(1):
        loss = learner.loss(batch)
        (loss.nll + loss.kl).backward()
    weights = model.reader.network.named_parameters()
    assert [name for name, w in weights if w.grad is None or not w.grad.any()] == []


def test_every_process_has_the_same_decoder(events):
    decoders = [fit(events, process)[0].reader.network.decoder for process in PROCESSES]
    assert len({sum(weight.numel() for weight in each.parameters()) for each in decoders}) == 1


@pytest.mark.parametrize(
    ("encoder", "stale"),
    [("tgn", False), ("tgn", True), ("apan", False), ("tgat", True), ("tpnet", False)],
)
def test_training_sees_what_scoring_sees(events, encoder, stale):
    """So training can't see an event's own time either, though times here are often shared."""
    crowded = events[:150]
    crowded = lc.read_events(crowded.to_frame().assign(time=np.arange(150) // 23))
    model, history = fit(crowded, "plain", encoder, stale=stale, dropout=0.0, batch_size=10, mix=1)
    rows, trained, asked = range(len(history)), [], []
    learner = StreamLearner(model.reader, history, rows, rows, seed=0)
    learner.network.train()
    hook = learner.network.decoder.register_forward_hook(lambda *call: trained.append(call[2]))
    for batch in learner.batches(1):
        learner.loss(batch)
        real, count = batch.weight[0, :, 0] > 0, batch.weight.shape[1]
        trained[-1] = trained[-1][0, 0, real, 0].detach()
        asked.append(learner.loader.microbatches[len(asked)][:count][real.numpy()])
    hook.remove()
    learner.network.eval()
    model.reader.forget()
    scores = model.score(Queries.of_pairs(history, history.src, history.time, history.dst))[0]
    assert sorted(np.concatenate(asked)) == list(rows)
    np.testing.assert_allclose(torch.cat(trained), scores[np.concatenate(asked)], atol=1e-5)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_fixed_shapes_give_the_same_fit(events, encoder, monkeypatch):
    """The way that a GPU computes, taken on the CPU."""
    options = {"encoder": encoder, "dropout": 0.0, "stale": encoder == "tgn"}
    expected = score_events(*fit(events, **options), first=180)
    monkeypatch.setattr(deduplication, "keeps_shapes", lambda tensor: True)
    np.testing.assert_allclose(
        score_events(*fit(events, **options), first=180), expected, atol=1e-3
    )


@pytest.mark.parametrize("evidence", [False, True])
def test_decoding_a_stale_node_once_gives_the_same_fit(events, evidence, monkeypatch):
    options = {"encoder": "tgn", "stale": True, "samples": 3, "dropout": 0.0, "evidence": evidence}
    expected = score_events(*fit(events, **options), first=180)
    monkeypatch.setattr(network, "deduplicated", lambda keys, encode, sites: encode(sites))
    found = score_events(*fit(events, **options), first=180)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("encoder", ["light", "tgn", "tgat", "dysat"])
def test_a_neighbours_feature_changes_the_embedding(events, encoder):
    model, history = fit(events, encoder=encoder, neighbors=50)
    features = events.features.copy()
    features[-1] += 3
    node, time = events.dst[-1:], int(events.time[-1])

    def embedding(history, time):
        return model.embed(history, node, time)[0]

    changed = History(replace(events, features=features))
    assert not np.allclose(embedding(history, time + 1), embedding(changed, time + 1))
    np.testing.assert_array_equal(embedding(history, time), embedding(changed, time))


def test_attributes_hold_from_their_time(events):
    past = fit(events)[0].reader.past
    nodes = np.arange(-1, 12).repeat(4)
    change = events.nodes.since.max()
    times = np.tile([events.nodes.since.min() - 1, change - 1, change, change + 1], 13)
    values = past.attributes[past.attribute_rows(torch.tensor(nodes), torch.tensor(times))]
    raw, (center, spread) = events.nodes.at(nodes, times), past.stats.attribute_scale
    np.testing.assert_allclose(values, (raw != 0) * (np.arcsinh(raw) - center) / spread, atol=1e-5)


@pytest.mark.parametrize(
    ("encoder", "kind"), list(zip(ENCODERS, cycle([{"two_kinds": True}, {"directed": False}])))
)
def test_the_cache_follows_the_history_exactly(encoder, kind):
    events = rich_events(**kind)
    model, history = fit(events[:100], encoder=encoder, hops=2, batch_size=16)
    in_batches, delivered = deepcopy(model), history.copy()
    for rows in (slice(150, 180), slice(100, 150), slice(180, 200)):
        delivered = delivered.merged(events[rows])
        score_events(in_batches, delivered, first=len(delivered) - 1)
        in_batches.restore(in_batches.to_state(), delivered, None)
    history = history.merged(events[100:])
    np.testing.assert_array_equal(
        score_events(in_batches, delivered, 190), score_events(model, history, 190)
    )


def test_a_live_query_reads_no_block_again(events, monkeypatch):
    model, history = fit(events, encoder="tgn")
    model.restore(model.to_state(), history, None)
    monkeypatch.setattr(model.reader, "_deliver", pytest.fail)
    assert np.isfinite(score_events(model, history, first=199)).all()


def test_rk4_agrees_with_dopri5_on_trained_weights(events):
    model, _ = fit(events, epochs=8, patience=8, learning_rate=0.01, latent=32)
    process, states = model.reader.network.process, model.reader.states[1:6]
    times = torch.linspace(0, 1, 5).expand(5, 5)
    with torch.no_grad():
        exact = dopri5(process.field, states, times)
        error = (process.carry(states, times) - exact).abs()
    assert error[:, 1].max() < 1e-4  # after one block's mean duration
    assert error.max() < 1e-2
    assert (exact[:, -1] - states).abs().max() > 0.1


@pytest.mark.parametrize("options", [{}, {"preset": "paper", "encoder": "jodie"}])
def test_any_horizon_stays_finite(events, options):
    model, history = fit(events, **options)
    times = history.time[-1] + 1 + np.array([0, 1, 10, 1000]) * np.ptp(history.time)
    scores = model.score(Queries.of_pairs(history, history.src[:4], times, history.dst[:4]))
    assert scores.shape == (model.options.draws, 4)
    assert np.isfinite(scores).all()


def test_the_papers_preset_is_overridden_by_options():
    options = lc.Forecaster("gsnop", preset="paper", samples=3).settings.build().options
    assert (options.latent, options.solver, options.samples) == (256, "dopri5", 3)
    assert (options.epochs, options.learning_rate, options.extrapolate) == (999, 1e-5, True)


@pytest.mark.parametrize("directed", [True, False])
def test_no_true_link_is_a_negative(directed):
    log = habit_log(events=300, nodes=8).assign(time=lambda log: log.time.dt.floor("3D"))
    history = History(lc.read_events(log, directed=directed))
    drawn = Negatives(history, np.arange(-1, 8), hard=3, limit=300).draw(np.arange(300), 6, salt=0)
    links = set(zip(history.src, history.dst, history.time, strict=True))
    links |= set() if directed else {(dst, src, time) for src, dst, time in links}
    rows, slots = np.nonzero(drawn.weight)
    asked = zip(drawn.src[rows], drawn.dst[rows, slots], drawn.time[rows], strict=True)
    assert [link in links for link in asked] == list(slots == 0)
    assert (slots > 0).sum() > 600


def test_weighted_negatives_stand_for_every_other_node():
    history = History(lc.read_events(habit_log(events=400).assign(time=np.arange(400))))
    pool = np.concatenate([np.arange(24), np.arange(6).repeat(3), [-1, -1]])
    weight = Negatives(history, pool, hard=5, limit=400).draw(np.arange(400), 40, salt=0).weight
    assert weight.sum(1).mean() == pytest.approx(24 + 2, rel=0.02)


def test_a_young_log_does_not_rank_each_stranger_above_the_known():
    random = np.random.default_rng(0)
    items = (3000 * random.random(500) ** 3).astype(int)
    users = random.integers(50, size=500)
    log = pd.DataFrame({"src": [f"u{n}" for n in users], "dst": items, "time": np.arange(500)})
    past, later = log[:400], log[400:]
    assert later.dst.isin(past.dst).mean() < 0.5
    model = lc.Forecaster("gsnop", evidence=True, horizon=50, device="cpu")
    model.fit(past, calibrate=False)
    seen_twice = past.dst.value_counts().loc[lambda count: count > 1].index
    known, stranger = (
        model.raw_scores(pd.DataFrame({"src": "u0", "dst": dst})) for dst in (seen_twice, [3000])
    )
    assert np.median(known) > stranger[0] + 2


def test_a_sources_events_at_one_time_are_one_basket():
    log = pd.DataFrame({"src": list("aaabba"), "dst": list("xyzxyx"), "time": [1, 1, 1, 1, 1, 2]})
    history = History(lc.read_events(log))
    assert [count_baskets(history, limit) for limit in (3, 5, 6)] == [1, 2, 3]


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.parametrize("encoder", ["light", "apan", "dysat"])
def test_a_tiny_log_fits_without_validation(count, encoder):
    log = habit_log(events=count)
    model = lc.Forecaster("gsnop", encoder=encoder, evidence=True, horizon="3d", epochs=2, width=8)
    assert np.isfinite(model.fit(log, log[:0], calibrate=False).raw_scores(log)).all()


def test_an_interrupted_fit_resumes(events, tmp_path):
    options = {"encoder": "tgn", "checkpoint": tmp_path / "fit.checkpoint"}
    fit(events, epochs=1, **options)
    resumed = score_events(*fit(events, epochs=2, **options), first=190)
    np.testing.assert_array_equal(resumed, score_events(*fit(events, encoder="tgn", epochs=2), 190))
    with pytest.raises(lc.LinkcastError, match="other data or settings"):
        fit(events[1:], epochs=2, **options)


def test_a_diverging_fit_stops_with_advice(events):
    for solver in ("rk4", "dopri5"):
        with pytest.raises(lc.LinkcastError, match="Lower learning_rate"):
            fit(events, learning_rate=1e20, solver=solver)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "gcn"}, "Use light, jodie"),
        ({"width": 0}, "width must be a whole number"),
        ({"dropout": 1}, "dropout must be"),
        ({"solver": "euler"}, "'rk4' or 'dopri5'"),
        ({"stale": "yes"}, "True or False"),
        ({"anneal": 1}, "True or False"),
        ({"widht": 8}, "no option 'widht'"),
        ({"task": "missing"}, "snapshot model"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(lc.LinkcastError, match=message):
        lc.Forecaster("gsnop", **options)


def test_auto_learns_habits():
    log = habit_log(events=900)
    model = lc.Forecaster(horizon="3d", epochs=3, device="cpu").fit(log[:800], calibrate=False)
    nodes = pd.Series([f"n{node}" for node in range(24)]).to_numpy()
    best = nodes[model.replay(log[800:], [nodes] * 100).argsort(1)[:, -3:]]
    assert (best == log.dst[800:].to_numpy()[:, None]).any(1).mean() > 0.7


def test_an_undirected_log_of_two_kinds_trains_from_its_sources():
    history = History(lc.read_events(habit_log(two_kinds=True), directed=False, bipartite=True))
    pool = history.known_before(history.time[-1], "dst")
    drawn = Negatives(history, pool, hard=3, limit=400).draw(np.arange(400), 4, salt=0)
    assert drawn.src.tolist() == history.src.tolist()
    assert drawn.dst[:, 0].tolist() == history.dst.tolist()


def test_a_copy_and_its_original_take_in_events_apart():
    log = habit_log().assign(amount=np.arange(400.0) % 7)
    events = lc.read_events(log[:300], features=["amount"])
    model = lc.Forecaster("plain", encoder="tgn", width=8, epochs=1).fit(events, calibrate=False)
    twin, before = deepcopy(model), model.raw_scores(log[:50])
    model.update(log[:300].assign(amount=100.0), overlap="append").raw_scores(log[:50])
    assert twin.raw_scores(log[:50]).tolist() == before.tolist()


@pytest.mark.parametrize("unit", [1e-5, 1.0, 1e21])
def test_features_of_any_size_are_standardised(unit):
    log = habit_log().assign(amount=unit * (np.arange(400.0) % 7 - 2))
    model, history = fit(lc.read_events(log, features=["amount"]), "plain")
    center, spread = model.reader.stats.feature_scale
    expected = (np.arcsinh(history.features) - center) / spread
    found = model.reader.past.features[1 : len(history) + 1]
    np.testing.assert_allclose(found, expected, atol=1e-4)
