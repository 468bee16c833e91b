"""Checking the values of options, with one wording for all of them."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from linkcast.errors import LinkcastError


class Expected(NamedTuple):
    """What an option's value must be, in words and as a test."""

    words: str
    holds: Callable[[Any], bool]

    def check(self, name: str, value: Any) -> Any:
        if not self.holds(value):
            raise LinkcastError(f"{name} must be {self.words}, not {value!r}.")
        return value

    def check_fields(self, owner: object, *names: str) -> None:
        for name in names:
            self.check(name, getattr(owner, name))

    @property
    def or_none(self) -> "Expected":
        return self._replace(holds=lambda value: value is None or self.holds(value))


def one_of(choices: Iterable[Any]) -> Expected:
    listed = list(choices)
    return Expected(" or ".join(map(repr, listed)), lambda value: value in listed)


def whole(lowest: int, highest: int = 10**9) -> Expected:
    return number(
        f"a whole number from {lowest} to {highest:,}",
        lambda value: isinstance(value, Integral) and lowest <= int(value) <= highest,
    )


def number(words: str, holds: Callable[[Any], bool]) -> Expected:
    return Expected(words, lambda value: is_number(value) and holds(value))


def is_number(value: Any) -> bool:
    """A finite one. Python takes `True` for a number, and no user means it as one."""
    if isinstance(value, Integral):
        return not isinstance(value, bool)
    return isinstance(value, Real) and math.isfinite(value)


COUNT = whole(1)
FINITE = Expected("a finite number", is_number)
POSITIVE = number("a number above 0", lambda value: value > 0)
NOT_NEGATIVE = number("a number of at least 0", lambda value: value >= 0)
SHARE = number("at least 0 and below 1", lambda value: 0 <= value < 1)
SWITCH = Expected("True or False", lambda value: isinstance(value, bool))


def conforms(value: Any, kind: Any) -> bool:
    """Whether a value that was read from a file has an annotation's type, down to its fields."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return any(conforms(value, part) for part in parts)
    if kind is Any:
        return True
    accepted: Any = {float: Real, bool: Integral}.get(origin, origin)
    if not isinstance(value, accepted):
        return False
    if is_dataclass(value) or hasattr(value, "_fields"):
        return all(conforms(getattr(value, x), part) for x, part in _annotations(kind).items())
    if origin is tuple and ... not in parts:
        return len(value) == len(parts) and all(map(conforms, value, parts))
    return origin not in (tuple, list) or all(conforms(item, parts[0]) for item in value)


_annotations = cache(get_type_hints)


def check_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|(cpu|cuda)(:[0-9]+)?", name):
        raise LinkcastError(f"Unknown device {name!r}. Use 'auto', 'cpu', 'cuda' or 'cuda:N'.")
