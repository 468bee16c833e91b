"""Time as 64-bit ticks, and the way back to the log's own dates or numbers."""

import datetime
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, DecimalException
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcast.arrays import Ints
from linkcast.data.dates import has_time_of_day
from linkcast.data.durations import ROUND_SECONDS, SECONDS, spelled_seconds, unit_named
from linkcast.data.times import Times, read_times
from linkcast.errors import LinkcastError

MILLION, BILLION = 10**6, 10**9
MAX_TICKS = 2**62 - 1
"""Any sum or difference of two times or durations fits in 64 bits."""

_HEADROOM = 100
"""How many times its largest number a log of plain numbers may grow to."""


@dataclass(frozen=True)
class Clock:
    """How ticks map to the time column. Dated ticks count from the Unix epoch, in UTC."""

    dated: bool = False
    scale: int = MILLION
    """Ticks in a second if dated, and otherwise in one unit of the column."""

    unit: str | None = None
    """What a dated log's numbers count, if its column holds numbers."""

    unit_stated: bool = False
    """Whether the user gave `unit`, which then overrules what numbers look like."""

    whole_days: bool = False
    """Whether the log holds dates alone, so that midnight stands for a whole day."""

    format: str | None = None
    """How the log spells dates. It settles a later file that could be read in two ways."""

    @classmethod
    def of(cls, times: Times, unit: str | None = None) -> "Clock":
        """A million ticks to the second or unit, or more if that would merge distinct times."""
        unit = None if unit is None else unit_named(unit)
        stated = unit is not None and times.numeric
        times = replace(times, unit=unit) if stated else times.recognised()
        if times.unit is None:
            return cls(scale=_plain_scale(times.values))
        clock = cls(
            True, MILLION, times.unit if times.numeric else None, stated, False, times.format
        )
        if times.values.dtype.kind == "i" and _merges(times.values, clock._per(times.unit)):
            clock = replace(clock, scale=BILLION)
        return replace(clock, whole_days=not (clock.ticks(times) % (86400 * clock.scale)).any())

    @property
    def day(self) -> int | None:
        return 86400 * self.scale if self.dated else None

    @property
    def per_number(self) -> Decimal | None:
        """Ticks in one unit of the column's numbers; None for a column of dates."""
        if not self.dated:
            return Decimal(self.scale)
        return self._per(self.unit) if self.unit else None

    def ticks(self, times: Times) -> Ints:
        if not len(times.values):
            return np.zeros(0, dtype=np.int64)
        if not self.dated:
            if times.unit:
                raise LinkcastError(
                    "The log's times are plain numbers, so give numbers, not dates."
                )
            return _scaled(times.values, Decimal(self.scale))
        times = times if self.unit_stated else times.recognised()
        if not (unit := times.unit or (self.unit_stated and self.unit)):
            raise LinkcastError(
                f"The log's times are dates, but {times.values.min()} is neither a date nor a "
                "Unix time. Give a date, such as 2024-03-04."
            )
        return _scaled(times.values, self._per(unit))

    def converted(self, ticks: Ints, other: "Clock") -> Ints:
        """Another clock's ticks, as this one would have read the same column."""
        guessed_unit = not other.unit_stated and self.unit_stated and other.unit != self.unit
        if (per := other.per_number) and (not self.dated or not other.dated or guessed_unit):
            if self.per_number == per and (self.unit_stated or not self.dated):
                return ticks
            return self.ticks(Times.of_numbers(_unscaled(ticks, per)))
        return self.ticks(Times.of_numbers(ticks, "us" if other.scale == MILLION else "ns"))

    def duration(self, value: Any) -> int:
        """The ticks in "7d", a timedelta, or a number in the column's own unit."""
        if isinstance(value, datetime.timedelta | np.timedelta64):
            with suppress(ValueError, OverflowError):
                value = f"{pd.Timedelta(value).value}ns"
        text = str(value).strip()
        with suppress(DecimalException):
            if 1 <= (ticks := self._duration(text)) <= MAX_TICKS:
                return round(ticks)
        example = "'7d' or '12h'" if self.dated else "a number in the time column's own unit"
        raise LinkcastError(f"{text[:40]!r} is not a positive duration in range. Give {example}.")

    def instant(self, value: Any) -> int:
        """The tick of an `as_of` or a split. A date without a time of day is that whole day."""
        text = str(value).strip()
        try:
            times = read_times(pd.Series([text], name="time"), self.format)
        except LinkcastError:
            times = None
        if times is None or not len(times.values):
            example = "a date such as 2024-03-04" if self.dated else "a number, as in the log"
            raise LinkcastError(f"{text[:40]!r} is not one definite time. Give {example}.")
        tick = int(self.ticks(times)[0])
        numeric = (times if self.unit_stated else times.recognised()).numeric
        if self.day and not (self.whole_days or numeric or has_time_of_day(text)):
            return tick + self.day - 1 if tick % self.day == 0 else tick
        return tick

    def values(self, ticks: Ints | int) -> NDArray[Any]:
        """Datetimes in UTC, or the column's own numbers: integers if they all are."""
        if not self.dated:
            return self.numbers(ticks)
        unit = "us" if self.scale == MILLION else "ns"
        return np.asarray(ticks, dtype=np.int64).astype(f"datetime64[{unit}]")

    def numbers(self, ticks: Ints | int) -> NDArray[Any]:
        """Unix seconds, or the column's own numbers: integers if they all are."""
        return _unscaled(np.asarray(ticks, dtype=np.int64), Decimal(self.scale))

    def format_instant(self, tick: int) -> str:
        """Text that `instant` reads back."""
        if not self.day:
            return _plain(Decimal(int(tick)) / self.scale)
        text = str(np.datetime_as_string(self.values(tick))).replace("T", " ")
        if tick % self.day == (0 if self.whole_days else self.day - 1):
            return text.partition(" ")[0]
        return text.rstrip("0").removesuffix(".")

    def format_duration(self, ticks: int) -> str:
        """Text that `duration` reads back."""
        for unit in ("d", "h", "min") if self.dated else ():
            if int(ticks) % self._per(unit) == 0:
                return f"{int(ticks) // self._per(unit)}{unit}"
        return _plain(Decimal(int(ticks)) / self.scale) + ("s" if self.dated else "")

    def round_duration(self, ticks: int) -> int:
        """The longest duration that a person might say, up to `ticks`."""
        ticks = max(int(ticks), 1)
        if self.dated and ticks >= self.scale:
            steps = [seconds * self.scale for seconds in ROUND_SECONDS]
        else:
            steps = [digit * 10 ** (len(str(ticks)) - 1) for digit in (1, 2, 5)]
        return max(step for step in steps if step <= ticks)

    def _per(self, unit: str) -> Decimal:
        return SECONDS[unit] * self.scale

    def _duration(self, text: str) -> Decimal:
        if (seconds := spelled_seconds(text)) is None:
            count = Decimal(text)
            if self.per_number is None:
                raise LinkcastError(f"The log holds dates, so {text} needs a unit, such as '7d'.")
            return count * self.per_number
        if not self.dated:
            raise LinkcastError(
                f"{text!r} needs dates, but the time column holds plain numbers. Give a number in "
                "the column's own unit, or say what it counts, such as time_unit='s' (--time-unit)."
            )
        return seconds * self.scale


def _plain_scale(values: NDArray[Any]) -> int:
    room = MAX_TICKS / _HEADROOM / max(_largest(values), 1)
    scale = MILLION
    while scale > max(room, 1):
        scale //= 10
    while scale * 1000 <= room and _merges(values, Decimal(scale)):
        scale *= 1000
    return scale


def _merges(values: NDArray[Any], per: Decimal) -> bool:
    """Whether distinct values would share a tick."""
    if values.dtype.kind == "i" and per >= 1:
        return False
    return bool((np.diff(_scaled(np.unique(values), per)) == 0).any())


def _scaled(values: NDArray[Any], per: Decimal) -> Ints:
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


def _unscaled(ticks: Ints, per: Decimal) -> NDArray[Any]:
    if per < 1:
        return ticks * int(1 / per)
    whole, rest = np.divmod(ticks, int(per))
    return ticks / int(per) if rest.any() else whole


def _largest(values: NDArray[Any]) -> float:
    return max(-float(values.min()), float(values.max())) if len(values) else 0.0


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
