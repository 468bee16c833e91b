"""SGRNN and SI-SGRNN. Equation numbers are those of "Stochastic Graph Recurrent Neural Network"."""

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from linkcast.models.snapshot.networks.base import (
    Blueprint,
    Encoder,
    Memory,
    Network,
    Pass,
    Prior,
    Recurrence,
    stacked,
)
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import LAYERS, glorot


class SGRNN(Network):
    """The stochastic graph recurrent neural network.

    The deterministic states never read the stochastic ones, so they are all found first.
    """

    def __init__(self, blueprint: Blueprint, semi_implicit: bool = False) -> None:
        width, latent = blueprint.options.width, blueprint.latent
        super().__init__(blueprint, memory=(width, latent))
        self.recurrence = Recurrence(blueprint)
        self.hindsight = BackwardRNN(blueprint)  # Saved weights go by this name.
        self.prior = Prior(blueprint, latent + width)
        self.encoder = Encoder(blueprint, latent + width, blueprint.options.latent * semi_implicit)
        self.posterior_mean = POSTERIOR_MEANS[blueprint.options.posterior](blueprint)

    def forward(self, sequence: GraphSequence, memory: Memory) -> Pass:
        before, z = memory
        after = self.recurrence(sequence, before)
        states = self.readable(before, after)
        priors, posteriors, latents = [], [], []
        for h, a, graph in zip(
            states, self.hindsight(after, sequence), sequence.graphs, strict=True
        ):
            z = z.tanh()  # Unbounded, this feedback could grow over a long history.
            priors.append(self.prior(torch.cat([z, h], -1)))  # Eq. 4
            encoded = self.encoder([z, a], graph)  # Eq. 9, or Eq. 16
            posteriors.append(Gaussian(self.posterior_mean(priors[-1], encoded.mean), encoded.std))
            z = self.draw(posteriors[-1])
            latents.append(z)
        prior, posterior = stacked(priors), stacked(posteriors)
        predictive = posterior if self.blueprint.detects else prior
        # With one draw of the encoder's noise, this KL is Eq. 18's as well as Eq. 10's.
        return Pass(torch.stack(latents), predictive, posterior.kl(prior).mean(), (after[-1], z))


class BackwardRNN(nn.Module):
    """The backward recurrence `a_t = g(a_{t+1}, h_t, A_t)` of Eq. 8.

    Outside training each snapshot is taken to be the last, so `a_{t+1}` is zero.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        width = blueprint.options.width
        self.over_graph = blueprint.detects
        layer = LAYERS[blueprint.options.layer] if self.over_graph else glorot
        self.cell = layer(2 * width, width)

    def forward(self, states: Tensor, sequence: GraphSequence) -> list[Tensor]:
        summaries = [torch.zeros_like(states[0])]
        for h, graph in zip(states.unbind()[::-1], sequence.graphs[::-1], strict=True):
            both = torch.cat([summaries[-1 if self.training else 0], h], -1)
            summaries.append(
                (self.cell(both, graph) if self.over_graph else self.cell(both)).tanh()
            )
        return summaries[:0:-1]


class PlainMean(nn.Module):
    """The posterior mean as the encoder gives it (Eq. 9)."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return encoded


class ResidualMean(PlainMean):
    """The posterior mean as a residual on the prior's: the paper's RES."""

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return prior.mean + encoded


class UnscaledMean(nn.Module):
    """The paper's NO_STD."""

    gamma: Tensor
    running_mean: Tensor
    running_var: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.beta = nn.Parameter(torch.zeros(blueprint.latent))
        self.register_buffer(
            "gamma", torch.full([blueprint.latent], float(blueprint.options.gamma))
        )
        self.register_buffer("running_mean", torch.zeros(blueprint.latent))
        self.register_buffer("running_var", torch.ones(blueprint.latent))

    def fixed_norm(self, encoded: Tensor) -> Tensor:
        """Eq. 13. The batch is one snapshot's nodes."""
        statistics = self.running_mean, self.running_var
        return batch_norm(
            encoded.contiguous(), *statistics, self.gamma, self.beta, self.training, eps=1e-8
        )

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return prior.mean + self.fixed_norm(encoded)


class BoundedMean(UnscaledMean):
    """Fixed batch norm (Eq. 15), which keeps a node's KL above `Σ (γ² + β²) / 2` (Eq. 14)."""

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return torch.addcmul(prior.mean, prior.std, self.fixed_norm(encoded))


POSTERIOR_MEANS: dict[str, type[PlainMean | UnscaledMean]] = {
    "fixed_bn": BoundedMean,
    "plain": PlainMean,
    "res": ResidualMean,
    "no_std": UnscaledMean,
}
