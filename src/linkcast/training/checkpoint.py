"""A training run between two epochs, and the file from which it can go on."""

import hashlib
import json
import math
from copy import deepcopy
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from linkcast.arrays import Epoch
from linkcast.errors import LinkcastError
from linkcast.files import atomic_write
from linkcast.training.optimizer import AdamW

_FORMAT = "linkcast checkpoint 1"


class TrainingState:
    """All that later epochs depend on, so a resumed run ends the same."""

    def __init__(self, network: nn.Module, optimizer: AdamW, identity: str) -> None:
        """`identity` stands for the data and settings. The initial weights are added to it."""
        self.network, self.optimizer = network, optimizer
        self.log: list[Epoch] = []
        self.best_metric, self.best_epoch, self.finished = -math.inf, 0, False
        self.best_weights = deepcopy(network.state_dict())
        self._device = next(network.parameters()).device
        self._identity, self._initial_weights = identity, self.best_weights

    def keep_as_best(self, metric: float, epoch: int) -> None:
        self.best_metric, self.best_epoch = metric, epoch
        self.best_weights = deepcopy(self.network.state_dict())

    def save(self, path: Path) -> None:
        groups = {"weights": self.network.state_dict(), "best": self.best_weights}
        groups["optimizer"] = self.optimizer.tensors()
        groups["random"] = {"cpu": torch.get_rng_state()}
        if self._device.type == "cuda":
            groups["random"]["cuda"] = torch.cuda.get_rng_state(self._device)
        progress = json.dumps([self.log, self.best_metric, self.best_epoch, self.finished])
        header = {"format": _FORMAT, "identity": self._digest(), "progress": progress}
        with atomic_write(path) as temporary:
            temporary.write_bytes(save(_flat(groups), header))

    def resume(self, path: Path) -> None:
        header, groups = _read(path)
        if header["identity"] != self._digest():
            raise LinkcastError(
                f"The checkpoint {path} is of a fit with other data or settings. "
                "Delete it to start afresh, or name another file."
            )
        self.log, self.best_metric, self.best_epoch, self.finished = json.loads(header["progress"])
        self.network.load_state_dict(groups["weights"])
        self.best_weights, random = groups["best"], groups["random"]
        for name, tensor in self.optimizer.tensors().items():
            tensor.copy_(groups["optimizer"][name])
        torch.set_rng_state(random["cpu"])
        if self._device.type == "cuda" and "cuda" in random:
            torch.cuda.set_rng_state(random["cuda"], self._device)

    def _digest(self) -> str:
        weights = save(_flat({"initial": self._initial_weights}))
        return hashlib.sha256(self._identity.encode() + weights).hexdigest()


def _flat(groups: dict[str, dict[str, Tensor]]) -> dict[str, Tensor]:
    return {
        f"{group}/{name}": tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }


def _read(path: Path) -> tuple[dict[str, str], dict[str, dict[str, Tensor]]]:
    refusal = f"{path} isn't a linkcast checkpoint, or is damaged. Name another file, or delete it."
    groups: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
            if header.get("format") != _FORMAT:
                raise LinkcastError(refusal)
            for key in file.keys():  # noqa: SIM118
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    except (OSError, SafetensorError) as error:
        raise LinkcastError(refusal) from error
    return header, groups
