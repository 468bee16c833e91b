"""One exploration of a source's surroundings, which serves both retrieval and features."""

import threading
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, kernel, subroutine
from linkcast.history.features import tally as channels
from linkcast.history.features.attributes import Attributes, tally_similar
from linkcast.history.features.baskets import tally_baskets, tally_co_recipients
from linkcast.history.features.cooccurrence import PROFILE_SIZE, tally_cooccurrence
from linkcast.history.features.counts import take_logarithms
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.similarity import MOST_PIVOTS, tally_similarity
from linkcast.history.features.tally import RESOLUTION, Tally, channel, clear, reach, reached
from linkcast.history.features.walks import walk
from linkcast.history.index import Index

NEIGHBORHOOD = (
    *channels.WALK_CHANNELS,
    *channels.BASKET_CHANNELS,
    *channels.COOCCURRENCE_CHANNELS,
    *channels.OTHER_CHANNELS,
)
EXPLORED = (*NEIGHBORHOOD, *channels.SIMILARITY_CHANNELS)
COLUMNS = tuple(map(channel, EXPLORED))
"""Where the tally holds each of those."""

_JUST_ACTIVE, _LATEST_ARCS = channel("just_active"), 64
_of_this_thread = threading.local()


class Explorer(NamedTuple):
    """What `explore` reads, and one thread's working space."""

    index: Index  # type: ignore[assignment]
    attributes: Attributes
    limit: int
    tally: Tally
    profile: Floats

    @classmethod
    def at(cls, cutoff: Cutoff, reverse: bool = False) -> Self:
        """With `reverse`, it explores from destinations to sources."""
        index = cutoff.index(reverse)
        tally = _tally(cutoff.history.node_count, max(index.scales.beam, MOST_PIVOTS))
        return cls(index, cutoff.attributes, cutoff.limit, tally, empty_profile())


def _tally(nodes: int, best: int) -> Tally:
    """A thread keeps its last, as a new one's pages would cost more than a small question."""
    tally = getattr(_of_this_thread, "tally", None)
    if tally is None or len(tally.row_of) < nodes or len(tally.best) < best:
        tally = Tally.empty(nodes + nodes // 8, best, len(channels.CHANNELS))
        _of_this_thread.tally = tally
    return tally


def empty_profile() -> Floats:
    return np.zeros((PROFILE_SIZE, 4), np.float32)


def neighborhood(cutoff: Cutoff, src: Ints, offsets: Ints, dst: Ints) -> Floats:
    """`[pairs, EXPLORED]`, where `src[q]` is paired with `dst[offsets[q]:offsets[q + 1]]`."""
    out = np.empty((len(dst), len(EXPLORED)), np.float32)
    _describe(Explorer.at(cutoff), as_nodes(src), as_longs(offsets), as_nodes(dst), out)
    return take_logarithms(out)


@subroutine
def explore(explorer: Explorer, node: int) -> None:
    """Fills the tally's `COLUMNS` for one node."""
    index, attributes, limit, tally, profile = explorer
    clear(tally)
    walk(index, node, limit, tally)
    tally_baskets(index, node, limit, tally)
    tally_co_recipients(index, node, limit, tally)
    tally_cooccurrence(index, node, limit, profile, tally)
    tally_similar(index, attributes, node, limit, tally)
    for arc in range(max(limit - _LATEST_ARCS, 0), limit):
        reach(tally, index.src[arc])[_JUST_ACTIVE] += 1e-4
        reach(tally, index.dst[arc])[_JUST_ACTIVE] += 2e-4
    tally_similarity(index, node, limit, tally)


@subroutine
def read_tally(tally: Tally, nodes: Ints, out: Floats) -> None:
    """The nodes' features, before their logarithms."""
    for i in range(len(nodes)):
        mass = reached(tally, nodes[i])
        for feature, column in enumerate(COLUMNS):
            out[i, feature] = 1 + np.float32(RESOLUTION) * mass[column]


@kernel
def _describe(explorer: Explorer, src: Ints, offsets: Ints, dst: Ints, out: Floats) -> None:
    for q in range(len(src)):
        explore(explorer, src[q])
        pairs = slice(offsets[q], offsets[q + 1])
        read_tally(explorer.tally, dst[pairs], out[pairs])
