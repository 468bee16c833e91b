"""Item-based collaborative filtering: scores for the nodes that a source has not linked with.

Co-occurrence counts become cosines, over one hop and over two. Most scores are then divided by the
source's best, since a count that stands out for one source is ordinary for another.
"""

import math

import numpy as np

from linkcast.arrays import Floats
from linkcast.history.compiled import subroutine
from linkcast.history.features.baskets import basket_start, basket_stop, evenly_spaced
from linkcast.history.features.cooccurrence import EARLIER, FOLLOWS, LATER, TOGETHER
from linkcast.history.features.tally import (
    RELATIVE_CHANNELS,
    RESOLUTION,
    Tally,
    channel,
    reach,
    select_best,
)
from linkcast.history.features.walks import SENT_RANK
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before

MOST_PIVOTS = 32
"""The second hop goes on from at most this many of the most similar nodes."""

_COSINE, _TWO_HOP_COSINE = channel("cosine"), channel("two_hop_cosine")
_RELATIVE, _RELATIVES = channel(RELATIVE_CHANNELS[0]), len(RELATIVE_CHANNELS)
_LAST, _FAST, _SLOW = range(3)
_VISITS, _STEPS = 10, 4
_FEWEST_PIVOTS, _PIVOT_EVENTS = 4, 16_000_000


@subroutine
def tally_similarity(index: Index, src: int, limit: int, tally: Tally) -> None:
    """Fills the `SIMILARITY_CHANNELS`, from a tally of co-occurrence."""
    for row in range(1, tally.size[0]):
        tally.priority[row] = _association(tally.mass[row], _FAST)
        if tally.priority[row]:
            tally.priority[row] *= _norm(index, tally.nodes[row], limit)
    # A long log's counts are dense enough without many pivots, and each is a cache miss there.
    pivots = min(max(_PIVOT_EVENTS // (limit + 1), _FEWEST_PIVOTS), MOST_PIVOTS)
    for row in tally.best[: select_best(tally, pivots)]:
        _hop(index, tally.nodes[row], tally.priority[row], limit, tally)
    _score_new_pairs(index, src, limit, tally)


@subroutine
def _score_new_pairs(index: Index, src: int, limit: int, tally: Tally) -> None:
    """A relative score is divided by `RESOLUTION` too, so its feature is log(1 + share)."""
    peaks = tally.mass[-1, _RELATIVE : _RELATIVE + _RELATIVES]  # A row that no node has.
    peaks[:] = 1e-12
    for row in range(1, tally.size[0]):
        mass, node = tally.mass[row], tally.nodes[row]
        if mass[SENT_RANK] or node == src:
            mass[_TWO_HOP_COSINE] = 0
        elif mass[_TWO_HOP_COSINE] or _association(mass, _SLOW):
            _fill_scores(mass, _norm(index, node, limit))
            for column in range(_RELATIVES):
                peaks[column] = max(peaks[column], mass[_RELATIVE + column])
    for column in range(_RELATIVES):
        peaks[column] = 1 / (RESOLUTION * peaks[column])
    for row in range(1, tally.size[0]):
        for column in range(_RELATIVES):
            tally.mass[row, _RELATIVE + column] *= peaks[column]


@subroutine
def _fill_scores(mass: Floats, norm: np.floating) -> None:
    """The two cosines, and the `RELATIVE_CHANNELS` in their order, not yet divided."""
    mass[_COSINE] = norm * _association(mass, _FAST)
    mass[_TWO_HOP_COSINE] *= norm
    mass[_RELATIVE] = mass[FOLLOWS + _FAST]
    mass[_RELATIVE + 1] = _association(mass, _LAST)
    mass[_RELATIVE + 2] = _association(mass, _FAST)
    mass[_RELATIVE + 3] = mass[_COSINE]
    mass[_RELATIVE + 4] = norm * _association(mass, _SLOW)
    mass[_RELATIVE + 5] = mass[_TWO_HOP_COSINE]


@subroutine
def _association(mass: Floats, profile: int) -> np.floating:
    """The co-occurrence counts as one, in which what came next counts most."""
    nearby = 0.5 * mass[TOGETHER + profile] + 0.35 * mass[LATER + profile]
    return np.float32(mass[FOLLOWS + profile] + nearby + 0.2 * mass[EARLIER + profile])


@subroutine
def _norm(index: Index, node: int, limit: int) -> np.floating:
    return np.float32(1 / math.sqrt(len(arcs_before(index.by_dst, node, limit)) + 1))


@subroutine
def _hop(index: Index, pivot: int, cosine: float, limit: int, tally: Tally) -> None:
    """Passes the pivot's cosine on to what its latest visitors took just before and after it."""
    visits = arcs_before(index.by_dst, pivot, limit)
    weight = cosine * math.sqrt(len(visits)) / min(len(visits), _VISITS)
    for visit in visits[-_VISITS:]:
        arcs = arcs_before(index.by_src, index.src[visit], limit)
        at = len(arcs_before(index.by_src, index.src[visit], visit))
        start = basket_start(index, arcs, max(at - _STEPS, 0))
        stop = basket_stop(index, arcs, min(at + _STEPS, len(arcs) - 1))
        taken = min(stop - start, 2 * _STEPS + 1)
        for i in range(taken):
            arc = arcs[evenly_spaced(start, stop, i, taken, visit)]
            if arc != visit:
                reach(tally, index.dst[arc])[_TWO_HOP_COSINE] += weight
