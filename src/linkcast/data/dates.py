"""Parsing dates as people write them. One reading must fit the whole column."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from linkcast.data.numbers import Texts
from linkcast.data.zones import ZONE_HOURS
from linkcast.errors import LinkcastError

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = "day-first", "month-first", "year-first"

_ISO = re.compile(r"[0-9]{4}([-/.][0-9]|[0-9]{4}([T ]|$)| [0-9]{2}( |$))")
_TIME_OF_DAY = re.compile(
    rf"""(?:^|[t\s,:_日])(\d\d?)
    (?: :(\d\d) (?: :(\d\d(?:[.,]\d+)?) )? | (?=\s*[ap]\.?m) )
    (?: \s*([ap])\.?m\b\.? )?  (?: \s*({"|".join(ZONE_HOURS)})\b )?
    (?: \s*([+-])(\d\d?):?(\d\d)? )?  (?![\d:])""",
    re.VERBOSE,
)
_FILLER = re.compile(r"\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(?<=\d)(st|nd|rd|th)\b")
_FIELD = re.compile(r"[0-9]+|[^\W\d_年月日년월일]+")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NAMES = {name[:n]: name[:3] for name in _MONTHS.split() for n in (3, 4, 9)}
# A day's `strptime` codes in each of `ORDERS`, by its fields: Year, month's name (b) or number.
_PATTERNS = {"nnY": ["dmY", "mdY", ""], "nnn": ["dmy", "mdy", "ymd"], "nbn": ["dby", "dby", "ybd"]}
_ONE_WAY = ("Ymd", "Ybd", "dbY", "bdY", "bdy", "bY", "Yb", "Ym", "mY")
_PATTERNS |= {re.sub("[dmy]", "n", codes): [codes] * 3 for codes in _ONE_WAY}


def has_time_of_day(text: str) -> bool:
    return bool(re.search(r"[0-9]T[0-9]", text) or _TIME_OF_DAY.search(text.lower()))


def is_time_of_day(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text.lower()))


def is_date(text: str) -> bool:
    """Whether the text is a date under some reading, and not a number."""
    if len(text) > 80 or re.fullmatch(r"[-+]?\d*[.,]?\d*", text):
        return False
    spelled = any(_day(_split(text)[0], order) for order in ORDERS)
    return bool(spelled or (_ISO.match(text) and not _to_datetime([text], "ISO8601").hasnans))


def parse_dates(
    texts: Texts, column: str, time_format: str | None, insist: bool
) -> tuple[pd.DatetimeIndex, str | None]:
    """The texts as times in UTC, and the format that was settled on.

    If `time_format` fits none of them, that is an error only with `insist`. Without it, the format
    is an earlier file's, and gives only the order of day and month.
    """
    order = time_format
    if time_format and time_format not in ORDERS:
        if not (unread := (stamps := _to_datetime(texts, str(time_format))).isna()).any():
            return stamps, time_format
        if insist or not unread.all():
            raise LinkcastError(
                f"{texts[unread][0][:40]!r} in column {column!r} doesn't fit the time format "
                f"{time_format!r}. Correct it, or give another time_format (--time-format): "
                f"{', '.join(ORDERS)}, or a pattern such as '%d.%m.%Y %H:%M'."
            )
        first = "".join(re.findall("%([dmyY])", time_format)[:1])
        order = {"d": DAY_FIRST, "m": MONTH_FIRST, "y": YEAR_FIRST}.get(first)
    iso = pd.Series(texts, dtype="str").str.match(_ISO.pattern)  # pandas would take "now" too.
    stamps = _to_datetime(np.where(iso, texts, ""), "ISO8601")
    if not stamps.hasnans:
        return stamps, time_format
    merged, unread = stamps.as_unit("us").to_numpy(copy=True), stamps.isna()
    merged[unread], order = _parse_spelled(texts[unread], column, order)
    return pd.DatetimeIndex(merged), order


def _to_datetime(texts: Texts | list[str], pattern: str) -> pd.DatetimeIndex:
    try:
        return pd.to_datetime(texts, format=pattern, utc=True, errors="coerce").tz_convert(None)
    except (ValueError, re.error, OverflowError, NotImplementedError) as error:
        raise LinkcastError(f"Cannot read times with format {pattern!r}: {error}") from error


def _parse_spelled(texts: Texts, column: str, given: str | None) -> tuple[np.ndarray, str | None]:
    """Dates that aren't ISO 8601, in the one order of day, month and year that fits them all."""
    day_texts, microseconds = zip(*map(_split, texts), strict=True)
    codes, days = pd.factorize(np.array(day_texts, dtype=object))
    orders = [given] if given else ORDERS
    readings = {o: np.array([_day(day, o) for day in days], "datetime64[us]") for o in orders}
    fitting = {order: read for order, read in readings.items() if not np.isnat(read).any()}
    if not fitting.keys() - {YEAR_FIRST} and given not in fitting:
        gaps = (np.isnat(read)[codes] for order, read in readings.items() if order not in fitting)
        unread = min(gaps, key=np.count_nonzero)
        raise LinkcastError(
            f"{texts[unread][0][:40]!r} in column {column!r} is not a time, or not written as the "
            f"others are{f' ({given})' if given else ''}. Correct it, name another column with "
            "time= (--time), or give a time_format (--time-format) such as '%d.%m.%Y %H:%M'."
        )
    (order, read), *others = fitting.items()
    rivals = [other for other, days in others if (days != read).any()]
    # A short year is seldom first. Suspect it where that makes the log shorter, or has dashes.
    longest = np.ptp(read).astype(int) + bool(re.match(r"\d\d-\d\d-", texts[0]))
    if rivals := [o for o in rivals if o != YEAR_FIRST or np.ptp(fitting[o]).astype(int) < longest]:
        raise LinkcastError(
            f"The dates in column {column!r}, such as {texts[0]!r}, can be read "
            f"{' or '.join([order, *rivals])}. Say which with time_format= (--time-format)."
        )
    undecided = MONTH_FIRST in fitting and order == DAY_FIRST
    return read[codes] + np.array(microseconds, "timedelta64[us]"), None if undecided else order


def _split(text: str) -> tuple[str, int]:
    """The text without its time of day, and that time in microseconds from midnight UTC."""
    if not (clock := _TIME_OF_DAY.search(text := text.lower())):
        return text, 0
    hour, minute, second, half, zone, sign, zone_hour, zone_minute = clock.groups("0")
    hours, seconds = int(hour), float(second.replace(",", "."))
    if hours > (24 if half == "0" else 12) or int(minute) > 59 or seconds >= 61:
        return text, 0
    hours = (hours if half == "0" else hours % 12 + 12 * (half == "p")) - ZONE_HOURS.get(zone, 0)
    minutes = 60 * hours + int(minute) - int(f"{sign}{60 * int(zone_hour) + int(zone_minute)}")
    return f"{text[: clock.start()]} {text[clock.end() :]}", round((60 * minutes + seconds) * 10**6)


def _day(text: str, order: str) -> datetime | None:
    text = re.sub("q([1-4])", lambda quarter: f" {_MONTHS.split()[3 * int(quarter[1]) - 3]} ", text)
    fields = [_MONTH_NAMES.get(field, field) for field in _FIELD.findall(_FILLER.sub(" ", text))]
    shape = "".join("b" if f.isalpha() else "Y" if len(f) == 4 and f < "3" else "n" for f in fields)
    with suppress(KeyError, ValueError):
        pattern = " ".join(f"%{field}" for field in _PATTERNS[shape][ORDERS.index(order)])
        return datetime.strptime(" ".join(fields), pattern)
    return None
