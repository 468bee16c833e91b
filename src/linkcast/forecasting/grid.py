"""The cut-offs at which the window head looks back. A fit chooses them, and they never move."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats

WINDOWS = 24
"""How many past windows the head is fitted on, and how many its drift is estimated from."""


class Grid(NamedTuple):
    """Cut-offs are `stride` apart. The head was fitted on the `count` that end with `last`."""

    last: int
    stride: int
    count: int  # type: ignore[assignment]
    step: int
    """The newest cut-off may lie between two others, on a grid this fine."""

    @classmethod
    def between(cls, first: int, last: int, stride: int, step: int) -> Self:
        return cls(last, stride, min(max(last - first, 0) // stride + 1, WINDOWS), step)

    @property
    def fitted(self) -> list[int]:
        return self.through(self.last)

    def through(self, latest: int) -> list[int]:
        """The newest cut-offs up to `latest`, oldest first, and at least the fitted ones."""
        newest, rest = divmod(max(latest - self.last, 0), self.stride)
        numbers = range(max(newest + 1 - WINDOWS, 1 - self.count), newest + 1)
        cuts = [self.last + number * self.stride for number in numbers]
        return [*cuts, cuts[-1] + rest // self.step * self.step] if rest >= self.step else cuts


def places(cuts: list[int], horizon: int) -> Floats:
    """The times of `cuts` in horizons. Windows that don't overlap count as consecutive."""
    return np.cumsum(np.minimum(np.diff(cuts, prepend=cuts[0]) / horizon, 1))
