"""The process group under `torchrun`. Outside of one, this is a world of one and needs no torch."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from linkcast.errors import LinkcastError

T = TypeVar("T")


def join() -> None:
    """Joins the process group that torchrun's environment describes, if there is one.

    Objects travel by gloo. Where every process of a machine has a GPU of its own, it takes that
    one, and tensors on it travel by NCCL.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) < 2 or "MASTER_ADDR" not in os.environ or _group():
        return
    import torch

    backend = "gloo"
    if torch.cuda.device_count() >= int(os.environ.get("LOCAL_WORLD_SIZE", 1)):
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        backend = "cpu:gloo,cuda:nccl"
    torch.distributed.init_process_group(backend)
    atexit.register(_leave)


def world() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    return (group.get_rank(), group.get_world_size()) if (group := _group()) else (0, 1)


def gather(value: T) -> list[T]:
    """Every process's value, in order of rank. All of them must call this."""
    values: list[Any] = [value] * world()[1]
    if len(values) > 1:
        from torch.distributed import all_gather_object

        with collective():
            all_gather_object(values, value)
    return values


@contextmanager
def collective() -> Iterator[None]:
    """Wraps a call that all processes make together, so that a lost peer is named as the cause."""
    try:
        yield
    except RuntimeError as error:
        raise LinkcastError(
            "Lost contact with another process of this job. See its output for the cause, "
            "and start the job again."
        ) from error


def _group() -> Any:
    """`torch.distributed` if a group is running, which it can't be unless torch was imported."""
    module = sys.modules.get("torch.distributed")
    # The name is missing in builds without the backend, and while another thread imports it.
    return module if getattr(module, "is_initialized", bool)() else None


def _leave() -> None:
    if group := _group():
        group.destroy_process_group()
