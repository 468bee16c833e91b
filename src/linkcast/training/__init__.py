"""The one training loop, and where it runs."""

from linkcast.training.checkpoint import Epoch
from linkcast.training.devices import resolve_device, seeded, tensor_cores
from linkcast.training.distributed import gather, join, world
from linkcast.training.graphs import captured
from linkcast.training.loop import DIVERGED, Learner, Loss, Schedule, train

__all__ = [
    "DIVERGED",
    "Epoch",
    "Learner",
    "Loss",
    "Schedule",
    "captured",
    "gather",
    "join",
    "resolve_device",
    "seeded",
    "tensor_cores",
    "train",
    "world",
]
