"""Time encodings: a fixed one for the ages of events, and a learned one for an ODE."""

import torch
from torch import Tensor, nn

from linkcast.nn.gather import LazyGather

_YOUNGEST = 2.0**-22
_DROPPED_BITS = 16


class AgeCode(nn.Module):
    """`cos(w·age)` for ages from 0 to 1, at geometrically spaced frequencies.

    They stay fixed: at the fast end one optimiser step would turn the phase many times over. So
    the codes can be a table, with a row for each age as rounded to 8 significant bits.
    """

    table: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        first, last = torch.tensor([_YOUNGEST, 1]).view(torch.int32) >> _DROPPED_BITS
        ages = (torch.arange(first, last + 1, dtype=torch.int32) << _DROPPED_BITS).view(
            torch.float32
        )
        frequencies = torch.logspace(5, 0, width, dtype=torch.float64)
        self.register_buffer("table", (ages[:, None] * frequencies).cos().float(), persistent=False)
        self._first = int(first)

    def forward(self, age: Tensor) -> LazyGather:
        rounded = age.clamp(_YOUNGEST, 1).view(torch.int32) >> _DROPPED_BITS
        return LazyGather(self.table, rounded - self._first)


class SmoothTimeCode(nn.Module):
    """`cos(w·t + b)` for times of order 1, learned, and slow enough for an ODE to follow."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.frequencies = nn.Parameter(torch.logspace(0.5, -1, width))
        self.phases = nn.Parameter(torch.rand(width) * torch.pi)

    def forward(self, time: Tensor) -> Tensor:
        return torch.addcmul(self.phases, time.unsqueeze(-1), self.frequencies).cos()
