"""Anomaly scores: how unlikely an event's destination was, and its source's acting just then."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from linkcast.arrays import Floats, Ints
from linkcast.data import Role
from linkcast.forecasting.surprises.density_ratio import DensityRatio
from linkcast.history import History, Queries, node_evidence

_TRAINING_EVENTS = 20_000
_CORRUPTIONS = 4
"""Of each event, for each of the two ratios."""
_COLD_SHARE = 0.1
"""Of the corrupted ids. Without them, an unseen id would be a sure sign of a real event."""
_EVENTS_PER_CHUNK = 1 << 15


class LogRatios(NamedTuple):
    """How much likelier each event would be if a part of it had been drawn at random."""

    destination: Floats
    source: Floats


@dataclass(frozen=True)
class AnomalyScorer:
    destination: DensityRatio
    source: DensityRatio

    @classmethod
    def fit(cls, history: History, count: int, seed: int) -> Self:
        """On the latest of the first `count` events, each seen from its own past."""
        random = np.random.default_rng(seed)
        rows = np.arange(max(count - _TRAINING_EVENTS, 0), count)
        src, dst, time = history.src[rows], history.dst[rows], history.time[rows]
        if history.symmetric:
            src, dst = np.where(random.random(len(rows)) < 0.5, [src, dst], [dst, src])

        candidates = np.column_stack([dst, _random_nodes(history, time, "dst", random)])
        pairs = Queries.of_rows(history, src, time, candidates).evidence
        is_real = np.arange(len(pairs)) % candidates.shape[1] == 0
        destination = DensityRatio.fit(pairs[is_real], pairs[~is_real], random)

        others, moments = _random_nodes(history, time, "src", random), time.repeat(_CORRUPTIONS)
        corrupted = node_evidence(history, others.ravel(), moments)
        return cls(
            destination, DensityRatio.fit(node_evidence(history, src, time), corrupted, random)
        )

    def score(self, history: History, src: Ints, dst: Ints, time: Ints) -> LogRatios:
        """From the events of `history` that are strictly earlier than each."""
        ratios = np.empty((2, len(src)))
        for start in range(0, len(src), _EVENTS_PER_CHUNK):
            rows = slice(start, start + _EVENTS_PER_CHUNK)
            pairs = Queries.of_pairs(history, src[rows], time[rows], dst[rows])
            ratios[0, rows] = self.destination(pairs.evidence)
            ratios[1, rows] = self.source(node_evidence(history, src[rows], time[rows]))
        return LogRatios(*ratios)


def _random_nodes(history: History, time: Ints, role: Role, random: Generator) -> Ints:
    """`[events, _CORRUPTIONS]`: uniform among the nodes seen by each time, or cold."""
    nodes = history.known_before(int(time[-1]) + 1, role)
    nodes = nodes[np.argsort(history.first_events(nodes), kind="stable")]
    seen = history.first_events(nodes).searchsorted(history.count_before(time))[:, None]
    drawn = nodes[random.integers(seen.clip(1), size=(len(time), _CORRUPTIONS))]
    return np.where((random.random(drawn.shape) < _COLD_SHARE) | (seen == 0), -1, drawn)
