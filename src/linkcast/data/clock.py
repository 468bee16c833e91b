"""Time as 64-bit ticks, and the way back to the log's own dates or numbers."""

import datetime
import re
from dataclasses import dataclass
from decimal import Decimal, DecimalException
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linkcast.arrays import Ints
from linkcast.errors import LinkcastError

MILLION = 10**6
MAX_TICKS = 2**62 - 1
"""Any sum or difference of two times or durations fits in 64 bits."""

_SECOND = 10**9
NANOSECONDS = {
    "w": 7 * 86400 * _SECOND,
    "d": 86400 * _SECOND,
    "h": 3600 * _SECOND,
    "min": 60 * _SECOND,
    "s": _SECOND,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
_UNIT_WORDS = {
    "w": "wk week",
    "d": "day",
    "h": "hr hour",
    "min": "m minute",
    "s": "sec second",
    "ms": "milli millisecond",
    "us": "µs μs micro microsecond",
    "ns": "nano nanosecond",
}
_UNITS = {word: unit for unit, words in _UNIT_WORDS.items() for word in [unit, *words.split()]}
_TERM = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*([^\W\d]+)[\s,]*")
_ROUND_DURATIONS = "1s 5s 15s 30s 1min 5min 15min 30min 1h 2h 3h 6h 12h 1d 2d 3d 7d 14d 28d 91d 364d"


def unit_named(word: str) -> str:
    """The key in `NANOSECONDS` that `word` spells."""
    name = str(word).lower()
    if word != "M" and (unit := _UNITS.get(name) or _UNITS.get(name.removesuffix("s"))):
        return unit
    raise LinkcastError(
        f"{word!r} is not a unit of time. Use one of {', '.join(NANOSECONDS)}; "
        "months and years vary in length, so give them in days, such as '30d'."
    )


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

    @property
    def day(self) -> int | None:
        return 86400 * self.scale if self.dated else None

    @property
    def per_number(self) -> Decimal | None:
        """Ticks in one unit of the column's numbers; None for a column of dates."""
        if not self.dated:
            return Decimal(self.scale)
        return self._per(self.unit) if self.unit else None

    def duration(self, value: Any) -> int:
        """The ticks in "7d", a timedelta, or a number in the column's own unit."""
        if isinstance(value, datetime.timedelta | np.timedelta64):
            value = f"{np.timedelta64(value) / np.timedelta64(1, 's'):.6f}s"
        text = str(value).strip()
        try:
            ticks = self._spelled_duration(text) if _TERM.match(text) else None
            ticks = self._counted_duration(text) if ticks is None else ticks
            if 1 <= ticks <= MAX_TICKS:
                return round(ticks)
        except DecimalException:
            pass
        example = "'7d' or '12h'" if self.dated else "a number in the time column's own unit"
        raise LinkcastError(f"{text[:40]!r} is not a positive duration in range. Give {example}.")

    def instant(self, value: Any) -> int:
        """The tick of an `as_of` or a split. A date without a time of day is that whole day."""
        from linkcast.data.times import read_instant  # It builds clocks, so it imports this module.

        return read_instant(value, self)

    def values(self, ticks: Ints | int) -> NDArray[Any]:
        """Datetimes in UTC, or the column's own numbers: integers if they all are."""
        ticks = np.asarray(ticks, dtype=np.int64)
        if self.dated:
            return ticks.astype("datetime64[us]" if self.scale == MILLION else "datetime64[ns]")
        return ticks / self.scale if (ticks % self.scale).any() else ticks // self.scale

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
        if self.dated:
            for unit in ("d", "h", "min"):
                if int(ticks) % self._per(unit) == 0:
                    return f"{int(ticks) // self._per(unit)}{unit}"
        return _plain(Decimal(int(ticks)) / self.scale) + ("s" if self.dated else "")

    def round_duration(self, ticks: int) -> int:
        """The longest duration that a person might say, up to `ticks`."""
        ticks = max(int(ticks), 1)
        if self.dated and ticks >= self.scale:
            steps = [self.duration(text) for text in _ROUND_DURATIONS.split()]
        else:
            steps = [digit * 10 ** (len(str(ticks)) - 1) for digit in (1, 2, 5)]
        return max(step for step in steps if step <= ticks)

    def _per(self, unit: str) -> Decimal:
        return Decimal(NANOSECONDS[unit] * self.scale) / _SECOND

    def _spelled_duration(self, text: str) -> Decimal | None:
        if _TERM.sub("", text):
            return None
        if not self.dated:
            raise LinkcastError(
                f"{text!r} needs dates, but the time column holds plain numbers. Give a number in "
                "the column's own unit, or say what it counts, such as time_unit='s' (--time-unit)."
            )
        terms = [Decimal(n) * self._per(unit_named(word)) for n, word in _TERM.findall(text)]
        return sum(terms, Decimal())

    def _counted_duration(self, text: str) -> Decimal:
        count = Decimal(text)
        if self.per_number is None:
            raise LinkcastError(f"The log holds dates, so {text} needs a unit, such as '{text}d'.")
        return count * self.per_number


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"
