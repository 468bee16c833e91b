"""The history's columns as tensors, for an encoder to look events and nodes up in."""

from copy import copy, deepcopy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.arrays import Floats
from linkcast.data.ticks import MAX_TICKS
from linkcast.history import History
from linkcast.models.stream.mailbox import Mailbox, grown
from linkcast.models.stream.statistics import TrainingStatistics
from linkcast.nn.gather import LazyGather, dense

_MOST_DEVIATIONS = 5


class EventTensors:
    """The history's events as tensors. Index -1 is padding or a cold node, and gives zeros.

    Arguments are integer tensors of any shape, which broadcast.
    """

    def __init__(self, stats: TrainingStatistics, device: torch.device, mailbox: Mailbox) -> None:
        self.stats, self.device, self.mailbox = stats, device, mailbox
        self._src = torch.full((1,), -1, dtype=torch.int32, device=device)
        self._time = torch.tensor([max(stats.origin - stats.span, -MAX_TICKS)], device=device)
        self.features = torch.zeros(1, stats.feature_scale.shape[1], device=device)
        """Standardised. Row `event + 1` is that event's."""
        self._copied: list[tuple[int, int]] = []
        self._shares_tables = False

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The two share their tables of events until one has events to write."""
        self._shares_tables = True
        twin = copy(self)
        twin.mailbox, twin._copied = deepcopy(self.mailbox, memo), self._copied.copy()
        return twin

    def time(self, events: Tensor) -> Tensor:
        """In ticks, as int64."""
        return _at(self._time, events)

    def age(self, events: Tensor, times: Tensor) -> Tensor:
        """As a share of the training period, up to 1: no longer age was ever trained on."""
        return ((times - self.time(events)).double() / self.stats.span).float().clamp_(0, 1)

    def edges(self, events: Tensor, nodes: Tensor) -> Tensor:
        """`[..., edge_width]`: 1 if the node sent a directed event or -1 if it received it, and
        then the event's standardised features."""
        return torch.cat([dense(part) for part in self.edge_parts(events, nodes)], -1)

    def edge_parts(self, events: Tensor, nodes: Tensor) -> tuple[Tensor, LazyGather]:
        """The same in two parts, for attention, which needn't copy the features."""
        direction = torch.where(_at(self._src, events) == nodes, self._directed, -self._directed)
        return (direction * (events >= 0)).unsqueeze(-1), LazyGather(self.features, events + 1)

    def attribute_rows(self, nodes: Tensor, times: Tensor) -> Tensor:
        """The rows of `self.attributes` that hold at these times. Row 0 is zeros."""
        first = (nodes.long() + 1) * (len(self._since) + 1)
        wanted = first + torch.searchsorted(self._since, times.contiguous(), right=True)
        rows = torch.searchsorted(self._keys, wanted, right=True) - 1
        return rows * (self._keys[rows] >= first)

    def follow(self, history: History) -> None:
        """Catches up, at a cost that grows with what has changed."""
        self.mailbox.make_room(history.node_count)
        while self._copied and not starts_with(history, *self._copied[-1]):
            self._copied.pop()
        if not self._copied:
            self._copy_attributes(history)
        start, stop = self._copied[-1][0] if self._copied else 0, len(history)
        if start < stop:
            self._copy_events(history, start)
            # Marks at doubling distances from the end bound the work that a late event causes.
            counts = [0, *(stop - (stop >> shift) for shift in range(1, stop.bit_length() + 1))]
            self._copied = [(count, history.fingerprint(count)) for count in counts]

    def _copy_events(self, history: History, start: int) -> None:
        rows = slice(start + 1, len(history) + 1)
        usable, self._shares_tables = rows.start if self._shares_tables else None, False
        self._src, self._time, self.features = (
            grown(table[:usable], rows.stop) for table in (self._src, self._time, self.features)
        )
        self._src[rows] = torch.from_numpy(history.src[start:])
        self._time[rows] = torch.from_numpy(history.time[start:])
        self._directed = float(not history.symmetric)
        self.features[rows] = self._standardized(history.features[start:], self.stats.feature_scale)

    def _copy_attributes(self, history: History) -> None:
        table, scale = history.nodes, self.stats.attribute_scale
        since, rank = np.unique(table.since + table.from_log, return_inverse=True)
        keys = (table.node.astype(np.int64) + 1) * (len(since) + 1) + rank + 1
        order = np.argsort(keys, kind="stable")
        values = self._standardized(table.values[order, : scale.shape[1]], scale)
        self._since = torch.tensor(since, device=self.device)
        self._keys = torch.tensor(np.append(0, keys[order]), device=self.device)
        self.attributes = F.pad(values, (0, 0, 1, 0))

    def _standardized(self, values: Floats, scale: Floats) -> Tensor:
        center, spread = torch.tensor(scale, device=self.device)
        scaled = _asinh(torch.from_numpy(values).to(self.device)).sub_(center).div_(spread)
        return scaled.clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def starts_with(history: History, count: int, fingerprint: int) -> bool:
    """Whether the history still begins with the `count` events that had this fingerprint."""
    return count <= len(history) and history.fingerprint(count) == fingerprint


def _asinh(values: Tensor) -> Tensor:
    """PyTorch's own isn't vectorised on a CPU."""
    size = values.abs()
    bend = size / size.hypot(size.new_ones(())).add_(1)
    return bend.add_(1).mul_(size).log1p_().copysign_(values)


def _at(column: Tensor, events: Tensor) -> Tensor:
    return column.index_select(0, events.flatten() + 1).view(events.shape)
