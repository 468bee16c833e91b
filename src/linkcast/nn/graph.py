"""Graph convolutions, and a GRU whose gates are made of them.

Each kind of layer weighs an adjacency matrix in its own way. `Graphs` does that once, and the
layers are given the result. They take `[nodes, width]`, or `[snapshots, nodes, width]` with a
block-diagonal matrix.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from linkcast.nn.graph_sparse import SparseMatrix


def propagate(adjacency: SparseMatrix, x: Tensor) -> Tensor:
    return (adjacency @ x.flatten(end_dim=-2)).view(x.shape)


class GraphLayer(nn.Module, ABC):
    """A graph convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()

    @staticmethod
    @abstractmethod
    def weigh(link: Tensor, loop: Tensor, own_degree: Tensor, other_degree: Tensor) -> Tensor:
        """The value of each entry of `A + I`. `link` and `loop` are 1 where it is of that kind."""

    @abstractmethod
    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor: ...


class GCN(GraphLayer):
    """Kipf and Welling's layer: `D^-½ (A + I) D^-½ X W`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.linear = glorot(inputs, outputs)

    @staticmethod
    def weigh(link: Tensor, loop: Tensor, own_degree: Tensor, other_degree: Tensor) -> Tensor:
        return (link + loop) * ((own_degree + 1) * (other_degree + 1)).rsqrt()

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.linear(propagate(adjacency, x))


class SAGE(GraphLayer):
    """GraphSAGE: a node's own row beside the mean of its neighbours'."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.linear = glorot(2 * inputs, outputs)

    @staticmethod
    def weigh(link: Tensor, loop: Tensor, own_degree: Tensor, other_degree: Tensor) -> Tensor:
        return link / own_degree.clamp_min(1)

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.linear(torch.cat([x, propagate(adjacency, x)], -1))


class GIN(GraphLayer):
    """A graph isomorphism layer: an MLP on `(1 + ε) x + Σ neighbours`, then normalised."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.epsilon = nn.Parameter(torch.zeros(()))
        self.mlp = nn.Sequential(
            glorot(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU(), nn.Linear(outputs, outputs)
        )

    @staticmethod
    def weigh(link: Tensor, loop: Tensor, own_degree: Tensor, other_degree: Tensor) -> Tensor:
        return link

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.mlp((1 + self.epsilon) * x + propagate(adjacency, x))


LAYERS: dict[str, type[GraphLayer]] = {"gcn": GCN, "sage": SAGE, "gin": GIN}


class Adjacencies(NamedTuple):
    stacked: SparseMatrix
    """All the graphs along one diagonal, for the layers that don't recur."""
    each: list[SparseMatrix]


class Graphs:
    """`count` graphs on the same nodes, given as one symmetric block-diagonal matrix."""

    def __init__(
        self, links: sp.csr_array, count: int, layer: type[GraphLayer], device: torch.device
    ) -> None:
        size, nodes = links.shape[0], links.shape[0] // count
        pattern = sp.csr_array(links + sp.eye_array(size)).sorted_indices()
        blocks = [
            pattern[start : start + nodes, start : start + nodes] for start in range(0, size, nodes)
        ]
        row, column = (end.astype(np.int64) for end in pattern.tocoo().coords)
        twin = np.searchsorted(row * size + column, column * size + row)

        self._weigh, self._sizes = layer.weigh, [block.nnz for block in blocks]
        self._stacked = SparseMatrix.of(pattern, device)
        self._each = [SparseMatrix.of(block, device) for block in blocks]
        self._row, self._column, self._twin = (
            torch.tensor(a, device=device) for a in (row, column, twin)
        )
        self._loop = (self._row == self._column).float()
        self._ones = torch.ones(size, 1, device=device)
        self.whole = self._weighed(1 - self._loop)

    def with_link_dropout(self, share: float) -> Adjacencies:
        """Without a fresh random `share` of the links. The shapes stay the same."""
        uniform = torch.rand_like(self._loop)
        # The sum's fraction is uniform too, and the same in both directions of a link.
        kept = (uniform + uniform[self._twin]).frac() >= share
        return self._weighed(kept * (1 - self._loop))

    def _weighed(self, link: Tensor) -> Adjacencies:
        degree = (self._stacked.with_values(link, link) @ self._ones).flatten()
        values = self._weigh(link, self._loop, degree[self._row], degree[self._column])
        transposed = values[self._twin]
        parts = zip(
            self._each, values.split(self._sizes), transposed.split(self._sizes), strict=True
        )
        each = [graph.with_values(own, other) for graph, own, other in parts]
        return Adjacencies(self._stacked.with_values(values, transposed), each)


class GraphGRU(nn.Module):
    """A graph convolutional GRU. `read` doesn't recur, so it takes many snapshots at once."""

    def __init__(self, layer: type[GraphLayer], inputs: int, width: int) -> None:
        super().__init__()
        self.read = layer(inputs, 3 * width)
        self.recall = layer(width, 3 * width)

    def forward(self, read: Tensor, state: Tensor, adjacency: SparseMatrix) -> Tensor:
        """The next `state[nodes, width]`, given `read = self.read(x, adjacency)`."""
        sizes = [2 * state.shape[-1], state.shape[-1]]
        read_gates, read_candidate = read.split(sizes, -1)
        own_gates, own_candidate = self.recall(state, adjacency).split(sizes, -1)
        reset, keep = (read_gates + own_gates).sigmoid().chunk(2, -1)
        return torch.addcmul(read_candidate, reset, own_candidate).tanh().lerp(state, keep)


def glorot(inputs: int, outputs: int) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear
