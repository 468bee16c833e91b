"""Each event's p-value, from whom its source chose and from how unusual it was for it to act."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.surprises.anomaly import AnomalyScorer
from linkcast.forecasting.surprises.conformal import rolling_p_values, tail_probability
from linkcast.forecasting.surprises.timing import Timing, timing
from linkcast.history import History
from linkcast.history.hashing import hash_rows
from linkcast.memo import Memo

ASPECTS = ("destination", "silence", "hour", "weekday", "burst")
FEWEST_EVENTS = 40

_REFERENCE, _LARGEST_CLUSTER = 2000, 10
"""The reference holds this many of the sources' moments, each of at most that many events."""
_HELD_OUT, _MOST_HELD_OUT = 2, 0.25
"""In references, and as a share of the history."""
_FINE_STEPS = 30
"""With fewer steps in a span, events at one time are likelier apart than one act."""
_BOTH_AT_RANDOM = 0.05
"""The odds of an anomaly's having a random source as well as a random destination."""
_LEVEL, _ACTING_LEVEL, _ACTING_SLOPE = 0.01, 0.002, 2.0
"""Acting that is rarer than `_ACTING_LEVEL` is worth a destination that is rarer than `_LEVEL`.
Milder oddities of timing are common and say little, so their weight falls faster."""


class Judged(NamedTuple):
    """One value for each event."""

    p_value: Floats
    aspect: Ints
    """Which of the `ASPECTS` was the most unusual."""
    actor: Ints
    """The source, or of an undirected event the end that was the more unusual."""
    timing: Timing
    """The actor's."""


@dataclass(frozen=True)
class Judge:
    """`history` holds the new events too. Its first `known` come before all of those."""

    history: History
    known: int
    span: int
    """In which a burst is counted."""
    step: int
    """The grid that the log's times lie on."""
    seed: int
    scorers: Memo

    def __call__(self, src: Ints, dst: Ints, time: Ints) -> Judged:
        """For events that `history` has after the first `known`, in any order."""
        history, start = self.history, self._held_out_from
        rows = slice(start, None)
        pair = np.stack([history.src[rows], history.dst[rows]])
        ends, times = [pair, pair[::-1]][: 1 + history.symmetric], history.time[rows]
        coarse = self.span < _FINE_STEPS * self.step
        timings = [timing(history, one, times, self.span, coarse) for one, _ in ends]
        evidence = self._evidence(ends, times, timings)
        end, aspect = np.divmod(evidence.reshape(-1, len(times)).argmax(axis=0), len(ASPECTS))
        each = np.arange(len(times))
        actor, first = np.stack(ends)[end, 0, each], self.known - start
        p_value = rolling_p_values(
            evidence.max(axis=(0, 1)), actor, times, first, self._reference, self._cluster
        )
        asked = _rows_of(history, self.known, src, dst, time) - start
        own = Timing(*np.stack(timings)[end, :, each][asked].T)
        return Judged(p_value[asked - first], aspect[asked], actor[asked], own)

    def _evidence(self, ends: list[Ints], time: Ints, timings: list[Timing]) -> Floats:
        """`[ends, ASPECTS, events]`, on one scale: -log of a share of the held-out events."""
        history, start = self.history, self._held_out_from
        key = history.fingerprint(start), history.index.scales, self.seed
        scorer = self.scorers.make(key, lambda: AnomalyScorer.fit(history, start, self.seed))
        scores = np.empty((len(ends), len(ASPECTS), len(time)))
        for own, (src, dst), past in zip(scores, ends, timings, strict=True):
            chosen, acted = scorer.score(history, src, dst, time)
            if history.symmetric:  # Both ends are a choice.
                chosen += acted
            else:
                chosen += np.logaddexp(0, acted + np.log(_BOTH_AT_RANDOM))
            burst = past.burst_score(float(np.median(past.record[: self.known - start])))
            own[:] = chosen, acted, past.hour_score(), past.weekday_score(), burst
        scores[:, 0] = scores[:, 0].mean(axis=0)
        for aspect in scores.swapaxes(0, 1):
            held_out = aspect[:, : self.known - start].ravel()
            aspect[:] = -np.log(tail_probability(held_out, aspect))
        # A session at an odd time is one surprise, and not as many as it has events.
        scores[:, 1:] -= np.log1p([past.recent for past in timings])[:, None]
        if history.schema.has_destinations:
            level = _ACTING_LEVEL / scores[:, 1:, 0].size
            scores[:, 1:] = _ACTING_SLOPE * (scores[:, 1:] + np.log(level)) - np.log(_LEVEL)
        else:
            scores[:, 0] = -np.inf
        return scores

    @cached_property
    def _cluster(self) -> float:
        """How many events a source usually has at one time."""
        rows = slice(max(self.known - _REFERENCE * _LARGEST_CLUSTER, 0), self.known)
        src, time = self.history.src[rows], self.history.time[rows]
        return len(src) / (1 + np.count_nonzero(np.diff(src) | np.diff(time)))

    @property
    def _reference(self) -> int:
        return int(_REFERENCE * min(self._cluster, _LARGEST_CLUSTER))

    @cached_property
    def _held_out_from(self) -> int:
        """The scorer learns from the events before. It moves in steps, to outlast small updates."""
        latest = self.known - int(min(_HELD_OUT * self._reference, _MOST_HELD_OUT * self.known))
        return latest - latest % min(1 << (latest.bit_length() - 4), 1024)


def _rows_of(history: History, first: int, src: Ints, dst: Ints, time: Ints) -> Ints:
    """For each event, a row of `history` from `first` on that has its ends and its time."""
    if history.symmetric:
        flip = history.vocabulary.hashes[src] > history.vocabulary.hashes[dst]
        src, dst = np.where(flip, [dst, src], [src, dst])
    held = hash_rows(history.src[first:], history.dst[first:], history.time[first:])
    order = np.argsort(held)
    return first + order[held[order].searchsorted(hash_rows(src, dst, time))]
