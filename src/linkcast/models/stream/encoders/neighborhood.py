"""Layers of attention over a node's neighbours, and over theirs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History, Neighbors
from linkcast.models.stream.encoders.base import Blueprint
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.nn.attention import Attention, Items
from linkcast.nn.deduplication import deduplicated, present_only
from linkcast.nn.gather import LazyGather, Vectors, dense
from linkcast.nn.pytree import map_leaves
from linkcast.nn.time_codes import AgeCode

Finder = Callable[..., Neighbors]
NodeInputs = Callable[[Tensor, Tensor], Vectors]
"""From nodes and times to the vectors that the first layer reads."""


class Hop(NamedTuple):
    """`[nodes, k]` at the first hop and `[nodes, k, k]` at the second, padded with -1."""

    node: Tensor
    event: Tensor


class Neighborhood(nn.Module):
    """Graph attention over sampled neighbours.

    With `timed`, a neighbour carries its event's age and looks back from that event's time.
    Otherwise the neighbourhood is a static graph, and every hop reads the same period.
    """

    def __init__(
        self, blueprint: Blueprint, inputs: int, hops: int, find: Finder, timed: bool = True
    ) -> None:
        super().__init__()
        width = blueprint.options.width
        self.find, self.neighbors = find, blueprint.options.neighbors
        self.age_code = AgeCode(width) if timed else None
        widths = [inputs] + [width] * (hops - 1)
        self.layers = nn.ModuleList(_Layer(blueprint, inputs, timed) for inputs in widths)

    def gather(
        self, history: History, nodes: Ints, times: Ints, since: Ints | None = None
    ) -> tuple[Neighbors, ...]:
        first = self.find(history, nodes, times, self.neighbors, since)
        if len(self.layers) == 1:
            return (first,)
        rows, slots = np.nonzero(first.event >= 0)
        until = history.time[first.event[rows, slots]] if self.age_code else times[rows]
        floor = None if since is None else since[rows]
        second = np.full((2, *first.node.shape, self.neighbors), -1, np.int32)
        second[:, rows, slots] = self.find(
            history, first.node[rows, slots], until, self.neighbors, floor
        )
        return first, Neighbors(*second)

    def forward(
        self,
        past: EventTensors,
        inputs_of: NodeInputs,
        nodes: Tensor,
        times: Tensor,
        hops: Sequence[Hop],
    ) -> Tensor:
        """`[nodes, width]`, after as many layers as there are `hops`."""
        own = (
            self(past, inputs_of, nodes, times, hops[:-1]) if hops[1:] else inputs_of(nodes, times)
        )
        own, keys = dense(own), own.index if isinstance(own, LazyGather) else None
        attend = partial(self._attend, past, inputs_of)
        pooled = present_only(hops[0].event[:, 0] >= 0, attend, own, keys, nodes, times, hops)
        return self.layers[len(hops) - 1](own, dense(pooled))

    def _attend(
        self, past: EventTensors, inputs_of: NodeInputs, own: Tensor, keys: Tensor | None,
        nodes: Tensor, times: Tensor, hops: Sequence[Hop],
    ) -> Tensor:  # fmt: skip
        events = hops[0].event
        around = self._embed_neighbors(past, inputs_of, times, hops)
        parts = [around, *past.edge_parts(events, nodes[:, None])]
        if self.age_code:
            parts.append(self.age_code(past.age(events, times[:, None])))
        return self.layers[len(hops) - 1].get_submodule("attention")(
            own, Items(parts, events >= 0), keys
        )

    def _embed_neighbors(
        self, past: EventTensors, inputs_of: NodeInputs, times: Tensor, hops: Sequence[Hop]
    ) -> Vectors:
        (nodes, events), *_ = flat = map_leaves(lambda leaf: leaf.flatten(0, 1), hops)
        when = past.time(events) if self.age_code else times.repeat_interleave(self.neighbors)
        if len(hops) == 1:
            return inputs_of(nodes, when)
        embed, inputs = partial(self, past, inputs_of), (nodes, when, flat[1:])
        if self.age_code:
            return deduplicated(events.long() << 32 | nodes, embed, *inputs)
        return present_only(events >= 0, embed, *inputs)


class _Layer(nn.Module):
    """One layer's attention, and the merge of its result with the node's own vector."""

    def __init__(self, blueprint: Blueprint, inputs: int, timed: bool) -> None:
        super().__init__()
        options = blueprint.options
        item = inputs + blueprint.edge_width + timed * options.width
        self.attention = Attention(inputs, item, options.width, options.heads, options.dropout)
        self.merge = nn.Sequential(
            nn.Linear(inputs + self.attention.width, options.width),
            nn.ReLU(inplace=True),
            nn.LayerNorm(options.width),
        )

    def forward(self, own: Tensor, pooled: Tensor) -> Tensor:
        return self.merge(torch.cat([own, pooled], 1))
