"""The baselines that SGRNN grew from: VGAE, GRNN, and VGRNN, which joins the two."""

from functools import partial

import torch

from linkcast.models.snapshot.networks.base import (
    Blueprint,
    Memory,
    Network,
    Pass,
    deterministic_pass,
)
from linkcast.models.snapshot.networks.parts import Encoder, Inputs, Prior, RandomInputs, Recurrence
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import GraphGRU, glorot

_LIGHT_KL = 0.1
"""With no bound under it, a heavier KL empties the posterior."""


class VGAE(Network):
    """A variational graph autoencoder on each snapshot. It forecasts by the latest posterior."""

    kl_weight = _LIGHT_KL

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, memory=(blueprint.latent, blueprint.latent))
        learned = blueprint.features.has_attributes or blueprint.options.node_weights
        self.inputs = (Inputs if learned else RandomInputs)(blueprint)
        self.encoder = Encoder(blueprint, blueprint.options.width)

    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass:
        posterior = self.encoder([self.inputs(sequence)], sequence.stacked)
        mean, std = posterior.mean, posterior.std
        standard = Gaussian(torch.zeros_like(mean), torch.ones_like(std))
        predictive = Gaussian(self.visible(memory[0], mean), self.visible(memory[1], std))
        return Pass(
            self.draw(posterior), predictive, posterior.kl(standard).mean(), (mean[-1], std[-1])
        )


class GRNN(Network):
    """A graph recurrent network: SGRNN's deterministic states, decoded directly."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, memory=(blueprint.options.width,))
        self.recurrence = Recurrence(blueprint)
        self.out = glorot(blueprint.options.width, blueprint.latent)

    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass:
        states = self.recurrence(sequence, memory[0])
        return deterministic_pass(self.out(self.visible(memory[0], states)), (states[-1],))


class VGRNN(Network):
    """A variational graph RNN. Latents feed the recurrent state: the coupling SGRNN removes."""

    kl_weight = _LIGHT_KL

    def __init__(self, blueprint: Blueprint, semi_implicit: bool = False) -> None:
        width = blueprint.options.width
        super().__init__(blueprint, memory=(width,))
        self.inputs = Inputs(blueprint)
        self.prior = Prior(blueprint, width)
        self.encoder = Encoder(blueprint, 2 * width, blueprint.options.latent * semi_implicit)
        self.lift = glorot(blueprint.latent, width)
        self.cell = GraphGRU(self.layer, 2 * width, width)

    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass:
        states, steps = list(memory), []
        for x, graph in zip(self.inputs(sequence), sequence.graphs, strict=True):
            encode = partial(self.encoder, [x, states[-1]], graph)
            steps.append(self.infer(encode, self.encoder.noise > 0))
            read = self.cell.read(torch.cat([x, self.lift(steps[-1].z).relu()], -1), graph)
            states.append(self.cell(read, states[-1], graph))
        prior = self.prior(torch.stack(states[:-1]))
        return self.variational_pass(steps, [*map(Gaussian, *prior)], (states[-1],))
