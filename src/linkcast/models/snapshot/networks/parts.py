"""The layers that SGRNN and its variational baselines are made of."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, softplus

from linkcast.models.snapshot.networks.base import Blueprint
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import LAYERS, GraphGRU, glorot
from linkcast.nn.graph_sparse import SparseMatrix

_INPUT_GAIN = 4.0
"""Adam moves every weight at one pace. A node's own must travel further than the shared ones."""

_LEAST_STD = 0.01


class Inputs(nn.Module):
    """`X_t W` for all of a sequence's snapshots."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(blueprint.features.columns, blueprint.options.width))
        nn.init.normal_(self.weight, std=0.03)
        self.dropout = nn.Dropout(blueprint.options.dropout)

    def forward(self, sequence: GraphSequence) -> Tensor:
        return self.dropout(sequence.project(_INPUT_GAIN * self.weight))


class RandomInputs(nn.Module):
    """Random node features (Sato et al. 2021), in place of a weight for each node.

    Every training step draws new ones, so no weight can learn who a node is, or whom it knew.
    """

    codes: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.register_buffer(
            "codes", torch.randn(blueprint.features.nodes, blueprint.options.width)
        )

    def forward(self, sequence: GraphSequence) -> Tensor:
        return sequence.project(torch.randn_like(self.codes) if self.training else self.codes)


class Recurrence(nn.Module):
    """The deterministic states `h_t = f(h_{t-1}, A_t, X_t)`."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        width = blueprint.options.width
        self.inputs = Inputs(blueprint)
        self.embed = LAYERS[blueprint.options.layer](width, width)
        self.cell = GraphGRU(LAYERS[blueprint.options.layer], width, width)

    def forward(self, sequence: GraphSequence, state: Tensor) -> Tensor:
        embedded = self.embed(self.inputs(sequence), sequence.stacked)
        reads, states = self.cell.read(embedded, sequence.stacked), []
        for read, graph in zip(reads, sequence.graphs, strict=True):
            state = self.cell(read, state, graph)
            states.append(state)
        return torch.stack(states)


class Prior(nn.Module):
    """Two fully connected layers (Eq. 4)."""

    def __init__(self, blueprint: Blueprint, inputs: int) -> None:
        super().__init__()
        self.hidden = glorot(inputs, blueprint.options.width)
        self.out = glorot(blueprint.options.width, 2 * blueprint.latent)

    def forward(self, x: Tensor) -> Gaussian:
        return as_gaussian(self.out(elu(self.hidden(x))))


class Encoder(nn.Module):
    """Two graph layers (Eq. 9). With `noise` columns the first is stochastic (Eq. 16)."""

    def __init__(self, blueprint: Blueprint, inputs: int, noise: int = 0) -> None:
        super().__init__()
        layer, width = LAYERS[blueprint.options.layer], blueprint.options.width
        self.noise = noise
        self.hidden, self.out = layer(inputs + noise, width), layer(width, 2 * blueprint.latent)

    def forward(self, parts: list[Tensor], graph: SparseMatrix) -> Gaussian:
        if self.noise:
            noise = parts[0].new_zeros(*parts[0].shape[:-1], self.noise)
            parts = [*parts, noise.normal_() if self.training else noise]
        return as_gaussian(self.out(elu(self.hidden(torch.cat(parts, -1), graph)), graph))


def as_gaussian(outputs: Tensor) -> Gaussian:
    mean, spread = outputs.chunk(2, -1)
    return Gaussian(mean, softplus(spread.contiguous()) + _LEAST_STD)
