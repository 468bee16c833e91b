"""The part of the decoder that reads pair evidence, and how it is trained."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from linkcast.arrays import Floats
from linkcast.history import PAIR_EVIDENCE
from linkcast.models.snapshot.evidence import NON_LINKS_PER_LINK, Described
from linkcast.models.snapshot.learner import auc
from linkcast.models.snapshot.posterior import DRAWS
from linkcast.training import Loss, Schedule, train

GENTLE = Schedule(epochs=8, learning_rate=0.003, patience=8, rate_decay=0.8, validate_every=8)
"""Stays near the rule. It isn't stopped early: one snapshot's AUC is too noisy to choose by."""

THOROUGH = Schedule(epochs=12, learning_rate=0.03, patience=12, rate_decay=0.8, validate_every=12)
"""For logs in which the rule is wrong, such as periodic ones."""

_WIDTH = 16
_BATCH, _FEWEST_BATCHES = 512, 8
_RULE_SLOPE, _RULE_INTERCEPT = 0.5, -4.3
_FORGETTING = 0.7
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
        """`[pairs, DRAWS]` logits, from the rows that `describe` gives."""
        inputs = ((rows - self.center) / self.spread).clamp(-_FURTHEST, _FURTHEST)
        hidden = silu(self.hidden(inputs)).unflatten(1, self.out.shape)
        return _RULE_SLOPE * rows[:, :1] + (hidden * self.out).sum(-1) + self.bias

    @torch.no_grad()
    def logits(self, rows: Floats) -> Floats:
        """`[DRAWS, pairs]`"""
        parts = torch.from_numpy(rows).to(self.center.device).split(8 * _BATCH)
        return torch.cat([self(part) for part in parts]).T.cpu().numpy()


class _Learner:
    """Later snapshots weigh more: their histories are the most like the one to be asked about."""

    metric = "auc"

    def __init__(
        self, decoder: EvidenceDecoder, parts: list[Described], validation: Described
    ) -> None:
        self.network, self._validation = decoder, validation
        step = np.concatenate([part.examples.pairs.step for part in parts])
        weight = _FORGETTING ** (step.max() - step)
        self._rows, self._linked, self._weight = (
            torch.as_tensor(column, dtype=torch.float32, device=decoder.center.device)
            for column in (
                np.concatenate([part.rows for part in parts]),
                np.concatenate([part.examples.linked for part in parts])[:, None],
                weight[:, None] / weight.mean(),
            )
        )
        decoder.standardize_by(self._rows)

    def batches(self, epoch: int) -> tuple[Tensor, ...]:
        order = torch.randperm(len(self._rows), device=self._rows.device)
        return order.split(min(_BATCH, len(order) // _FEWEST_BATCHES + 1))

    def loss(self, batch: Tensor) -> Loss:
        logits = self.network(self._rows[batch])
        linked = self._linked[batch].expand_as(logits)
        nll = binary_cross_entropy_with_logits(logits, linked, self._weight[batch])
        return Loss(nll, nll.new_zeros(()), len(batch) // (1 + NON_LINKS_PER_LINK))

    def validate(self) -> float:
        return auc(self.network.logits(self._validation.rows).mean(0), self._validation.examples)


class TrainedDecoder(NamedTuple):
    """A decoder, with the schedule that trained it and its validation AUC."""

    decoder: EvidenceDecoder
    schedule: Schedule
    auc: float


def train_decoder(
    parts: list[Described], validation: Described, schedule: Schedule, device: torch.device
) -> TrainedDecoder:
    decoder = EvidenceDecoder().to(device)
    log = train(_Learner(decoder, parts, validation), schedule, "Weighing evidence")
    return TrainedDecoder(decoder, schedule, log[-1]["auc"])
