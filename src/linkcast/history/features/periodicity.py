"""Periodicity of a node or a pair: its gaps, when it is next due, and its seasonal lags."""

import math
from typing import NamedTuple

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import kernel, subroutine
from linkcast.history.features.baskets import basket_start
from linkcast.history.index import Index, pair_arcs
from linkcast.history.timelines import arcs_before

RECENT_WINDOWS, SEASONS = 4, 4
CYCLES = ("day", "week", "month")
PERIODICITY = (
    *("gap", "last_gap", "regularity", "overdue", "due_in", "is_due", "basket_size"),
    *("baskets", "recent_baskets"),
    *(f"lag{lag + 1}" for lag in range(RECENT_WINDOWS)),
    *(f"same_part_of_{cycle}" for cycle in CYCLES),
)

_GAPS, _BASKETS, _RECENT_HORIZONS = 4, 24, 3
_LAGS = PERIODICITY.index("lag1")


class Frame(NamedTuple):
    """The coming window, and earlier ones like it."""

    limit: int
    now: int
    """The time of the last event."""
    start: int
    length: int
    lags: Ints
    """`[windows, 2]`, in arcs: the recent windows, then `SEASONS` for each of the `CYCLES`."""


@kernel
def time_nodes(index: Index, frame: Frame, nodes: Ints, out: Floats) -> None:
    for i in range(len(nodes)):
        _describe(index, frame, arcs_before(index.by_src, nodes[i], frame.limit), out[i])


@kernel
def time_pairs(index: Index, frame: Frame, src: Ints, dst: Ints, out: Floats) -> None:
    for i in range(len(src)):
        _describe(index, frame, pair_arcs(index, src[i], dst[i], frame.limit), out[i])


@subroutine
def _describe(index: Index, frame: Frame, arcs: Ints, out: Floats) -> None:
    out[:] = 0
    if not len(arcs):
        return
    _gaps(index, frame, arcs, out)
    _baskets(index, frame, arcs, out)
    for window in range(len(frame.lags)):
        first, stop = frame.lags[window]
        if first < stop and arcs[-1] >= first and arcs[_first_from(arcs, first)] < stop:
            if window < RECENT_WINDOWS:
                out[_LAGS + window] = 1
            else:
                out[_LAGS + RECENT_WINDOWS + (window - RECENT_WINDOWS) // SEASONS] += 1 / SEASONS


@subroutine
def _gaps(index: Index, frame: Frame, arcs: Ints, out: Floats) -> None:
    last = time = index.time[arcs[-1]]
    at, gaps, shortest, longest, latest = len(arcs) - 1, 0, math.inf, 0.0, 0.0
    while gaps < _GAPS:
        at = basket_start(index, arcs, at) - 1
        if at < 0:
            break
        gap = float(time - index.time[arcs[at]])
        shortest, longest, latest = min(shortest, gap), max(longest, gap), latest or gap
        time, gaps = index.time[arcs[at]], gaps + 1
    out[6] = math.log((len(arcs) - 1 - at) / min(gaps + 1, _GAPS)) / 2
    if not gaps:
        return
    gap, since = (last - time) / gaps, float(frame.start - last)
    wait = (gap * (math.floor(since / gap + 1e-9) + 1) - since) / frame.length
    out[0], out[1] = (
        math.log1p(8 * frame.length / gap) / 4,
        math.log1p(8 * frame.length / latest) / 4,
    )
    out[2] = (shortest / longest) ** 2 * (gaps - 1) / (_GAPS - 1)
    out[3] = math.log1p((frame.now - last) / gap) / 4
    out[4] = math.log1p(8 / (wait + 0.05)) / 4
    # Months differ in length, so what is due a little after the window may yet fall within it.
    out[5] = min(max(1 - (wait - 1) * 8, 0), 1) * out[2]


@subroutine
def _baskets(index: Index, frame: Frame, arcs: Ints, out: Floats) -> None:
    """Beyond the latest few, their number is estimated from their size."""
    at, baskets, recent = len(arcs), 0, 0.0
    while at and baskets < _BASKETS:
        at, baskets = basket_start(index, arcs, at - 1), baskets + 1
        recent += (
            1 / (1 + (frame.now - index.time[arcs[at]]) / frame.length / _RECENT_HORIZONS) ** 2
        )
    out[7], out[8] = (
        math.log1p(baskets * len(arcs) / (len(arcs) - at)) / 2,
        math.log1p(4 * recent) / 2,
    )


@subroutine
def _first_from(arcs: Ints, arc: int) -> int:
    low, high = 0, len(arcs)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if arcs[middle] < arc else (low, middle)
    return low
