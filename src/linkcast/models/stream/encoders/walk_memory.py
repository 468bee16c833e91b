"""TPNet's memory: random projections of the time-decayed walk matrices."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.arrays import Ints
from linkcast.history import History
from linkcast.history.hashing import mix
from linkcast.models.stream.encoders.memory import Memory, events_of_ends
from linkcast.models.stream.event_tensors import EventTensors

LEVELS = 3
_DIMENSIONS = 128


class WalkMemory(Memory):
    """Three vectors a node, whose inner products estimate weighted counts of walks.

    Level 0 is fixed and random. An event adds each end's level to the other's next. So level k sums
    level 0 over the walks of k steps back in time, each step weighted by its age.
    """

    multipliers: Tensor

    def __init__(self, decay: float) -> None:
        super().__init__((LEVELS - 1) * _DIMENSIONS, slots=0)
        self.decay = decay
        odd = mix(np.arange(1, _DIMENSIONS + 1, dtype=np.uint64)) | np.uint64(1)
        self.register_buffer("multipliers", torch.from_numpy(odd.view(np.int64)), persistent=False)

    def recipients(self, history: History, events: slice) -> Ints:
        """The ends' id hashes, and then the ends."""
        ends = super().recipients(history, events)
        return np.concatenate([id_hashes(history, ends), ends], 1)

    def forward(self, past: EventTensors, nodes: Tensor, hashes: Tensor) -> Tensor:
        """`[nodes, LEVELS, _]`, as of the end of the latest block."""
        return self._levels(past, nodes + 1, hashes, past.mailbox.newest.max() - 1)

    @torch.no_grad()
    def write(self, past: EventTensors, first_event: Tensor, recipients: Tensor) -> None:
        box, hashes, rows = past.mailbox, recipients[:, 0].flatten(), recipients[:, 1].flatten() + 1
        events = events_of_ends(first_event, rows)
        levels = self._levels(past, rows, hashes, events[-1:])
        steps = levels[:, :-1].flatten(1) * self._weight(past, events, events[-1:])[:, None]
        # The other ends' steps are summed in one bag for each node. Atomic additions on a GPU
        # would give another rounding in every run.
        ordered, order = rows.sort(stable=True)
        sums = F.embedding_bag(order ^ 1, steps, torch.searchsorted(ordered, ordered), mode="sum")
        box.kept.index_copy_(0, rows, levels[:, 1:].flatten(1)).index_add_(0, ordered, sums)
        box.newest[rows] = events[-1:] + 1
        box.received[rows] += 1

    def _levels(self, past: EventTensors, rows: Tensor, hashes: Tensor, now: Tensor) -> Tensor:
        """A row is stored as of its own latest block, and decays when it is read."""
        box = past.mailbox
        signs = (hashes[:, None] * self.multipliers).sign() / _DIMENSIONS**0.5
        weight = self._weight(past, box.newest[rows] - 1, now)[:, None]
        weights = weight ** torch.arange(1, LEVELS, device=past.device)
        walks = box.kept[rows].unflatten(1, (LEVELS - 1, _DIMENSIONS)) * weights[..., None]
        return torch.cat([signs[:, None], walks], 1)

    def _weight(self, past: EventTensors, events: Tensor, now: Tensor) -> Tensor:
        periods = (past.time(now) - past.time(events)).double() / past.stats.span
        return (-self.decay * periods).exp().float()


def id_hashes(history: History, nodes: Ints) -> Ints:
    """What level 0 is drawn from, so that it doesn't depend on the numbering. 0 for node -1."""
    return np.where(nodes >= 0, history.vocabulary.hashes[nodes].view(np.int64), 0)
