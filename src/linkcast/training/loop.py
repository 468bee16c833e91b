"""The one training loop: epochs of gradient steps, stopped early on validation."""

import math
import time
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from linkcast.errors import LinkcastError
from linkcast.progress import track


class Loss(NamedTuple):
    """One step's terms, as they enter the objective `nll + kl`."""

    nll: Tensor
    kl: Tensor
    events: int


class Learner(Protocol):
    """A network with its data."""

    network: nn.Module
    metric: str

    def batches(self, epoch: int) -> Iterable[Any]: ...

    def loss(self, batch: Any) -> Loss: ...

    def validate(self) -> float:
        """The metric on validation data; higher is better."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    patience: int
    """Epochs without a better validation metric before training stops."""
    weight_decay: float = 0.0
    rate_decay: float = 1.0
    """The learning rate's factor from one epoch to the next."""
    validate_every: int = 1
    checkpoint: Path | None = None


Epoch = dict[str, float]
"""A row of the training log."""


def train(learner: Learner, schedule: Schedule, description: str = "Training") -> list[Epoch]:
    """Leaves the network in evaluation mode, with the weights that validated best."""
    network = learner.network
    optimizer = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    log: list[Epoch] = []
    best_metric, best_epoch, best_weights = -math.inf, 0, deepcopy(network.state_dict())
    for epoch in track(range(1, schedule.epochs + 1), description, schedule.epochs):
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * schedule.rate_decay ** (epoch - 1)
        started = time.perf_counter()
        events, nll, kl = _run_epoch(learner, optimizer, epoch)
        trained = time.perf_counter()
        due = epoch % schedule.validate_every == 0 or epoch == schedule.epochs
        metric = _validate(learner) if due else math.nan
        log.append(
            {
                "epoch": epoch,
                "events": events,
                "train_seconds": trained - started,
                "validation_seconds": time.perf_counter() - trained,
                "nll": nll,
                "kl": kl,
                learner.metric: metric,
            }
        )
        if metric >= best_metric:
            best_metric, best_epoch, best_weights = metric, epoch, deepcopy(network.state_dict())
        elif due and epoch - best_epoch >= schedule.patience:
            break
    network.load_state_dict(best_weights)
    network.eval()
    return log


def _run_epoch(
    learner: Learner, optimizer: torch.optim.Optimizer, epoch: int
) -> tuple[int, float, float]:
    learner.network.train()
    events, terms = 0, []
    for batch in learner.batches(epoch):
        loss = learner.loss(batch)
        optimizer.zero_grad()
        (loss.nll + loss.kl).backward()
        optimizer.step()
        events += loss.events
        terms.append(torch.stack([loss.nll.detach(), loss.kl.detach()]))
    nll, kl = torch.stack(terms).mean(0).tolist()
    if not math.isfinite(nll + kl):
        raise LinkcastError(
            f"Training diverged in epoch {epoch}. Lower learning_rate, or rescale extreme features."
        )
    return events, nll, kl


@torch.no_grad()
def _validate(learner: Learner) -> float:
    learner.network.eval()
    return learner.validate()
