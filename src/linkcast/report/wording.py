"""Numbers and times as a person would say them."""

import math

from linkcast.data import Clock

_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    if math.isnan(share):
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def rounded(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def window_text(clock: Clock, start: int, end: int) -> str:
    """The window `(start, end]`."""
    after, until = clock.format_instant(start), clock.format_instant(end)
    return f"the {_length(clock, start, end)} after {after}, up to and including {until}"


def _length(clock: Clock, start: int, end: int) -> str:
    if not clock.day:
        return "times"
    for unit in (clock.duration("1mo"), clock.day):
        if clock.after(start, unit, steps := clock.steps_between(start, end, unit)) == end:
            return clock.format_duration(steps * unit)
    return clock.format_duration(end - start)


def pair_facts(count: int, age: float, clock: Clock) -> str:
    """`age` runs from the last link to the window's start: seconds, or an undated log's unit."""
    if not count:
        return "never linked before"
    when = _ago(age, clock)
    return f"linked once, {when}" if count == 1 else f"linked {count:,} times, last {when}"


def _ago(age: float, clock: Clock) -> str:
    if not clock.dated:
        return f"{age:,.10g} time unit{'' if age == 1 else 's'} ago" if age else "just now"
    for unit, seconds in _SPANS[:1] if clock.whole_days else _SPANS:
        # A day across a clock change is an hour short.
        if amount := round(age / seconds) if clock.whole_days else int(age // seconds):
            return f"{counted(amount, unit)} ago"
    return "today" if clock.whole_days else "just now"
