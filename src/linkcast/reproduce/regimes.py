"""A generated log with a hidden regime: a pattern that only a latent of the whole graph can see."""

import numpy as np
import pandas as pd

from linkcast.data import Events, read_events

_NODES = 200


def regime_log(regimes: int = 16, mean_length: int = 4000, seed: int = 0) -> Events:
    """Nodes have a known side. In one regime links keep to a side, and in the other they cross.

    The two take turns, for `mean_length` events give or take a quarter. Every node is as active in
    one as in the other. Against random negatives the AUC is 0.5 blind, and 0.75 given the regime.
    """
    random = np.random.default_rng(seed)
    lengths = (mean_length * random.uniform(0.75, 1.25, regimes)).astype(int)
    crossing, events = np.arange(regimes).repeat(lengths) % 2, lengths.sum()
    src = random.integers(_NODES, size=events)
    dst = 2 * random.integers(_NODES // 2, size=events) + (src + crossing) % 2
    nodes = pd.DataFrame({"id": np.arange(_NODES), "side": np.arange(_NODES) % 2})
    links = pd.DataFrame({"src": src, "dst": dst, "time": np.arange(events)})
    return read_events(links, nodes=nodes, bipartite=False)
