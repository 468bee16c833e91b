"""The one training loop, and where it runs."""

from linkcast.training.cuda_graph import captured
from linkcast.training.devices import resolve_device, seeded, tensor_cores
from linkcast.training.loop import DIVERGED, Learner, Loss, Schedule, train

__all__ = [
    "DIVERGED",
    "Learner",
    "Loss",
    "Schedule",
    "captured",
    "resolve_device",
    "seeded",
    "tensor_cores",
    "train",
]
