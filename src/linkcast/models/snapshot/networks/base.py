"""What the snapshot networks have in common: their interface, and variational inference."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from linkcast.models.snapshot.features import Features
from linkcast.models.snapshot.options import Options
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import LAYERS, GraphLayer
from linkcast.nn.recomputation import recomputed

Memory = tuple[Tensor, ...]
"""What a network carries from one snapshot to the next. Each part is `[rows, width]`."""


@dataclass(frozen=True)
class Blueprint:
    """What a network is built from, once the data are known."""

    options: Options
    features: Features
    two_sided: bool
    """Whether sources and destinations each get their own half of the latent."""
    detects: bool
    """Whether a snapshot's answer may read that snapshot (detection) or not (a forecast)."""

    @property
    def latent(self) -> int:
        return self.options.latent * (1 + self.two_sided)


class Pass(NamedTuple):
    """The result of a forward pass over a sequence. Latents are `[steps, rows, latent]`."""

    latents: Tensor
    """What training decodes into each snapshot."""
    predictive: Gaussian
    """What answers questions about each snapshot. In a forecast it hasn't read that snapshot."""
    kl: Tensor
    """The mean over snapshots and nodes, in nats."""
    memory: Memory


class Inference(NamedTuple):
    """One snapshot's posterior, and a draw of it."""

    posterior: Gaussian
    z: Tensor
    kl_correction: Tensor | float
    """How far the KL of `posterior` overstates that of the mixture: a node's mean, in nats."""


class Network(nn.Module, ABC):
    """A dynamic graph autoencoder.

    In evaluation mode nothing is drawn, and nothing flows from a snapshot to an earlier one.
    """

    kl_weight = 1.0

    def __init__(self, blueprint: Blueprint, memory: Sequence[int]) -> None:
        super().__init__()
        if blueprint.options.kl_weight is not None:
            self.kl_weight = blueprint.options.kl_weight
        self.blueprint, self._memory_widths = blueprint, memory
        self.layer: type[GraphLayer] = LAYERS[blueprint.options.layer]

    @abstractmethod
    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass: ...

    def blank_memory(self, rows: int) -> Memory:
        like = next(self.parameters())
        return tuple(like.new_zeros(rows, width) for width in self._memory_widths)

    def sides(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """The source's and the destination's factor of a logit. Their last adds the intercept."""
        source, destination = (
            latents.chunk(2, -1) if self.blueprint.two_sided else (latents, latents)
        )
        intercept = self.blueprint.options.intercept
        return pad(source, (0, 1), value=1.0), pad(destination, (0, 1), value=intercept)

    def draw(self, gaussian: Gaussian) -> Tensor:
        return gaussian.sample() if self.training else gaussian.mean

    def infer(self, encode: Callable[[], Gaussian], noisy: bool) -> Inference:
        """One snapshot's posterior. If `encode` is `noisy`, it gives one component of a mixture.

        Eq. 18 takes that component's KL for the mixture's, so it charges for the noise, and
        training turns the noise off. Yin and Zhou's bound (2018) averages several components.
        """
        posterior = encode()
        z, count = self.draw(posterior), self.blueprint.options.mixture
        if not (noisy and self.training):
            return Inference(posterior, z, 0)
        components = [posterior, *(encode() for _ in range(count - 1))]
        densities = torch.stack([component.log_density(z) for component in components])
        return Inference(posterior, z, densities.log_softmax(0)[0].mean() + math.log(count))

    def variational_pass(
        self, steps: list[Inference], priors: list[Gaussian], memory: Memory
    ) -> Pass:
        """The pass of a network with a prior and a posterior for each snapshot."""
        posteriors = [step.posterior for step in steps]
        terms = [
            recomputed(len(memory[0]), Gaussian.kl, step.posterior, prior).mean()
            - step.kl_correction
            for step, prior in zip(steps, priors, strict=True)
        ]
        predictive = stacked(posteriors if self.blueprint.detects else priors)
        return Pass(
            torch.stack([x.z for x in steps]), predictive, torch.stack(terms).mean(), memory
        )

    def visible(self, before: Tensor, after: Tensor) -> Tensor:
        """For each step, what its answer may read, given what holds `after` every step."""
        return after if self.blueprint.detects else lagged(before, after)


def stacked(gaussians: Sequence[Gaussian]) -> Gaussian:
    return Gaussian(
        torch.stack([g.mean for g in gaussians]), torch.stack([g.std for g in gaussians])
    )


def lagged(first: Tensor, sequence: Tensor) -> Tensor:
    return torch.cat([first[None], sequence[:-1]])


def deterministic_pass(latents: Tensor, memory: Memory) -> Pass:
    """The pass of a network that has no stochastic state."""
    return Pass(
        latents, Gaussian(latents, torch.zeros_like(latents)), latents.new_zeros(()), memory
    )
