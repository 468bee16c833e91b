"""One window's truth, and how a forecast for that window turned out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data import Events
from linkcast.evaluation.links import LinkSet, directed_links, distinct_nodes, fixed_sample
from linkcast.metrics.lists import Outcome
from linkcast.metrics.ranks import mean


@dataclass(frozen=True)
class HeldOutWindow:
    """The ground truth of a window: the links in `(start, end]` from sources known by `start`.

    Times are ticks. A link to a destination that is not known yet counts, although no forecast can
    name it.
    """

    events: Events
    start: int
    end: int
    sample: int | None = None
    """Ask about a fixed sample of this many sources."""
    new_only: bool = False

    @cached_property
    def past(self) -> LinkSet:
        return LinkSet.of(self.events.until(self.start).targets)

    @cached_property
    def _seen(self) -> LinkSet:
        """As `past`, but with the events that are no targets."""
        return LinkSet.of(self.events.until(self.start)) if self.events.schema.target else self.past

    @cached_property
    def known_sources(self) -> Ints:
        return distinct_nodes(self.events, self._seen.src)

    @cached_property
    def sources(self) -> Ints:
        return self.known_sources[fixed_sample(len(self.known_sources), self.sample)]

    @cached_property
    def links(self) -> LinkSet:
        src, dst, _ = directed_links(self.events.between(self.start, self.end).targets)
        asked = np.isin(src, self.sources) & ~(self.new_only & self.past.holds(src, dst))
        return LinkSet(src[asked], dst[asked])

    def source_ids(self) -> np.ndarray:
        return self.events.vocabulary.labels(self.sources)

    def active_ids(self) -> np.ndarray:
        """The sources that have a true link: the only ones whose rows can be hits."""
        return self.events.vocabulary.labels(np.unique(self.links.src))

    def judge(self, forecast: pd.DataFrame, k: int) -> Outcome:
        """How a forecast of each source's top `k`, as `src, dst, probability`, turned out."""
        src, dst = self._nodes(forecast)
        probability = forecast["probability"].to_numpy(float)
        linked, new = self.links.holds(src, dst), ~self.past.holds(src, dst)
        position = np.zeros(len(self.events.vocabulary), np.int64)
        position[self.sources] = np.arange(len(self.sources))
        true = position[self.links.src], ~self.past.holds(self.links.src, self.links.dst)
        return Outcome(k, len(self.sources), position[src], probability, linked, new, *true)

    def share_lost(self, candidates: pd.DataFrame) -> float:
        """Of the true links to known destinations, the share that `candidates` lacks."""
        src, dst = self.links.src, self.links.dst
        found = LinkSet(*self._nodes(candidates)).holds(src, dst)
        return mean(~found[np.isin(dst, self._seen.dst)])

    def _nodes(self, pairs: pd.DataFrame) -> tuple[Ints, Ints]:
        vocabulary = self.events.vocabulary
        return vocabulary.lookup(pairs["src"], "src"), vocabulary.lookup(pairs["dst"], "dst")
