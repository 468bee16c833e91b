"""Dates as people write them. One reading must fit the whole column."""

import calendar
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from linkcast.data.numbers import Texts
from linkcast.data.zones import ZONE_HOURS
from linkcast.errors import LinkcastError

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])
}
_ISO = re.compile(r"[0-9]{4}([-/.][0-9]|[0-9]{4}([T ]|$))")
_TIME_OF_DAY = re.compile(
    rf"""(?:^|[t\s,:_])(?P<hour>\d\d?)
    (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? | (?=\s*[ap]\.?m) )
    (?: \s*(?P<half>[ap])\.?m\b\.? )?
    (?: \s*(?P<zone>{"|".join(ZONE_HOURS)})\b )?
    (?: \s*(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)? )?
    (?![\d:])""",
    re.VERBOSE | re.ASCII,
)
_FILLER = re.compile(r"\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(?<=\d)(st|nd|rd|th)\b")
_FIELD = re.compile(r"[0-9]+|[^\W\d_]+")


def has_time_of_day(text: str) -> bool:
    return bool(re.search(r"[0-9]T[0-9]", text) or _TIME_OF_DAY.search(text.lower()))


def is_time_of_day(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text.lower()))


def is_date(text: str) -> bool:
    """Whether the text is a date under some reading."""
    day, _ = _split(text)
    return bool(_ISO.match(text) and not text.isdigit() and _is_iso(text)) or any(
        _calendar_day(day, order) for order in ("dmy", "mdy")
    )


def parse_dates(
    texts: Texts, column: str, time_format: str | None, insist: bool
) -> tuple[pd.DatetimeIndex, str | None]:
    """The texts as times in UTC, and the format or order that read them.

    Unless `insist` is set, `time_format` is only a preference, carried over from an earlier file.
    """
    if time_format not in (None, DAY_FIRST, MONTH_FIRST):
        stamps = _to_datetime(texts, time_format)
        if not stamps.hasnans:
            return stamps, time_format
        if insist:
            raise LinkcastError(
                f"{texts[stamps.isna()][0][:40]!r} in column {column!r} doesn't fit the time "
                f"format {time_format!r}. Correct the one or the other."
            )
        time_format = DAY_FIRST if re.search("%d.*%m", time_format) else MONTH_FIRST
    year_first = np.array([text if _ISO.match(text) else "" for text in texts], dtype=object)
    stamps = _to_datetime(year_first, "ISO8601")
    if not stamps.hasnans:
        return stamps, time_format
    others, order = _parse_spelled(texts[stamps.isna()], column, time_format, insist)
    merged = stamps.as_unit("us").to_numpy(copy=True)
    merged[stamps.isna()] = others
    return pd.DatetimeIndex(merged), order


def _to_datetime(texts: Texts, time_format: str) -> pd.DatetimeIndex:
    try:
        return pd.to_datetime(texts, format=time_format, utc=True, errors="coerce").tz_convert(None)
    except (ValueError, re.error, OverflowError, NotImplementedError) as error:
        raise LinkcastError(f"Cannot read times with format {time_format!r}: {error}") from error


def _is_iso(text: str) -> bool:
    return not _to_datetime(np.array([text], dtype=object), "ISO8601").hasnans


def _parse_spelled(
    texts: Texts, column: str, preferred: str | None, insist: bool
) -> tuple[np.ndarray, str | None]:
    day_texts, microseconds = zip(*map(_split, texts), strict=True)
    codes, days = pd.factorize(np.array(day_texts, dtype=object))
    readings = {DAY_FIRST: _calendar_days(days, "dmy"), MONTH_FIRST: _calendar_days(days, "mdy")}
    if insist and preferred:
        readings = {preferred: readings[preferred]}
    fitting = {order: read for order, read in readings.items() if not np.isnat(read).any()}
    if not fitting:
        unread = min((np.isnat(read)[codes] for read in readings.values()), key=np.count_nonzero)
        raise LinkcastError(
            f"{texts[unread][0][:40]!r} in column {column!r} is not a time, or not written as the "
            "others are. Correct it, name another column with time= (--time), or give a "
            "time_format (--time-format) such as '%d.%m.%Y %H:%M'."
        )
    order = preferred if preferred in fitting else _only_order(fitting, days, texts[0], column)
    chosen = fitting[order or DAY_FIRST]
    return chosen[codes] + np.array(microseconds, dtype="timedelta64[us]"), order


def _only_order(fitting: dict[str, np.ndarray], days: Texts, text: str, column: str) -> str | None:
    """The one order of day and month that fits, or None if the order makes no difference."""
    (order, read), *rivals = fitting.items()
    if rivals and (read != rivals[0][1]).any():
        raise LinkcastError(
            f"The dates in column {column!r}, such as {text!r}, can be read day-first or "
            f"month-first. Say which: time_format='{DAY_FIRST}' or '{MONTH_FIRST}' (--time-format)."
        )
    year_first = _calendar_days(days, "ymd")
    if not np.isnat(year_first).any() and np.ptp(year_first) < np.ptp(read):
        raise LinkcastError(
            f"The dates in column {column!r}, such as {text!r}, may start with the year or end "
            f"with it. Give a time_format (--time-format) such as '%y-%m-%d' or '{order}'."
        )
    return None if rivals else order


def _split(text: str) -> tuple[str, int]:
    """The text without its time of day, and that time in microseconds from midnight UTC."""
    text = text.lower()
    if not (clock := _TIME_OF_DAY.search(text)):
        return text, 0
    hour, minute, second, zone_hour, zone_minute = (
        int(clock[part] or 0) for part in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    if hour > (12 if clock["half"] else 24) or minute > 59 or second > 60:
        return text, 0
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = (-1 if clock["sign"] == "-" else 1) * (60 * zone_hour + zone_minute)
    minutes = 60 * (hour - ZONE_HOURS.get(clock["zone"], 0)) + minute - offset
    fraction = round(float(f"0.{clock['fraction'] or 0}") * 10**6)
    day = f"{text[: clock.start()]} {text[clock.end() :]}"
    return day, (60 * minutes + second) * 10**6 + fraction


def _calendar_days(texts: Sequence[str] | Texts, order: str) -> np.ndarray:
    return np.array([_calendar_day(text, order) for text in texts], dtype="datetime64[D]")


def _calendar_day(text: str, order: str) -> str | None:
    """The day in ISO form. `order`, such as "dmy", places the fields where the text does not."""
    fields = _FIELD.findall(_FILLER.sub(" ", text))
    names = [field for field in fields if field in _MONTH_NUMBERS]
    digits = [field for field in fields if field.isascii() and field.isdigit() and len(field) <= 4]
    if names and [len(field) for field in digits] == [4] and len(fields) == 2:
        fields, digits = [*fields, "1"], [*digits, "1"]  # "March 2024"
    if len(fields) != 3 or len(names) > 1 or len(names) + len(digits) != 3:
        return None
    order = "ymd" if len(digits[0]) == 4 else order
    parts = dict(zip(order.replace("m", "") if names else order, digits, strict=True))
    year, month = int(parts["y"]), _MONTH_NUMBERS[names[0]] if names else int(parts["m"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900  # POSIX's rule.
    if year < 1000 or not 1 <= month <= 12:
        return None
    day = int(parts["d"])
    return (
        f"{year}-{month:02}-{day:02}" if 1 <= day <= calendar.monthrange(year, month)[1] else None
    )
