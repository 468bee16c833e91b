"""The array types that the layers hand to one another, and the state that they save."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

Epoch = dict[str, float]
"""A row of the training log."""

State = dict[str, Any]
"""What a part saves: nested dicts whose leaves are JSON values or numeric NumPy arrays."""

DAMAGE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
"""What restoring raises where a file's checksum holds but its contents don't fit together."""


@dataclass(frozen=True)
class Appendable:
    """A leaf of an index file's state, which is read back with spare rows of zeros after it."""

    array: np.ndarray


def require(condition: Any, part: str) -> None:
    """Checks one part of a state that is being restored."""
    if not condition:
        raise ValueError(f"inconsistent {part}")


def first_rows(saved: Any, rows: int, like: np.ndarray) -> np.ndarray:
    """Of a restored array, which must have that many, in the type and width of `like`."""
    require(saved.dtype == like.dtype and saved.shape[1:] == like.shape[1:], "array")
    require(0 <= rows <= len(saved), "length")
    return saved[:rows]


def plain_values(values: Mapping[str, Any]) -> State:
    """With NumPy's scalars as Python's, which JSON can hold."""
    return {name: x.item() if isinstance(x, np.generic) else x for name, x in values.items()}
