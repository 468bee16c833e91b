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
