"""Covariates of the whole log at a cut-off: its kind, its size, and how its pace has changed."""

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.exposure import Exposure
from linkcast.history.features.cutoff import Cutoff

_SPANS = np.array([1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16])
"""In horizons."""
_OPEN_SPANS, _NEWCOMER_SPANS = [1, 3, 5], [3, 5, 7]
_SAMPLED_EVENTS = 256
_SMOOTHING = 4
"""Events added to both sides of a ratio."""
_LARGEST = 30_000
"""The shipped weights have seen no more nodes, nor events in a window."""

COVARIATES = (
    *("age", "sources", "destinations", "events", "step"),
    *("two_kinds", "undirected", "has_attributes", "finds_missing"),
    *(f"pace_{span:g}" for span in _SPANS[:-1]),
    *(f"newcomers_{span:g}" for span in _SPANS[_NEWCOMER_SPANS]),
    *(f"open_{span:g}" for span in _SPANS[_OPEN_SPANS]),
)


def covariates(exposure: Exposure, finds_missing: bool) -> Floats:
    """`[COVARIATES]`. A pace is the rate of events in open time, over that of the longest span."""
    cutoff = exposure.cutoff
    history, horizon = cutoff.history, cutoff.horizon
    times = exposure.earlier(cutoff.now, np.append(0, _SPANS))
    cumulative = exposure.while_open(times)
    opened, events = (
        cumulative[0] - cumulative[1:],
        cutoff.count - history.count_before(times + 1)[1:],
    )
    rate = events[-1] / max(opened[-1], 0.01)
    pace = np.log((events + _SMOOTHING) / (rate * opened + _SMOOTHING))[:-1]
    elapsed = np.maximum(times[0] - times[1:], exposure.step) / horizon
    known = [np.count_nonzero(cutoff.is_known(role)) for role in ("src", "dst")]
    age = min((cutoff.now - int(history.time[0]) + exposure.step) / horizon, 48)
    return np.array(
        [
            np.log1p(age) / 2,
            *np.log1p(np.minimum([*known, rate], _LARGEST)) / 4,
            np.log1p(min(32 * exposure.step / horizon, 128)) / 4,
            history.schema.bipartite,
            history.symmetric,
            cutoff.attributes.tokens > 0,
            finds_missing,
            *pace.clip(-3, 3),
            *2 * _newcomers(cutoff, events[_NEWCOMER_SPANS]),
            *np.log((opened / elapsed + 0.1) / 1.1)[_OPEN_SPANS].clip(max=2),
        ],
        np.float32,
    )


def _newcomers(cutoff: Cutoff, events: Ints) -> Floats:
    """Among so many of the latest events, the share whose source was under a horizon old.

    A log that slows because no one joins says nothing about those who have joined.
    """
    history, places = cutoff.history, (np.arange(_SAMPLED_EVENTS) + 0.5) / _SAMPLED_EVENTS
    rows = (cutoff.count - 1 - (events[:, None] * places).astype(int)).clip(0)
    joined = history.time[history.first_events(history.src[rows])]
    return (history.time[rows] - joined < cutoff.horizon).mean(axis=1)
