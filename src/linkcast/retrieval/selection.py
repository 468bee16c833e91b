"""The kernel of retrieval: explore from a query node, score all that it reaches, keep the best."""

import math
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, kernel, subroutine, summing_kernel
from linkcast.history.features.counts import COUNT_RESOLUTION, LOG_SCALE
from linkcast.history.features.factors import FACTOR_RESOLUTION
from linkcast.history.features.neighborhood import COLUMNS, Explorer, explore, read_tally
from linkcast.history.features.tally import RESOLUTION
from linkcast.history.index import Index, pair_arcs, slowest_rate
from linkcast.history.timelines import Timelines, arcs_before

_ONE = np.float32(1)
_ONE_BITS = np.int32(_ONE.view(np.int32))
_LOG_PER_BIT = np.float32(LOG_SCALE * math.log(2) / 2**23)


class Terms(NamedTuple):
    """What one retrieval asks for, and the cut's weights."""

    allowed: Bools
    loops: bool
    new_only: bool
    reverse: bool
    pool: Ints
    """The nodes that every query considers, reached or not."""
    pool_scores: Floats
    """What `weigh_nodes` gives those."""
    place_in_pool: Ints
    """`[nodes]`, from 1."""
    channel_weights: Floats
    factor_weight: np.float32
    node_weights: Floats
    node_scores: Floats
    """`[nodes]`, 0 until first needed. Threads that race here write the same value."""


class Lists(NamedTuple):
    """A list of nodes for each query, end to end."""

    offsets: Ints
    nodes: Ints
    scores: Floats
    features: Floats
    """`[nodes, EXPLORED]`, or no rows if none are wanted."""

    @classmethod
    def of(cls, offsets: Ints, nodes: Ints, described: bool = True) -> Self:
        features = np.empty((len(nodes) * described, len(COLUMNS)), np.float32)
        return cls(as_longs(offsets), as_nodes(nodes), np.empty(len(nodes), np.float32), features)


@kernel
def select(
    explorer: Explorer, terms: Terms, nodes: Ints, factor_scores: Floats, also: Lists, best: Lists
) -> None:
    """Fills each query's list of `best`, the likeliest first, and the features of both lists.

    A list of `best` that can't be filled ends in node -1.
    """
    for q in range(len(nodes)):
        explore(explorer, nodes[q])
        places = slice(best.offsets[q], best.offsets[q + 1])
        heap, found = best.scores[places], best.nodes[places]
        heap[:], found[:] = -np.inf, -1
        if len(heap):
            _keep_best(explorer, terms, nodes[q], factor_scores[q], heap, found)
        for last in range(len(heap) - 1, 0, -1):  # Heapsort.
            score, node = heap[last], found[last]
            heap[last], found[last] = heap[0], found[0]
            _replace_worst(heap[:last], found, score, node)
        for lists in (best, also):
            if len(lists.features):
                places = slice(lists.offsets[q], lists.offsets[q + 1])
                read_tally(explorer.tally, lists.nodes[places], lists.features[places])


@subroutine
def _keep_best(
    explorer: Explorer, terms: Terms, query: int, by_factors: Floats, heap: Floats, best: Ints
) -> None:
    index, limit, tally = explorer.index, explorer.limit, explorer.tally
    for place in range(len(by_factors)):
        scaled = np.float32(FACTOR_RESOLUTION) * max(by_factors[place], np.float32(0))
        by_factors[place] = terms.pool_scores[place] + terms.factor_weight * _rough_log1p(scaled)
    for row in range(1, tally.size[0]):
        node = tally.nodes[row]
        if not terms.allowed[node]:
            continue
        pooled = terms.place_in_pool[node] - 1
        if pooled >= 0:
            score = by_factors[pooled]
            by_factors[pooled] = -np.inf
        else:
            if not terms.node_scores[node]:
                terms.node_scores[node] = _weigh_node(index, terms.node_weights, node, limit)
            score = terms.node_scores[node]
        score += _tally_score(tally.mass[row], terms.channel_weights)
        if score > heap[0] and _admits(index, terms, query, node, limit):
            _replace_worst(heap, best, score, node)
    for place in range(len(by_factors)):  # The rest of the pool.
        score, node = by_factors[place], terms.pool[place]
        if score > heap[0] and _admits(index, terms, query, node, limit):
            _replace_worst(heap, best, score, node)


@subroutine
def _rough_log1p(value: np.floating) -> np.floating:
    """A float's bits are nearly its logarithm, and reading them vectorises."""
    return np.float32(np.int32(np.float32(_ONE + value).view(np.int32) - _ONE_BITS)) * _LOG_PER_BIT


@summing_kernel
def _tally_score(mass: Floats, weights: Floats) -> np.floating:
    score = np.float32(0)
    for column in range(len(weights)):
        score += weights[column] * _rough_log1p(np.float32(RESOLUTION) * mass[column])
    return score


@kernel
def weigh_nodes(index: Index, weights: Floats, nodes: Ints, limit: int, out: Floats) -> None:
    """The part of the cut's score that comes from each candidate's own counts."""
    for i in range(len(nodes)):
        out[i] = _weigh_node(index, weights, nodes[i], limit)


@subroutine
def _weigh_node(index: Index, weights: Floats, node: int, limit: int) -> np.floating:
    """`weights` are those of the cut's `NODE_TERMS`. It is never 0, which means not yet weighed."""
    score = 1e-6 + (0 if len(arcs_before(index.by_dst, node, limit)) else weights[4])
    for term, scale in enumerate((0, 1, 2, 1)):
        count = _decayed(index, index.by_dst if term < 3 else index.by_src, node, limit, scale)
        score += weights[term] * _rough_log1p(np.float32(COUNT_RESOLUTION * count))
    return np.float32(score)


@kernel
def count_recent(index: Index, sources: Ints, limit: int, out: Floats) -> None:
    """Each source's links, decayed over four horizons."""
    for q in range(len(sources)):
        out[q] = _decayed(index, index.by_src, sources[q], limit, 1)


@subroutine
def _decayed(index: Index, lines: Timelines, node: int, limit: int, scale: int) -> float:
    arcs = arcs_before(lines, node, limit)
    if not len(arcs):
        return 0.0
    age = (index.time[limit - 1] - index.time[arcs[-1]]) * slowest_rate(index.scales)
    return lines.sums[arcs[-1], scale] * math.exp(-age * 6**scale)


@subroutine
def _admits(index: Index, terms: Terms, query: int, node: int, limit: int) -> bool:
    if node == query and not terms.loops:
        return False
    src, dst = (node, query) if terms.reverse else (query, node)
    return not (terms.new_only and len(pair_arcs(index, src, dst, limit)) > 0)


@subroutine
def _replace_worst(heap: Floats, nodes: Ints, score: float, node: int) -> None:
    """In a binary min-heap."""
    at = 0
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= score:
            break
        heap[at], nodes[at], at = heap[child], nodes[child], child
    heap[at], nodes[at] = score, node
