"""Names for the array types that the layers hand to one another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

State = dict[str, Any]
"""What a part saves: nested dicts whose leaves are JSON values or numeric NumPy arrays."""
