"""One window's truth, and how a forecast for that window turned out."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast import metrics
from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import Events
from linkcast.evaluation.links import LinkSet, directed_links, distinct_nodes, fixed_sample
from linkcast.evaluation.protocol import Metrics
from linkcast.metrics.ranks import mean


@dataclass(frozen=True)
class Window:
    """The links of `(start, end]`, in ticks, whose sources were known by `start`.

    A link to a destination that is not known yet counts, although no forecast can name it.
    """

    events: Events
    start: int
    end: int
    sample: int | None = None
    """Ask about a fixed sample of this many sources."""
    new_only: bool = False

    @cached_property
    def past(self) -> LinkSet:
        return LinkSet.of(self.events.until(self.start))

    @cached_property
    def known_sources(self) -> Ints:
        return distinct_nodes(self.events, self.past.src)

    @cached_property
    def sources(self) -> Ints:
        return self.known_sources[fixed_sample(len(self.known_sources), self.sample)]

    @cached_property
    def links(self) -> LinkSet:
        src, dst, _ = directed_links(self.events.between(self.start, self.end))
        asked = np.isin(src, self.sources) & ~(self.new_only & self.past.holds(src, dst))
        return LinkSet(src[asked], dst[asked])

    def source_ids(self) -> np.ndarray:
        return self.events.vocabulary.labels(self.sources)

    def active_ids(self) -> np.ndarray:
        """The sources that have a true link: the only ones whose rows can be hits."""
        return self.events.vocabulary.labels(np.unique(self.links.src))

    def judge(self, forecast: pd.DataFrame, k: int) -> "Outcome":
        """`forecast` holds each source's top `k` rows of `src, dst, probability`."""
        src, dst = self._nodes(forecast)
        probability = forecast["probability"].to_numpy(float)
        linked, new = self.links.holds(src, dst), ~self.past.holds(src, dst)
        return Outcome(self, k, src, probability, linked, new)

    def share_lost(self, candidates: pd.DataFrame) -> float:
        """Of the true links to known destinations, the share that `candidates` lacks."""
        src, dst = self.links.src, self.links.dst
        found = LinkSet(*self._nodes(candidates)).holds(src, dst)
        return mean(~found[np.isin(dst, self.past.dst)])

    def links_among_known_nodes(self) -> int:
        """Distinct pairs of any nodes seen by `start`: what `expected_links` forecasts."""
        events = self.events.between(self.start, self.end)
        known = np.union1d(self.past.src, self.past.dst)
        among = np.isin(events.src, known) & np.isin(events.dst, known)
        return len(LinkSet(events.src[among], events.dst[among]))

    def _nodes(self, pairs: pd.DataFrame) -> tuple[Ints, Ints]:
        vocabulary = self.events.vocabulary
        return vocabulary.lookup(pairs["src"], "src"), vocabulary.lookup(pairs["dst"], "dst")


@dataclass(frozen=True)
class Outcome:
    """The arrays have an entry for each row of the forecast."""

    window: Window
    k: int
    src: Ints
    probability: Floats
    linked: Bools
    new: Bools

    def true_links(self, new: bool | None = None) -> Ints:
        """Each node's true links: all of them, or the new or the repeated ones."""
        links = self.window.links
        is_new = ~self.window.past.holds(links.src, links.dst)
        return self._per_node(links.src if new is None else links.src[is_new == new])

    def hits(self, new: bool | None = None) -> Ints:
        rows = self.linked if new is None else self.linked & (self.new == new)
        return self._per_node(self.src[rows])

    def recall(self, new: bool | None = None) -> float:
        return metrics.recall_at_k(self.hits(new), self.true_links(new), self.k)

    def ranking_metrics(self) -> Metrics:
        return {
            "recall": self.recall(),
            "recall_new": self.recall(new=True),
            "recall_repeat": self.recall(new=False),
            "precision": float(self.linked.sum() / (self.k * len(self.window.sources))),
        }

    def probability_metrics(self) -> Metrics:
        return {
            "brier_skill": metrics.brier_skill(self.probability, self.linked),
            "log_loss": metrics.log_loss(self.probability, self.linked),
            "calibration_error": metrics.calibration_error(self.probability, self.linked),
            "calibration_noise": metrics.calibration_noise(self.probability),
        }

    def band_metrics(self, expected: float, low: float, high: float) -> Metrics:
        """How `expected_hits` of the forecast's rows held."""
        hits = int(self.linked.sum())
        return {
            "coverage": float(low <= hits <= high),
            "band_width": (high - low) / expected if expected else math.nan,
            "hits": hits,
            "expected_hits": expected,
        }

    def _per_node(self, nodes: Ints) -> Ints:
        return np.bincount(nodes, minlength=len(self.window.events.vocabulary))
