"""From scores to the odds of a link within a window, before the drift of the whole graph.

With evidence, P(link) = P(the source links at all) × P(this destination | it does). The second
factor is learned on active sources alone, which is where all the ranking lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit

from linkcast.arrays import Bools, Floats, State
from linkcast.forecasting.ensemble import Ensemble
from linkcast.forecasting.examples import LINK_FEATURES, Rows, Window, link_features
from linkcast.forecasting.monotone import Monotone
from linkcast.history import NODE_EVIDENCE, Queries, node_evidence

LEVELS = ACTIVITY, NEW, REPEAT = range(3)
"""Drift shifts the log-odds of a source being active, of a new link and of a repeated one."""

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
    "src_out_decayed0": 0.0,
    "src_out_decayed1": 0.0,
    "src_out_partners": 0.0,
}
_CERTAIN = 40.0
_PAIR_COUNT = LINK_FEATURES.index("pair_count")


class Examples(NamedTuple):
    activity: Rows | None
    links: Rows

    @classmethod
    def of(cls, window: Window, budget: int, evidence: bool) -> Self:
        if not evidence:
            return cls(None, window.link_rows(window.sources, budget, evidence))
        active = window.sources[window.is_active]
        return cls(window.activity_rows(), window.link_rows(active, budget, evidence))


class Logits(NamedTuple):
    """One value for each pair."""

    activity: Floats
    link: Floats
    is_repeat: Bools
    variance: Floats
    """Of the log-odds, over the latent's draws and the ensemble's members."""

    def active(self, levels: Floats) -> Floats:
        return expit(self.activity + levels[ACTIVITY])

    def probability(self, levels: Floats) -> Floats:
        link = self.link + np.where(self.is_repeat, levels[REPEAT], levels[NEW])
        return self.active(levels) * expit(link)


@dataclass(frozen=True)
class Odds:
    activity: Ensemble | None
    link: Ensemble | Monotone

    @classmethod
    def fit(cls, windows: Sequence[Examples], device: torch.device) -> Self:
        links = [window.links for window in windows]
        activity = [window.activity for window in windows if window.activity is not None]
        if not activity:
            return cls(None, Monotone.fit(Rows.joined(links)))
        return cls(
            Ensemble.fit(activity, NODE_EVIDENCE, _ACTIVITY_PRIOR, device),
            Ensemble.fit(links, LINK_FEATURES, _LINK_PRIOR, device),
        )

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
        activity = self.activity.logits(sources)[:, queries.query_of_pair]
        variance = link.var(axis=0) + activity.var(axis=0) * expit(-activity.mean(axis=0)) ** 2
        variance += draws.var(axis=0) * self.link.sensitivity(-1) ** 2
        return Logits(
            activity.mean(axis=0), link.mean(axis=0), features[:, _PAIR_COUNT] > 0, variance
        )

    def measure(self, examples: Examples) -> Floats:
        """`[2, LEVELS]`: the levels that this window turned out to have, and their variances."""
        rows = examples.links
        if self.activity is None or examples.activity is None:
            return np.transpose([(0.0, 1.0), *[self.link.shift(rows)] * 2])
        repeats = rows.features[:, _PAIR_COUNT] > 0
        links = [self.link.shift(rows.where(kind)) for kind in (~repeats, repeats)]
        return np.transpose([self.activity.shift(examples.activity), *links])

    def to_state(self) -> State:
        return {
            "activity": self.activity and self.activity.to_state(),
            "link": self.link.to_state(),
        }

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        if state["activity"] is None:
            return cls(None, Monotone(**state["link"]))
        return cls(*(Ensemble.from_state(state[part], device) for part in ("activity", "link")))
