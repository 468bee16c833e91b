"""Conformal p-values on a stream: each score's rank among the latest scores before it."""

import numpy as np
from scipy.special import xlogy

from linkcast.arrays import Bools, Floats, Ints

_LEAST_P = 1e-12
_TAIL, _LEAST_TAIL_SCALE = 20, 0.5
"""Past the largest score, the tail is exponential, as fitted to this many."""
_REFRESHES = 64
"""How often the reference is renewed while its own length passes."""
_CHANGE_LEVELS, _CHANGE_EVIDENCE = (0.9, 0.99), 8.0
"""A change is a shift in the share above one of these quantiles, by this many nats."""
_SHORTEST = np.array([1 / 16, 1 / 8, 1 / 4, 1 / 2])
_INCIDENT_TIMES = 8


def tail_probability(reference: Floats, scores: Floats) -> Floats:
    """The chance that one more draw like `reference` is at least each score."""
    values, copies = np.unique(reference, return_counts=True)
    survival = copies[::-1].cumsum()[::-1] / (len(reference) + 1)
    top = values.repeat(copies)[-_TAIL:]
    scale = max((top - top[0]).mean(), _LEAST_TAIL_SCALE)
    beyond = np.exp(-(scores - values[-1]).clip(0) / scale)
    return (np.interp(scores, values, survival, left=1) * beyond).clip(_LEAST_P)


def rolling_p_values(
    scores: Floats, source: Ints, time: Ints, first: int, length: int, cluster: float
) -> Floats:
    """For the rows from `first` on, each against at most `length` rows of earlier times.

    `cluster` is how many rows a source usually has at one time, which count as one observation.
    """
    step, earlier = max(length // _REFRESHES, 1), time.searchsorted(time[first:])
    ends = earlier - np.minimum(earlier % step, earlier // 8)
    stops, starts = np.unique(ends, return_index=True)
    found, companions = [], [_companions(scores[:first], source[:first])] * (_REFRESHES // 2)
    for stop, asked in zip(stops, np.split(scores[first:], starts[1:]), strict=False):
        rows = slice(max(stop - length, 0), stop)
        kept = ~_is_incident(scores[rows], source[rows], time[rows])
        reference = _since_change(scores[rows][kept], cluster)
        companions.append(_companions(scores[rows][kept], source[rows][kept]))
        p_value, run = tail_probability(reference, asked), np.mean(companions[-8 * _REFRESHES :])
        # High scores come in runs, and the reference never holds the run that is being judged.
        found.append(np.minimum(p_value * (1 + run / 2 / (len(reference) * p_value + 1)), 1))
    return np.concatenate([[], *found])


def _companions(scores: Floats, source: Ints) -> float:
    """How many others of the top 2% share the source of one of them, beyond chance."""
    _, code, sizes = np.unique(source, return_inverse=True, return_counts=True)
    tops = np.bincount(code[scores >= np.quantile(scores, 0.98)])
    by_chance = (tops.sum() - 1) * (sizes @ sizes) / len(source) ** 2
    return max(tops @ (tops - 1) / tops.sum() - by_chance, 0)


def _is_incident(scores: Floats, source: Ints, time: Ints) -> Bools:
    """The rows of a source that keeps taking most of the top 1%, and so would mask all others."""
    top = scores >= np.quantile(scores, 0.99)
    sources, counts = np.unique(source[top], return_counts=True)
    own = source == sources[counts.argmax()]
    dominates = 2 * counts.max() > top.sum() and own.mean() < 0.25
    return own & (dominates and len(set(time[own & top])) >= _INCIDENT_TIMES)


def _since_change(scores: Floats, cluster: float) -> Floats:
    """The latest scores alone, if a likelihood-ratio test finds their tail unlike the others'."""
    above = (scores[::-1] > np.quantile(scores, _CHANGE_LEVELS)[:, None]).cumsum(axis=1)
    size, every = len(scores), above[:, -1:]
    recent = np.ceil(size * _SHORTEST).astype(int)
    hits = above[:, recent - 1]
    gain = _fit(hits, recent) + _fit(every - hits, size - recent) - _fit(every, size)
    gain = gain.max(axis=0) / cluster
    return scores[-recent[gain.argmax()] :] if gain.max() > _CHANGE_EVIDENCE else scores


def _fit(hits: Ints, trials: Ints | int) -> Floats:
    """The binomial log-likelihood at its maximum."""
    share = hits / np.maximum(trials, 1)
    return xlogy(hits, share) + xlogy(trials - hits, 1 - share)
