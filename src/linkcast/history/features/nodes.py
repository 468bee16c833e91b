"""The window model's features of single nodes at a cut-off."""

from collections.abc import Sequence

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_nodes
from linkcast.history.features import counts, periodicity
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.index import Index

_UNUSED = ("weight", "hour_fit", "weekday_fit")
"""Counts that are about the moment of the next event, or that mean something else in each log."""


def window_columns(names: Sequence[str]) -> list[int]:
    """The positions of those counts that the window model reads."""
    return [column for column, name in enumerate(names) if not name.endswith(_UNUSED)]


_NODE_COLUMNS = window_columns(counts.NODE_COUNTS)
WINDOW_COUNTS = tuple(counts.NODE_COUNTS[column] for column in _NODE_COLUMNS)
NODE_FEATURES = (*WINDOW_COUNTS, *periodicity.PERIODICITY)


def node_features(cutoff: Cutoff, nodes: Ints, reverse: bool = False) -> Floats:
    """`[nodes, NODE_FEATURES]` as sources. With `reverse`, as sources of the transposed log."""
    index, nodes = cutoff.index(reverse), as_nodes(nodes)
    timing = empty_table(len(nodes), periodicity.PERIODICITY)
    periodicity.time_nodes(index, cutoff.frame, nodes, timing)
    return np.hstack([node_counts(cutoff, index, nodes), timing])


def node_counts(cutoff: Cutoff, index: Index, nodes: Ints) -> Floats:
    out = empty_table(len(nodes), counts.NODE_COUNTS)
    times, limits = (np.full(len(nodes), value) for value in (cutoff.now, cutoff.limit))
    counts.count_nodes(index, as_nodes(nodes), times, limits, out)
    return counts.take_logarithms(out)[:, _NODE_COLUMNS]


def empty_table(rows: int, names: Sequence[str]) -> Floats:
    """For a kernel to fill."""
    return np.empty((rows, len(names)), np.float32)
