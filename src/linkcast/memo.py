"""Small caches that threads may share."""

from collections.abc import Callable, Hashable
from copy import copy
from typing import Any, Generic, Self, TypeVar

T = TypeVar("T")


class Memo:
    """The latest `size` values, each of which follows from its key alone.

    It needs no lock: two threads that miss together compute equal values, and the table is
    replaced whole, so an interrupt can't leave it half changed.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, Any] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Values never change, so copies share those that are held."""
        return copy(self)

    def get(self, key: Hashable) -> Any:
        """The value, or None."""
        return self._values.get(key)

    def values(self) -> list[Any]:
        """The oldest first."""
        return list(self._values.values())

    def put(self, key: Hashable, value: T) -> T:
        self._values = dict([*self._values.items(), (key, value)][-self._size :])
        return value

    def make(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value, computed if it isn't held."""
        value = self.get(key)
        return self.put(key, compute()) if value is None else value


class lazy(Generic[T]):
    """`functools.cached_property` without Python 3.11's one lock for all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
