"""The one training loop: epochs of gradient steps, stopped early on validation."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from linkcast.arrays import Epoch
from linkcast.distributed import gather, world
from linkcast.errors import LinkcastError
from linkcast.progress import track
from linkcast.training.all_reduce import average
from linkcast.training.checkpoint import TrainingState
from linkcast.training.cuda_graph import captured
from linkcast.training.optimizer import AdamW

logger = logging.getLogger(__name__)

DIVERGED = "Training diverged. Lower learning_rate, or rescale extreme features."


class Loss(NamedTuple):
    """One step's terms, as they enter the objective `nll + kl`."""

    nll: Tensor
    kl: Tensor
    events: int | Tensor


class Learner(Protocol):
    """A network with its data."""

    metric: str

    @property
    def network(self) -> nn.Module: ...

    def batches(self, epoch: int) -> Iterable[Any]: ...

    def loss(self, batch: Any) -> Loss: ...

    def validate(self) -> float:
        """The metric on validation data; higher is better."""


@dataclass(frozen=True)
class Schedule:
    """The optimiser's settings, and those of early stopping."""

    epochs: int
    learning_rate: float
    patience: int
    """Epochs without a better validation metric before training stops."""
    weight_decay: float = 0.0
    rate_decay: float = 1.0
    """The learning rate's factor from one epoch to the next."""
    anneal_steps: int | None = None
    """The steps in an epoch, if the learning rate is to fall in a line to 0 over all epochs."""
    validate_every: int = 1
    largest_gradient: float | None = None
    """A gradient with a larger norm is scaled down to it."""
    fixed_shapes: bool = False
    """Whether the learner's steps keep to the rules of `captured`, and can be a CUDA graph."""
    sharded: bool = False
    """Whether each process's batches are its own share of the data. If not, each trains alone."""
    checkpoint: Path | None = None
    """Written after each validation. If it is there at the start, training goes on from it."""
    identity: str = ""
    """Stands for the data and the settings, so that another fit's checkpoint is refused."""

    def rates(self, epoch: int) -> Iterator[float]:
        """The learning rate of each step of this epoch."""
        rate = self.learning_rate * self.rate_decay ** (epoch - 1)
        if (steps := self.anneal_steps) is None:
            return repeat(rate)
        return (rate * (1 - (epoch - 1 + step / steps) / self.epochs) for step in range(steps))


def train(learner: Learner, schedule: Schedule, description: str = "Training") -> list[Epoch]:
    """Leaves the network in evaluation mode, with the weights that validated best."""
    network, device = learner.network, next(learner.network.parameters()).device
    shared = schedule.sharded and world()[1] > 1
    state = _start(network, schedule)
    step: Callable[..., Tensor] = partial(_step, learner, state.optimizer, shared)
    if schedule.fixed_shapes and not shared:
        step = captured(step, device)
    epochs = range(0) if state.finished else range(len(state.log) + 1, schedule.epochs + 1)
    for epoch in track(epochs, description, len(epochs)):
        steps = _steps(learner, step, epoch, schedule, state.optimizer)
        due = epoch % schedule.validate_every == 0 or epoch == schedule.epochs
        state.log.append(_run_epoch(learner, steps, epoch, due, shared))
        if due:
            _review(state, state.log[-1][learner.metric], schedule)
        if state.finished:
            break
    if state.best_epoch:
        network.load_state_dict(state.best_weights)
    network.eval()
    return state.log


def _start(network: nn.Module, schedule: Schedule) -> TrainingState:
    optimizer = AdamW(network.parameters(), schedule.weight_decay, schedule.largest_gradient)
    state = TrainingState(network, optimizer, repr(replace(schedule, epochs=0, checkpoint=None)))
    if schedule.checkpoint and _is_everywhere(schedule.checkpoint):
        state.resume(schedule.checkpoint)
        logger.info("Resuming from %s after epoch %d", schedule.checkpoint, len(state.log))
    return state


def _is_everywhere(checkpoint: Path) -> bool:
    found = gather(checkpoint.exists())
    if any(found) and not all(found):
        raise LinkcastError(
            f"Only some processes can see the checkpoint {checkpoint}. "
            "Put it on a shared file system, or copy it to every machine."
        )
    return found[0]


def _step(learner: Learner, optimizer: AdamW, shared: bool, batch: Any) -> Tensor:
    """Returns the loss's three fields, without waiting for the device."""
    loss = learner.loss(batch)
    optimizer.descend(loss.nll + loss.kl, shared)
    nll, kl = loss.nll.detach().double(), loss.kl.detach().double()
    return torch.stack([nll, kl, torch.zeros_like(nll) + loss.events])


def _steps(
    learner: Learner, step: Callable[..., Tensor], epoch: int, schedule: Schedule, optimizer: AdamW
) -> Iterator[Tensor]:
    learner.network.train()
    for batch, rate in zip(learner.batches(epoch), schedule.rates(epoch), strict=False):
        optimizer.rate.fill_(rate)
        yield step(batch).clone()


def _run_epoch(
    learner: Learner, steps: Iterator[Tensor], epoch: int, validate: bool, shared: bool
) -> Epoch:
    started = time.perf_counter()
    terms = torch.stack(list(steps))
    totals = terms.sum(0)
    if shared:
        (totals,) = average([totals])
        totals[2] *= world()[1]
    nll, kl, events = totals.tolist()
    _check_finite(learner.network, nll + kl)
    trained = time.perf_counter()
    metric = _validate(learner) if validate else math.nan
    return {
        "epoch": epoch,
        "events": round(events),
        "train_seconds": trained - started,
        "validation_seconds": time.perf_counter() - trained,
        "nll": nll / len(terms),
        "kl": kl / len(terms),
        # Processes that train together must also stop together.
        learner.metric: gather(metric)[0] if shared else metric,
    }


def _review(state: TrainingState, metric: float, schedule: Schedule) -> None:
    epoch = len(state.log)
    if metric >= state.best_metric:
        state.keep_as_best(metric, epoch)
    else:
        state.finished = epoch - state.best_epoch >= schedule.patience
    if schedule.checkpoint and world()[0] == 0:
        state.save(schedule.checkpoint)


def _check_finite(network: nn.Module, loss: float) -> None:
    size = nn.utils.get_total_norm([weight.detach() for weight in network.parameters()])
    if not math.isfinite(loss + float(size)):
        raise LinkcastError(DIVERGED)


@torch.no_grad()
def _validate(learner: Learner) -> float:
    learner.network.eval()
    return learner.validate()
