"""Training the evidence decoder."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from linkcast.models.snapshot.decoder import EvidenceDecoder
from linkcast.models.snapshot.evidence import NON_LINKS_PER_LINK, Featurized
from linkcast.models.snapshot.learner import auc
from linkcast.training import Loss, Schedule, train

SHORT = Schedule(epochs=8, learning_rate=0.003, patience=8, rate_decay=0.8, validate_every=8)
"""Stays near the rule. It isn't stopped early: one snapshot's AUC is too noisy to choose by."""

LONG = Schedule(epochs=12, learning_rate=0.03, patience=12, rate_decay=0.8, validate_every=12)
"""For logs in which the rule is wrong, such as periodic ones."""


_BATCH, _FEWEST_BATCHES = 512, 8


_DECAY = 0.7


class _Learner:
    """Weighted logistic loss. Later snapshots weigh more, being more like the next one."""

    metric = "auc"

    def __init__(
        self, decoder: EvidenceDecoder, parts: list[Featurized], validation: Featurized
    ) -> None:
        self.network, self._validation = decoder, validation
        step = np.concatenate([part.examples.pairs.step for part in parts])
        weight = _DECAY ** (step.max() - step)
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
    parts: list[Featurized], validation: Featurized, schedule: Schedule, device: torch.device
) -> TrainedDecoder:
    decoder = EvidenceDecoder().to(device)
    log = train(_Learner(decoder, parts, validation), schedule, "Weighing evidence")
    return TrainedDecoder(decoder, schedule, log[-1]["auc"])
