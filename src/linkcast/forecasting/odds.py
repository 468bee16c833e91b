"""From scores to the odds of a link within a window, before the drift of the whole graph.

With evidence, P(link) = P(the source links at all) × P(this destination | it does). The second
factor is learned on active sources alone, which is where all the ranking lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit

from linkcast.arrays import Bools, Floats, Ints, State
from linkcast.forecasting.ensemble import Ensemble
from linkcast.forecasting.examples import LINK_FEATURES, Rows, Window, link_features
from linkcast.forecasting.monotone import Monotone
from linkcast.forecasting.saved import saved_floats
from linkcast.history import NODE_EVIDENCE, Queries, node_evidence

ACTIVITY, NEW, REPEAT = range(3)
"""Drift shifts and tilts the log-odds of a source being active, of a new link and of a repeated
one. So `levels` are `[3, 2]`."""

_ACTIVITY_PRIOR = {"out_decayed0": 0.4, "out_decayed1": 0.4, "out_last": 0.2, "in_decayed1": 0.0}
_LINK_PRIOR = {
    "score": 0.5,
    "pair_decayed0": 0.4,
    "pair_decayed1": 0.2,
    "reverse_decayed0": 0.1,
    "dst_in_decayed0": 0.2,
    "dst_in_decayed1": 0.2,
    "walk2": 0.1,
    "walk3": 0.1,
    "taste": 0.1,
    "src_out_decayed0": 0.0,
    "src_out_decayed1": 0.0,
    "src_out_partners": 0.0,
}
_CERTAIN = 40.0
_MOST_FLATTENING = -0.7
"""A tilt of -1 would erase the ranking."""
_PAIR_COUNT = LINK_FEATURES.index("pair_count")


class Examples(NamedTuple):
    activity: Rows | None
    links: Rows

    @classmethod
    def of(cls, window: Window, budget: int, evidence: bool) -> Self:
        if not evidence:
            return cls(None, window.link_rows(window.sources, budget, evidence))
        links = window.link_rows(window.active_sources(), budget, evidence)
        return cls(window.activity_rows(), links)


class Logits(NamedTuple):
    """One value for each pair."""

    activity: Floats
    link: Floats
    is_repeat: Bools
    variance: Floats
    """Of the log-odds, over the latent's draws and the ensemble's members."""


@dataclass(frozen=True)
class Odds:
    activity: Ensemble | None
    link: Ensemble | Monotone
    pivots: Floats = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def fit(cls, windows: Sequence[Examples], device: torch.device) -> Self:
        links = [window.links for window in windows]
        activity = [window.activity for window in windows if window.activity is not None]
        if not activity:
            return cls(None, Monotone.fit(Rows.joined(links)))._centered_on(windows)
        return cls(
            Ensemble.fit(activity, NODE_EVIDENCE, _ACTIVITY_PRIOR, device),
            Ensemble.fit(links, LINK_FEATURES, _LINK_PRIOR, device),
        )._centered_on(windows)

    @property
    def evidence(self) -> bool:
        return self.activity is not None

    def logits(self, queries: Queries, draws: Floats) -> Logits:
        """`draws` are the model's scores for `queries`."""
        features = link_features(queries, draws.mean(axis=0), self.evidence)
        link = self.link.logits(features)
        if self.activity is None or isinstance(self.link, Monotone):
            variance = np.var([self.link.logits(draw[:, None])[0] for draw in draws], axis=0)
            count = len(features)
            return Logits(np.full(count, _CERTAIN), link[0], np.zeros(count, bool), variance)
        sources = node_evidence(queries.history, queries.src, queries.time)
        members, owner = self.activity.logits(sources), queries.query_of_pair
        activity = members.mean(axis=0)
        variance = link.var(axis=0) + (members.var(axis=0) * expit(-activity) ** 2)[owner]
        variance += draws.var(axis=0) * self.link.sensitivity(-1) ** 2
        return Logits(activity[owner], link.mean(axis=0), features[:, _PAIR_COUNT] > 0, variance)

    def chances(self, logits: Logits, levels: Floats) -> tuple[Floats, Floats]:
        """The probabilities that each pair's source is active, and that the pair links."""

        def corrected(logit: Floats, kind: Ints | int) -> Floats:
            shift, tilt = levels[kind].T
            return expit(
                logit + shift + np.maximum(tilt, _MOST_FLATTENING) * (logit - self.pivots[kind])
            )

        active = corrected(logits.activity, ACTIVITY)
        return active, active * corrected(logits.link, np.where(logits.is_repeat, REPEAT, NEW))

    def measure(self, examples: Examples) -> Floats:
        """`[2, 3, 2]`: the levels that this window turned out to have, then their variances."""
        absent = np.array([[0.0, 0.0], [1.0, 1.0]])
        parts = zip(self._parts(examples), self.pivots, strict=True)
        return np.stack(
            [part[0].correction(part[1], pivot) if part else absent for part, pivot in parts],
            axis=1,
        )

    def to_state(self) -> State:
        activity = self.activity and self.activity.to_state()
        return {"activity": activity, "link": self.link.to_state(), "pivots": self.pivots}

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        pivots = saved_floats(state["pivots"], "pivots", 3)
        if state["activity"] is None:
            return cls(None, Monotone.from_state(state["link"]), pivots)
        activity = Ensemble.from_state(state["activity"], len(NODE_EVIDENCE), device)
        return cls(activity, Ensemble.from_state(state["link"], len(LINK_FEATURES), device), pivots)

    def _parts(self, examples: Examples) -> list[tuple[Ensemble | Monotone, Rows] | None]:
        """The network and rows of each kind of level. Without evidence, links are one kind."""
        rows = examples.links
        if self.activity is None or examples.activity is None:
            return [None, (self.link, rows), None]
        repeats = rows.features[:, _PAIR_COUNT] > 0
        return [
            (self.activity, examples.activity),
            *((self.link, rows.where(kind)) for kind in (~repeats, repeats)),
        ]

    def _centered_on(self, windows: Sequence[Examples]) -> Self:
        """Tilting about a typical link's log-odds keeps tilt and shift nearly independent."""
        pivots = np.zeros(3)
        for kind, parts in enumerate(zip(*map(self._parts, windows), strict=True)):
            logits = [
                net.logits(rows.features[rows.labels][::4]).ravel()
                for net, rows in filter(None, parts)
            ]
            total = np.concatenate([[], *logits])
            pivots[kind] = total.mean() if len(total) else 0.0
        return replace(self, pivots=pivots)
