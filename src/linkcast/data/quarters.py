"""Quarters written as text, such as "2024Q2" or "Q2 2024"."""

import re

import numpy as np

from linkcast.data.numbers import Texts

_YEAR_FIRST = re.compile(r"(?P<year>[0-9]{4})[-/ ]?Q(?P<quarter>[1-4])", re.IGNORECASE)
_YEAR_LAST = re.compile(r"Q(?P<quarter>[1-4])[-/ ]?(?P<year>[0-9]{4})", re.IGNORECASE)


def quarters_as_dates(texts: Texts) -> Texts:
    """A column of quarters as their first days. Any other column as it is."""
    if _first_day(texts[0]) is None:
        return texts
    return np.array([_first_day(text) or text for text in texts], dtype=object)


def _first_day(text: str) -> str | None:
    found = _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text)
    return f"{found['year']}-{3 * int(found['quarter']) - 2:02}-01" if found else None
