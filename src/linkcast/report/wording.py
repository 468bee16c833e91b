"""Numbers, times and windows as a person would write them."""

import math

from linkcast.data import Clock
from linkcast.fitting.wording import Noun, length_text

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
"""The page is in English, whatever the locale."""
_LONG_DAYS = 6
_PERIODS = {"7 days": "week", "14 days": "fortnight", "3 months": "quarter"}


def percent(share: float) -> str:
    if math.isnan(share):
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def rounded(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def window_text(clock: Clock, start: int, end: int, horizon: int | None = None) -> str:
    """The window `(start, end]`, with times as the commands take them."""
    after, until = clock.format_instant(start), clock.format_instant(end)
    return f"the {_length(clock, start, end, horizon)} after {after}, up to and including {until}"


def _length(clock: Clock, start: int, end: int, horizon: int | None) -> str:
    if not clock.day:
        return "times"
    if horizon:
        return clock.format_duration(horizon)
    for unit in (clock.duration("1mo"), clock.day):
        if clock.after(start, unit, steps := clock.steps_between(start, end, unit)) == end:
            return clock.format_duration(steps * unit)
    return clock.format_duration(end - start)


def period(clock: Clock, horizon: int) -> Noun:
    """What to call a window: a week, or a period of 30 days."""
    length = length_text(clock, horizon)
    if length in _PERIODS or length.startswith("1 "):
        return Noun.of(_PERIODS.get(length, length.removeprefix("1 ")))
    return Noun(f"period of {length}", f"periods of {length}")


def dates(clock: Clock, start: int, end: int, exact: bool = False) -> str:
    """The window `(start, end]`: "1 to 7 July 2024". Only a short or `exact` one has its hours."""
    if not clock.day:
        return f"after time {clock.format_instant(start)}, up to {clock.format_instant(end)}"
    if _is_day(clock, start) and _is_day(clock, end):
        start = clock.after(start, clock.day)
    elif exact or end - start < _LONG_DAYS * clock.day:
        first, last = moment(clock, start), moment(clock, end)
        same_day = first.partition(", ")[0] == last.partition(", ")[0]
        return f"{first} to {last.rpartition(', ')[2] if same_day else last}"
    opening, closing = moment(clock, start, False).split(), moment(clock, end, False)
    for word in reversed(closing.split()):
        if opening[-1] != word:
            return f"{' '.join(opening)} to {closing}"
        opening.pop()
    return closing


def moment(clock: Clock, tick: int, time_of_day: bool = True) -> str:
    """A time such as "7 July 2024, 15:53", in the log's zone."""
    if not clock.day:
        return f"time {clock.format_instant(tick)}"
    day, _, time = clock.format_instant(tick).partition(" ")
    year, month, number = map(int, day.rsplit("-", 2))
    text = f"{number} {_MONTHS[month - 1]} {year}"
    return f"{text}, {time[:8].removesuffix(':00')}" if time and time_of_day else text


def _is_day(clock: Clock, tick: int) -> bool:
    return " " not in clock.format_instant(tick)
