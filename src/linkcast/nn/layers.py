"""Small dense layers."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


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
