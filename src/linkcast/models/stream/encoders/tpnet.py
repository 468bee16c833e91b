"""TPNet: Lu et al., "Improving Temporal Link Prediction via Temporal Walk Matrix Projection"."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History, recent_neighbors
from linkcast.models.stream.encoders.base import Attributes, Blueprint, PairEncoder
from linkcast.models.stream.encoders.walk_memory import LEVELS, WalkMemory, id_hashes
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.nn.deduplication import deduplicated
from linkcast.nn.gather import LazyGather, dense
from linkcast.nn.layers import MixerLayer, mlp
from linkcast.nn.time_codes import SmoothTimeCode

_GRAM_ENTRIES = LEVELS * (2 * LEVELS + 1)
"""The distinct entries of two nodes' symmetric 6 × 6 Gram matrix."""
_FINEST_AGE = 1e-7


class TPNet(PairEncoder):
    """Lu et al. 2024: an MLP-Mixer over each end's latest events, with walk counts for features.

    Each neighbour is described by its walks to both ends of the pair.
    """

    memory: WalkMemory
    triangle: Tensor
    fixed_shapes = True
    defaults: ClassVar[Mapping[str, Any]] = {
        "width": 32,
        "neighbors": 20,
        "largest_batch": 200,
        "learning_rate": 0.003,
        "anneal": True,
        "epochs": 5,
        "dropout": 0.0,
        "validation_events": 200,
    }

    def __init__(self, blueprint: Blueprint) -> None:
        options, width = blueprint.options, blueprint.options.width
        super().__init__(width)
        self.memory, self.neighbors = WalkMemory(options.decay), options.neighbors
        self.relation = mlp(_GRAM_ENTRIES, width, width)
        self.time_code = SmoothTimeCode(width)
        self.token = mlp(3 * width + blueprint.edge_width, width, width)
        self.attributes = Attributes(blueprint.attribute_width, width)
        layers = (
            MixerLayer(self.neighbors, width, options.dropout) for _ in range(options.hops or 2)
        )
        self.mixer = nn.Sequential(*layers)
        self.merge = nn.Linear(2 * width, width)
        row, column = torch.triu_indices(LEVELS, LEVELS)
        self.register_buffer("triangle", row * LEVELS + column, persistent=False)

    def gather(self, history: History, pairs: Ints, times: Ints) -> tuple[Any, ...]:
        """`[pairs, 2, _]`: each end with its neighbours, their hashes, and the events."""
        around = recent_neighbors(history, pairs.ravel(), times.repeat(2), self.neighbors)
        # An end without a past is cold. A vector of its own would show that it has a future.
        ends = np.where(around.event[:, 0] >= 0, pairs.ravel(), -1)
        nodes = np.column_stack([ends, around.node])
        parts = nodes, id_hashes(history, nodes), around.event
        return tuple(part.reshape(len(pairs), 2, part.shape[1]) for part in parts)

    def forward(self, past: EventTensors, pairs: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        nodes, hashes, events = gathered
        times = times[:, None, None]
        own, around = self.relation(self._grams(past, nodes, hashes)).split([1, self.neighbors], 2)
        age = self.time_code((past.age(events, times) + _FINEST_AGE).log() / 2)
        edges = past.edges(events, pairs[..., None])
        tokens = self.token(torch.cat([around.flatten(3), age, edges], -1))
        tokens = self._with_attributes(past, nodes[..., 1:], times, tokens)
        pooled = self.mixer(tokens * (events >= 0)[..., None]).mean(2)
        merged = self.merge(torch.cat([pooled, own[:, :, 0, 1]], -1))
        return self._with_attributes(past, pairs, times[:, 0], merged)

    @torch.no_grad()
    def _grams(self, past: EventTensors, nodes: Tensor, hashes: Tensor) -> Tensor:
        """`[pairs, 2, 1 + neighbors, 2, entries]`: each node with its own end, then the other."""
        flat = nodes.flatten()
        table, rows = LazyGather.of(
            deduplicated(flat, partial(self._flat_levels, past), flat, hashes.flatten())
        )
        table, rows = table.unflatten(1, (LEVELS, -1)), rows.view(nodes.shape)
        alone = dense(LazyGather((table @ table.mT).flatten(1)[:, self.triangle], rows))
        levels = dense(LazyGather(table, rows))
        anchors = _own_and_other(levels[:, :, 0]).flatten(2, 3)
        across = (levels.flatten(2, 3) @ anchors.mT).view(*nodes.shape, LEVELS, 2, LEVELS)
        within = torch.broadcast_tensors(
            alone.unsqueeze(3), _own_and_other(alone[:, :, 0]).unsqueeze(2)
        )
        return torch.cat([across.transpose(3, 4).flatten(4), *within], -1).relu_().log1p_()

    def _flat_levels(self, past: EventTensors, nodes: Tensor, hashes: Tensor) -> Tensor:
        return self.memory(past, nodes, hashes).flatten(1)

    def _with_attributes(
        self, past: EventTensors, nodes: Tensor, times: Tensor, vectors: Tensor
    ) -> Tensor:
        when = times.expand_as(nodes).flatten()
        return self.attributes(past, nodes.flatten(), when, vectors.flatten(0, -2)).view_as(vectors)


def _own_and_other(ends: Tensor) -> Tensor:
    """`[pairs, 2, 2, ...]`, from `[pairs, 2, ...]`."""
    return torch.stack([ends, ends.flip(1)], 2)
