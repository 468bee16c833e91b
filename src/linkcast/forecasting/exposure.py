"""Operational time: how much of the log's usual activity a stretch of the calendar holds.

Hours and weekdays in which a log is always quiet count for nothing, nor does the time between
two snapshots, nor a past closure.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.features.cutoff import Cutoff

_WEEKS = 12
_LOOK_BACK, _PROBES = 16, 8
"""Closures are sought in this many horizons, at this many points in each."""
_MISSED_EVENTS = 30
"""A silence is a closure if it would have held this many events."""
_MOST_CLOSED = 0.35
"""A log that is silent for more of its time comes in bursts, and has no closures."""


@dataclass(frozen=True)
class Exposure:
    """As known at a cut-off. `step` is the grid that the log's times lie on."""

    cutoff: Cutoff
    step: int

    def between(self, start: int, end: int) -> float:
        """Of `(start, end]`, in horizons: 1 for an average window."""
        return float(np.diff(self.through(np.array([start, end])))[0])

    def through(self, times: Ints) -> Floats:
        """Cumulative exposure in horizons, from an arbitrary origin."""
        clock, now = self.cutoff.history.schema.clock, self.cutoff.now
        steps = clock.steps_between(now, times, self.step)
        if self._weekly_profile is None:
            return steps * (self.step / self.cutoff.horizon)
        hour = 3600 * clock.scale
        wall = clock.local(clock.after(now, self.step, steps + 1))
        weeks, rest = np.divmod(wall - now // (168 * hour) * 168 * hour, 168 * hour)
        hours = 168 * weeks + np.interp(rest / hour, np.arange(169), self._weekly_profile)
        return hours * (hour / self.cutoff.horizon)

    def while_open(self, times: Ints) -> Floats:
        """As `through`, but standing still in closures. It reads events up to the latest time."""
        plain, (closed, reopened) = self.through(times), self._closures(int(times.max()))
        return plain - (np.clip(plain[:, None], closed, reopened) - closed).sum(axis=1)

    @cached_property
    def is_silent(self) -> bool:
        """Whether the time from the last event to the cut-off is a closure."""
        reopened = self._closures(self.cutoff.time)[1]
        return bool((reopened > self.through(np.array([self.cutoff.now]))).any())

    def earlier(self, time: int, horizons: Any) -> Ints:
        """The times that many horizons before `time`, but none before the log's start."""
        age = time - int(self.cutoff.history.time[0]) + self.step
        return time - np.minimum(np.multiply(horizons, float(self.cutoff.horizon)), age).astype(int)

    def _closures(self, end: int) -> Floats:
        """`[2, closures]`: the cumulative exposure at which each began and ended."""
        history = self.cutoff.history
        times = history.time[: history.count_before(end + 1)]
        probes = self.earlier(end, np.arange(_LOOK_BACK * _PROBES + 1) / _PROBES)
        after = np.unique(times.searchsorted(np.append(probes, end + 1)).clip(1))
        last = times[after - 1]
        resumed = np.where(
            after < len(times), times[after.clip(max=len(times) - 1)] - self.step, end
        )
        before = np.maximum(last - self.cutoff.horizon, times[0] - self.step)
        exposures = self.through(np.stack([before, last, np.maximum(resumed, last)]))
        usual, length = np.diff(exposures, axis=0)
        missed = (after - times.searchsorted(before, "right")) * length / usual.clip(0.25)
        closed = (length > 1 / _PROBES) & (missed > _MISSED_EVENTS)
        ended = after < len(times)
        if length[closed & ended].sum() > _MOST_CLOSED * self.between(probes[-1], end):
            closed &= ~ended
        return exposures[1:, closed]

    @cached_property
    def _weekly_profile(self) -> Floats | None:
        """Cumulative activity over the hours of the week, adding up to 168."""
        history, clock = self.cutoff.history, self.cutoff.history.schema.clock
        if not clock.day or self.step >= 7 * clock.day:
            return None
        today = clock.local(self.cutoff.now) // clock.day
        days = min(today - clock.local(int(history.time[0])) // clock.day, 7 * _WEEKS)
        edges = clock.utc(np.arange(24 * (today - days), 24 * today + 1) * (3600 * clock.scale))
        counts = np.diff(history.count_before(edges)).clip(0).reshape(days, 24)
        weekdays = _seasonal_indices(counts.sum(axis=1)[days % 7 :].reshape(-1, 7))
        hourly = np.outer(np.roll(weekdays, today % 7), _seasonal_indices(counts))
        return np.append(0, hourly.cumsum())


def _seasonal_indices(counts: Ints) -> Floats:
    """From `[cycles, slots]`. Each is shrunk toward 1 as far as the cycles disagree on it."""
    slots, counts = counts.shape[1], counts[counts.any(axis=1)]
    if len(counts) < 2:
        return np.ones(slots)
    totals = counts.sum(axis=1)
    shares, weight = counts * (slots / totals[:, None]), np.sqrt(totals) / np.sqrt(totals).sum()
    mean = weight @ shares
    noise = weight**2 @ (shares - mean) ** 2 / (1 - weight @ weight)
    noise = np.maximum(noise, (mean + 0.2) * slots / totals.sum())
    signal = max(np.mean((mean - 1) ** 2 - noise), 0)
    indices = 1 + (mean - 1) * signal / (signal + noise)
    return indices / indices.mean()
