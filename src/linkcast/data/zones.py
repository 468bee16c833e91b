"""Time zones: the one that a column is in, and its offsets from UTC.

A zone is a name of the IANA database, "UTC", or a fixed offset such as "+05:30".
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from linkcast.arrays import Ints

ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_SUMMER_TIME = """Europe/London Europe/Berlin Europe/Athens America/New_York America/Chicago
America/Denver America/Los_Angeles America/Anchorage America/Halifax America/St_Johns
Australia/Sydney Australia/Adelaide Pacific/Auckland America/Santiago America/Sao_Paulo
America/Mexico_City America/Asuncion America/Havana America/Nuuk Atlantic/Azores Asia/Jerusalem
Asia/Beirut Asia/Tehran Africa/Cairo Africa/Casablanca Europe/Moscow Europe/Istanbul"""
"""A zone for each common rule of summer time. Offsets alone don't say when the next change is."""

_WRITTEN_OFFSET = re.compile(
    rf"""\d(?::\d\d|t\d\d)[\d:.,]* \s*(?:[ap]\.?m\b\.?)?
    \s*(?:(?P<name>{"|".join(ZONE_HOURS)})\b)?
    \s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?""",
    re.VERBOSE,
)
_EPOCH = datetime(1970, 1, 1)
_DATETIME_SECONDS = (-6 * 10**10, 25 * 10**10)
_QUARTER_HOUR, _DAY = 900, 86400
_SAMPLE = 400


def zone_of_stamps(stamps: pd.DatetimeIndex) -> str | None:
    """The zone of a column of datetimes, or None if it has none."""
    if stamps.tz is None:
        return None
    if name := getattr(stamps.tz, "key", None) or getattr(stamps.tz, "zone", None):
        return str(name)
    sample = stamps[_sample(len(stamps))]
    seconds = sample.as_unit("s").asi8
    return _zone_with(seconds, sample.tz_localize(None).as_unit("s").asi8 - seconds)


def zone_of_texts(texts: Any, stamps: pd.DatetimeIndex) -> str | None:
    """The zone that dates are written in, given their times in UTC. None if they name none."""
    rows = _sample(len(texts))
    offsets = [_written_offset(str(texts[row])) for row in rows]
    if all(offset is None for offset in offsets):
        return None
    return _zone_with(stamps[rows].as_unit("s").asi8, np.array([east or 0 for east in offsets]))


def zone_of_midnights(ticks: Ints, scale: int) -> str | None:
    """The zone whose midnights these look like, where UTC shows them on both sides of a change."""
    seconds = ticks[_sample(len(ticks))] // scale
    if len(np.unique(seconds % _DAY)) != 2:
        return None
    zones = _SUMMER_TIME.split()
    return next((z for z in zones if not ((seconds + offsets_at(seconds, z)) % _DAY).any()), None)


def offsets_at(seconds: Any, zone: str, *, wall: bool = False) -> Ints:
    """Seconds east of UTC at Unix times, or at `wall`-clock times.

    A wall-clock time that a change skips or repeats takes the offset from before the change.
    """
    rules = zone_rules(zone)

    def offset(quarter: int) -> float:
        moment = _EPOCH + timedelta(seconds=quarter * _QUARTER_HOUR)
        zoned = moment.replace(tzinfo=rules if wall else UTC).astimezone(rules)
        return (zoned.utcoffset() or timedelta()).total_seconds()

    # Clocks change on the quarter hour, so one look-up serves all the times within it.
    codes, quarters = pd.factorize(np.ravel(np.clip(seconds, *_DATETIME_SECONDS)) // _QUARTER_HOUR)
    offsets = np.array([offset(quarter) for quarter in quarters.tolist()], dtype=np.int64)
    return offsets[codes].reshape(np.shape(seconds))


def zone_rules(zone: str) -> tzinfo:
    if zone == "UTC":
        return UTC
    if (east := _written_offset(f"00:00{zone}")) is not None and zone[0] in "+-":
        return timezone(timedelta(seconds=east))
    return ZoneInfo(zone)


def offset_text(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def _zone_with(seconds: Ints, offsets: Ints) -> str:
    """The zone that has these offsets at these times. UTC for a log from all over the world."""
    if len(distinct := np.unique(offsets)) <= 1:
        return offset_text(int(distinct[0])) if 0 < abs(distinct.sum()) < _DAY else "UTC"
    zones = _SUMMER_TIME.split()
    return next((zone for zone in zones if (offsets_at(seconds, zone) == offsets).all()), "UTC")


def _written_offset(text: str) -> int | None:
    found = _WRITTEN_OFFSET.search(text.lower())
    if not found or not (found["name"] or found["sign"]):
        return None
    minutes = 60 * int(found["hours"] or 0) + int(found["minutes"] or 0)
    return 3600 * ZONE_HOURS.get(found["name"], 0) + (-60 if found["sign"] == "-" else 60) * minutes


def _sample(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, _SAMPLE)).round().astype(np.int64)
