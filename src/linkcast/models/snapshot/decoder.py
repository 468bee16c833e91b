"""The part of the decoder that reads pair evidence."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from linkcast.arrays import Floats
from linkcast.history import PAIR_EVIDENCE
from linkcast.models.snapshot.posterior import DRAWS

_WIDTH = 16
_PAIRS_AT_ONCE = 4096
_RULE_SLOPE, _RULE_INTERCEPT = 0.5, -4.3
_FURTHEST = 6.0


class EvidenceDecoder(nn.Module):
    """An ensemble of MLPs, one for each draw, as residuals on the Katz index."""

    center: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        columns = 1 + len(PAIR_EVIDENCE)
        self.register_buffer("center", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))
        self.hidden = nn.Linear(columns, DRAWS * _WIDTH)
        self.out = nn.Parameter(torch.zeros(DRAWS, _WIDTH))
        self.bias = nn.Parameter(torch.full([DRAWS], _RULE_INTERCEPT))

    def standardize_by(self, rows: Tensor) -> None:
        self.center.copy_(rows.mean(0))
        self.spread.copy_(rows.std(0, correction=0).clamp_min(0.1))

    def forward(self, rows: Tensor) -> Tensor:
        """`[pairs, DRAWS]` logits, from the rows that `pair_features` gives."""
        inputs = ((rows - self.center) / self.spread).clamp(-_FURTHEST, _FURTHEST)
        hidden = silu(self.hidden(inputs)).unflatten(1, self.out.shape)
        return _RULE_SLOPE * rows[:, :1] + (hidden * self.out).sum(-1) + self.bias

    @torch.no_grad()
    def logits(self, rows: Floats) -> Floats:
        """`[DRAWS, pairs]`"""
        parts = torch.from_numpy(rows).to(self.center.device).split(_PAIRS_AT_ONCE)
        return torch.cat([self(part) for part in parts]).T.cpu().numpy()
