"""Graph convolutions, and a GRU whose gates are made of them.

Each kind of layer weighs an adjacency matrix in its own way. That is done once, by `weigh`, and
the layers are given the result. They take `[nodes, width]`, or `[snapshots, nodes, width]` with a
block-diagonal matrix.
"""

from abc import ABC, abstractmethod

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from linkcast.nn.graph_sparse import SparseMatrix


def propagate(adjacency: SparseMatrix, x: Tensor) -> Tensor:
    return (adjacency @ x.flatten(end_dim=-2)).view(x.shape)


class GraphLayer(nn.Module, ABC):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()

    @staticmethod
    @abstractmethod
    def weigh(links: sp.csr_array) -> sp.csr_array:
        """The matrix that this layer multiplies by, from a symmetric one of zeros and ones."""

    @abstractmethod
    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor: ...


class GCN(GraphLayer):
    """Kipf and Welling's layer: `D^-½ (A + I) D^-½ X W`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.linear = glorot(inputs, outputs)

    @staticmethod
    def weigh(links: sp.csr_array) -> sp.csr_array:
        looped = links.maximum(sp.eye_array(links.shape[0], dtype=np.float32))
        scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
        return scale @ looped @ scale

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.linear(propagate(adjacency, x))


class SAGE(GraphLayer):
    """GraphSAGE: a node's own row beside the mean of its neighbours'."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.linear = glorot(2 * inputs, outputs)

    @staticmethod
    def weigh(links: sp.csr_array) -> sp.csr_array:
        return sp.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.linear(torch.cat([x, propagate(adjacency, x)], -1))


class GIN(GraphLayer):
    """An MLP on `(1 + ε) x + Σ neighbours`, normalised so that sums can't grow with every step."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.epsilon = nn.Parameter(torch.zeros(()))
        self.mlp = nn.Sequential(
            glorot(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU(), nn.Linear(outputs, outputs)
        )

    @staticmethod
    def weigh(links: sp.csr_array) -> sp.csr_array:
        return links

    def forward(self, x: Tensor, adjacency: SparseMatrix) -> Tensor:
        return self.mlp((1 + self.epsilon) * x + propagate(adjacency, x))


LAYERS: dict[str, type[GraphLayer]] = {"gcn": GCN, "sage": SAGE, "gin": GIN}


class GraphGRU(nn.Module):
    """`read` doesn't recur, so it can be applied to many snapshots at once."""

    def __init__(self, layer: type[GraphLayer], inputs: int, width: int) -> None:
        super().__init__()
        self.read = layer(inputs, 3 * width)
        self.recall = layer(width, 3 * width)

    def forward(self, read: Tensor, state: Tensor, adjacency: SparseMatrix) -> Tensor:
        """The next `state[nodes, width]`, given `read = self.read(x, adjacency)`."""
        sizes = [2 * state.shape[-1], state.shape[-1]]
        read_gates, read_news = read.split(sizes, -1)
        own_gates, own_news = self.recall(state, adjacency).split(sizes, -1)
        reset, keep = (read_gates + own_gates).sigmoid().chunk(2, -1)
        return torch.addcmul(read_news, reset, own_news).tanh().lerp(state, keep)


def glorot(inputs: int, outputs: int) -> nn.Linear:
    linear = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear
