"""Several processes under `torchrun`. Outside of it, everything here is a world of one."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from linkcast.errors import LinkcastError

T = TypeVar("T")


def join() -> None:
    """Joins the process group that torchrun's environment describes, if there is one.

    Objects travel by gloo. Where every process of a machine has a GPU of its own, it takes that
    one, and tensors on it travel by NCCL.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) < 2 or "MASTER_ADDR" not in os.environ or _joined():
        return
    backend = "gloo"
    if torch.cuda.device_count() >= int(os.environ.get("LOCAL_WORLD_SIZE", 1)):
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        backend = "cpu:gloo,cuda:nccl"
    distributed.init_process_group(backend)
    atexit.register(_leave)


def world() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    return (distributed.get_rank(), distributed.get_world_size()) if _joined() else (0, 1)


def gather(value: T) -> list[T]:
    """Every process's value, in order of rank. All of them must call this."""
    values: list[Any] = [value] * world()[1]
    if len(values) > 1:
        with _together():
            distributed.all_gather_object(values, value)
    return values


def average(tensors: list[Tensor]) -> list[Tensor]:
    """Each tensor's mean over the processes, in one message. All of them must call this."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    with _together():
        distributed.all_reduce(flat)
    means = (flat / world()[1]).split([tensor.numel() for tensor in tensors])
    return [mean.view_as(tensor) for mean, tensor in zip(means, tensors, strict=True)]


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise LinkcastError(
            "Lost contact with another process of this job. See its output for the cause, "
            "and start the job again."
        ) from error


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


def _leave() -> None:
    if _joined():
        distributed.destroy_process_group()
