"""The process group under `torchrun`. Outside of one, this is a world of one and needs no torch."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from linkcast.errors import LinkcastError

T = TypeVar("T")

_is_alone = ContextVar("is_alone", default=False)


def join() -> None:
    """Joins the process group that torchrun's environment describes, if there is one.

    Objects travel by gloo. Where every process of a machine has a GPU of its own, it takes that
    one, and tensors on it travel by NCCL.
    """
    if not _is_launched() or _group():
        return
    import torch

    backend = "gloo"
    if torch.cuda.device_count() >= int(os.environ.get("LOCAL_WORLD_SIZE", 1)):
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        backend = "cpu:gloo,cuda:nccl"
    torch.distributed.init_process_group(backend)
    atexit.register(_leave)


def is_follower() -> bool:
    """Whether torchrun started this process, and not as its first. It needs no group."""
    return _is_launched() and int(os.environ.get("RANK", 0)) > 0


def go_alone() -> None:
    """Keeps this process out of the group, for a command that the first runs by itself."""
    if _is_launched():
        os.environ["WORLD_SIZE"] = "1"


def world() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    group = None if _is_alone.get() else _group()
    return (group.get_rank(), group.get_world_size()) if group else (0, 1)


def gather(value: T) -> list[T]:
    """Every process's value, in order of rank. All of them must call this."""
    values: list[Any] = [value] * world()[1]
    if len(values) > 1:
        from torch.distributed import all_gather_object

        with collective():
            all_gather_object(values, value)
    return values


def gather_on_first(value: T) -> list[T]:
    """As `gather` in the first process. The others receive nothing, and get an empty list."""
    rank, ranks = world()
    values: list[Any] = [] if rank else [value] * ranks
    if ranks > 1:
        from torch.distributed import gather_object

        with collective():
            gather_object(value, values or None)
    return values


def check_same_log(fingerprint: int) -> None:
    """Refuses processes whose histories have different fingerprints. All must call this."""
    if len(set(gather(fingerprint))) > 1:
        raise LinkcastError(
            "The processes of this job hold different events. Give every machine the same log, "
            "or the same model file, and start the job again."
        )


def on_each(action: Callable[[], T]) -> list[T]:
    """Every process acts as a world of one, and then gets all results, or the first error."""
    outcome: T | LinkcastError
    token = _is_alone.set(True)
    try:
        outcome = action()
    except LinkcastError as error:
        outcome = error
    finally:
        _is_alone.reset(token)
    outcomes: list[Any] = gather(outcome)
    for each in (outcome, *outcomes):
        if isinstance(each, LinkcastError):
            raise each
    return outcomes


def on_first(action: Callable[[], T]) -> T:
    """The first process acts as a world of one. All wait for its result, or its error."""
    results: list[Any] = on_each(action if world()[0] == 0 else lambda: None)
    return results[0]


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


def _is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ


def _group() -> Any:
    """`torch.distributed` if a group is running, which it can't be unless torch was imported."""
    module = sys.modules.get("torch.distributed")
    # The name is missing in builds without the backend, and while another thread imports it.
    return module if getattr(module, "is_initialized", bool)() else None


def _leave() -> None:
    if group := _group():
        group.destroy_process_group()
