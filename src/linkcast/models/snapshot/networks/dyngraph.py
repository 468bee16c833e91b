"""The dyngraph2vec baselines, which map a node's past adjacency rows to its next one.

A dense layer on an adjacency row is a sparse product, and a dense layer out to one is an inner
product with a vector for each destination. Written so, they need no nodes × nodes matrix.
"""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from linkcast.models.snapshot.networks.base import (
    Blueprint,
    Memory,
    Network,
    Pass,
    deterministic_pass,
    lagged,
)
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.graph import GIN, glorot, propagate


class RowNetwork(Network):
    """An autoencoder of adjacency rows. The first part of its memory is the latest code."""

    def __init__(self, blueprint: Blueprint, memory: Sequence[int]) -> None:
        width, nodes = blueprint.options.width, blueprint.features.nodes
        super().__init__(blueprint, memory=(width, *memory))
        self.layer = GIN  # Its weighing leaves the adjacency as it is.
        self.row_in = nn.Parameter(torch.randn(nodes, width) / width**0.5)
        self.row_out = nn.Parameter(torch.randn(nodes, blueprint.options.latent + 1) / width)
        self.out = glorot(width, blueprint.options.latent)

    @abstractmethod
    def encode(self, rows: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """A code for each step, from the projected adjacency rows `[steps, rows, width]`."""

    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass:
        row_in, row_out = (
            pad(weight, (0, 0, 0, sequence.rows - len(weight))).expand(len(sequence), -1, -1)
            for weight in (self.row_in, self.row_out)
        )
        codes, carried = self.encode(propagate(sequence.stacked, row_in), memory[1:])
        with_bias = pad(self.out(self.visible(memory[0], codes)), (0, 1), value=1.0)
        return deterministic_pass(torch.cat([with_bias, row_out], -1), (codes[-1], *carried))

    def sides(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        code, column = latents.chunk(2, -1)
        if self.blueprint.two_sided:
            return code, column
        return latents, torch.cat([column, code], -1) / 2  # The mean of the two rows' answers.


class DynAE(RowNetwork):
    """Dense layers on the last two rows."""

    def __init__(self, blueprint: Blueprint) -> None:
        width = blueprint.options.width
        super().__init__(blueprint, memory=(width,))
        self.dense = glorot(2 * width, width)

    def encode(self, rows: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        both = torch.cat([lagged(memory[0], rows), rows], -1)
        return self.dense(both.relu()).relu(), (rows[-1],)


class DynRNN(RowNetwork):
    """An LSTM over the rows. With a dense encoder before it, this is DynAERNN."""

    def __init__(self, blueprint: Blueprint, dense_encoder: bool = False) -> None:
        width = blueprint.options.width
        super().__init__(blueprint, memory=(width, width))
        layers = [nn.ReLU(), glorot(width, width), nn.ReLU()] if dense_encoder else []
        self.dense = nn.Sequential(*layers)
        self.cell = nn.LSTMCell(width, width)

    def encode(self, rows: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        codes = []
        for row in self.dense(rows):
            memory = self.cell(row, memory)
            codes.append(memory[0])
        return torch.stack(codes), memory
