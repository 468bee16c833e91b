"""Item factors: a truncated SVD of the decayed graph, with each source folded in when asked.

A walk samples a few dozen neighbours at each step. In a dense log, such as a shop's, that is too
few to tell which of thousands of unbought products suit a customer. The factors weigh them all.
"""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_nodes, kernel, subroutine, summing_kernel
from linkcast.history.hashing import hash_rows, mix
from linkcast.history.history import History
from linkcast.history.index import Index, slowest_rate
from linkcast.history.timelines import arcs_before

FACTOR_FEATURES = ("factors", "coarse_factors", "fresh_factors", "factor_cosine")
RANK = 48
FACTOR_RESOLUTION = 300
"""A feature is `log(1 + FACTOR_RESOLUTION * score)`, with the sign of the score."""

_COARSE_RANK, _PASSES = 12, 3
_MOST_EVENTS, _MOST_NODES, _OWN_ARCS = 1 << 19, 4096, 1024
_COUNT_BITS = 6
_DAMPING = 5
"""Added to degrees, so that a node's one link doesn't become a whole factor."""
_TINY = 1e-6


class Factors(NamedTuple):
    """Of the busiest nodes. The last row of each table is zeros, for all other nodes."""

    row_of: Ints
    """`[nodes]`, for those known when the factors were taken; -1 for those without any."""
    destinations: Ints
    inputs: Floats
    """`[rows, RANK]`: what a link with the destination adds to a source's vector."""
    outputs: Floats
    """`[rows, RANK]`: times a source's vector, this is the pair's weight in the low-rank graph."""
    sources: Ints
    """The busiest ones."""

    @staticmethod
    def events_used(count: int) -> int:
        """The events that the factors of `count` events rest on: they are redone every 2 or 3%."""
        return count - count % (1 << max(count.bit_length() - _COUNT_BITS, 0))

    @classmethod
    def of(cls, history: History, events: int) -> Self:
        sources, nodes, graph = _decayed_graph(history.index, events)
        sent, received = (graph.sum(axis=axis) + np.float32(_DAMPING) for axis in (1, 0))
        size, normalised = received[:, None] ** 0.25, graph.copy()
        normalised.data /= np.sqrt(sent).repeat(np.diff(graph.indptr)) * size[graph.indices, 0]
        basis = _right_singular_vectors(normalised, history.vocabulary.hashes[nodes])
        row_of = np.full(history.node_count, -1, np.int32)
        row_of[nodes] = np.arange(len(nodes))
        inputs, outputs = (np.pad(part, ((0, 1), (0, 0))) for part in (basis / size, basis * size))
        busiest = np.argsort(-sent, kind="stable")[:_MOST_NODES]
        return cls(row_of, as_nodes(nodes), inputs, outputs, as_nodes(sources[busiest]))

    def fold_in(self, index: Index, sources: Ints, limit: int) -> Floats:
        """`[sources, 2, RANK]`: slow and fresh vectors, from links right up to `limit`."""
        out = np.zeros((len(sources), 2, RANK), np.float32)
        _fold_in(index, self, as_nodes(sources), limit, out)
        return out

    def of_destinations(self, nodes: Ints) -> Floats:
        """`[nodes, RANK]`"""
        known = (nodes >= 0) & (nodes < len(self.row_of))
        return self.outputs[np.where(known, self.row_of[nodes * known], -1)]


def _decayed_graph(index: Index, events: int) -> tuple[Ints, Ints, csr_array]:
    """The sources, the busiest destinations, and each such pair's decayed count, up to 1."""
    arcs, limit = index.latest_arcs(events, _MOST_EVENTS), events * index.arcs_per_event
    weight = np.empty(len(arcs), np.float32)
    _weigh(index, arcs, limit, weight)
    (row, sources), (column, nodes) = map(pd.factorize, (index.src[arcs], index.dst[arcs]))
    busiest = np.argsort(-np.bincount(column, weight), kind="stable")[:_MOST_NODES]
    graph = csr_array((weight, (row, column)), (len(sources), len(nodes)))
    return sources, nodes[busiest], graph[:, busiest]


def _right_singular_vectors(graph: csr_array, hashes: Ints) -> Floats:
    """`[columns, RANK]`, roughly, by subspace iteration, the leading one first.

    It starts from the ids' hashes, so successive factors are alike and numbering plays no part.
    """
    bits = mix(hashes[:, None] + hash_rows(np.arange(RANK)))
    basis, transposed = (bits / 2.0**64 - 0.5).astype(np.float32), graph.T
    for _ in range(_PASSES):
        spanned = (transposed @ (graph @ basis)).astype(np.float64)
        squares, turn = np.linalg.eigh(spanned.T @ spanned)
        # Where a graph has fewer directions than the rank, the spare ones fade out.
        whitened = turn / np.sqrt(squares + _TINY * (squares[-1] + _TINY))
        basis = (spanned @ whitened[:, ::-1]).astype(np.float32)
    return basis


@subroutine
def _weights(index: Index, arc: int, limit: int) -> tuple[float, float]:
    """The slow and the fresh weight of the pair whose latest arc this is."""
    factor = math.exp((index.time[arc] - index.time[limit - 1]) * slowest_rate(index.scales))
    sums = index.by_pair.sums[arc]
    recent = min(sums[1], 2) * factor**6
    return (min(sums[0] * factor, 1) + min(recent, 1)) / 2, min(sums[2], 1) * factor**36


@kernel
def _weigh(index: Index, arcs: Ints, limit: int, out: Floats) -> None:
    for i in range(len(arcs)):
        out[i] = _weights(index, arcs[i], limit)[0]


@subroutine
def _row(factors: Factors, node: int) -> int:
    return factors.row_of[node] if 0 <= node < len(factors.row_of) else -1


@kernel
def _fold_in(index: Index, factors: Factors, sources: Ints, limit: int, out: Floats) -> None:
    for q in range(len(sources)):
        for arc in arcs_before(index.by_src, sources[q], limit)[-_OWN_ARCS:]:
            if index.by_pair.following[arc] >= limit:
                slow, fresh = _weights(index, arc, limit)
                inputs = factors.inputs[_row(factors, index.dst[arc])]
                for axis in range(RANK):
                    out[q, 0, axis] += np.float32(slow) * inputs[axis]
                    out[q, 1, axis] += np.float32(fresh) * inputs[axis]


@summing_kernel
def score_factors(factors: Factors, vectors: Floats, offsets: Ints, dst: Ints, out: Floats) -> None:
    """Fills `[pairs, FACTOR_FEATURES]` with plain scores. `fold_in` gives the `vectors`."""
    for q in range(len(vectors)):
        slow, fresh, own = vectors[q, 0], vectors[q, 1], np.float32(_TINY)
        for axis in range(RANK):
            own += slow[axis] * slow[axis]
        for pair in range(offsets[q], offsets[q + 1]):
            outputs = factors.outputs[_row(factors, dst[pair])]
            coarse = product = recent = other = np.float32(0)
            for axis in range(_COARSE_RANK):
                coarse += slow[axis] * outputs[axis]
            for axis in range(RANK):
                product += slow[axis] * outputs[axis]
                recent += fresh[axis] * outputs[axis]
                other += outputs[axis] * outputs[axis]
            out[pair, 0], out[pair, 1], out[pair, 2] = product, coarse, recent
            out[pair, 3] = product / math.sqrt(own * other + _TINY)
