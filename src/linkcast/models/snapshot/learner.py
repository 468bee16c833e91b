"""A snapshot network with its data, as the training loop takes it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch

from linkcast.arrays import Epoch, Floats
from linkcast.metrics import roc_auc
from linkcast.models.snapshot.likelihood import EXACT_PAIRS, Likelihood
from linkcast.models.snapshot.links import LabelledPairs
from linkcast.models.snapshot.networks import Network
from linkcast.models.snapshot.sequences import GraphSequence, spans
from linkcast.models.snapshot.splits import Split
from linkcast.nn.recomputation import LARGE_GRAPH
from linkcast.training import Loss, Schedule, train


class NetworkLearner:
    """Truncated back-propagation through time: memory passes between sequences, gradients don't."""

    metric = "auc"

    def __init__(
        self, network: Network, split: Split, device: torch.device, exact_pairs: int = EXACT_PAIRS
    ) -> None:
        self.network, self._split = network, split
        series, features = split.series, network.blueprint.features
        self._trained = list(spans(range(split.steps), series.rows))
        self._later = list(spans(range(split.steps, len(series)), series.rows))
        self._small = series.rows < LARGE_GRAPH
        # A large graph's tensors take little time to make beside a step, and much room to keep.
        kept = lru_cache(None if self._small else 0)
        self._sequence = kept(
            partial(GraphSequence, series, features=features, layer=network.layer, device=device)
        )
        self._likelihood = kept(
            lambda steps: Likelihood(series, steps, split.detects, device, exact_pairs)
        )
        self._memory = self._blank = network.blank_memory(series.rows)

    def train(self, schedule: Schedule, description: str) -> list[Epoch]:
        """With a single sequence every step has the same shapes, and can be a CUDA graph."""
        fixed = len(self._trained) == 1 and self._small
        return train(self, replace(schedule, fixed_shapes=fixed), description)

    def batches(self, epoch: int) -> list[tuple[()] | int]:
        return [()] if len(self._trained) == 1 else list(range(len(self._trained)))

    def loss(self, batch: tuple[()] | int) -> Loss:
        """The negative of Eq. 10."""
        network, steps = self.network, self._trained[batch or 0]
        sequence = self._sequence(steps).with_link_dropout(network.blueprint.options.link_dropout)
        output = network(sequence, self._memory if batch else self._blank)
        self._memory = tuple(part.detach() for part in output.memory)
        likelihood = self._likelihood(steps)
        kl = output.kl * (network.kl_weight / network.blueprint.latent)
        return Loss(likelihood(*network.sides(output.latents)), kl, likelihood.links)

    def validate(self) -> float:
        return auc(self.validation_logits(), self._split.validation)

    @torch.no_grad()
    def validation_logits(self) -> Floats:
        return np.concatenate(list(self._logits_by_sequence()))

    def _logits_by_sequence(self) -> Iterator[Floats]:
        memory = self._blank
        for sequence in map(self._sequence, self._trained + self._later):
            output = self.network(sequence, memory)
            memory, pairs = output.memory, self._split.validation.pairs.during(sequence.steps)
            source, destination = self.network.sides(output.predictive.mean)
            factors = source[pairs.step, pairs.src], destination[pairs.step, pairs.dst]
            yield torch.linalg.vecdot(*factors).cpu().numpy()


def auc(scores: Floats, examples: LabelledPairs) -> float:
    """With nothing to validate on it is always a half, so training runs to its last epoch."""
    area = roc_auc(scores[examples.linked], scores[~examples.linked])
    return float(np.nan_to_num(area, nan=0.5))
