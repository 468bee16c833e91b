"""Units of time, and durations such as "7d", "1h 30min" or "3mo"."""

import re
from decimal import Decimal
from typing import Self

from linkcast.errors import LinkcastError

SECONDS = {
    "w": Decimal(7 * 86400),
    "d": Decimal(86400),
    "h": Decimal(3600),
    "min": Decimal(60),
    "s": Decimal(1),
    "ms": Decimal("1e-3"),
    "us": Decimal("1e-6"),
    "ns": Decimal("1e-9"),
}
MONTH_SECONDS = 2_629_746
"""The mean Gregorian month: the nominal length of a calendar month."""

ROUND_SECONDS = (
    *(1, 5, 15, 30),
    *(60 * minutes for minutes in (1, 5, 15, 30)),
    *(3600 * hours for hours in (1, 2, 3, 6, 12)),
    *(86400 * days for days in (1, 2, 3, 7, 14, 28, 91, 364)),
)

_WORDS = {
    "w": "wk week",
    "d": "day",
    "h": "hr hour",
    "min": "m minute",
    "s": "sec second",
    "ms": "milli millisecond",
    "us": "µs μs micro microsecond",
    "ns": "nano nanosecond",
}
_UNITS = {word: unit for unit, words in _WORDS.items() for word in [unit, *words.split()]}
_MONTHS = {"mo": 1, "mon": 1, "month": 1, "q": 3, "quarter": 3, "y": 12, "yr": 12, "year": 12}
_TERM = re.compile(r"([0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)\s*([^\W\d]+)[\s,]*")


class Duration(int):
    """A length of time, whose value is its nominal length in ticks. `Clock.after` adds it."""

    months: int
    """How many calendar months it is, or 0 for a fixed length."""

    def __new__(cls, ticks: int, months: int = 0) -> Self:
        duration = super().__new__(cls, ticks)
        duration.months = months
        return duration


def unit_named(word: str) -> str:
    """The key of `SECONDS` that a word spells."""
    name = str(word).lower()
    if word != "M" and (unit := _UNITS.get(name) or _UNITS.get(name.removesuffix("s"))):
        return unit
    raise LinkcastError(
        f"{word!r} is not a unit of time. Use one of {', '.join(SECONDS)}. "
        "A duration may also be in calendar months or years, such as '1mo' or '1y'."
    )


def spelled_seconds(text: str) -> Decimal | None:
    """The nominal seconds in a duration with units; None for any other text."""
    if not text or _TERM.sub("", text):
        return None
    if short := re.fullmatch(r"([1-9]|1[0-2])\s*m", text):
        raise LinkcastError(
            f"{text!r} could be minutes or months. Give '{short[1]}min' or '{short[1]}mo'."
        )
    months = seconds = Decimal()
    for count, word in _TERM.findall(text):
        if each := _MONTHS.get(word.lower().removesuffix("s")):
            months += Decimal(count) * each
        else:
            seconds += Decimal(count) * SECONDS[unit_named(word)]
    if months % 1 or (months and seconds):
        raise LinkcastError(
            f"Months differ in length, so {text[:40]!r} has no definite length. "
            "Give whole months, such as '2mo', or days, such as '45d'."
        )
    return months * MONTH_SECONDS + seconds
