"""Generated snapshot logs, and the networks' view of them."""

import numpy as np
import pandas as pd
import torch

import linkcast as lc
from linkcast.history import History
from linkcast.models.snapshot.features import Features
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.networks import NETWORKS, Blueprint
from linkcast.models.snapshot.options import Options
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.models.snapshot.series import Series

CPU = torch.device("cpu")


def pairs_of(nodes):
    src, dst = np.triu_indices(nodes, 1)
    return pd.DataFrame({"src": src, "dst": dst})


def sampled_log(chance, snapshots, nodes, seed=0):
    """Each pair i < j links in snapshot t with probability `chance(i, j, t)`."""
    random, pairs = np.random.default_rng(seed), pairs_of(nodes)
    parts = [
        pairs[random.random(len(pairs)) < chance(pairs.src, pairs.dst, t)].assign(time=t)
        for t in range(snapshots)
    ]
    return pd.concat(parts, ignore_index=True)


def community_log(snapshots=6, nodes=32, seed=0):
    return sampled_log(lambda i, j, t: np.where(i % 4 == j % 4, 0.4, 0.005), snapshots, nodes, seed)


def undirected(log, **options):
    return lc.read_events(log, "src", "dst", "time", directed=False, **options)


def series_of(events):
    return Series.whole(
        History(events),
        Grid(int(events.time[-1]), events.schema.clock.duration(1), events.schema.clock),
    )


def network_for(series, name="sgrnn", detects=False, **options):
    torch.manual_seed(0)
    history = series.history
    features = Features.of(history.nodes, history.node_count, int(history.time[-1]))
    return NETWORKS[name](Blueprint(Options(**options), features, history.schema.directed, detects))


def read(network, series):
    sequence = GraphSequence(
        series, range(len(series)), network.blueprint.features, network.layer, CPU
    )
    return network(sequence, network.blank_memory(series.rows))
