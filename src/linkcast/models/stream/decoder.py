"""The decoder: from two embeddings and `z` to a logit."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.history.compiled import summing_kernel
from linkcast.models.stream.evidence import EvidenceLayers
from linkcast.models.stream.options import Options
from linkcast.nn import deduplication
from linkcast.nn.gather import as_array, sum_of_rows

_DISTANCE_GAIN = 3
_AFFINITY_GAIN = 30
"""The squares start near 0, and a short history gives few steps in which to weigh them."""


class Decoder(nn.Module):
    """Eq. 18 and 19. Pair evidence, if it is on, adds to the hidden layer and the logit of Eq. 19.

    A layer on `a‖b` is `W·a + V·b`. So the callers apply each half once a node, not once a pair.
    """

    def __init__(self, width: int, options: Options, evidence: bool) -> None:
        super().__init__()
        hidden = options.hidden or width
        self.project = nn.Linear(width, width, bias=False)
        self.condition = nn.Linear(options.latent, width)
        self.source = nn.Linear(width, hidden)
        self.destination = nn.Linear(width, hidden, bias=False)
        self.logit = nn.Linear(hidden, 1)
        self.evidence = EvidenceLayers(hidden) if evidence else None
        if evidence:
            self.affinity = nn.Parameter(torch.zeros(hidden))
            nn.init.zeros_(self.logit.weight)

    @torch.no_grad()
    def start_as_a_distance(self) -> None:
        """Initial weights under which the logit falls as the two embeddings move apart.

        From the usual ones, learning to compare the two ends at all takes most of a fit.
        """
        nn.init.eye_(self.project.weight)
        self.condition.bias.fill_(1)
        self.source.weight.mul_(_DISTANCE_GAIN)
        self.destination.weight.copy_(-self.source.weight)
        self.logit.weight.abs_().neg_()
        self.logit.bias.fill_(_DISTANCE_GAIN)

    def ends(self, embeddings: Tensor, shift: Tensor) -> Tensor:
        """Eq. 18. `shift` is `condition(z)`, and brings the leading axis of draws."""
        return (self.project(embeddings)[None] + shift).relu_()

    def forward(self, hidden: Tensor, evidence: Tensor | None) -> Tensor:
        """Logits `[draws, *pairs]`, from the sum of `source` and `destination` of the two ends.

        That sum may be overwritten. `evidence` has a row a pair.
        """
        if not self.evidence:
            return self.logit(hidden.relu_()).squeeze(-1)
        units, rule = self.evidence(evidence)
        # A square holds the product of the two ends, which ReLUs take many steps to imitate.
        linear = hidden.square() @ (_AFFINITY_GAIN * self.affinity) + rule.view(hidden.shape[1:-1])
        return self.logit((hidden + units.view(hidden.shape[1:])).relu_()).squeeze(-1) + linear

    def of_halves(self, halves: Tensor, rows: Tensor, evidence: Tensor | None) -> Tensor:
        """For scoring: `forward` of the sums of `halves[draws, _, hidden]` at `rows[pairs, 2]`."""
        if self.evidence or deduplication.keeps_shapes(halves):
            return self(sum_of_rows(halves, rows), evidence)
        logits = halves.new_empty(len(halves), len(rows))
        _decode_pairs(*map(as_array, (halves, rows, self.logit.weight[0], logits)))
        return logits.add_(self.logit.bias)


@summing_kernel
def _decode_pairs(halves: Any, rows: Any, weight: Any, logits: Any) -> None:
    """`weight · relu(a + b)`, without writing out the hidden layer."""
    for draw in range(len(halves)):
        table = halves[draw]
        for pair in range(len(rows)):
            source, destination, total = table[rows[pair, 0]], table[rows[pair, 1]], np.float32(0)
            for unit in range(len(weight)):
                total += weight[unit] * max(source[unit] + destination[unit], np.float32(0))
            logits[draw, pair] = total
