"""Choosing a device, and seeding it without disturbing the caller's random state."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch

from linkcast.checks import check_device_name
from linkcast.errors import LinkcastError

_GENERATORS = RLock()
"""torch's default generators belong to the process, and dropout can use no other."""


def resolve_device(name: str | torch.device) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    check_device_name(str(name))
    kind, _, index = str(name).partition(":")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise LinkcastError(
            f"Device {name!r} isn't there: PyTorch sees {torch.cuda.device_count()} CUDA GPUs. "
            "Use device 'cpu' or 'auto', or install a CUDA build of PyTorch."
        )
    return torch.device(name)


@contextmanager
def tensor_cores() -> Iterator[None]:
    """Lets a GPU multiply matrices in TF32, which is precise enough for a gradient."""
    matmul = torch.backends.cuda.matmul
    before, matmul.fp32_precision = matmul.fp32_precision, "tf32"
    try:
        yield
    finally:
        matmul.fp32_precision = before


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seeds the generators of the CPU and of `device`, and restores them. Threads take turns."""
    gpus = [device] if device.type == "cuda" else []
    with _GENERATORS, torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(int(seed))  # torch.manual_seed reseeds every GPU.
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
