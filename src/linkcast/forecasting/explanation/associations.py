"""Which of a source's partners a destination is most tied to, by products of sparse rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints

_PAIRS_PER_BLOCK = 256
_FEWEST_SOURCES, _LEAST_DEVIATIONS = 3, 2.5


class Comparison(NamedTuple):
    """Each of `nodes` beside its own row of `partners`. Node -1 is none, and has an empty row."""

    nodes: Ints
    partners: Ints

    def closest(self, left: csr_array, right: csr_array, least: float) -> Ints:
        """The partner with the largest product of `left[node]` and `right[partner]`."""
        return self._best(self._products(left, right), least)

    def most_associated(self, left: csr_array, right: csr_array, popularity: Ints) -> Ints:
        """The partner whose count most exceeds what its popularity gives it, if that is no chance.

        Both matrices say which columns, such as baskets, hold each node. Counts are Poisson, and
        twice the root of one has unit variance.
        """
        counts, held = self._products(left, right), (left @ right.sum(axis=0))[self.nodes]
        expected = held[:, None] * popularity[self.partners] / max(popularity.sum(), 1)
        deviations = 2 * (np.sqrt(counts) - np.sqrt(expected))
        return self._best(deviations * (counts >= _FEWEST_SOURCES), _LEAST_DEVIATIONS)

    def overlaps(self, rows: csr_array) -> Ints:
        """How many of its partners have a column in common with each node."""
        is_other = self.partners != self.nodes[:, None]
        return np.count_nonzero(self._products(rows, rows) * is_other, axis=1)

    def _products(self, left: csr_array, right: csr_array) -> Floats:
        products, order = np.zeros(self.partners.shape), np.argsort(self.nodes)
        for start in range(0, len(order), _PAIRS_PER_BLOCK):
            block = order[start : start + _PAIRS_PER_BLOCK]
            row, nodes = pd.factorize(self.nodes[block])
            column, partners = pd.factorize(self.partners[block].ravel())
            table = (left[nodes] @ right[partners].T).toarray()
            products[block] = table[row[:, None], column.reshape(len(block), -1)]
        return products

    def _best(self, scores: Floats, least: float) -> Ints:
        scores = scores * ((scores >= least) & (self.partners != self.nodes[:, None]))
        best = self.partners[np.arange(len(scores)), scores.argmax(axis=1)]
        return np.where(scores.any(axis=1), best, -1)
