"""The ways in which exporting again may rewrite a row: rounding, another zone, other ids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from linkcast.arrays import Ints
from linkcast.data import Clock, Events
from linkcast.history.hashing import hash_rows

_SECONDS = (86400, 3600, 1800, 900, 600, 300, 60, 10, 1)
_ZONE_STEP, _ZONE_STEPS = 900, 24 * 4
"""Zones differ by quarters of an hour. A date alone moves by a whole day."""
_VOTERS, _BY_CHANCE = 200, 0.005


@dataclass(frozen=True)
class Rewrite:
    """One way in which an export may differ from the history, and how to compare despite it."""

    cause: str
    unit: int = 1
    """Times are compared in multiples of this many ticks, by the log's wall clock."""
    offset: int = 0
    """Added before rounding down: half a unit rounds to the nearest."""
    shift: int = 0
    """How much later the export's times are."""
    renamed: tuple[str, ...] = ()
    """The ends whose ids aren't compared."""
    tries: int = 1
    """How many like it this one was the best of, for the Bonferroni correction."""

    def held_times(self, events: Events) -> Ints:
        return self._rounded(events.time, events.schema.clock)

    def export_times(self, events: Events) -> Ints:
        return self._rounded(events.time - self.shift, events.schema.clock)

    def _rounded(self, times: Ints, clock: Clock) -> Ints:
        wall = clock.local(times) if self.unit == clock.day else times
        return (wall + self.offset) // self.unit * self.unit


def rewrites(missing: Events, unmatched: Events, export: Events, known: int) -> Iterator[Rewrite]:
    """The rewrites that could turn the `missing` events into the `unmatched` rows of `export`."""
    clock, coarse = export.schema.clock, max(missing, export, key=resolution)
    fine, unit = sorted(map(resolution, (missing, export)))
    # One snapshot in ten is a multiple of ten by chance.
    rounded = (fine / unit) ** (np.count_nonzero(np.diff(coarse.time)) + 1) < _BY_CHANCE
    base = Rewrite("with rounded times", unit if rounded else fine)
    if rounded:
        yield base
        yield replace(base, offset=base.unit // 2)
    if clock.day:
        for shift in _likeliest_shifts(missing, unmatched, base):
            way = f"{clock.format_duration(abs(shift))} {'later' if shift > 0 else 'earlier'}"
            yield replace(base, cause=f"but {way}, as in another time zone", shift=shift, tries=200)
    for ends in (("src",), ("dst",), ("src", "dst")):
        if all(getattr(unmatched, end).max() >= known for end in ends):
            yield replace(base, cause="with other ids", renamed=ends)


def resolution(events: Events) -> int:
    """The longest round unit of which all these times are multiples."""
    clock = events.schema.clock
    if clock.day and clock.all_midnights(events.time):
        return clock.day
    divisor = int(np.gcd.reduce(events.time))
    round_units = [seconds * clock.scale for seconds in _SECONDS] if clock.dated else []
    tens = [10**power for power in range(18, -1, -1)]
    units = round_units + [unit for unit in tens if unit < clock.scale or not clock.dated]
    return next(unit for unit in units if divisor % unit == 0 and (divisor or unit <= clock.scale))


def _likeliest_shifts(missing: Events, unmatched: Events, base: Rewrite) -> list[int]:
    """The two shifts under which most rows are held, since summer time makes two of one zone."""
    step = max(_ZONE_STEP * missing.schema.clock.scale, base.unit)
    most = _ZONE_STEPS * _ZONE_STEP * missing.schema.clock.scale // step
    shifts = step * np.r_[-most:0, 1 : most + 1]
    voters = unmatched[:: len(unmatched) // _VOTERS + 1]
    times = (base.export_times(voters) - shifts[:, None]).ravel()
    keys = hash_rows(times, np.tile(voters.src, len(shifts)), np.tile(voters.dst, len(shifts)))
    held = np.sort(hash_rows(base.held_times(missing), missing.src, missing.dst))
    votes = (held[held[:-1].searchsorted(keys)] == keys).reshape(len(shifts), -1).sum(axis=1)
    return [int(shifts[best]) for best in np.argsort(-votes)[:2] if votes[best]]
