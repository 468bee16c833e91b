"""The part of the decoder that reads pair evidence."""

import torch
from torch import Tensor, nn

from linkcast.history import PAIR_EVIDENCE

_SMALLEST_SPREAD = 0.05
_RULE_INTERCEPT = -2.0
_RULE_SLOPES = {
    "pair_decayed0": 0.5,
    "pair_decayed1": 0.5,
    "pair_decayed2": 0.5,
    "recent_frequency": 0.5,
    "frequency": 0.8,
    "reverse_decayed2": 0.5,
    "reverse_decayed4": 0.5,
    "dst_in_decayed1": 0.5,
    "dst_in_decayed3": 0.3,
    "walk1": 0.5,
    "walk2": 0.3,
    "walk3": 0.2,
}


class EvidenceLayers(nn.Module):
    """Two layers, beside a linear score that starts as a rule of thumb.

    Weight decay pulls toward that rule, so a short history can't do much worse than it.
    """

    center: Tensor
    spread: Tensor
    rule: Tensor

    def __init__(self, units: int) -> None:
        super().__init__()
        columns = len(PAIR_EVIDENCE)
        self.first = nn.Linear(columns, 2 * units)
        self.second = nn.Linear(2 * units, units, bias=False)
        self.slopes = nn.Parameter(torch.zeros(columns))
        self.register_buffer("center", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))
        rule = [_RULE_SLOPES.get(name, 0.0) for name in PAIR_EVIDENCE]
        self.register_buffer("rule", torch.tensor(rule))

    def standardize_by(self, sample: Tensor) -> None:
        """Takes the columns' statistics from `[rows, columns]`."""
        self.center.copy_(sample.mean(0))
        self.spread.copy_(sample.std(0, correction=0).clamp_min(_SMALLEST_SPREAD))

    def forward(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """`[pairs, units]` and `[pairs]`. Standardising the weights spares a pass over the rows."""
        weight, slopes = self.first.weight / self.spread, self.slopes / self.spread
        hidden = torch.addmm(self.first.bias - weight @ self.center, evidence, weight.T)
        score = evidence @ (self.rule + slopes) + (_RULE_INTERCEPT - slopes @ self.center)
        return self.second(hidden.relu_()), score
