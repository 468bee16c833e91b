"""Names for the array types that the layers hand to one another."""

from collections.abc import Mapping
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


def plain_values(values: Mapping[str, Any]) -> State:
    """With NumPy's scalars as Python's, which JSON can hold."""
    return {name: x.item() if isinstance(x, np.generic) else x for name, x in values.items()}
