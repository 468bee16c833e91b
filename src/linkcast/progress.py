"""Progress of long loops. The library only announces it; the command draws it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Tracker(Protocol):
    def __call__(self, steps: Iterable[T], description: str, total: int | None) -> Iterable[T]: ...


_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """`steps`, shown as they pass if anyone is watching."""
    tracker = _tracker.get()
    return tracker(steps, description, total) if tracker else steps


@contextmanager
def tracked_by(tracker: Tracker | None) -> Iterator[None]:
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)
