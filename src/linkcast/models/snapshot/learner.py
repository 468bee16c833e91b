"""A snapshot network with its data, as the training loop takes it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from linkcast.arrays import Epoch, Floats
from linkcast.metrics import roc_auc
from linkcast.models.snapshot.likelihood import EXACT_PAIRS, Likelihood
from linkcast.models.snapshot.links import LabelledPairs
from linkcast.models.snapshot.networks import Network
from linkcast.models.snapshot.sequences import GraphSequence, spans
from linkcast.models.snapshot.splits import Split
from linkcast.training import Loss, Schedule, train


class NetworkLearner:
    """Truncated back-propagation through time: memory passes between sequences, gradients don't."""

    metric = "auc"

    def __init__(
        self, network: Network, split: Split, device: torch.device, exact_pairs: int = EXACT_PAIRS
    ) -> None:
        self.network, self._split = network, split
        series, features = split.series, network.blueprint.features
        trained = list(spans(range(split.steps), series.rows))
        later = list(spans(range(split.steps, len(series)), series.rows))
        self._sequences = [
            GraphSequence(series, steps, features, network.layer, device)
            for steps in trained + later
        ]
        self._likelihoods = [
            Likelihood(series, steps, split.detects, device, exact_pairs) for steps in trained
        ]
        self._memories = [network.blank_memory(series.rows) for _ in range(len(trained) + 1)]

    def train(self, schedule: Schedule, description: str) -> list[Epoch]:
        """With a single sequence every step has the same shapes, and can be a CUDA graph."""
        return train(self, replace(schedule, fixed_shapes=len(self._likelihoods) == 1), description)

    def batches(self, epoch: int) -> list[tuple[()] | int]:
        return [()] if len(self._likelihoods) == 1 else list(range(len(self._likelihoods)))

    def loss(self, batch: tuple[()] | int) -> Loss:
        """The negative of Eq. 10."""
        network, at = self.network, batch or 0
        sequence = self._sequences[at].thinned(network.blueprint.options.link_dropout)
        reading, likelihood = network(sequence, self._memories[at]), self._likelihoods[at]
        self._memories[at + 1] = tuple(part.detach() for part in reading.memory)
        kl = reading.kl * (network.kl_weight / network.blueprint.latent)
        return Loss(likelihood(*network.sides(reading.latents)), kl, likelihood.links)

    def validate(self) -> float:
        return auc(self.validation_logits(), self._split.validation)

    @torch.no_grad()
    def validation_logits(self) -> Floats:
        return np.concatenate(list(self._logits_by_sequence()))

    def _logits_by_sequence(self) -> Iterator[Floats]:
        memory = self._memories[0]
        for sequence in self._sequences:
            reading = self.network(sequence, memory)
            memory, pairs = reading.memory, self._split.validation.pairs.during(sequence.steps)
            source, destination = self.network.sides(reading.predictive.mean)
            factors = source[pairs.step, pairs.src], destination[pairs.step, pairs.dst]
            yield torch.linalg.vecdot(*factors).cpu().numpy()


def auc(scores: Floats, examples: LabelledPairs) -> float:
    """With nothing to validate on it is always a half, so training runs to its last epoch."""
    area = roc_auc(scores[examples.linked], scores[~examples.linked])
    return float(np.nan_to_num(area, nan=0.5))
