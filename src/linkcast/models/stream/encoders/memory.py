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
from linkcast.nn.attention import Attention
from linkcast.nn.deduplication import (
    LazyGather,
    Vectors,
    dense,
    fewer_repeats,
    memoized,
    present_only,
)
from linkcast.nn.items import Items
from linkcast.nn.layers import AgeCode


class Memory(nn.Module, ABC):
    """A node memory with message passing, as in TGN.

    A mail is both ends' memories and the event. A node gets the last of each block's.

    Mail is applied when the node is read, which is how the cell gets a gradient. Only an event's
    own ends keep the result.
    """

    def __init__(self, width: int, slots: int) -> None:
        super().__init__()
        self.width, self.slots = width, slots
        self.age_code = AgeCode(width)

    @abstractmethod
    def absorb(self, past: EventTensors, rows: Tensor) -> Tensor:
        """`[rows, width]`: these rows of the mailbox, once they have read their mail."""

    def recipients(self, history: History, events: slice) -> Ints:
        """`[events, copies, 2]`: who gets the mail of each end. The last copy is the end's own."""
        return np.stack([history.src[events], history.dst[events]], 1)[:, None]

    def reader(self, past: EventTensors, nodes: Tensor) -> Callable[[Tensor], Vectors]:
        """A function from some of `nodes` to their memories."""
        if not self.training:
            return lambda wanted: LazyGather(past.mailbox.current, wanted + 1)
        recall = memoized(partial(self._recall, past), nodes + 1, len(past.mailbox.kept))
        return lambda wanted: recall(wanted + 1)

    def forward(self, past: EventTensors, nodes: Tensor) -> Tensor:
        return dense(self.reader(past, nodes)(nodes))

    @torch.no_grad()
    def write(self, past: EventTensors, first_event: Tensor, recipients: Tensor) -> None:
        """Delivers the mail of one block."""
        box, ends = past.mailbox, recipients[:, -1].flatten().long()
        memories = self(past, ends)
        box.kept.index_copy_(0, ends + 1, memories)
        rows = recipients.flatten().long() + 1
        last = _last_occurrences(rows, len(box.kept))
        event = last // recipients[0].numel()
        sender = 2 * event + last % 2
        mail = dense(LazyGather(memories, torch.stack([sender, sender ^ 1], 1))).flatten(1)
        box.deliver(rows[last], mail, first_event + event + 1, ends[sender])
        if not self.training:
            box.current[rows[last]] = dense(self._recall(past, rows[last]))

    def _recall(self, past: EventTensors, rows: Tensor) -> Vectors:
        return present_only(past.mailbox.newest[rows] > 0, partial(self.absorb, past), rows)


class RecurrentMemory(Memory):
    """JODIE's and TGN's: a recurrent cell reads the latest mail."""

    def __init__(self, cell: type[nn.RNNCell | nn.GRUCell], width: int, edge_width: int) -> None:
        super().__init__(width, slots=1)
        # A mail starts with the node's own memory, which is also the cell's state. A cell without
        # gates would only add up its two weights for it.
        self._unread = width if cell is nn.RNNCell else 0
        self.cell = cell(3 * width - self._unread + edge_width, width)

    def absorb(self, past: EventTensors, rows: Tensor) -> Tensor:
        box = past.mailbox
        event = box.newest[rows] - 1
        silence = past.age(box.previous[rows] - 1, past.time(event))
        edge = past.edge_parts(event, box.sender[rows, 0])
        mail = LazyGather(box.mail[:, 0, self._unread :], rows)
        parts: list[Vectors] = [mail, *edge, self.age_code(silence)]
        return self.cell(torch.cat(list(map(dense, parts)), 1), box.kept.index_select(0, rows))


class AttentiveMemory(Memory):
    """APAN's: mail also goes to the ends' latest neighbours, and attention reads the mailbox."""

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

    def absorb(self, past: EventTensors, rows: Tensor) -> Tensor:
        box = past.mailbox
        kept, events = box.kept.index_select(0, rows), box.event[rows] - 1
        ages = past.age(events, past.time(box.newest[rows] - 1)[:, None])
        slots = rows[:, None] * self.slots + torch.arange(self.slots, device=past.device)
        edges = past.edge_parts(events, box.sender[rows])
        mail = Items.of(
            [LazyGather(box.mail.flatten(0, 1), slots), *edges, self.age_code(ages)], events >= 0
        )
        return self.norm(kept + self.merge(self.attention(kept, mail)).relu())


def _last_occurrences(values: Tensor, below: int) -> Tensor:
    """The position at which each distinct value last occurs. Positions may repeat."""
    positions = torch.arange(len(values), device=values.device)
    last = positions.new_empty(below).scatter_reduce_(
        0, values, positions, "amax", include_self=False
    )
    return fewer_repeats(last[values])
