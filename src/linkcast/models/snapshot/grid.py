"""Cutting a log into numbered snapshots, each one horizon wide."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkcast.arrays import Ints
from linkcast.data import Clock
from linkcast.errors import LinkcastError

MAX_SNAPSHOTS = 1000
"""The most that a fit takes: each one is a step of the recurrence in every epoch."""

QUIET_SNAPSHOTS = 16
"""How many of a run of empty snapshots a network reads. Its state then rests until a link comes."""


@dataclass(frozen=True)
class Grid:
    """Time bins: snapshot k ends k horizons after `origin`, by the clock's calendar."""

    origin: int
    horizon: int
    clock: Clock

    def containing(self, time: Any) -> Any:
        return self.clock.steps_between(self.origin, time - 1, self.horizon) + 1

    def end(self, number: Any) -> Any:
        return self.clock.after(self.origin, self.horizon, number)

    def complete_before(self, time: Any) -> Any:
        """The latest snapshot that ends strictly before a time, or before each of an array."""
        return self.containing(time) - 1

    def after(self, number: Any) -> Any:
        """The first tick at which a snapshot is complete."""
        return self.end(number) + 1

    def numbers(self, times: Ints, last: int) -> Ints:
        """The snapshots to read, in order, for events at `times`, up to and including `last`."""
        busy = np.unique(self.containing(times))
        numbers = np.unique(busy[:, None] + np.arange(QUIET_SNAPSHOTS + 1))
        return numbers[numbers <= last]

    def check_size(self, times: Ints) -> None:
        """Refuses a horizon that cuts these sorted times into more snapshots than a fit takes."""
        clock = self.clock
        count = len(self.numbers(times, self.containing(times[-1])))
        if count > MAX_SNAPSHOTS:
            enough = clock.round_duration(int(times[-1] - times[0]) // 50 + 1)
            raise LinkcastError(
                f"A horizon of {clock.format_duration(self.horizon)} cuts this log into {count:,} "
                f"snapshots, and snapshot models take at most {MAX_SNAPSHOTS:,}. Use a longer "
                f"horizon, such as {clock.format_duration(enough)}, or a stream model."
            )
