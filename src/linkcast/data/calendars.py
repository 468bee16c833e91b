"""Calendar arithmetic on ticks: local days and months."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkcast.arrays import Ints
from linkcast.data.durations import MONTH_SECONDS, Duration
from linkcast.data.ticks import MILLION
from linkcast.data.zones import offsets_at, zone_rules

_GLANCE = 1000


@dataclass(frozen=True)
class Calendar:
    """Where a log's days and months begin. Dated ticks count from the Unix epoch, in UTC.

    Methods take a tick or an array of them, and give the same.
    """

    dated: bool = False
    scale: int = MILLION
    """Ticks in a second if dated, and otherwise in one unit of the column."""

    whole_days: bool = False
    """Whether the log holds dates alone, so that midnight stands for a whole day."""

    zone: str | None = None
    """An IANA name or an offset such as "+05:30". None for UTC, and for times without a zone."""

    def __post_init__(self) -> None:
        zone_rules(self.zone or "UTC")  # A damaged file fails when loaded, and not when asked.

    @property
    def day(self) -> int | None:
        """The ticks in a day, or None if times are plain numbers."""
        return self._day if self.dated else None

    def span(self, ticks: int) -> Duration:
        """A `Duration` of this many ticks. A multiple of the mean month is calendar months."""
        months, rest = divmod(int(ticks), MONTH_SECONDS * int(self.scale))
        return Duration(int(ticks), months if self.dated and not rest else 0)

    def local(self, ticks: Any) -> Any:
        """Wall-clock ticks, from which the hour and the weekday follow."""
        if not self.zone:
            return ticks
        return _like(ticks + offsets_at(ticks // self.scale, self.zone) * self.scale)

    def utc(self, wall: Any) -> Any:
        """The ticks of wall-clock times: the inverse of `local`.

        A time that a clock change skips moves forward, and one that it repeats is its first.
        """
        if not self.zone:
            return wall
        return _like(wall - offsets_at(wall // self.scale, self.zone, wall=True) * self.scale)

    def dates(self, ticks: Any) -> Any:
        """The wall-clock ticks of each time's midnight."""
        return self.local(ticks) // self._day * self._day

    def after(self, ticks: Any, duration: int, steps: Any = 1) -> Any:
        """The time `steps` durations later, or earlier if negative.

        Months and whole days keep the local time of day, and month ends stay month ends.
        """
        months = self.span(duration).months
        ticks, steps = np.asarray(ticks, dtype=np.int64), np.asarray(steps, dtype=np.int64)
        if not self._varies(duration):
            return _like(ticks + steps * int(duration))
        wall = self.local(ticks)
        if self.whole_days and self.zone:  # Where a change skips midnight, a day starts at one.
            wall = np.where(self.utc(dates := self.dates(ticks)) == ticks, dates, wall)
        if months:
            days, time_of_day = np.divmod(wall, self._day)
            wall = _add_months(days, steps * months) * self._day + time_of_day
        else:
            wall = wall + steps * int(duration)
        return _like(np.where(steps == 0, ticks, self.utc(wall)))

    def steps_between(self, start: Any, end: Any, duration: int) -> Any:
        """The most `steps` for which `after(start, duration, steps)` is no later than `end`."""
        steps = (end - start) // int(duration)
        if self._varies(duration):
            # The calendar never strays a whole step from the nominal lengths.
            steps = steps + (self.after(start, duration, steps + 1) <= end)
            steps = steps - (self.after(start, duration, steps) > end)
        return _like(steps)

    def all_midnights(self, ticks: Ints) -> bool:
        """Whether each time is the start of a local day."""
        parts = (ticks[:_GLANCE], ticks)  # The first few settle most logs.
        return all(np.array_equal(self.utc(self.dates(part)), part) for part in parts)

    def runs_on_utc(self, ticks: Ints) -> bool:
        """Whether these are a daily job's times in UTC, which the zone merely displays."""
        if any(np.ptp(part % self._day) for part in (ticks[:_GLANCE], ticks)):
            return False
        in_utc = ticks[0] % self._day == 0 or np.ptp(self.local(ticks) % self._day) > 0
        return bool(in_utc) and not self.all_midnights(ticks)

    @property
    def _day(self) -> int:
        return 86400 * self.scale

    def _varies(self, duration: int) -> bool:
        return bool(self.span(duration).months or (self.zone and duration % self._day == 0))


def _add_months(days: Any, months: Any) -> Any:
    """Days since the epoch, `months` later. A day that a month lacks becomes its last."""

    def first_day(month: Any) -> Any:
        return np.asarray(month).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)

    month = month_numbers(days)
    last_day = first_day(month + months + 1) - 1
    same_day = np.minimum(first_day(month + months) + days - first_day(month), last_day)
    return np.where(days + 1 == first_day(month + 1), last_day, same_day)


def month_numbers(days: Any) -> Any:
    """Converts days since the epoch to months since the epoch."""
    return np.asarray(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _like(ticks: Any) -> Any:
    return ticks if np.ndim(ticks) else int(ticks)
