"""Decayed counts and ages of the links of a node or a pair.

Kernels write a positive number for each column, which is 1 where nothing is known, and the
features are their logarithms. So a cold node or pair is a row of zeros.
"""

import math

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import kernel, subroutine
from linkcast.history.index import DAY, NOVEL, WEEK, WEIGHT, Index, pair_arcs, slowest_rate
from linkcast.history.timelines import SCALES, Timelines, arcs_before, decay

_ACTIVITY = (*(f"decayed{scale}" for scale in range(SCALES)), "count", "last", "second_last")
_TIMELINE = (*_ACTIVITY, "partners", "novelty", "weight", "hour_fit", "weekday_fit")

NODE_COUNTS = (*(f"{way}_{name}" for way in ("out", "in") for name in _TIMELINE), "first")
PAIR_COUNTS = (
    *(f"pair_{name}" for name in _TIMELINE),
    *(f"reverse_{name}" for name in _ACTIVITY),
    "pair_first",
    "is_answer",
    "is_loop",
)
COUNT_RESOLUTION = 20
LOG_SCALE = np.float32(0.25)
"""Brings the logarithms to order one."""

_LINE, _ACTIVE = len(_TIMELINE), len(_ACTIVITY)
_TIME_RESOLUTION = 1e-8
_RECENT = 8
_YES = 50


def take_logarithms(rows: Floats) -> Floats:
    """In place."""
    np.log(rows, out=rows)
    rows *= LOG_SCALE
    return rows


@kernel
def count_nodes(index: Index, nodes: Ints, times: Ints, limits: Ints, out: Floats) -> None:
    for q in range(len(nodes)):
        count_node(index, nodes[q], moment(index, times[q]), limits[q], out[q])


@kernel
def count_pairs(index: Index, src: Ints, dst: Ints, time: int, limit: int, out: Floats) -> None:
    now = moment(index, time)
    for i in range(len(src)):
        count_pair(index, src[i], dst[i], now, limit, out[i])


Moment = tuple[int, float, float, float, float]


@subroutine
def moment(index: Index, time: int) -> Moment:
    """A time, and where it lies on the circles of the day and the week."""
    days = time / index.scales.day if index.scales.day else 0.0
    hour, weekday = 2 * math.pi * (days % 1), 2 * math.pi * (days / 7 % 1)
    return time, math.cos(hour), math.sin(hour), math.cos(weekday), math.sin(weekday)


@subroutine
def count_node(index: Index, node: int, now: Moment, limit: int, out: Floats) -> None:
    sent, received = arcs_before(index.by_src, node, limit), arcs_before(index.by_dst, node, limit)
    _activity(index, index.by_src, sent, now[0], out)
    _variety(index.by_src, sent, now, out[_ACTIVE:])
    _activity(index, index.by_dst, received, now[0], out[_LINE:])
    _variety(index.by_dst, received, now, out[_LINE + _ACTIVE :])
    first = min(sent[0] if len(sent) else limit, received[0] if len(received) else limit)
    out[2 * _LINE] = _recency(index, first, now[0]) if first < limit else 1


@subroutine
def count_pair(index: Index, src: int, dst: int, now: Moment, limit: int, out: Floats) -> None:
    arcs, reverse = pair_arcs(index, src, dst, limit), pair_arcs(index, dst, src, limit)
    _activity(index, index.by_pair, arcs, now[0], out)
    _variety(index.by_pair, arcs, now, out[_ACTIVE:])
    _activity(index, index.by_pair, reverse, now[0], out[_LINE:])
    out[_LINE + _ACTIVE] = _recency(index, arcs[0], now[0]) if len(arcs) else 1
    answers = len(reverse) and (not len(arcs) or index.time[reverse[-1]] > index.time[arcs[-1]])
    out[_LINE + _ACTIVE + 1] = _YES if answers else 1
    # Two cold ids both arrive as -1, so a node without a past can't be told to be itself.
    out[_LINE + _ACTIVE + 2] = _YES if src == dst and _has_past(index, src, limit) else 1


@subroutine
def _has_past(index: Index, node: int, limit: int) -> bool:
    return (
        len(arcs_before(index.by_src, node, limit)) + len(arcs_before(index.by_dst, node, limit))
        > 0
    )


@subroutine
def _activity(index: Index, lines: Timelines, arcs: Ints, time: int, out: Floats) -> None:
    out[:_ACTIVE] = 1
    if not len(arcs):
        return
    decay(lines.sums[arcs[-1]], (time - index.time[arcs[-1]]) * slowest_rate(index.scales), out)
    for scale in range(SCALES):
        out[scale] = 1 + COUNT_RESOLUTION * out[scale]
    out[SCALES] = 1 + COUNT_RESOLUTION * len(arcs)
    out[SCALES + 1] = _recency(index, arcs[-1], time)
    if len(arcs) > 1:
        out[SCALES + 2] = _recency(index, arcs[-2], time)


@subroutine
def _variety(lines: Timelines, arcs: Ints, now: Moment, out: Floats) -> None:
    out[: _LINE - _ACTIVE] = 1
    if not len(arcs):
        return
    sums, count = lines.sums[arcs[-1]], len(arcs)
    earlier = lines.sums[arcs[-1 - _RECENT], NOVEL] if count > _RECENT else np.float32(0)
    weight = sums[WEIGHT] / (count + 1)
    out[0] = 1 + COUNT_RESOLUTION * sums[NOVEL]
    out[1] = 1 + COUNT_RESOLUTION * (sums[NOVEL] - earlier) / min(count, _RECENT)
    out[2] = (1 + weight) ** 2 if weight > 0 else (1 - weight) ** -2
    if len(sums) > DAY:
        out[3] = (1 + (sums[DAY] * now[1] + sums[DAY + 1] * now[2]) / (1.1 * count + 2)) ** 2
        out[4] = (1 + (sums[WEEK] * now[3] + sums[WEEK + 1] * now[4]) / (1.1 * count + 2)) ** 2


@subroutine
def _recency(index: Index, arc: int, time: int) -> float:
    """Falls from `1 / _TIME_RESOLUTION` just after the arc toward 1, which means never."""
    return 1 + 4 / ((time - index.time[arc]) / index.scales.span + _TIME_RESOLUTION)
