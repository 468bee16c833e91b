"""A time column as numbers, before a clock turns them into ticks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcast.arrays import Bools
from linkcast.data.dates import parse_dates
from linkcast.data.ids import IdColumn, canonical_texts
from linkcast.data.names import TIME_PARTS, stem, words
from linkcast.data.numbers import distinct_texts, is_number, parse_numbers
from linkcast.data.zones import zone_of_stamps, zone_of_texts
from linkcast.errors import LinkcastError

_UNIX_SECONDS = (3e8, 4.2e9)  # 1979 to 2103
_UNIX_UNITS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SERIAL_DAYS, _SERIAL_EPOCH = (33_000, 55_000), 25_569  # 1990 to 2050, and 1970.


@dataclass(frozen=True)
class Times:
    """A parsed time column. `values`, int64 or float64, are for the rows that are `present`."""

    values: NDArray[Any]
    present: Bools
    unit: str | None = None  # What the values count from the Unix epoch, if that is known.
    numeric: bool = True  # Whether the column itself held these numbers, and not dates.
    format: str | None = None
    column: str = ""
    zone: str | None = None  # The zone that the column's dates name. `values` are in UTC.

    @classmethod
    def of_numbers(cls, values: NDArray[Any], unit: str | None = None) -> "Times":
        return cls(values, np.ones(len(values), dtype=bool), unit)

    def recognised(self) -> "Times":
        """These times with a unit, if they are plainly dates: Unix times, 20240304, serial days."""
        if self.unit or not len(self.values):
            return self
        low, high = self.values.min(), self.values.max()
        for digits in (6, 8, 10, 12, 14):  # First, as 2024030410 is also a Unix time, in 2034.
            if 1900 * 10 ** (digits - 4) <= low and high < 2200 * 10 ** (digits - 4):
                codes, days = pd.factorize(self.values)
                texts, pattern = days.astype(np.int64).astype(str), "%Y%m%d%H%M%S"[: digits - 2]
                stamps = pd.to_datetime(texts, format=pattern, errors="coerce")
                if not stamps.hasnans and not (days % 1).any():
                    return _of_stamps(stamps[codes], self.present)
        for unit, factor in _UNIX_UNITS.items():
            if _UNIX_SECONDS[0] * factor <= low and high <= _UNIX_SECONDS[1] * factor:
                return replace(self, unit=unit)
        if "date" in words(self.column) and _SERIAL_DAYS[0] <= low and high <= _SERIAL_DAYS[1]:
            seconds = np.rint((self.values - _SERIAL_EPOCH) * 86400).astype(np.int64)
            return Times(seconds, self.present, "s", numeric=False)
        return self


def read_times(
    column: pd.Series, time_format: str | None = None, insist: bool = False, comma: bool = False
) -> Times:
    """Parses a column of datetimes, numbers or text. With `comma`, numbers have decimal commas."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    patterned = "%" in str(time_format)
    if column.dtype.kind in "Mm" or (column.dtype.kind in "iuf" and not patterned):
        present = column.notna().to_numpy()
        return _of_typed(column if present.all() else column[present], present)
    codes, texts = distinct_texts(column)
    codes, name = codes[present := codes >= 0], str(column.name)
    if not len(texts):
        return Times(np.zeros(0, dtype=np.int64), present)
    sample = texts[:: max(len(texts) // 50, 1)]
    if 2 * sum(map(is_number, sample)) > len(sample):
        numbers = Times(parse_numbers(texts, name, comma)[codes], present, column=name)
        if not patterned or (not insist and numbers.recognised().unit):
            return numbers
        texts = canonical_texts(texts)  # A column with a gap holds 202403.0.
    stamps, settled = parse_dates(texts, name, time_format, insist)
    return _of_stamps(stamps[codes], present, format=settled, zone=zone_of_texts(texts, stamps))


def joined_times(columns: list[pd.Series]) -> pd.Series:
    """Joins several time columns into one of text: 2024, 3, 4 and 9 make "2024 03 04 09:00".

    A row that lacks part of its date is a gap.
    """
    if len(columns) == 1:
        return columns[0]
    parts = [(stem(str(column.name)), IdColumn.of(column)) for column in columns]
    if all(unit in TIME_PARTS for unit, _ in parts):
        parts.sort(key=lambda part: TIME_PARTS.index(part[0]))
    elif 3 < len(parts) <= len(TIME_PARTS):
        parts = [(unit, cells) for unit, (_, cells) in zip(TIME_PARTS, parts, strict=False)]
    joined = pd.Series("", range(len(columns[0])), name=columns[0].name)
    for n, (unit, cells) in enumerate(parts):
        mark, last_hour = ":" if unit in TIME_PARTS[4:] else " ", unit == "hour" == parts[-1][0]
        texts = [text + ":00" * (last_hour and text.isdigit()) for text in cells.texts]
        texts = [mark + text.removesuffix(" 00:00:00").zfill(2) for text in texts]
        gap = None if n == 0 or unit in TIME_PARTS[:3] else ""
        joined += pd.array([*texts, gap], dtype="str")[cells.codes]
    return joined


def _of_typed(column: pd.Series, present: Bools) -> Times:
    if column.dtype.kind in "Mm":
        zone = zone_of_stamps(pd.Index(column)) if column.dtype.kind == "M" else None
        return _of_stamps(pd.Index(column), present, zone=zone)
    if column.dtype.kind == "u" and len(column) and column.max() >= 2**63:
        raise LinkcastError(f"The times in column {column.name!r} are too large. Rescale them.")
    numbers = column.to_numpy(np.float64 if column.dtype.kind == "f" else np.int64)
    return Times(numbers, present, column=str(column.name))


def _of_stamps(stamps: pd.Index, present: Bools, **details: Any) -> Times:
    return Times(stamps.asi8, present, stamps.unit, numeric=False, **details)
