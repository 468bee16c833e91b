"""The five encoders of GSNOP's experiments, put together from shared parts."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.arrays import Ints
from linkcast.history import History, recent_neighbors, sampled_neighbors
from linkcast.models.stream.encoders.base import Attributes, Blueprint, Encoder
from linkcast.models.stream.encoders.memory import AttentiveMemory, MessageMemory, RecurrentMemory
from linkcast.models.stream.encoders.neighborhood import Neighborhood
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.nn.attention import Attention, Items
from linkcast.nn.deduplication import present_only
from linkcast.nn.gather import Vectors, dense, row_by_row
from linkcast.nn.pytree import map_leaves

_WINDOWS = 3
_FINEST_AGE = 1e-4


class _MemoryEncoder(Encoder):
    """An encoder with a node memory."""

    fixed_shapes = True

    def __init__(self, blueprint: Blueprint, memory: MessageMemory) -> None:
        super().__init__(blueprint.options.width)
        self.memory = memory
        self.attributes = Attributes(blueprint.attribute_width, self.width)


class JODIE(_MemoryEncoder):
    """Kumar et al. 2019: the normalised memory, scaled by the time since it changed."""

    memory: RecurrentMemory
    chunk = 4096

    def __init__(self, blueprint: Blueprint) -> None:
        width = blueprint.options.width
        super().__init__(blueprint, RecurrentMemory(nn.RNNCell, width, blueprint.edge_width))
        self.norm = nn.LayerNorm(width)
        self.drift = nn.Linear(1, width)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        read = self.memory.reader(past, nodes)
        memory = row_by_row(self.norm, self.attributes(past, nodes, times, read(nodes)))
        age = past.age(past.mailbox.newest[nodes + 1] - 1, times)
        return memory * F.linear(
            (age[:, None] + _FINEST_AGE).log() / 4, self.drift.weight, 1 + self.drift.bias
        )


class APAN(_MemoryEncoder):
    """Wang et al. 2021: attention over a mailbox. The graph serves only to deliver mail."""

    memory: AttentiveMemory
    chunk = 4096

    def __init__(self, blueprint: Blueprint) -> None:
        options = blueprint.options
        memory = AttentiveMemory(
            options.width, blueprint.edge_width, options.neighbors, options.heads
        )
        super().__init__(blueprint, memory)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        return self.attributes(past, nodes, times, self.memory(past, nodes, times))


class TGN(_MemoryEncoder):
    """Rossi et al. 2020: temporal attention over the memories of the latest neighbours."""

    memory: RecurrentMemory

    def __init__(self, blueprint: Blueprint) -> None:
        width, hops = blueprint.options.width, blueprint.options.hops or 1
        super().__init__(blueprint, RecurrentMemory(nn.GRUCell, width, blueprint.edge_width))
        self.neighborhood = Neighborhood(blueprint, width, hops, recent_neighbors)

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        return self.neighborhood.gather(history, nodes, times)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *hops: Any) -> Tensor:
        read = self.memory.reader(past, torch.cat([nodes, *(hop.node.flatten() for hop in hops)]))

        def inputs_of(nodes: Tensor, times: Tensor) -> Vectors:
            return self.attributes(past, nodes, times, read(nodes))

        return self.neighborhood(past, inputs_of, nodes, times, hops)


class _MemorylessEncoder(Encoder):
    """Graph attention over the nodes' attributes, or without any over a constant."""

    fixed_shapes = True

    def __init__(self, blueprint: Blueprint, timed: bool) -> None:
        super().__init__(blueprint.options.width)
        inputs, hops = self.width if blueprint.attribute_width else 1, blueprint.options.hops or 2
        self.attributes = Attributes(blueprint.attribute_width, inputs)
        self.neighborhood = Neighborhood(blueprint, inputs, hops, sampled_neighbors, timed)

    def attend(self, past: EventTensors, nodes: Tensor, times: Tensor, hops: Any) -> Tensor:
        def inputs_of(nodes: Tensor, times: Tensor) -> Vectors:
            return self.attributes(
                past, nodes, times, torch.ones(len(nodes), 1, device=past.device)
            )

        return self.neighborhood(past, inputs_of, nodes, times, hops)


class TGAT(_MemorylessEncoder):
    """Xu et al. 2020: two layers of temporal attention over uniformly drawn neighbours."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, timed=True)

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        return self.neighborhood.gather(history, nodes, times)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *hops: Any) -> Tensor:
        return self.attend(past, nodes, times, hops)


class DySAT(_MemorylessEncoder):
    """Sankar et al. 2020: attention within each of three windows, then across them."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, timed=False)
        options, self.window = blueprint.options, blueprint.window
        self.positions = nn.Parameter(0.1 * torch.randn(_WINDOWS, self.width))
        self.across = Attention(self.width, self.width, self.width, options.heads, options.dropout)
        self.merge = nn.Linear(self.across.width, self.width)

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        """Rows of `[nodes, windows, ...]`, the latest window first."""
        until = (times[:, None] - self.window * np.arange(_WINDOWS)).ravel()
        hops = self.neighborhood.gather(history, nodes.repeat(_WINDOWS), until, until - self.window)
        return map_leaves(lambda leaf: leaf.reshape(-1, _WINDOWS, *leaf.shape[1:]), hops)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *hops: Any) -> Tensor:
        hops = map_leaves(lambda leaf: leaf.flatten(0, 1), hops)
        copies = nodes.repeat_interleave(_WINDOWS), times.repeat_interleave(_WINDOWS)
        active = hops[0].event[:, 0] >= 0
        windows = dense(present_only(active, partial(self.attend, past), *copies, hops))
        windows = windows.view(-1, _WINDOWS, self.width) + self.positions
        latest = self.attributes(past, nodes, times, windows[:, 0])
        return latest + self.merge(self.across(latest, Items([windows], active.view(-1, _WINDOWS))))
