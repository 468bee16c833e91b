"""A generated log with a hidden regime: a pattern that only a latent of the whole graph can see."""

import numpy as np
import pandas as pd

from linkcast.data import Events, read_events

_NODES = 200
_REGIMES = 16
_CYCLE = 8000
"""The mean number of events in two regimes."""


def regime_log(crossing_share: float, seed: int = 0) -> Events:
    """Nodes have a known side. In one regime links keep to a side, and in the other they cross.

    The two take turns, and every node is as active in one as in the other. Against random negatives
    the best AUC is 0.75 given the regime, and `0.5 + |0.5 - crossing_share| / 2` without it.
    """
    random, regimes = np.random.default_rng(seed), np.arange(_REGIMES) % 2
    usual = _CYCLE * np.where(regimes, crossing_share, 1 - crossing_share)
    lengths = (usual * random.uniform(0.75, 1.25, _REGIMES)).astype(int)
    crossing, events = regimes.repeat(lengths), lengths.sum()
    src = random.integers(_NODES, size=events)
    dst = 2 * random.integers(_NODES // 2, size=events) + (src + crossing) % 2
    nodes = pd.DataFrame({"id": np.arange(_NODES), "side": np.arange(_NODES) % 2})
    links = pd.DataFrame({"src": src, "dst": dst, "time": np.arange(events)})
    return read_events(links, nodes=nodes, bipartite=False)
