"""A snapshot network with its data, as the training loop takes it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from linkcast.arrays import Epoch, Floats
from linkcast.metrics import roc_auc
from linkcast.models.snapshot.likelihood import EXACT_PAIRS, Likelihood
from linkcast.models.snapshot.links import Examples
from linkcast.models.snapshot.networks import Network
from linkcast.models.snapshot.splits import Split
from linkcast.models.snapshot.windows import Window, spans
from linkcast.training import Loss, Schedule, train


class NetworkLearner:
    """One gradient step a window. Memory passes from window to window, and gradients don't."""

    metric = "auc"

    def __init__(
        self, network: Network, split: Split, device: torch.device, exact_pairs: int = EXACT_PAIRS
    ) -> None:
        self.network, self._split = network, split
        series, features = split.series, network.blueprint.features
        trained = list(spans(range(split.steps), series.rows))
        later = list(spans(range(split.steps, len(series)), series.rows))
        self._windows = [
            Window(series, steps, features, network.layer, device) for steps in trained + later
        ]
        self._likelihoods = [
            Likelihood(series, steps, split.detects, device, exact_pairs) for steps in trained
        ]
        self._memories = [network.blank_memory(series.rows) for _ in range(len(trained) + 1)]

    def train(self, schedule: Schedule, description: str) -> list[Epoch]:
        """With a single window every step has the same shapes, and can be a CUDA graph."""
        return train(self, replace(schedule, fixed_shapes=len(self._likelihoods) == 1), description)

    def batches(self, epoch: int) -> list[tuple[()] | int]:
        return [()] if len(self._likelihoods) == 1 else list(range(len(self._likelihoods)))

    def loss(self, batch: tuple[()] | int) -> Loss:
        """The negative of Eq. 10."""
        network, at = self.network, batch or 0
        window = self._windows[at].thinned(network.blueprint.options.link_dropout)
        reading, likelihood = network(window, self._memories[at]), self._likelihoods[at]
        self._memories[at + 1] = tuple(part.detach() for part in reading.memory)
        kl = reading.kl * (network.kl_weight / network.blueprint.latent)
        return Loss(likelihood(*network.sides(reading.latents)), kl, likelihood.links)

    def validate(self) -> float:
        return auc(self.validation_logits(), self._split.validation)

    @torch.no_grad()
    def validation_logits(self) -> Floats:
        return np.concatenate(list(self._logits_by_window()))

    def _logits_by_window(self) -> Iterator[Floats]:
        memory = self._memories[0]
        for window in self._windows:
            reading = self.network(window, memory)
            memory, pairs = reading.memory, self._split.validation.pairs.during(window.steps)
            source, destination = self.network.sides(reading.predictive.mean)
            factors = source[pairs.step, pairs.src], destination[pairs.step, pairs.dst]
            yield torch.linalg.vecdot(*factors).cpu().numpy()


def auc(scores: Floats, examples: Examples) -> float:
    """With nothing to validate on it is always a half, so training runs to its last epoch."""
    area = roc_auc(scores[examples.linked], scores[~examples.linked])
    return float(np.nan_to_num(area, nan=0.5))
