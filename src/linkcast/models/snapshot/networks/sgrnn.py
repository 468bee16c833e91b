"""SGRNN and SI-SGRNN. Equation numbers are those of "Stochastic Graph Recurrent Neural Network"."""

from functools import partial

import torch
from torch import Tensor, nn

from linkcast.models.snapshot.networks.base import Blueprint, Memory, Network, Pass
from linkcast.models.snapshot.networks.parts import Encoder, Prior, Recurrence
from linkcast.models.snapshot.sequences import GraphSequence
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.graph import LAYERS, glorot
from linkcast.nn.graph_sparse import SparseMatrix
from linkcast.nn.layers import FixedBatchNorm
from linkcast.nn.recomputation import recomputed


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
        (before, z), checkpointed = memory, partial(recomputed, sequence.rows)
        after = checkpointed(self.recurrence, sequence, before)
        summaries = checkpointed(self.hindsight, after, sequence)
        priors, steps = [], []
        for h, a, graph in zip(
            self.visible(before, after), summaries, sequence.graphs, strict=True
        ):
            z = z.tanh()  # Unbounded, this feedback could grow over a long history.
            priors.append(checkpointed(self._prior, z, h))
            encode = partial(checkpointed, self._posterior, priors[-1], [z, a], graph)
            steps.append(self.infer(encode, self.encoder.noise > 0))
            z = steps[-1].z
        return self.variational_pass(steps, priors, (after[-1], z))

    def _prior(self, z: Tensor, h: Tensor) -> Gaussian:
        return self.prior(torch.cat([z, h], -1))  # Eq. 4

    def _posterior(self, prior: Gaussian, inputs: list[Tensor], graph: SparseMatrix) -> Gaussian:
        encoded = self.encoder(inputs, graph)  # Eq. 9, or Eq. 16
        return Gaussian(self.posterior_mean(prior, encoded.mean), encoded.std)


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


class UnscaledMean(FixedBatchNorm):
    """The paper's NO_STD. The batch is one snapshot's nodes."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint.latent, blueprint.options.gamma)

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return prior.mean + self.normalize(encoded)


class BoundedMean(UnscaledMean):
    """Fixed batch norm (Eq. 15), which keeps a node's KL above `Σ (γ² + β²) / 2` (Eq. 14)."""

    def forward(self, prior: Gaussian, encoded: Tensor) -> Tensor:
        return torch.addcmul(prior.mean, prior.std, self.normalize(encoded))


POSTERIOR_MEANS: dict[str, type[PlainMean | UnscaledMean]] = {
    "fixed_bn": BoundedMean,
    "plain": PlainMean,
    "res": ResidualMean,
    "no_std": UnscaledMean,
}
