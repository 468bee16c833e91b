"""Small dense layers and time codes."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.nn.deduplication import LazyGather

_YOUNGEST = 2.0**-22
_DROPPED_BITS = 16


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with a ReLU between each two."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class FixedBatchNorm(nn.Module):
    """Batch normalisation whose scale stays at `gamma` (SGRNN's Eq. 13), over rows."""

    gamma: Tensor
    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int, gamma: float) -> None:
        super().__init__()
        self.beta = nn.Parameter(torch.zeros(width))
        self.register_buffer("gamma", torch.full([width], float(gamma)))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.ones(width))

    def normalize(self, rows: Tensor) -> Tensor:
        statistics = self.running_mean, self.running_var
        return F.batch_norm(
            rows.contiguous(), *statistics, self.gamma, self.beta, self.training, eps=1e-8
        )


class MixerLayer(nn.Module):
    """An MLP-Mixer layer on `[..., tokens, width]`: one MLP across tokens, then one within each."""

    def __init__(self, tokens: int, width: int, dropout: float) -> None:
        super().__init__()
        self.across = _feed_forward(tokens, -(-tokens // 2))
        self.within = _feed_forward(width, 2 * width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.across(tokens.mT).mT
        return tokens + self.dropout(self.within(tokens))


def _feed_forward(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), *mlp(width, hidden, width))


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
