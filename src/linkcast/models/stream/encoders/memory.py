"""Node memories: who gets an event's mail, and how a memory reads it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History, recent_neighbors
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.nn import deduplication
from linkcast.nn.attention import Attention, Items
from linkcast.nn.deduplication import fewer_repeats, memoized, present_only
from linkcast.nn.fused_gru import fused_gru
from linkcast.nn.gather import LazyGather, Vectors, dense
from linkcast.nn.time_codes import AgeCode


class Memory(nn.Module, ABC):
    """A state for each node. It lies in the mailbox, and advances one block at a time."""

    def __init__(self, width: int, slots: int) -> None:
        super().__init__()
        self.width, self.slots = width, slots

    def recipients(self, history: History, events: slice) -> Ints:
        """`[events, copies, 2]`: who gets the mail of each end. The last copy is the end's own."""
        return np.stack([history.src[events], history.dst[events]], 1)[:, None]

    @abstractmethod
    def write(self, past: EventTensors, first_event: Tensor, recipients: Tensor) -> None:
        """Takes in one block."""


class MessageMemory(Memory):
    """A node memory with message passing, as in TGN.

    A mail is both ends' memories and the event. A node gets the last of each block's.

    Mail is applied when the node is read, which is how the cell gets a gradient. Only an event's
    own ends keep the result.
    """

    def __init__(self, width: int, slots: int) -> None:
        super().__init__(width, slots)
        self.age_code = AgeCode(width)

    @abstractmethod
    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor | None = None) -> Tensor:
        """`[nodes, width]`: the memories at `times`, once they have read their mail."""

    @torch.no_grad()
    def write(self, past: EventTensors, first_event: Tensor, recipients: Tensor) -> None:
        box, ends = past.mailbox, recipients[:, -1].flatten().long()
        memories = self(past, ends, past.time(events_of_ends(first_event, ends)))
        latest = _last_occurrences(ends + 1, len(box.kept))
        box.kept.index_copy_(0, ends[latest] + 1, memories[latest])
        rows = recipients.flatten().long() + 1
        last = latest if len(rows) == len(ends) else _last_occurrences(rows, len(box.kept))
        event = last // recipients[0].numel()
        sender = 2 * event + last % 2
        mail = dense(LazyGather(memories, torch.stack([sender, sender ^ 1], 1))).flatten(1)
        box.deliver(rows[last], mail, first_event + event + 1, ends[sender])
        self._after_delivery(past, rows[last])

    def _after_delivery(self, past: EventTensors, rows: Tensor) -> None:
        pass


class RecurrentMemory(MessageMemory):
    """JODIE's and TGN's: a recurrent cell reads the latest mail, whenever the node is asked for."""

    def __init__(self, cell: type[nn.RNNCell | nn.GRUCell], width: int, edge_width: int) -> None:
        super().__init__(width, slots=1)
        # A mail starts with the node's own memory, which is also the cell's state. A cell without
        # gates would only add up its two weights for it.
        self._unread = width if cell is nn.RNNCell else 0
        self.cell = cell(3 * width - self._unread + edge_width, width)

    def reader(self, past: EventTensors, nodes: Tensor) -> Callable[[Tensor], Vectors]:
        """A function from some of `nodes` to their memories."""
        if not self.training:
            return lambda wanted: LazyGather(past.mailbox.current, wanted + 1)
        recall = memoized(partial(self._recall, past), nodes + 1, len(past.mailbox.kept))
        return lambda wanted: recall(wanted + 1)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor | None = None) -> Tensor:
        return dense(self.reader(past, nodes)(nodes))

    def _after_delivery(self, past: EventTensors, rows: Tensor) -> None:
        if not self.training:
            past.mailbox.current[rows] = dense(self._recall(past, rows))

    def _recall(self, past: EventTensors, rows: Tensor) -> Vectors:
        return present_only(past.mailbox.newest[rows] > 0, partial(self._absorb, past), rows)

    def _absorb(self, past: EventTensors, rows: Tensor) -> Tensor:
        box = past.mailbox
        event = box.newest[rows] - 1
        silence = past.age(box.previous[rows] - 1, past.time(event))
        edge = past.edge_parts(event, box.sender[rows, 0])
        mail = LazyGather(box.mail[:, 0, self._unread :], rows)
        parts: list[Vectors] = [mail, *edge, self.age_code(silence)]
        if isinstance(self.cell, nn.GRUCell) and not deduplication.keeps_shapes(rows):
            return fused_gru(self.cell, parts)
        return self.cell(torch.cat(list(map(dense, parts)), 1), box.kept.index_select(0, rows))


class AttentiveMemory(MessageMemory):
    """APAN's: mail also goes to the ends' latest neighbours, and attention reads the mailbox.

    A mail's age is counted to the time of reading, or without one to the node's newest mail.
    """

    def __init__(self, width: int, edge_width: int, neighbors: int, heads: int) -> None:
        super().__init__(width, slots=10)
        self.neighbors = neighbors
        self.attention = Attention(width, 3 * width + edge_width, width, heads)
        self.merge = nn.Linear(self.attention.width, width)
        self.norm = nn.LayerNorm(width)

    def recipients(self, history: History, events: slice) -> Ints:
        ends = super().recipients(history, events)
        times = history.time[events].repeat(2)
        around = recent_neighbors(history, ends.ravel(), times, self.neighbors).node
        return np.concatenate([around.reshape(-1, 2, self.neighbors).swapaxes(1, 2), ends], 1)

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor | None = None) -> Tensor:
        rows = nodes.long() + 1
        newest = past.mailbox.newest[rows]
        times = past.time(newest - 1) if times is None else times
        return dense(present_only(newest > 0, partial(self._absorb, past), rows, times))

    def _absorb(self, past: EventTensors, rows: Tensor, times: Tensor) -> Tensor:
        box = past.mailbox
        kept, events = box.kept.index_select(0, rows), box.event[rows] - 1
        ages = self.age_code(past.age(events, times[:, None]))
        slots = rows[:, None] * self.slots + torch.arange(self.slots, device=past.device)
        edges = past.edge_parts(events, box.sender[rows])
        mail = Items([LazyGather(box.mail.flatten(0, 1), slots), *edges, ages], events >= 0)
        return self.norm(kept + self.merge(self.attention(kept, mail, rows)).relu())


def events_of_ends(first_event: Tensor, ends: Tensor) -> Tensor:
    """The event of each of a block's `ends`, which come two by two."""
    return first_event + torch.arange(len(ends), device=ends.device) // 2


def _last_occurrences(values: Tensor, below: int) -> Tensor:
    """The position at which each distinct value last occurs. Positions may repeat."""
    positions = torch.arange(len(values), device=values.device)
    last = positions.new_empty(below).scatter_reduce_(
        0, values, positions, "amax", include_self=False
    )
    return fewer_repeats(last[values])
