"""Units of time, and durations such as "7d" or "1h 30min"."""

import re
from decimal import Decimal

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
ROUND = [
    "1s",
    "5s",
    "15s",
    "30s",
    "1min",
    "5min",
    "15min",
    "30min",
    "1h",
    "2h",
    "3h",
    "6h",
    "12h",
    "1d",
    "2d",
    "3d",
    "7d",
    "14d",
    "28d",
    "91d",
    "364d",
]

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
_TERM = re.compile(r"([0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)\s*([^\W\d]+)[\s,]*")


def unit_named(word: str) -> str:
    """The key of `SECONDS` that a word spells."""
    name = str(word).lower()
    if word != "M" and (unit := _UNITS.get(name) or _UNITS.get(name.removesuffix("s"))):
        return unit
    raise LinkcastError(
        f"{word!r} is not a unit of time. Use one of {', '.join(SECONDS)}. "
        "Months and years vary in length, so give them in days, such as '30d'."
    )


def spelled_seconds(text: str) -> Decimal | None:
    """The seconds in a duration with units; None for any other text."""
    if not text or _TERM.sub("", text):
        return None
    terms = (Decimal(count) * SECONDS[unit_named(word)] for count, word in _TERM.findall(text))
    return sum(terms, Decimal())
