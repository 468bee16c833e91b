"""Which attributes of sources go with which attributes of destinations: a table of lifts.

Cosines find only what is alike. This also learns that one team writes to another, or that students
buy noodles, and it needs no link of either node.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints
from linkcast.history.features.attributes import Attributes
from linkcast.history.history import History

_MOST_EVENTS, _MOST_TOKENS = 1 << 17, 256
_SMOOTHING = 10
"""Links added to both sides of each ratio."""


class Affinity(NamedTuple):
    sources: csr_array
    destinations: csr_array
    """`[nodes + 1, tokens]`, over the commonest tokens at each end. The last row is empty."""
    log_lift: Floats
    """`[tokens, tokens]`"""

    @classmethod
    def of(cls, history: History, attributes: Attributes, events: int) -> Self:
        """From the distinct pairs among the latest of the first `events` events."""
        index, tokens = history.index, attributes.matrix(history.node_count + 1)
        arcs = index.latest_arcs(events, _MOST_EVENTS)
        ends = index.src[arcs], index.dst[arcs]
        sources, destinations = (_commonest(tokens, nodes) for nodes in ends)
        sent, received = sources[ends[0]], destinations[ends[1]]
        expected = np.outer(sent.sum(axis=0), received.sum(axis=0)) / max(len(arcs), 1)
        lift = ((sent.T @ received).toarray() + _SMOOTHING) / (expected + _SMOOTHING)
        return cls(sources, destinations, np.log(lift, dtype=np.float32))

    def scores(self, sources: Ints, run: Ints, dst: Ints) -> Floats:
        """`[pairs]`, where pair i is `sources[run[i]]` with `dst[i]`."""
        if not self.log_lift.size:
            return np.zeros(len(dst))
        last = self.sources.shape[0] - 1  # Stands for nodes that came after the table was made.
        wanted = self.sources[sources.clip(max=last)] @ self.log_lift
        held = self.destinations[dst.clip(max=last)].tocoo()
        terms = held.data * wanted[run[held.row], held.col]
        return np.bincount(held.row, terms, len(dst)).astype(np.float32)


def _commonest(tokens: csr_array, nodes: Ints) -> csr_array:
    weight = tokens[nodes].sum(axis=0)
    columns = np.argsort(-weight, kind="stable")[:_MOST_TOKENS]
    return tokens[:, columns[weight[columns] > 0]]
