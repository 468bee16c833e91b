"""Fixed-point arithmetic: a column's numbers as 64-bit ticks, and back."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkcast.arrays import Ints
from linkcast.errors import LinkcastError

MILLION, BILLION = 10**6, 10**9
MAX_TICKS = 2**62 - 1
"""Any sum or difference of two times or durations fits in 64 bits."""

_HEADROOM = 100
"""How many times its largest number a log of plain numbers may grow to."""


def plain_scale(values: NDArray[Any]) -> int:
    """The ticks in one unit of a column of plain numbers: a million, where that suits them."""
    room = MAX_TICKS / _HEADROOM / max(_largest(values), 1)
    scale = MILLION
    while scale > max(room, 1):
        scale //= 10
    while scale * 1000 <= room and merges(values, Decimal(scale)):
        scale *= 1000
    return scale


def merges(values: NDArray[Any], per: Decimal) -> bool:
    """Whether distinct values would share a tick."""
    if values.dtype.kind == "i" and per >= 1:
        return False
    return bool((np.diff(scaled(np.unique(values), per)) == 0).any())


def scaled(values: NDArray[Any], per: Decimal) -> Ints:
    """`values * per`, rounded, without the loss of passing a large integer through a float."""
    if not _largest(values) * max(float(per), 1) <= MAX_TICKS:
        raise LinkcastError(
            f"The time {_largest(values):.6g} is out of range. Correct it, or check time_unit."
        )
    whole = values.astype(np.int64, copy=False)
    if per < 1:
        return (whole + int(1 / per) // 2) // int(1 / per)
    if values.dtype.kind == "i":
        return whole * int(per)
    return whole * int(per) + np.rint((values - whole) * int(per)).astype(np.int64)


def unscaled(ticks: Ints, per: Decimal) -> NDArray[Any]:
    if per < 1:
        return ticks * int(1 / per)
    whole, rest = np.divmod(ticks, int(per))
    return ticks / int(per) if rest.any() else whole


def _largest(values: NDArray[Any]) -> float:
    return max(-float(values.min()), float(values.max())) if len(values) else 0.0
