"""A batch of pairs at a cut-off, with the results that several feature blocks share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes
from linkcast.history.features.attributes import ATTRIBUTE_FEATURES, compare_attributes
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.neighborhood import empty_profile, neighborhood
from linkcast.history.features.nodes import WINDOW_COUNTS, node_counts, node_features
from linkcast.memo import lazy

_CACHED_FROM = 2048
"""With this many pairs, destinations' counts are kept for the next question."""


@dataclass(frozen=True)
class Pairs:
    """Pairs at a cut-off. Those of one source should be adjacent, to share its exploration."""

    cutoff: Cutoff
    src: Ints
    dst: Ints
    retrieved: Floats | None = None
    """Their `EXPLORED` features, where retrieval has found them already."""

    @lazy
    def offsets(self) -> Ints:
        """Where each run of one source starts, and the end."""
        return as_longs(np.append(np.flatnonzero(np.diff(self.src, prepend=-2)), len(self.src)))

    @lazy
    def sources(self) -> Ints:
        return as_nodes(self.src[self.offsets[:-1]])

    @property
    def ends(self) -> tuple[Ints, Ints]:
        return as_nodes(self.src), as_nodes(self.dst)

    @lazy
    def explored(self) -> Floats:
        if self.retrieved is not None:
            return self.retrieved
        return neighborhood(self.cutoff, self.sources, self.offsets, self.dst)

    @lazy
    def source(self) -> Floats:
        """`[sources, NODE_FEATURES]`"""
        return node_features(self.cutoff, self.sources)

    @lazy
    def destination(self) -> Floats:
        """`[pairs, WINDOW_COUNTS]`"""
        cutoff, index = self.cutoff, self.cutoff.history.index
        if len(self.dst) < _CACHED_FROM:
            return node_counts(cutoff, index, self.dst)
        table, is_held = cutoff.node_cache(len(WINDOW_COUNTS))
        missing = pd.unique(self.dst[~is_held[self.dst]])
        table[missing] = node_counts(cutoff, index, missing)
        is_held[missing] = True
        return table.take(self.dst, axis=0)

    @lazy
    def attributes(self) -> Floats:
        """`[pairs, ATTRIBUTE_FEATURES]`"""
        cutoff, out = self.cutoff, np.zeros((len(self.src), len(ATTRIBUTE_FEATURES)), np.float32)
        if tokens := cutoff.attributes.tokens:
            index, by_node = cutoff.history.index, cutoff.attributes.by_node
            asked = self.sources, cutoff.limit, self.offsets, as_nodes(self.dst)
            working = empty_profile(), np.zeros((tokens, 6), np.float32)
            compare_attributes(index, by_node, *asked, *working, out)
            out = np.sqrt(out)
        return out

    def of_each(self, by_source: np.ndarray) -> np.ndarray:
        """A row for each pair, from a row for each of `sources`."""
        return by_source.repeat(np.diff(self.offsets), axis=0)
