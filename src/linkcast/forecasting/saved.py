"""Checks on the parts of a model file, so that a bad one fails when loaded and not when used."""

from typing import Any

import numpy as np

from linkcast.arrays import Floats
from linkcast.data.clock import MAX_TICKS


def require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(f"inconsistent {part}")


def saved_whole(value: Any, part: str, lowest: int = -MAX_TICKS, highest: int = MAX_TICKS) -> int:
    require(type(value) is int and lowest <= value <= highest, part)
    return value


def saved_floats(value: Any, part: str, *shape: int) -> Floats:
    array = np.asarray(value)
    require(array.dtype.kind == "f" and array.shape == shape and np.isfinite(array).all(), part)
    return array
