"""The registry of the window model's features. Each block owns its names and fills its columns.

A feature of a node or pair without a past is 0. The shipped network reads the `SHIPPED` blocks. The
`LOCAL` ones, and edge features, are read only by the last layer, which each log learns for itself.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats
from linkcast.history.compiled import as_nodes
from linkcast.history.features import counts, periodicity
from linkcast.history.features.attributes import ATTRIBUTE_FEATURES
from linkcast.history.features.factors import FACTOR_FEATURES, FACTOR_RESOLUTION, score_factors
from linkcast.history.features.neighborhood import NEIGHBORHOOD
from linkcast.history.features.nodes import (
    NODE_FEATURES,
    WINDOW_COUNTS,
    empty_table,
    window_columns,
)
from linkcast.history.features.pairs import Pairs
from linkcast.history.features.tally import RELATIVE_CHANNELS, SIMILARITY_CHANNELS

_PAIR_COLUMNS = window_columns(counts.PAIR_COUNTS)


class Block(NamedTuple):
    group: str
    """What the block is about, as explanations name it."""
    names: tuple[str, ...]
    compute: Callable[[Pairs], Floats]


def _pair_counts(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, empty_table(len(pairs.src), counts.PAIR_COUNTS)
    counts.count_pairs(cutoff.history.index, *pairs.ends, cutoff.now, cutoff.limit, out)
    return counts.take_logarithms(out)[:, _PAIR_COLUMNS]


def _pair_periodicity(pairs: Pairs) -> Floats:
    out = empty_table(len(pairs.src), periodicity.PERIODICITY)
    periodicity.time_pairs(pairs.cutoff.history.index, pairs.cutoff.frame, *pairs.ends, out)
    return out


def _factors(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, empty_table(len(pairs.src), FACTOR_FEATURES)
    vectors = cutoff.factors.fold_in(cutoff.history.index, pairs.sources, cutoff.limit)
    score_factors(cutoff.factors, vectors, pairs.offsets, as_nodes(pairs.dst), out)
    scores = out[:, :-1]
    scores[:] = np.sign(scores) * counts.take_logarithms(1 + FACTOR_RESOLUTION * np.abs(scores))
    return out


def _content(pairs: Pairs) -> Floats:
    """`CONTENT_FEATURES`. A destination without links is either announced or long unsold."""
    cutoff, out = pairs.cutoff, np.zeros((len(pairs.src), len(CONTENT_FEATURES)), np.float32)
    if cutoff.attributes.tokens:
        sent = pairs.of_each(pairs.source[:, NODE_FEATURES.index("out_decayed0")])
        links = np.expm1(sent / counts.LOG_SCALE) / counts.COUNT_RESOLUTION
        likeness = pairs.attributes[:, ATTRIBUTE_FEATURES.index("like_all_partners")]
        unlinked = pairs.destination[:, WINDOW_COUNTS.index("in_count")] == 0
        announced = cutoff.is_announced[pairs.dst]
        out[:, 0], out[:, 1] = unlinked & announced, unlinked & ~announced
        out[:, 2] = unlinked * np.log1p(10 * links * likeness**2)
        run = pairs.of_each(np.arange(len(pairs.sources)))
        out[:, 3] = cutoff.affinity.scores(pairs.sources, run, pairs.dst)
    return out


def _prefixed(prefix: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in names)


CONTENT_FEATURES = ("is_launch", "is_unsold", "links_with_like", "affinity")

SHIPPED = (
    Block("source", _prefixed("src", NODE_FEATURES), lambda pairs: pairs.of_each(pairs.source)),
    Block("destination", _prefixed("dst", WINDOW_COUNTS), lambda pairs: pairs.destination),
    Block("pair", tuple(counts.PAIR_COUNTS[column] for column in _PAIR_COLUMNS), _pair_counts),
    Block("periodicity", _prefixed("pair", periodicity.PERIODICITY), _pair_periodicity),
    Block("neighborhood", NEIGHBORHOOD, lambda pairs: pairs.explored[:, : len(NEIGHBORHOOD)]),
    Block("factors", FACTOR_FEATURES, _factors),
    Block("attributes", ATTRIBUTE_FEATURES, lambda pairs: pairs.attributes),
)
LOCAL = (
    Block("similarity", SIMILARITY_CHANNELS, lambda pairs: pairs.explored[:, len(NEIGHBORHOOD) :]),
    Block("attributes", CONTENT_FEATURES, _content),
)
PAIR_FEATURES, LOCAL_FEATURES = (
    tuple(name for block in blocks for name in block.names) for blocks in (SHIPPED, LOCAL)
)
LOCAL_PRIORS = {
    **dict.fromkeys(SIMILARITY_CHANNELS, (0.0, 0.5)),
    **dict.fromkeys(RELATIVE_CHANNELS, (0.0, 2.0)),
    **{"is_launch": (-2.0, 2.0), "is_unsold": (-2.0, 2.0)},
    **{"links_with_like": (1.5, 0.05), "affinity": (0.0, 0.3)},
}
"""The mean and the standard deviation of each local feature's weight, before any window is read.

Left free, that of `links_with_like` settles too low to rank a launch's audience well.
"""


def pair_features(pairs: Pairs, blocks: Sequence[Block] = SHIPPED) -> Floats:
    """`[pairs, PAIR_FEATURES]`, or the columns of other `blocks`."""
    return np.hstack([block.compute(pairs) for block in blocks])
