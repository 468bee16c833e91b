"""What the snapshot networks have in common: their interface, and the parts they are made of."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, pad, softplus

from linkcast.models.snapshot.options import Options
from linkcast.models.snapshot.sequences import Features, GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import LAYERS, GraphGRU, GraphLayer, glorot
from linkcast.nn.graph_sparse import SparseMatrix
from linkcast.nn.recomputation import recomputed

Memory = tuple[Tensor, ...]
"""What a network carries from one snapshot to the next. Each part is `[rows, width]`."""

_INPUT_GAIN = 4.0
"""Adam moves every weight at one pace. A node's own must travel further than the shared ones."""

_LEAST_STD = 0.01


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
    posterior: Gaussian
    z: Tensor
    overcharge: Tensor | float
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

    def summed_up(self, steps: list[Inference], priors: list[Gaussian], memory: Memory) -> Pass:
        """The pass of a network with a prior and a posterior for each snapshot."""
        posteriors = [step.posterior for step in steps]
        terms = [
            recomputed(len(memory[0]), Gaussian.kl, step.posterior, prior).mean() - step.overcharge
            for step, prior in zip(steps, priors, strict=True)
        ]
        predictive = stacked(posteriors if self.blueprint.detects else priors)
        return Pass(
            torch.stack([x.z for x in steps]), predictive, torch.stack(terms).mean(), memory
        )

    def readable(self, before: Tensor, after: Tensor) -> Tensor:
        """For each step, what its answer may read, given what holds `after` every step."""
        return after if self.blueprint.detects else lagged(before, after)


class Inputs(nn.Module):
    """`X_t W` for all of a sequence's snapshots."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(blueprint.features.columns, blueprint.options.width))
        nn.init.normal_(self.weight, std=0.03)
        self.dropout = nn.Dropout(blueprint.options.dropout)

    def forward(self, sequence: GraphSequence) -> Tensor:
        return self.dropout(sequence.project(_INPUT_GAIN * self.weight))


class RandomInputs(nn.Module):
    """Random node features (Sato et al. 2021), in place of a weight for each node.

    Every training step draws new ones, so no weight can learn who a node is, or whom it knew.
    """

    codes: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.register_buffer(
            "codes", torch.randn(blueprint.features.nodes, blueprint.options.width)
        )

    def forward(self, sequence: GraphSequence) -> Tensor:
        return sequence.project(torch.randn_like(self.codes) if self.training else self.codes)


class Recurrence(nn.Module):
    """The deterministic states `h_t = f(h_{t-1}, A_t, X_t)`."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        width = blueprint.options.width
        self.inputs = Inputs(blueprint)
        self.embed = LAYERS[blueprint.options.layer](width, width)
        self.cell = GraphGRU(LAYERS[blueprint.options.layer], width, width)

    def forward(self, sequence: GraphSequence, state: Tensor) -> Tensor:
        embedded = self.embed(self.inputs(sequence), sequence.stacked)
        reads, states = self.cell.read(embedded, sequence.stacked), []
        for read, graph in zip(reads, sequence.graphs, strict=True):
            state = self.cell(read, state, graph)
            states.append(state)
        return torch.stack(states)


class Prior(nn.Module):
    """Two fully connected layers (Eq. 4)."""

    def __init__(self, blueprint: Blueprint, inputs: int) -> None:
        super().__init__()
        self.hidden = glorot(inputs, blueprint.options.width)
        self.out = glorot(blueprint.options.width, 2 * blueprint.latent)

    def forward(self, x: Tensor) -> Gaussian:
        return as_gaussian(self.out(elu(self.hidden(x))))


class Encoder(nn.Module):
    """Two graph layers (Eq. 9). With `noise` columns the first is stochastic (Eq. 16)."""

    def __init__(self, blueprint: Blueprint, inputs: int, noise: int = 0) -> None:
        super().__init__()
        layer, width = LAYERS[blueprint.options.layer], blueprint.options.width
        self.noise = noise
        self.hidden, self.out = layer(inputs + noise, width), layer(width, 2 * blueprint.latent)

    def forward(self, parts: list[Tensor], graph: SparseMatrix) -> Gaussian:
        if self.noise:
            noise = parts[0].new_zeros(*parts[0].shape[:-1], self.noise)
            parts = [*parts, noise.normal_() if self.training else noise]
        return as_gaussian(self.out(elu(self.hidden(torch.cat(parts, -1), graph)), graph))


def as_gaussian(outputs: Tensor) -> Gaussian:
    mean, spread = outputs.chunk(2, -1)
    return Gaussian(mean, softplus(spread.contiguous()) + _LEAST_STD)


def stacked(gaussians: Sequence[Gaussian]) -> Gaussian:
    return Gaussian(
        torch.stack([g.mean for g in gaussians]), torch.stack([g.std for g in gaussians])
    )


def lagged(first: Tensor, sequence: Tensor) -> Tensor:
    return torch.cat([first[None], sequence[:-1]])


def certain(latents: Tensor, memory: Memory) -> Pass:
    """The pass of a network that has no stochastic state."""
    return Pass(
        latents, Gaussian(latents, torch.zeros_like(latents)), latents.new_zeros(()), memory
    )
