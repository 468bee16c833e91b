"""What the history strictly before a query says about a node and about a pair.

Kernels write a positive number for each column, which is 1 where nothing is known, and the
columns' logarithms are returned. So a cold node or pair is a row of zeros.
"""

import math

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel
from linkcast.history.history import History
from linkcast.history.index import DAY, NOVEL, WEEK, WEIGHT, Index, pair_arcs, slowest_rate
from linkcast.history.occasions import recall_co_recipients, recall_occasions
from linkcast.history.tally import CHANNELS, Tally, clear, reached
from linkcast.history.timelines import SCALES, Timelines, arcs_before, decay
from linkcast.history.transitions import follow_transitions
from linkcast.history.walks import walk

_ACTIVITY = (*(f"decayed{scale}" for scale in range(SCALES)), "count", "last", "second_last")
_HABITS = ("partners", "novelty", "weight", "hour_fit", "weekday_fit")
_TIMELINE = _ACTIVITY + _HABITS

NODE_EVIDENCE = (*(f"{way}_{name}" for way in ("out", "in") for name in _TIMELINE), "first")
PAIR_EVIDENCE = (
    *(f"src_{name}" for name in NODE_EVIDENCE),
    *(f"dst_{name}" for name in NODE_EVIDENCE),
    *(f"pair_{name}" for name in _TIMELINE),
    *(f"reverse_{name}" for name in _ACTIVITY),
    "pair_first",
    "is_answer",
    "is_loop",
    *CHANNELS,
)

_NODE, _LINE, _ACTIVE, _CHANNELS = map(len, (NODE_EVIDENCE, _TIMELINE, _ACTIVITY, CHANNELS))
_COUNT_RESOLUTION = 20
_MASS_RESOLUTION = 1e4
_TIME_RESOLUTION = 1e-8
_RECENT = 8
_YES = 50
_TO_ORDER_ONE = np.float32(0.25)


def node_evidence(history: History, nodes: Ints, times: Ints | int) -> Floats:
    """`[nodes, len(NODE_EVIDENCE)]`"""
    nodes = as_nodes(nodes)
    times = as_longs(np.broadcast_to(times, len(nodes)))
    limits, out = history.index.limits(times), np.empty((len(nodes), _NODE), np.float32)

    def work(rows: slice) -> None:
        _describe_nodes(history.index, nodes[rows], times[rows], limits[rows], out[rows])
        _take_logarithms(out[rows])

    in_parallel(work, len(nodes), grain=2048)
    return out


def pair_evidence(history: History, src: Ints, times: Ints, offsets: Ints, dst: Ints) -> Floats:
    """`[pairs, len(PAIR_EVIDENCE)]`, for the ragged queries that `Queries` describes."""
    index, src, dst = history.index, as_nodes(src), as_nodes(dst)
    times, offsets = as_longs(times), as_longs(offsets)
    limits, out = index.limits(times), np.empty((len(dst), len(PAIR_EVIDENCE)), np.float32)

    def work(rows: slice) -> None:
        bounds = offsets[rows.start : rows.stop + 1]
        tally = Tally.empty(history.node_count, index.scales.beam)
        _describe_pairs(index, src[rows], times[rows], limits[rows], bounds, dst, tally, out)
        _take_logarithms(out[bounds[0] : bounds[-1]])

    in_parallel(work, len(src))
    return out


def _take_logarithms(rows: Floats) -> None:
    np.log(rows, out=rows)
    rows *= _TO_ORDER_ONE


@kernel
def explore(index: Index, src: int, time: int, limit: int, tally: Tally) -> None:
    """Fills every channel of the tally for one query."""
    clear(tally)
    follow_transitions(index, src, time, limit, tally)
    walk(index, src, limit, tally)
    recall_occasions(index, src, limit, tally)
    recall_co_recipients(index, src, limit, tally)


@kernel
def _describe_pairs(
    index: Index, src: Ints, times: Ints, limits: Ints, offsets: Ints, dst: Ints,
    tally: Tally, out: Floats,
) -> None:  # fmt: skip
    for q in range(len(src)):
        if offsets[q] == offsets[q + 1]:
            continue
        now, limit, first = _moment(index, times[q]), limits[q], out[offsets[q]]
        explore(index, src[q], times[q], limit, tally)
        _describe_node(index, src[q], now, limit, first)
        for pair in range(offsets[q], offsets[q + 1]):
            row = out[pair]
            for column in range(_NODE):
                row[column] = first[column]
            _describe_node(index, dst[pair], now, limit, row[_NODE:])
            _describe_link(index, src[q], dst[pair], now, limit, row[2 * _NODE :])
            mass = reached(tally, dst[pair])
            for channel in range(_CHANNELS):
                row[channel - _CHANNELS] = 1 + _MASS_RESOLUTION * mass[channel]


@kernel
def _describe_nodes(index: Index, nodes: Ints, times: Ints, limits: Ints, out: Floats) -> None:
    for q in range(len(nodes)):
        _describe_node(index, nodes[q], _moment(index, times[q]), limits[q], out[q])


Moment = tuple[int, float, float, float, float]


@kernel
def _moment(index: Index, time: int) -> Moment:
    """A time, and where it lies on the circles of the day and the week."""
    days = time / index.scales.day if index.scales.day else 0.0
    hour, weekday = 2 * math.pi * (days % 1), 2 * math.pi * (days / 7 % 1)
    return time, math.cos(hour), math.sin(hour), math.cos(weekday), math.sin(weekday)


@kernel
def _describe_node(index: Index, node: int, now: Moment, limit: int, out: Floats) -> None:
    sent, received = arcs_before(index.by_src, node, limit), arcs_before(index.by_dst, node, limit)
    _activity(index, index.by_src, sent, now[0], out)
    _habits(index.by_src, sent, now, out[_ACTIVE:])
    _activity(index, index.by_dst, received, now[0], out[_LINE:])
    _habits(index.by_dst, received, now, out[_LINE + _ACTIVE :])
    first = min(sent[0] if len(sent) else limit, received[0] if len(received) else limit)
    out[2 * _LINE] = _recency(index, first, now[0]) if first < limit else 1


@kernel
def _describe_link(index: Index, src: int, dst: int, now: Moment, limit: int, out: Floats) -> None:
    arcs, reverse = pair_arcs(index, src, dst, limit), pair_arcs(index, dst, src, limit)
    _activity(index, index.by_pair, arcs, now[0], out)
    _habits(index.by_pair, arcs, now, out[_ACTIVE:])
    _activity(index, index.by_pair, reverse, now[0], out[_LINE:])
    out[_LINE + _ACTIVE] = _recency(index, arcs[0], now[0]) if len(arcs) else 1
    answers = len(reverse) and (not len(arcs) or index.time[reverse[-1]] > index.time[arcs[-1]])
    out[_LINE + _ACTIVE + 1] = _YES if answers else 1
    # Two cold ids both arrive as -1, so a node without a past can't be told to be itself.
    out[_LINE + _ACTIVE + 2] = _YES if src == dst and _has_past(index, src, limit) else 1


@kernel
def _has_past(index: Index, node: int, limit: int) -> bool:
    return (
        len(arcs_before(index.by_src, node, limit)) + len(arcs_before(index.by_dst, node, limit))
        > 0
    )


@kernel
def _activity(index: Index, lines: Timelines, arcs: Ints, time: int, out: Floats) -> None:
    out[:_ACTIVE] = 1
    if not len(arcs):
        return
    decay(lines.sums[arcs[-1]], (time - index.time[arcs[-1]]) * slowest_rate(index.scales), out)
    for scale in range(SCALES):
        out[scale] = 1 + _COUNT_RESOLUTION * out[scale]
    out[SCALES] = 1 + _COUNT_RESOLUTION * len(arcs)
    out[SCALES + 1] = _recency(index, arcs[-1], time)
    if len(arcs) > 1:
        out[SCALES + 2] = _recency(index, arcs[-2], time)


@kernel
def _habits(lines: Timelines, arcs: Ints, now: Moment, out: Floats) -> None:
    out[: _LINE - _ACTIVE] = 1
    if not len(arcs):
        return
    sums, count = lines.sums[arcs[-1]], len(arcs)
    earlier = lines.sums[arcs[-1 - _RECENT], NOVEL] if count > _RECENT else np.float32(0)
    weight = sums[WEIGHT] / (count + 1)
    out[0] = 1 + _COUNT_RESOLUTION * sums[NOVEL]
    out[1] = 1 + _COUNT_RESOLUTION * (sums[NOVEL] - earlier) / min(count, _RECENT)
    out[2] = (1 + weight) ** 2 if weight > 0 else (1 - weight) ** -2
    if len(sums) > DAY:
        out[3] = (1 + (sums[DAY] * now[1] + sums[DAY + 1] * now[2]) / (1.1 * count + 2)) ** 2
        out[4] = (1 + (sums[WEEK] * now[3] + sums[WEEK + 1] * now[4]) / (1.1 * count + 2)) ** 2


@kernel
def _recency(index: Index, arc: int, time: int) -> float:
    """Falls from `1 / _TIME_RESOLUTION` just after the arc toward 1, which means never."""
    return 1 + 4 / ((time - index.time[arc]) / index.scales.span + _TIME_RESOLUTION)
