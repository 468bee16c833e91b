"""Node embeddings of the default model: where each node's links lie in the space of the factors."""

import numpy as np
from scipy.sparse import csr_array

from linkcast.arrays import Floats, Ints
from linkcast.history.features.cutoff import Cutoff

_TINY = 1e-9


def embed(cutoff: Cutoff, nodes: Ints) -> tuple[Floats, Floats]:
    """The means and standard deviations `[nodes, RANK]` of a Gaussian posterior for each node.

    Each distinct partner is one observation of a node. The prior, which is worth one, is the mean
    of the nodes with like attributes, or else 0.
    """
    history, index, count = cutoff.history, cutoff.history.index, cutoff.history.node_count
    arcs = index.latest_arcs(cutoff.count)
    ends = index.src[arcs], index.dst[arcs]
    links = csr_array((np.ones(len(arcs), np.float32), ends), (count, count))
    sent, received = links.sum(axis=1)[:, None], links.sum(axis=0)[:, None]
    as_source = _directions(cutoff.factors.fold_in(index, np.arange(count), cutoff.limit)[:, 0])
    # The direction that all sources share says only how popular a destination is.
    as_source = _directions(as_source - sent.T @ as_source / max(len(arcs), 1)) * (sent > 0)
    as_destination = _directions(links.T @ as_source)
    sums, seen = as_source * sent + as_destination * received, sent + received

    tokens = cutoff.attributes.matrix(history.node_count)
    mean = sums / (seen + 1)
    prior = tokens @ (tokens.T @ mean / (tokens.T @ (seen / (seen + 1)) + _TINY))
    prior /= tokens.sum(axis=1)[:, None] + _TINY
    spread = np.sqrt(np.mean(mean[seen[:, 0] > 0] ** 2, axis=0)) + _TINY
    return (mean + prior / (seen + 1))[nodes], spread / np.sqrt(seen[nodes] + 1)


def _directions(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + _TINY)
