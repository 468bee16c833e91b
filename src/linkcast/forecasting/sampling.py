"""Case-control samples of a past window: its links, and some of the pairs that didn't link."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.forecasting.labels import is_among, pair_keys
from linkcast.forecasting.window import Inputs, Window
from linkcast.history.compiled import map_in_parallel
from linkcast.retrieval import Cut, Retrieval

CANDIDATES = 200
"""How many of a source's destinations the network scores."""

_FEWEST_PER_SOURCE, _RANDOM_SHARE = 16, 0.2
_MOST_LINKS_EACH, _FEWEST_NEWCOMERS = 8, 20
_MOST_LINKS = 4000
_UNRETRIEVED = 0.1
"""The weight of a pair that retrieval missed: no list will show it."""
_SOURCES_PER_TASK = 64


class Rows(NamedTuple):
    """Binomial outcomes: `hits` out of `trials`."""

    inputs: Inputs
    hits: Floats
    trials: Floats
    offset: Floats
    """What sampling has added to each row's log-odds."""
    weight: Floats | float = 1.0
    """How much each row counts in a log's own regression."""


class PairSample(NamedTuple):
    source: Ints
    """Positions among the sources that were asked about, ascending."""
    dst: Ints
    linked: Bools
    inclusion: Floats
    """How often this row would have been drawn on average, had it not linked."""
    explored: Floats
    retrieved: Bools


class Sampler:
    """Draws one window's training rows. The same history gives the same rows."""

    def __init__(self, window: Window) -> None:
        self.window, self.cutoff = window, window.cutoff
        # Seeded by what the history holds, not by when it is, so the unit of time doesn't matter.
        self._random = np.random.default_rng([window.labels.seed, self.cutoff.count])

    @cached_property
    def links(self) -> tuple[Ints, Ints]:
        """The window's links to destinations that were known when it opened."""
        src, dst = self.window.labels.links(self.cutoff.time, self.window.end)
        known = self.cutoff.is_known("dst")[dst]
        return src[known], dst[known]

    def draw(self, nodes: Ints, most: int) -> Ints:
        return nodes if len(nodes) <= most else self._random.choice(nodes, most, replace=False)

    def activity_rows(self, budget: int, reverse: bool = False) -> Rows:
        """Whether each known source, or with `reverse` destination, had any event."""
        known, events = self._events_of_known(reverse)
        classes = known[events[known] > 0], known[events[known] == 0]
        drawn = [self.draw(nodes, budget // 2) for nodes in classes]
        active, idle = (
            max(len(d), 1) / max(len(n), 1) for d, n in zip(drawn, classes, strict=True)
        )
        nodes = np.concatenate(drawn)
        offset = np.full(len(nodes), np.log(active / idle))
        hits = (events[nodes] > 0).astype(float)
        return Rows(self.window.of_nodes(nodes, reverse), hits, np.ones(len(nodes)), offset)

    def count_rows(self, budget: int, reverse: bool = False) -> Rows:
        """An active node's further events, as a geometric count: the odds are its mean."""
        known, events = self._events_of_known(reverse)
        nodes = self.draw(known[events[known] > 0], budget)
        counts = events[nodes].astype(float)
        return Rows(self.window.of_nodes(nodes, reverse), counts - 1, counts, np.zeros(len(nodes)))

    def link_rows(self, budget: int, cut: Cut) -> tuple[Rows, Ints, Ints]:
        """About `budget` rows on which destinations the active sources chose, with their pairs."""
        window, sources = self.window, self._active_sources()
        links_each = is_among(self.links[0], sources).sum() / max(len(sources), 1)
        # Where each source has many links, more sources teach more than all of those would.
        share = min(_MOST_LINKS_EACH / max(links_each, 1), 1)
        links_each *= share
        most_links = max(_MOST_LINKS, budget / _FEWEST_PER_SOURCE)
        most = min(budget / (_FEWEST_PER_SOURCE + links_each), most_links / max(links_each, 1))
        sources = self.draw(sources, max(int(most), 1))
        rows_each = max(budget / max(len(sources), 1) - links_each, _FEWEST_PER_SOURCE)
        sample = self.pairs(sources, rows_each, cut, self.links)
        source, dst, linked, inclusion, explored, retrieved = sample
        src = sources[source]
        kept = ~window.labels.is_settled(self.cutoff.history, self.cutoff.time, src, dst)
        kept &= ~linked | (self._random.random(len(src)) < share)
        src, dst, hits = src[kept], dst[kept], linked[kept].astype(float)
        inputs = window.of_pairs(src, dst, explored[kept])
        offset, weight = np.log(share / inclusion[kept]), np.where(retrieved, 1, _UNRETRIEVED)[kept]
        return Rows(inputs, hits, np.ones(len(hits)), offset, weight), src, dst

    def all_pairs(self, sources: int, rows: int, cut: Cut) -> tuple[Ints, Ints, Floats, Floats]:
        """`src, dst`, how many pairs of known nodes each stands for, and their exploration."""
        known = self.cutoff.known("src")
        drawn = self.draw(known, sources)
        source, dst, _, inclusion, explored, _ = self.pairs(drawn, rows / max(len(drawn), 1), cut)
        return drawn[source], dst, len(known) / max(len(drawn), 1) / inclusion, explored

    def pairs(
        self, sources: Ints, rows_each: float, cut: Cut, links: tuple[Ints, Ints] | None = None
    ) -> PairSample:
        """Retrieved pairs are drawn the more surely the higher they rank, and others uniformly."""
        everyone = self.cutoff.known("dst")
        retrieval = Retrieval(self.cutoff, cut, CANDIDATES, self.cutoff.is_known("dst"))
        position = np.full(self.cutoff.history.node_count, -1)
        position[sources] = np.arange(len(sources))
        src, dst = links or (sources[:0], sources[:0])
        true = pair_keys(position[src], dst)[position[src] >= 0]

        randoms = int(_RANDOM_SHARE * rows_each) + 1 if len(everyone) else 0
        source = np.arange(len(sources)).repeat(randoms)
        dst = everyone[self._random.integers(len(everyone), size=len(source))]
        drawn = pair_keys(source, dst)[(sources[source] != dst) | retrieval.loops]
        others = np.append(true, drawn[~is_among(drawn, true)])
        others = others[np.argsort(others >> 32, kind="stable")]
        found, explored, described = _retrieve(retrieval, sources, others)

        rank = np.arange(len(found)) - np.searchsorted(found >> 32, found >> 32)
        share = (1 - _RANDOM_SHARE) * rows_each / (2 * np.sqrt(CANDIDATES * (rank + 1)))
        chance = np.minimum(share, 1)
        taken = (self._random.random(len(found)) < chance) | is_among(found, true)
        missed = ~is_among(others, found)
        keys = np.append(found[taken], others[missed])
        inclusion = np.append(chance[taken], np.full(missed.sum(), randoms / max(len(everyone), 1)))
        order = np.argsort(keys >> 32, kind="stable")
        keys, explored = keys[order], np.vstack([explored[taken], described[missed]])[order]
        linked, retrieved = is_among(keys, true), order < taken.sum()
        return PairSample(
            keys >> 32, keys & 0xFFFFFFFF, linked, inclusion[order], explored, retrieved
        )

    def _events_of_known(self, reverse: bool) -> tuple[Ints, Ints]:
        ends = self.window.labels.arcs(self.cutoff.time, self.window.end)[reverse]
        known = self.cutoff.known("dst" if reverse else "src")
        return known, np.bincount(ends, minlength=self.cutoff.history.node_count)

    def _active_sources(self) -> Ints:
        """The sources that had an event, with some that were new: they show where cold ones go."""
        known, events = self._events_of_known(reverse=False)
        new = np.flatnonzero((events > 0) & ~self.cutoff.is_known("src"))
        new = new[np.argsort(self.cutoff.history.vocabulary.hashes[new])]
        known = known[events[known] > 0]
        return np.append(known, self.draw(new, max(len(known) // 8, _FEWEST_NEWCOMERS)))


def _retrieve(retrieval: Retrieval, sources: Ints, others: Ints) -> tuple[Ints, Floats, Floats]:
    """The candidates' keys and features, and the features of the pairs with the keys `others`."""
    offsets = np.searchsorted(others >> 32, np.arange(len(sources) + 1))

    def work(first: int) -> tuple:
        bounds = offsets[first : first + _SOURCES_PER_TASK + 1]
        asked = sources[first : first + _SOURCES_PER_TASK], bounds - bounds[0]
        found, described = retrieval.with_others(
            *asked, others[bounds[0] : bounds[-1]] & 0xFFFFFFFF
        )
        return pair_keys(found.query + first, found.node), found.explored, described

    parts = map_in_parallel(work, range(0, len(sources) or 1, _SOURCES_PER_TASK))
    keys, explored, described = map(np.concatenate, zip(*parts, strict=True))
    return keys, explored, described
