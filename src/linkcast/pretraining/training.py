"""Training one network on many tasks, by GSNOP's evidence lower bound."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import one_hot, softplus

from linkcast.arrays import Floats
from linkcast.forecasting.network import GROUPS, Network, shapes
from linkcast.pretraining.muon import Muon
from linkcast.pretraining.tasks import Task

log = logging.getLogger(__name__)

_TASKS_PER_STEP = 4
_MATRIX_RATE, _RATE, _DECAY = 6e-3, 4e-3, 0.05
_MISMATCH = 0.5
"""A task's log-odds are shifted by about this much, so that z learns to follow an unusual log."""
_COVARIATE_NOISE = 0.08
_LOSS_WEIGHTS = (0.2, 0.6, 0.2, 0.2)
"""Of the likelihood without context, under the prior's mean and under the posterior; of the KL."""
_SMALL_AT_FIRST = ("logit", "direct", "ladder", "loadings", "spread")


class Batch(NamedTuple):
    """The windows of several tasks, one after another."""

    task: Tensor
    context: Tensor
    """`[tasks, windows]`: where each task's context lies in the batch, padded with any window."""
    seen: Tensor
    elapsed: Tensor
    rungs: Tensor
    covariates: Tensor
    features: Tensor
    outcomes: Tensor

    @classmethod
    def of(cls, tasks: Sequence[Task], rows: slice = slice(None)) -> "Batch":
        sizes = torch.tensor([len(task.seen) for task in tasks])
        places = (sizes.cumsum(0) - sizes)[:, None] + torch.arange(max(t.context for t in tasks))
        cut = [(*t[1:5], t.features[:, rows], t.outcomes[..., rows]) for t in tasks]
        seen, elapsed, rungs, covariates, features, outcomes = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*cut, strict=True)
        )
        task = torch.arange(len(tasks)).repeat_interleave(sizes)
        context = places.clamp(max=len(task) - 1)
        return cls(task, context, seen, elapsed, rungs, covariates, features.float(), outcomes)


class Trainable(nn.Module):
    """The network's weights, as learned for standardised features."""

    def __init__(self, sample: Batch, widths: tuple[int, int]) -> None:
        super().__init__()
        features = sample.features[sample.outcomes[:, 1] > 0]
        self.center, self.scale = features.mean(0), features.std(0) + 0.1
        layers = shapes(features.shape[-1], sample.covariates.shape[-1], widths)
        self.matrices = nn.ParameterDict(
            {
                name: torch.randn(shape) * (0.1 if name in _SMALL_AT_FIRST else 1) / shape[0] ** 0.5
                for name, shape in layers.items()
            }
        )
        self.biases = nn.ParameterDict({name: torch.zeros(o) for name, (_, o) in layers.items()})
        nn.init.normal_(self.matrices["loadings"], std=0.05)
        nn.init.constant_(self.biases["ladder"], -1)

    def network(self) -> Network:
        weights = {f"{name}.weight": matrix for name, matrix in self.matrices.items()}
        weights |= {f"{name}.bias": bias for name, bias in self.biases.items()}
        for name in ("first", "direct"):
            weights[f"{name}.weight"] = matrix = self.matrices[name] / self.scale[:, None]
            weights[f"{name}.bias"] = self.biases[name] - self.center @ matrix
        return Network(weights)

    def forward(self, batch: Batch) -> Tensor:
        """The terms of `_LOSS_WEIGHTS`, in nats a window."""
        network, (hits, trials, offset, group) = self.network(), batch.outcomes.unbind(1)
        groups, covariates = one_hot(group.long(), GROUPS).float(), batch.covariates
        mismatch = torch.zeros(len(batch.context), GROUPS)
        if self.training:
            covariates = covariates + _COVARIATE_NOISE * torch.randn_like(covariates)
            mismatch = _MISMATCH * torch.randn_like(mismatch) * torch.rand(len(mismatch), 1)
        hidden = network.encode(batch.features, covariates)
        free = network.context_free(batch.features, hidden) + offset
        free = free + network.horizon_shift(hidden, batch.rungs)
        logits = free + (groups @ mismatch[batch.task, :, None])[..., 0]
        summaries = network.summary(
            hidden.detach(), logits.detach(), hits, trials, groups, covariates
        )

        states = [summaries.new_zeros(len(batch.context), summaries.shape[-1])]
        for windows in batch.context.T:
            states.append(network.read(states[-1], summaries[windows]))
        before = torch.stack(states)[batch.seen, batch.task]
        prior = Normal(*network.latent(network.evolve(before, batch.elapsed[:, None])))
        posterior = Normal(*network.latent(network.read(before, summaries)))
        z = torch.stack([prior.mean, posterior.rsample()], dim=1)
        every = torch.cat([free[:, None], logits[:, None] + network.latent_shift(hidden, z)], dim=1)
        surprise = (trials[:, None] * softplus(every) - hits[:, None] * every).sum(-1).mean(0)
        return torch.cat([surprise, kl_divergence(posterior, prior).sum(-1).mean()[None]])

    @torch.no_grad()
    def exported(self, sample: Batch) -> dict[str, Floats]:
        """With the mean and spread of the columns that a log's own regression reads."""
        network = self.network()
        hidden = network.encode(sample.features, sample.covariates)
        logits = network.context_free(sample.features, hidden)[..., None]
        columns = torch.cat([sample.features, hidden, logits], -1)[sample.outcomes[:, 1] > 0]
        standard = {"center": columns.mean(0), "scale": columns.std(0) + 0.1}
        return {name: x.detach().numpy() for name, x in {**network.weights, **standard}.items()}


def train(
    tasks: Sequence[Task], widths: tuple[int, int], steps: int, seed: int
) -> dict[str, Floats]:
    """The weights for `Network`. A twentieth of the tasks is held out, and only reported on."""
    torch.manual_seed(seed)
    held_out, tasks = Batch.of(tasks[::20]), [t for n, t in enumerate(tasks) if n % 20]
    model = Trainable(held_out, widths)
    large = [model.matrices[name] for name in ("first", "second")]
    others = [p for p in model.parameters() if all(p is not q for q in large)]
    optimizers = (
        Muon(large, _MATRIX_RATE, _DECAY),
        torch.optim.AdamW(others, _RATE, weight_decay=_DECAY),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda n: min((n + 1) / 50, 1 - n / steps))
        for o in optimizers
    ]
    for step, batch in zip(range(1, steps + 1), _batches(tasks, seed), strict=False):
        model.train().zero_grad()
        (model(batch) @ torch.tensor(_LOSS_WEIGHTS) / batch.features.shape[1]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.3)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        if step % max(steps // 5, 1) == 0:
            with torch.no_grad():
                terms = model.eval()(held_out).tolist()
            log.info("Step %d: no context %.2f, prior %.2f, posterior %.2f, KL %.2f", step, *terms)
    return model.exported(held_out)


def _batches(tasks: Sequence[Task], seed: int) -> Iterator[Batch]:
    """Each takes every row of its windows, or every second or third."""
    random = np.random.default_rng(seed)
    while True:
        order = random.permutation(len(tasks))
        for chosen in np.array_split(order, max(len(order) // _TASKS_PER_STEP, 1)):
            stride = random.choice([1, 2, 2, 3, 3])
            yield Batch.of([tasks[n] for n in chosen], slice(random.integers(stride), None, stride))
