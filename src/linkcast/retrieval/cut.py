"""The linear score by which retrieval cuts thousands of nodes down to a few hundred.

It is distilled from the network on each log: a ridge regression of the network's log-odds on the
features that cost nothing once a source has been explored.
"""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.features.blocks import LOCAL_FEATURES, PAIR_FEATURES
from linkcast.history.features.neighborhood import EXPLORED, NEIGHBORHOOD
from linkcast.history.features.nodes import NODE_FEATURES

NODE_TERMS = ("in_decayed0", "in_decayed1", "in_decayed2", "out_decayed1")
"""Of a destination. A last term says that it has never been one."""

_SOURCE_TERMS = ("out_decayed0", "out_decayed1", "out_decayed2", "in_decayed1")
_PAIR_COLUMNS = [
    (*PAIR_FEATURES, *LOCAL_FEATURES).index(name)
    for name in (*EXPLORED, "factors", *(f"dst_{term}" for term in NODE_TERMS), "dst_in_count")
]
_SOURCE_COLUMNS = [NODE_FEATURES.index(name) for name in (*_SOURCE_TERMS, "out_count")]
_NODE_START = np.array([0.5, 0.5, 0.3, 0.1, 0.0])
_PAIR_START = np.array([*(0.2 * (name in NEIGHBORHOOD) for name in EXPLORED), 1.0, *_NODE_START])
_START_ROWS, _MEMORY = 10.0, 0.7


class Cut(NamedTuple):
    """The normal equations `[XᵀX | Xᵀy]` of the two regressions."""

    of_pairs: Floats
    of_sources: Floats

    @classmethod
    def untrained(cls) -> Self:
        return cls(*(np.zeros((len(w), len(w) + 1)) for w in (_PAIR_START, _NODE_START)))

    def weights(self, reverse: bool) -> Floats:
        """Of `EXPLORED`, the factors' score, and the candidate's own terms.

        With `reverse` the candidates are sources, whose terms say how likely they are to act.
        """
        weights = _solved(self.of_pairs, _PAIR_START)
        if reverse:
            weights[-len(_NODE_START) :] = _solved(self.of_sources, _NODE_START)
        return weights.astype(np.float32)

    def with_pairs(self, features: tuple[Floats, Floats], source: Ints, logits: Floats) -> Self:
        """From the shipped and the local features. Only differences within one `source` count."""
        sums = _added(self.of_pairs, np.hstack(features), _PAIR_COLUMNS, source, logits)
        return self._replace(of_pairs=sums)

    def with_sources(self, features: Floats, log_chances: Floats) -> Self:
        together = np.zeros(len(features), np.int64)
        sums = _added(self.of_sources, features, _SOURCE_COLUMNS, together, log_chances)
        return self._replace(of_sources=sums)


def _added(sums: Floats, features: Floats, columns: list[int], group: Ints, y: Floats) -> Floats:
    """`sums`, faded, with more rows. The last of `columns` is a count, and enters as "is 0"."""
    table = np.vstack([features[:, columns].T, y])
    table[-2] = table[-2] == 0
    sizes = np.bincount(group).clip(1)
    for column in table:
        column -= (np.bincount(group, column) / sizes)[group]
    return _MEMORY * sums + table[:-1] @ table.T


def _solved(sums: Floats, start: Floats) -> Floats:
    gram = sums[:, :-1] + _START_ROWS * np.eye(len(start))
    return np.linalg.solve(gram, sums[:, -1] + _START_ROWS * start)
