"""The nodes' memories and unread mail, as tensors."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from linkcast.arrays import State


@dataclass
class Mailbox:
    """Row `node + 1` of each table is that node's, and row 0 a cold node's. Events count from 1."""

    kept: Tensor
    """`[rows, width]`: the memory as of the node's own latest block."""
    current: Tensor
    """`[rows, width]`: `kept` once it has read its mail. Only a recurrent memory keeps it up."""
    mail: Tensor
    """`[rows, slots, 2 * width]`: the memories of an event's sender and of its other end."""
    event: Tensor
    """`[rows, slots]`"""
    sender: Tensor
    """`[rows, slots]`"""
    received: Tensor
    """`[rows]`: how many mails the node ever got. The slots are a ring."""
    newest: Tensor
    """`[rows]`: the event of its newest mail, or 0."""
    previous: Tensor
    """`[rows]`: the event of the mail before that, or 0."""

    @classmethod
    def empty(cls, slots: int, width: int, device: torch.device) -> Self:
        vectors = ((1, width), (1, width if slots else 0), (1, slots, 2 * width))
        numbers = ((1, slots), (1, slots), (1,), (1,), (1,))
        return cls(
            *(torch.zeros(shape, device=device) for shape in vectors),
            *(torch.zeros(shape, dtype=torch.long, device=device) for shape in numbers),
        )

    def make_room(self, nodes: int) -> None:
        if self.kept.shape[1] and len(self.mail) <= nodes:
            for name, table in self._tables().items():
                setattr(self, name, grown(table, nodes + 1))

    def clear(self) -> None:
        """In place, since CUDA graphs hold the tables' addresses."""
        for table in self._tables().values():
            table.zero_()

    def deliver(self, rows: Tensor, mail: Tensor, event: Tensor, sender: Tensor) -> None:
        """One mail for each row. A row may repeat only with the same mail. Row 0 gets none."""
        event, slot = event * (rows > 0), self.received[rows] % self.mail.shape[1]
        self.mail[rows, slot] = mail
        self.event[rows, slot] = event
        self.sender[rows, slot] = sender
        self.received[rows] += 1
        self.previous[rows] = self.newest[rows]
        self.newest[rows] = event

    def to_state(self) -> State:
        used = int(self.received.nonzero()[-1:].sum()) + 1
        return {name: table[:used].cpu().numpy().copy() for name, table in self._tables().items()}

    def restore(self, state: State) -> None:
        for name, table in self._tables().items():
            saved = torch.tensor(state[name], dtype=table.dtype, device=table.device)
            setattr(self, name, saved.view(len(saved), *table.shape[1:]))

    def _tables(self) -> dict[str, Tensor]:
        return {table.name: getattr(self, table.name) for table in fields(self)}


def grown(table: Tensor, rows: int) -> Tensor:
    """`table` with at least `rows` rows, the new ones zero. Appending is O(1) amortised."""
    if rows <= len(table):
        return table
    shape = rows + rows // 8, *table.shape[1:]
    if table.is_cuda:
        larger = table.new_zeros(shape)
    else:  # NumPy asks the system for huge pages, which are quicker to fill and to read from.
        larger = torch.from_numpy(np.zeros(shape, table.numpy().dtype))
    larger[: len(table)] = table
    return larger
