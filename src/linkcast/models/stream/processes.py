"""The latent processes: from the blocks so far to draws of `z` (Eq. 7 to 15 and 27 to 31)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.models.stream.options import Options
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.layers import SmoothTimeCode, mlp
from linkcast.nn.ode import SOLVERS


class Context(NamedTuple):
    """The events that a process reads of some blocks."""

    ends: Tensor
    """`[blocks, 3, events, width]`: embeddings of the source, the destination and a negative."""
    elapsed: Tensor
    """`[blocks, events]`: the time since the block started."""
    number: Tensor
    """`[blocks]`: how many blocks came before."""


class Process(nn.Module):
    """`plain`: `z` is a learned constant, so that every model has the same decoder."""

    reads_context = False
    flows = False
    """Whether `z` changes between one block's end and the next."""
    draws = 1

    def __init__(self, width: int, options: Options) -> None:
        super().__init__()
        self.build(width, options)

    def build(self, width: int, options: Options) -> None:
        self.constant = nn.Parameter(0.1 * torch.randn(options.latent))

    def update(self, state: Tensor, context: Context) -> Tensor:
        """The states `r`, `[blocks, latent]`, after these blocks, from those before them."""
        return state

    def infer(self, before: Tensor, after: Tensor, elapsed: Tensor) -> tuple[Tensor, Tensor]:
        """For training on events `elapsed[blocks]` into their blocks: draws of `z`,
        `[samples, blocks, latent]`, and the KL term, `[blocks]`."""
        return self.constant.expand(1, *before.shape), torch.zeros_like(elapsed)

    def predict(self, state: Tensor, elapsed: Tensor) -> Tensor:
        """`[draws, times, latent]`: fixed draws of `z`, `elapsed[times]` after `state[latent]`."""
        return self.constant.expand(1, len(elapsed), -1)


class CNP(Process):
    """A conditional neural process: the mean of all context (Eq. 8) gives a fixed `z`."""

    reads_context = True

    def build(self, width: int, options: Options) -> None:
        latent = options.latent
        self.link = mlp(2 * width + 1, latent, latent)
        self.time_code = SmoothTimeCode(latent)
        self.hidden = nn.Sequential(nn.Linear(latent, latent), nn.ReLU())  # Eq. 13
        self.mean = nn.Sequential(nn.Linear(latent, latent), nn.ReLU())  # Eq. 14

    def summarize(self, context: Context) -> Tensor:
        """`[blocks, latent]`: the mean of Eq. 7 over a block's links and negatives."""
        src, dst, negative = context.ends.unbind(1)
        linked = F.pad(torch.cat([src, dst], -1), (0, 1), value=1)
        unlinked = F.pad(torch.cat([src, negative], -1), (0, 1), value=0)
        links = self.link(torch.cat([linked, unlinked], 1))
        return links.mean(1) + self.time_code(context.elapsed).mean(1)

    def update(self, state: Tensor, context: Context) -> Tensor:
        return state + (self.summarize(context) - state) / (context.number[:, None] + 1)

    def infer(self, before: Tensor, after: Tensor, elapsed: Tensor) -> tuple[Tensor, Tensor]:
        return self.mean(self.hidden(after)).unsqueeze(0), torch.zeros_like(elapsed)

    def predict(self, state: Tensor, elapsed: Tensor) -> Tensor:
        return self.mean(self.hidden(state)).expand(1, len(elapsed), -1)


class NP(CNP):
    """A neural process: the same mean gives a Gaussian over `z`."""

    noise: Tensor

    def build(self, width: int, options: Options) -> None:
        super().build(width, options)
        self.samples, self.draws = options.samples, options.draws
        self.std = nn.Linear(options.latent, options.latent)
        # Draws come in opposite pairs, so that even a few are centred on the mean.
        half = torch.randn(options.draws // 2, 1, options.latent)
        middle = torch.zeros(options.draws % 2, 1, options.latent)
        self.register_buffer("noise", torch.cat([half, -half, middle]))

    def distribution(self, state: Tensor) -> Gaussian:
        hidden = self.hidden(state)
        return Gaussian(self.mean(hidden), 0.1 + 0.9 * self.std(hidden).sigmoid())  # Eq. 15

    def carry(self, state: Tensor, elapsed: Tensor) -> Tensor:
        """`[blocks, times, latent]`: each state at its times `elapsed[blocks, times]`."""
        return state.unsqueeze(1).expand(-1, elapsed.shape[1], -1)

    def infer(self, before: Tensor, after: Tensor, elapsed: Tensor) -> tuple[Tensor, Tensor]:
        prior = self.distribution(self.carry(before, elapsed[:, None])[:, 0])
        posterior = self.distribution(after)  # Eq. 29
        noise = torch.randn(self.samples, *after.shape, device=after.device)
        return posterior.sample(noise), posterior.kl(prior)

    def predict(self, state: Tensor, elapsed: Tensor) -> Tensor:
        return self.distribution(self.carry(state[None], elapsed[None])[0]).sample(self.noise)


class SNP(NP):
    """A sequential neural process: a GRU reads the blocks in order (Eq. 10 and 28)."""

    def build(self, width: int, options: Options) -> None:
        super().build(width, options)
        self.cell = nn.GRUCell(options.latent, options.latent)

    def update(self, state: Tensor, context: Context) -> Tensor:
        summary = self.summarize(context)
        return torch.where(context.number[:, None] > 0, self.cell(summary, state), summary)


class GSNOP(SNP):
    """A sequential neural ODE process: an ODE carries the GRU's state on (Eq. 11 and 30)."""

    flows = True

    def build(self, width: int, options: Options) -> None:
        super().build(width, options)
        latent, self.solve = options.latent, SOLVERS[options.solver]
        # A smooth activation keeps the solvers at their order of accuracy.
        self.slope = nn.Sequential(nn.Linear(latent, latent), nn.Tanh(), nn.Linear(latent, latent))

    def field(self, time: Tensor, state: Tensor) -> Tensor:
        return self.slope(state + self.time_code(time)).tanh()  # Eq. 12

    def carry(self, state: Tensor, elapsed: Tensor) -> Tensor:
        return self.solve(self.field, state, elapsed)


PROCESSES: dict[str, type[Process]] = {
    "plain": Process,
    "cnp": CNP,
    "np": NP,
    "snp": SNP,
    "gsnop": GSNOP,
}
