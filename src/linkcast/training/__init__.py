"""The one training loop, and where it runs."""

from linkcast.training.devices import resolve_device, seeded
from linkcast.training.loop import Epoch, Learner, Loss, Schedule, train

__all__ = ["Epoch", "Learner", "Loss", "Schedule", "resolve_device", "seeded", "train"]
