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
from linkcast.data.calendars import Calendar
from linkcast.data.dates import has_time_of_day
from linkcast.data.durations import ROUND_SECONDS, SECONDS, Duration, spelled_seconds, unit_named
from linkcast.data.ticks import BILLION, MAX_TICKS, MILLION, merges, plain_scale, scaled, unscaled
from linkcast.data.times import Times, read_times
from linkcast.data.zones import offset_text, zone_of_midnights
from linkcast.errors import LinkcastError


@dataclass(frozen=True)
class Clock(Calendar):
    """How ticks map to the time column: reading times and durations, and writing them."""

    unit: str | None = None
    """What a dated log's numbers count, if its column holds numbers."""

    unit_stated: bool = False
    """Whether the user gave `unit`, which then overrules what numbers look like."""

    format: str | None = None
    """How the log spells dates. It settles a later file that could be read in two ways."""

    @classmethod
    def of(cls, times: Times, unit: str | None = None) -> "Clock":
        """The clock for a time column, whose numbers count `unit` if that is given.

        It has a million ticks to the second or unit, or more if that would merge distinct times.
        """
        unit = None if unit is None else unit_named(unit)
        stated = unit is not None and times.numeric
        times = replace(times, unit=unit) if stated else times.recognised()
        if times.unit is None:
            return cls(scale=plain_scale(times.values))
        counted = times.unit if times.numeric else None
        clock = cls(dated=True, unit=counted, unit_stated=stated, format=times.format)
        if times.values.dtype.kind == "i" and merges(times.values, clock._per(times.unit)):
            clock = replace(clock, scale=BILLION)
        ticks = clock.ticks(times)
        named = times.zone if times.zone != "UTC" else None
        clock = replace(clock, zone=named or zone_of_midnights(ticks, clock.scale))
        if clock.zone and clock.runs_on_utc(ticks):
            clock = replace(clock, zone=None)
        return replace(clock, whole_days=clock.all_midnights(ticks))

    @property
    def per_number(self) -> Decimal | None:
        """The ticks in one unit of the column's numbers, or None for a column of dates."""
        if not self.dated:
            return Decimal(self.scale)
        return self._per(self.unit) if self.unit else None

    def ticks(self, times: Times) -> Ints:
        """A column's ticks. In a log of whole days a date is that day, whatever zone it names."""
        ticks = self._instants(times)
        if self.whole_days and times.zone != self.zone:
            theirs = replace(self, zone=times.zone)
            if theirs.all_midnights(ticks):
                return self.utc(theirs.dates(ticks))
        return ticks

    def _instants(self, times: Times) -> Ints:
        if not len(times.values):
            return np.zeros(0, dtype=np.int64)
        if not self.dated:
            if times.unit:
                raise LinkcastError(
                    "The log's times are plain numbers, so give numbers, not dates."
                )
            return scaled(times.values, Decimal(self.scale))
        times = times if self.unit_stated else times.recognised()
        if not (unit := times.unit or (self.unit_stated and self.unit)):
            raise LinkcastError(
                f"The log's times are dates, but {times.values.min()} is neither a date nor a "
                "Unix time. Give a date, such as 2024-03-04."
            )
        return scaled(times.values, self._per(unit))

    def converted(self, ticks: Ints, other: "Clock") -> Ints:
        """Another clock's ticks, as this one would have read the same column."""
        guessed_unit = not other.unit_stated and self.unit_stated and other.unit != self.unit
        if (per := other.per_number) and (not self.dated or not other.dated or guessed_unit):
            if self.per_number == per and (self.unit_stated or not self.dated):
                return ticks
            return self.ticks(Times.of_numbers(unscaled(ticks, per)))
        times = Times.of_numbers(ticks, "us" if other.scale == MILLION else "ns")
        return self.ticks(replace(times, zone=other.zone))

    def duration(self, value: Any) -> Duration:
        """The length of "7d", "3mo", a timedelta, or a number in the column's own unit."""
        if isinstance(value, Duration):
            return value
        if isinstance(value, datetime.timedelta | np.timedelta64):
            with suppress(ValueError, OverflowError):
                value = f"{pd.Timedelta(value).value}ns"
        text = str(value).strip()
        with suppress(DecimalException):
            if 1 <= (ticks := self._duration(text)) <= MAX_TICKS:
                return self.span(round(ticks))
        example = "'12h', '7d' or '1mo'" if self.dated else "a number in the time column's own unit"
        raise LinkcastError(f"{text[:40]!r} is not a positive duration in range. Give {example}.")

    def instant(self, value: Any) -> int:
        """The tick of an `as_of` or a split. A date without a time of day is that whole day.

        Text that names no zone is in the log's. A datetime without one is in UTC, as in `values`.
        """
        text = str(value).strip()
        try:
            times = read_times(pd.Series([text], name="time"), self.format)
        except LinkcastError:
            times = None
        if times is None or not len(times.values):
            example = "a date such as 2024-03-04" if self.dated else "a number, as in the log"
            raise LinkcastError(f"{text[:40]!r} is not one definite time. Give {example}.")
        tick = int(self._instants(times)[0])
        numeric = (times if self.unit_stated else times.recognised()).numeric
        if not self.day or numeric or times.zone:
            return tick
        midnight = tick % self.day == 0
        if isinstance(value, datetime.datetime | np.datetime64) and has_time_of_day(text):
            return int(self.utc(tick)) if midnight and self.whole_days else tick
        if midnight and not (self.whole_days or has_time_of_day(text)):
            return int(self.utc(tick + self.day)) - 1
        return int(self.utc(tick))

    def values(self, ticks: Ints | int) -> NDArray[Any]:
        """Ticks as datetimes in UTC, or as the column's own numbers: integers if they all are."""
        if not self.dated:
            return self.numbers(ticks)
        unit = "us" if self.scale == MILLION else "ns"
        return np.asarray(ticks, dtype=np.int64).astype(f"datetime64[{unit}]")

    def numbers(self, ticks: Ints | int) -> NDArray[Any]:
        """Ticks as Unix seconds, or as the column's own numbers: integers if they all are."""
        return unscaled(np.asarray(ticks, dtype=np.int64), Decimal(self.scale))

    def format_instant(self, tick: int) -> str:
        """A tick as text in the log's zone, which `instant` reads back."""
        if not self.day:
            return _plain(Decimal(int(tick)) / self.scale)
        wall = int(self.local(tick))
        text = str(np.datetime_as_string(self.values(wall))).replace("T", " ")
        if self.all_midnights(np.array([tick if self.whole_days else tick + 1])):
            return text.partition(" ")[0]
        offset = offset_text((wall - int(tick)) // self.scale) if self.zone else ""
        return text.rstrip("0").removesuffix(".") + offset

    def format_duration(self, ticks: int) -> str:
        """A length as text, such as "7d", which `duration` reads back."""
        if months := self.span(ticks).months:
            return f"{months}mo" if months % 12 else f"{months // 12}y"
        for unit in ("d", "h", "min") if self.dated else ():
            if int(ticks) % self._per(unit) == 0:
                return f"{int(ticks) // self._per(unit)}{unit}"
        return _plain(Decimal(int(ticks)) / self.scale) + ("s" if self.dated else "")

    def round_duration(self, ticks: int) -> Duration:
        """The longest duration that a person might say, up to `ticks`."""
        ticks = max(int(ticks), 1)
        if self.dated and ticks >= self.scale:
            steps = [seconds * self.scale for seconds in ROUND_SECONDS]
        else:
            steps = [digit * 10 ** (len(str(ticks)) - 1) for digit in (1, 2, 5)]
        return Duration(max(step for step in steps if step <= ticks))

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


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
