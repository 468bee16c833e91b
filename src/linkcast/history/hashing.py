"""Hashes that stand in for randomness and identity, in NumPy and in kernels alike."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from linkcast.arrays import Ints
from linkcast.data import Events


@register_jitable
def mix(bits: Any) -> Any:
    """SplitMix64's finaliser: a bijection of uint64 in which every bit stirs every other."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def hash_rows(*columns: np.ndarray) -> Ints:
    """One uint64 for each row of these integer or float32 columns."""
    bits = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        words = column.view(np.int32) if column.dtype == np.float32 else column
        bits = mix(bits + words.astype(np.uint64) + np.uint64(1))
    return bits


def hash_events(events: Events, with_features: bool = True) -> Ints:
    """Equal for copies of a row, however their ids are numbered."""
    ids = events.vocabulary.hashes
    features = events.features.T if with_features else ()
    return hash_rows(ids[events.src], ids[events.dst], events.time, *features)
