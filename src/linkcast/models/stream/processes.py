"""The latent processes: from the blocks so far to draws of `z` (Eq. 7 to 15 and 27 to 31)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.models.stream.options import Options
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.layers import FixedBatchNorm, mlp
from linkcast.nn.ode import SOLVERS, dopri5
from linkcast.nn.time_codes import SmoothTimeCode


class Ends(NamedTuple):
    """Embeddings `[groups, events, candidates, width]`. `src` may have one for all candidates."""

    src: Tensor
    dst: Tensor


class Context(NamedTuple):
    """The events that a process reads of some blocks."""

    ends: Ends
    """Each event's two candidates are its destination and a negative."""
    elapsed: Tensor
    """`[blocks, events]`: the time since the block started."""
    number: Tensor
    """`[blocks]`: how many blocks came before."""


class Transition(NamedTuple):
    """The states `r` before and after some blocks, `[blocks, latent]`."""

    before: Tensor
    after: Tensor
    elapsed: Tensor
    """`[blocks]`: the time into each block at which its prior is taken."""
    peers: Tensor
    """Where a step has one block, the states just before it: a batch norm needs a batch."""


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

    def infer(self, step: Transition) -> tuple[Tensor, Tensor]:
        """For training: draws of `z`, `[samples, blocks, latent]`, and the KL, `[blocks]`."""
        return self.constant.expand(1, *step.before.shape), torch.zeros_like(step.elapsed)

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
        linked, unlinked = torch.cat(torch.broadcast_tensors(*context.ends), -1).unbind(2)
        labelled = F.pad(linked, (0, 1), value=1), F.pad(unlinked, (0, 1), value=0)
        links = self.link(torch.cat(labelled, 1))
        return links.mean(1) + self.time_code(context.elapsed).mean(1)

    def update(self, state: Tensor, context: Context) -> Tensor:
        return state + (self.summarize(context) - state) / (context.number[:, None] + 1)

    def infer(self, step: Transition) -> tuple[Tensor, Tensor]:
        return self.mean(self.hidden(step.after)).unsqueeze(0), torch.zeros_like(step.elapsed)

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
        self.bound = None
        if options.posterior == "fixed_bn":  # SGRNN's Eq. 15
            self.shift = nn.Linear(options.latent, options.latent, bias=False)
            self.bound = FixedBatchNorm(options.latent, options.gamma)

    def distribution(self, state: Tensor) -> Gaussian:
        hidden = self.hidden(state)
        return Gaussian(self.mean(hidden), 0.1 + 0.9 * self.std(hidden).sigmoid())  # Eq. 15

    def carry(self, state: Tensor, elapsed: Tensor) -> Tensor:
        """`[blocks, times, latent]`: each state at its times `elapsed[blocks, times]`."""
        return state.unsqueeze(1).expand(-1, elapsed.shape[1], -1)

    def compare(self, step: Transition) -> tuple[Gaussian, Gaussian]:
        """Each block's prior, which hasn't read it, and its posterior, which has."""
        prior = self.distribution(self.carry(step.before, step.elapsed[:, None])[:, 0])
        posterior = self.distribution(step.after)  # Eq. 29
        if self.bound:
            encoded = self.shift(self.hidden(torch.cat([step.after, step.peers])))
            shift = self.bound.normalize(encoded)[: len(step.after)]
            posterior = posterior._replace(mean=prior.mean + prior.std * shift)
        return prior, posterior

    def infer(self, step: Transition) -> tuple[Tensor, Tensor]:
        prior, posterior = self.compare(step)
        noise = torch.randn(self.samples, *step.after.shape, device=step.after.device)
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
        self.extrapolates = options.extrapolate
        # A smooth activation keeps the solvers at their order of accuracy.
        self.slope = nn.Sequential(nn.Linear(latent, latent), nn.Tanh(), nn.Linear(latent, latent))

    def field(self, time: Tensor, state: Tensor) -> Tensor:
        return self.slope(state + self.time_code(time)).tanh()  # Eq. 12

    def carry(self, state: Tensor, elapsed: Tensor) -> Tensor:
        # One step of RK4 is good for a block, and not for a whole test period.
        solve = dopri5 if self.extrapolates and not self.training else self.solve
        return solve(self.field, state, elapsed)


PROCESSES: dict[str, type[Process]] = {
    "plain": Process,
    "cnp": CNP,
    "np": NP,
    "snp": SNP,
    "gsnop": GSNOP,
}
