"""What sources of like taste link with: a low-rank view of the decayed graph.

A walk samples a few dozen neighbours at each step. In a dense log, such as a shop's, that is too
few to tell which of thousands of unbought products suit a customer. This view weighs them all.
"""

import math
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_nodes, in_parallel, kernel
from linkcast.history.hashing import hash_rows, mix
from linkcast.history.history import History
from linkcast.history.index import Index, slowest_rate
from linkcast.history.queries import Queries
from linkcast.history.tally import Tally, select_best
from linkcast.history.timelines import arcs_before

TASTE_EVIDENCE = ("taste", "taste_angle")

_RANK, _PASSES = 32, 4
_MOST_EVENTS, _MOST_DESTINATIONS, _OWN_ARCS = 1 << 19, 4096, 1024
_COUNT_BITS = 6
"""The view is as of a count of events with this many significant bits, so it is seldom redone."""
_DAMPING = 5
"""Added to degrees, so that a node's one link doesn't become a whole taste."""
_RESOLUTION = 300
"""Weights from one part in this many upward are told apart on a logarithmic scale."""
_TINY = 1e-6
_VIEWS_KEPT = 2


class View(NamedTuple):
    """Row 0 of each table stands for every destination that is not in the view."""

    row_of: Ints
    """`[nodes]`, for those known when the view was taken."""
    nodes: Ints
    gives: Floats
    """`[rows, rank]`: what a link with the destination adds to a source's taste."""
    suits: Floats
    """`[rank, rows]`: times a taste, this is the weight of the pair in the low-rank graph."""

    @classmethod
    def of(cls, history: History, events: int) -> Self:
        nodes, graph = _decayed_graph(history, events)
        sent, received = (graph.sum(axis=axis) + _DAMPING for axis in (1, 0))
        size = received[:, None] ** 0.25
        basis = _leading_basis(
            csr_array(graph * sent[:, None] ** -0.5 / size.T), history.vocabulary.hashes[nodes]
        )
        row_of = np.zeros(history.node_count, np.int32)
        row_of[nodes] = np.arange(1, len(nodes) + 1)
        gives, suits = (np.pad(part, ((1, 0), (0, 0))) for part in (basis / size, basis * size))
        return cls(row_of, as_nodes(np.append(-1, nodes)), gives, suits.T.copy())


_views: WeakKeyDictionary[History, dict[tuple[int, int], View]] = WeakKeyDictionary()


def taste_evidence(queries: Queries) -> Floats:
    """`[pairs, len(TASTE_EVIDENCE)]`. Each time among the queries may cost a view."""
    history, out = queries.history, np.zeros((len(queries.dst), len(TASTE_EVIDENCE)), np.float32)
    for time in np.unique(queries.time):
        asked, (view, limit) = np.flatnonzero(queries.time == time), _view_before(history, time)
        src, dst, taste = as_nodes(queries.src), as_nodes(queries.dst), np.zeros(_RANK, np.float32)
        _describe(history.index, view, limit, asked, src, queries.offsets, dst, taste, out)
    out[:, 0] = np.arcsinh(_RESOLUTION * out[:, 0]) / 4
    return out


def to_their_taste(history: History, sources: Ints, time: int, size: int) -> Ints:
    """`[sources, size]`: the best destinations but for recent partners, padded with -1."""
    out = np.full((len(sources), size), -1, np.int32)
    if not size:
        return out
    (view, limit), sources = _view_before(history, time), as_nodes(sources)

    def work(rows: slice) -> None:
        ranking, taste = Tally.empty(len(view.nodes), size), np.zeros(_RANK, np.float32)
        ranking.size[0] = len(view.nodes)
        _suggest(history.index, view, limit, sources[rows], ranking, taste, out[rows])

    in_parallel(work, len(sources), grain=128)
    return out


def _view_before(history: History, time: int) -> tuple[View, int]:
    """With the number of arcs before `time`."""
    count = int(history.count_before(time))
    events = count - count % (1 << max(count.bit_length() - _COUNT_BITS, 0))
    views, key = _views.setdefault(history, {}), (events, history.fingerprint(events))
    # Put back last, so that the first is always the one that was used longest ago.
    view = views[key] = views.pop(key) if key in views else View.of(history, events)
    if len(views) > _VIEWS_KEPT:
        del views[next(iter(views))]
    return view, count * history.index.arcs_per_event


def _decayed_graph(history: History, events: int) -> tuple[Ints, csr_array]:
    """The busiest destinations, and `[sources, those]`: each pair's decayed count, up to 1."""
    index = history.index
    first, limit = np.array([max(events - _MOST_EVENTS, 0), events]) * index.arcs_per_event
    arcs = first + np.flatnonzero(index.by_pair.following[first:limit] >= limit)
    age = (index.time[arcs[-1:]] - index.time[arcs]) * slowest_rate(index.scales)
    weight = np.minimum(index.by_pair.sums[arcs, 0] * np.exp(-age), 1).astype(np.float32)
    (row, sources), (column, nodes) = map(pd.factorize, (index.src[arcs], index.dst[arcs]))
    busiest = np.argsort(-np.bincount(column, weight), kind="stable")[:_MOST_DESTINATIONS]
    graph = csr_array((weight, (row, column)), (len(sources), len(nodes)))
    return nodes[busiest], graph[:, busiest]


def _leading_basis(graph: csr_array, hashes: Ints) -> Floats:
    """`[columns, rank]`: roughly the leading right singular vectors, by subspace iteration.

    It starts from the ids' hashes, so successive views are alike and numbering plays no part.
    """
    bits = mix(hashes[:, None] + hash_rows(np.arange(_RANK)))
    basis = (bits / 2.0**64 - 0.5).astype(np.float32)
    for _ in range(_PASSES):
        spanned = (graph.T @ (graph @ basis)).astype(np.float64)
        squares, turn = np.linalg.eigh(spanned.T @ spanned)
        # Where a graph has fewer directions than the rank, the spare ones fade out.
        whitened = turn / np.sqrt(squares + _TINY * (squares[-1] + _TINY))
        basis = (spanned @ whitened).astype(np.float32)
    return basis


@kernel
def _row(view: View, node: int) -> int:
    return view.row_of[node] if 0 <= node < len(view.row_of) else 0


@kernel
def _taste(index: Index, view: View, src: int, limit: int, out: Floats) -> None:
    """Of the source's own links right up to `limit`, however old the view is."""
    out[:] = 0
    for arc in arcs_before(index.by_src, src, limit)[-_OWN_ARCS:]:
        if index.by_pair.following[arc] >= limit:
            age = (index.time[limit - 1] - index.time[arc]) * slowest_rate(index.scales)
            weight = min(index.by_pair.sums[arc, 0] * math.exp(-age), 1)
            gives = view.gives[_row(view, index.dst[arc])]
            for axis in range(_RANK):
                out[axis] += weight * gives[axis]


@kernel
def _describe(
    index: Index, view: View, limit: int, asked: Ints, src: Ints, offsets: Ints, dst: Ints,
    taste: Floats, out: Floats,
) -> None:  # fmt: skip
    for q in asked:
        _taste(index, view, src[q], limit, taste)
        own = 0.0
        for axis in range(_RANK):
            own += taste[axis] ** 2
        for pair in range(offsets[q], offsets[q + 1]):
            row, product, other = _row(view, dst[pair]), 0.0, 0.0
            for axis in range(_RANK):
                product += taste[axis] * view.suits[axis, row]
                other += view.suits[axis, row] ** 2
            out[pair, 0], out[pair, 1] = product, product / math.sqrt(own * other + _TINY)


@kernel
def _suggest(
    index: Index, view: View, limit: int, sources: Ints, ranking: Tally, taste: Floats, out: Ints
) -> None:
    fit = ranking.priority
    for q in range(len(sources)):
        _taste(index, view, sources[q], limit, taste)
        fit[:] = 0
        for axis in range(_RANK):
            share, suits = taste[axis], view.suits[axis]
            for row in range(len(suits)):
                fit[row] += share * suits[row]
        for arc in arcs_before(index.by_src, sources[q], limit)[-_OWN_ARCS:]:
            fit[_row(view, index.dst[arc])] = 0
        for slot in range(select_best(ranking, out.shape[1])):
            out[q, slot] = view.nodes[ranking.best[slot]]
