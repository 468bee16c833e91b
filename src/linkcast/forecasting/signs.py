"""What a log's latest pace and its calendar say about how busy the coming window will be."""

import math

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history import History

SIGNS = ("pace", "season", "last_season", "surge")

_CALM = 2
"""Events added to both sides of a ratio of counts."""
_CYCLES, _DOUBTED_CYCLES = 12, 0.5
_USUAL_HORIZONS = 4


def signs(history: History, time: int, horizon: int) -> Floats:
    """`[len(SIGNS)]`, for the window that opens at `time`. Each is 0 on an even log.

    The last window's season and surge matter because the evidence has just counted its events.
    """
    half = horizon // 2
    coming, last, last_half = (
        _season(history, time, start, length)
        for start, length in ((time, horizon), (time - horizon, horizon), (time - half, half))
    )
    pace = _pace(history, time, horizon)
    if horizon < _cycle(history, time):
        pace -= last_half - last
    return np.array([pace, coming, last, _surge(history, time, horizon)])


def _pace(history: History, time: int, horizon: int) -> float:
    """The logarithm of how much busier the last half horizon was than a whole one.

    The whole one ends with the last event, or else a long silence would look like an even pace.
    """
    half = horizon // 2
    middle, end = _counts_through(history, np.array([time - half, time]))
    start = history.count_before(history.time[max(end - 1, 0)] - horizon + 1)
    return math.log((end - middle + _CALM) / ((end - start) * half / horizon + _CALM))


def _surge(history: History, time: int, horizon: int) -> float:
    """From -1 to 1: how much busier the last horizon was than the few before it.

    Such a surprise raises both the evidence and that window's level, and must not count twice.
    """
    earlier = min(_USUAL_HORIZONS * horizon, time - horizon - int(history.time[0]) + 1)
    if 2 * earlier < horizon:
        return 0.0
    start, middle, end = _counts_through(history, time - np.array([horizon + earlier, horizon, 0]))
    usual = (middle - start) * (horizon / earlier)
    return math.tanh(math.log((end - middle + _CALM) / (usual + _CALM)))


def _cycle(history: History, now: int) -> int:
    """A week, or a day until there are two weeks. 0 where time has no calendar."""
    day = history.schema.clock.day or 0
    return 7 * day if now - int(history.time[0]) >= 14 * day else day


def _season(history: History, now: int, start: int, length: int) -> float:
    """The logarithm of how much busier than its whole cycle this part of it has usually been."""
    cycle = _cycle(history, now)
    if length >= cycle:
        return 0.0
    ends = start + length - cycle * np.arange(1, _CYCLES + 1)
    ends = ends[ends - cycle >= history.time[0]]
    whole, part, through = _counts_through(history, ends - np.array([[cycle], [length], [0]]))
    ratios = (through - part + _CALM) / ((through - whole) * (length / cycle) + _CALM)
    return float(np.log(ratios).sum() / (len(ratios) + _DOUBTED_CYCLES))


def _counts_through(history: History, times: Ints) -> Ints:
    return history.count_before(times + 1)
