"""Content-based features: cosines of the nodes' attributes, as TF-IDF vectors of tokens."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, kernel, subroutine
from linkcast.history.features.cooccurrence import fill_profile
from linkcast.history.features.tally import FRONTIER, Tally, channel, reach, select_best
from linkcast.history.features.tokens import node_tokens
from linkcast.history.history import History
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before

ATTRIBUTE_FEATURES = (
    *(f"like_{profile}_partners" for profile in ("last", "fast", "slow", "all", "any")),
    "like_its_sources",
    "alike",
)
SIMILAR_TO_PARTNERS, PARTNER_OF_SIMILAR = map(
    channel, ("similar_to_partners", "partner_of_similar")
)

_TOKENS, _POSTINGS = 16, 64
"""A search follows a node's rarest tokens to at most this many other nodes each."""
_SEARCHED_PARTNERS, _NEIGHBORS, _THEIR_ARCS = 6, 24, 96
_OWN_ARCS, _SOURCES = 256, 16


class Lists(NamedTuple):
    """The rows of a sparse matrix."""

    offsets: Ints
    columns: Ints
    weights: Floats


class Attributes(NamedTuple):
    by_node: Lists
    """Unit vectors, each with its rarest token first."""
    by_token: Lists
    """The inverted index, each list in order of the ids' hashes."""

    @classmethod
    def of(cls, history: History, rows: Ints) -> Self:
        """From these rows of the node table."""
        node, hashes = node_tokens(history, rows)
        _, token, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        weight = np.log1p(len(np.unique(node)) / counts)[token]
        weight /= np.sqrt(np.bincount(node, weight**2))[node]
        shared = counts[token] > 1
        node, token, weight = node[shared], token[shared], weight[shared]
        return cls(
            _lists(node, token, weight, np.lexsort((token, -weight, node))),
            _lists(token, node, weight, np.lexsort((history.vocabulary.hashes[node], token))),
        )

    @property
    def tokens(self) -> int:
        return len(self.by_token.offsets) - 1

    def matrix(self, nodes: int) -> csr_array:
        """`[nodes, tokens]`"""
        offsets, columns, weights = self.by_node
        offsets = np.pad(offsets, (0, nodes + 1 - len(offsets)), "edge")
        return csr_array((weights, columns, offsets), (nodes, self.tokens))


def _lists(rows: Ints, columns: Ints, weights: Floats, order: Ints) -> Lists:
    offsets = as_longs(np.append(0, np.bincount(rows).cumsum()))
    return Lists(offsets, as_nodes(columns[order]), weights[order].astype(np.float32))


@subroutine
def _extent(lists: Lists, row: int) -> tuple[int, int]:
    if not 0 <= row < len(lists.offsets) - 1:
        return 0, 0
    return lists.offsets[row], lists.offsets[row + 1]


@subroutine
def tally_similar(index: Index, attributes: Attributes, src: int, limit: int, tally: Tally) -> None:
    """Tallies nodes like the source's last partners, and the partners of nodes like the source."""
    if not len(attributes.by_node.columns):
        return
    own = arcs_before(index.by_src, src, limit)[-_SEARCHED_PARTNERS:]
    for back in range(len(own)):
        _search(attributes, index.dst[own[-1 - back]], 0.1 * 0.7**back, SIMILAR_TO_PARTNERS, tally)
    for row in range(1, tally.size[0]):
        tally.mass[row, FRONTIER] = 0
    _search(attributes, src, 1.0, FRONTIER, tally)
    for row in range(1, tally.size[0]):
        similarity = tally.mass[row, FRONTIER]
        linked = similarity > 0 and len(arcs_before(index.by_src, tally.nodes[row], limit)) > 0
        tally.priority[row] = similarity if linked else 0
    for row in tally.best[: select_best(tally, _NEIGHBORS)]:
        arcs = arcs_before(index.by_src, tally.nodes[row], limit)[-_THEIR_ARCS:]
        for arc in arcs:
            share = tally.priority[row] ** 2 / (_NEIGHBORS * len(arcs) ** 0.5)
            reach(tally, index.dst[arc])[PARTNER_OF_SIMILAR] += share


@subroutine
def _search(attributes: Attributes, node: int, weight: float, column: int, tally: Tally) -> None:
    by_node, by_token = attributes
    first, stop = _extent(by_node, node)
    for entry in range(first, min(stop, first + _TOKENS)):
        start, end = _extent(by_token, by_node.columns[entry])
        for at in range(start, min(end, start + _POSTINGS)):
            if by_token.columns[at] != node:
                product = by_node.weights[entry] * by_token.weights[at]
                reach(tally, by_token.columns[at])[column] += weight * product


@kernel
def compare_attributes(
    index: Index, by_node: Lists, src: Ints, limit: int, offsets: Ints, dst: Ints,
    profile: Floats, sums: Floats, out: Floats,
) -> None:  # fmt: skip
    """Adds to `out[pairs, ATTRIBUTE_FEATURES]`. `sums[tokens, 6]` is zero before and after."""
    for q in range(len(src)):
        own = arcs_before(index.by_src, src[q], limit)
        places = fill_profile(index, own, profile)
        _sum_profiles(index, by_node, src[q], own, profile[:places], sums, True)
        for pair in range(offsets[q], offsets[q + 1]):
            for column in range(5):
                out[pair, column] = _dot(by_node, dst[pair], sums, column)
            out[pair, 6] = _dot(by_node, dst[pair], sums, 5)
            if _extent(by_node, src[q])[0] < _extent(by_node, src[q])[1]:
                received = arcs_before(index.by_dst, dst[pair], limit)[-_SOURCES:]
                for arc in received:
                    if index.src[arc] != src[q]:
                        out[pair, 5] += _dot(by_node, index.src[arc], sums, 5) / (len(received) + 1)
        _sum_profiles(index, by_node, src[q], own, profile[:places], sums, False)


@subroutine
def _sum_profiles(
    index: Index, by_node: Lists, src: int, own: Ints, profile: Floats, sums: Floats, fill: bool
) -> None:
    """Writes the source's profiles over tokens, and last its own vector. Or else erases them."""
    for weights in profile:
        first, stop = _extent(by_node, index.dst[own[len(own) - 1 - int(weights[3])]])
        for entry in range(first, stop):
            row = sums[by_node.columns[entry]]
            for column in range(3):
                row[column] = fill * (row[column] + weights[column] * by_node.weights[entry])
    for arc in own[-_OWN_ARCS:]:
        first, stop = _extent(by_node, index.dst[arc])
        for entry in range(first, stop):
            row, weight = sums[by_node.columns[entry]], by_node.weights[entry]
            row[3] = fill * (row[3] + weight / min(len(own), _OWN_ARCS))
            row[4] = fill * max(row[4], weight)
    first, stop = _extent(by_node, src)
    for entry in range(first, stop):
        sums[by_node.columns[entry], 5] = fill * by_node.weights[entry]


@subroutine
def _dot(by_node: Lists, node: int, sums: Floats, column: int) -> float:
    total, (first, stop) = 0.0, _extent(by_node, node)
    for entry in range(first, stop):
        total += by_node.weights[entry] * sums[by_node.columns[entry], column]
    return total
