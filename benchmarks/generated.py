"""Logs of any size, with the skew and the habits of real ones."""

import numpy as np
import pandas as pd

HORIZON = "7d"
_START, _SPAN = 1_704_067_200, 364 * 86400
_CIRCLE = 50


def generated_log(events: int, nodes: int, hub_share: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """`src, dst, time` over a year of Unix seconds.

    Most links go to a few favourites within a source's circle, and the rest to popular nodes.
    Node 0 is one end, either way round, of `hub_share` of the events.
    """
    random = np.random.default_rng(seed)
    src = (nodes * random.random(events) ** 2).astype(np.int64)
    favourite = (src + random.geometric(0.25, events)) % _CIRCLE
    near = (src - src % _CIRCLE + favourite) % nodes
    popular = (nodes * random.random(events) ** 4).astype(np.int64)
    dst = np.where(random.random(events) < 0.8, near, popular)
    draw = random.random(events)
    src[draw < hub_share / 2] = 0
    dst[draw > 1 - hub_share / 2] = 0
    time = _START + np.sort(random.integers(_SPAN, size=events))
    return pd.DataFrame({"src": src, "dst": dst, "time": time})


def warm_up(**settings: object) -> None:
    """Compiles the kernels, or loads them from their cache, so that no timing pays for it."""
    from linkcast import Forecaster

    log = generated_log(2000, 400)
    model = Forecaster(horizon="28d", **settings).fit(log[:-10])
    model.update(log[-10:]).forecast()
    model.forecast(per="dst")
