"""How well scores put true links first. A tie is never a win. Undefined measures are NaN."""

import math

import numpy as np

from linkcast.arrays import Bools, Floats, Ints


def middle_ranks(positive: Floats, negatives: Floats, valid: Bools | None = None) -> Floats:
    """`[q]`: the rank, from 1, of `positive[q]` among the `valid` ones of `negatives[q, k]`.

    A tie gets the middle of the ranks that it spans. NaN loses to everything.
    """
    own = positive[:, None]
    counted = True if valid is None else valid
    not_below = np.sum(~(negatives < own), axis=1, where=counted)
    tied = np.sum(negatives == own, axis=1, where=counted)
    return 1 + not_below - tied / 2


def mean_reciprocal_rank(ranks: Floats) -> float:
    return mean(1 / ranks)


def hits_at_k(ranks: Floats, k: int) -> float:
    return mean(ranks <= k)


def recall_at_k(hits: Ints, true_links: Ints, k: int) -> float:
    """Each source's hits over `min(k, true links)`, averaged over the sources that have a link."""
    active = true_links > 0
    return mean(hits[active] / np.minimum(true_links[active], k))


def average_precision(positives: Floats, negatives: Floats) -> float:
    """The mean, over the positives, of the precision among all that score at least as high."""
    positives, negatives = _sorted_scores(positives, negatives)
    true = len(positives) - np.searchsorted(positives, positives)
    false = negatives.size - np.searchsorted(negatives, positives)
    return mean(true / (true + false))


def roc_auc(positives: Floats, negatives: Floats) -> float:
    """The chance that a positive outscores a negative, a tie counting as half."""
    if not negatives.size:
        return math.nan
    positives, negatives = _sorted_scores(positives, negatives)
    below = np.searchsorted(negatives, positives, "left")
    not_above = np.searchsorted(negatives, positives, "right")
    return mean(below + not_above) / (2 * len(negatives))


def _sorted_scores(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """As in `middle_ranks`, a NaN on either side counts against the positive."""
    largest = np.finfo(np.float64).max
    sides = ((positives, -np.inf), (negatives, np.inf))
    scores = (np.where(np.isnan(x), nan, np.float64(x).clip(-largest, largest)) for x, nan in sides)
    first, second = (np.sort(side, axis=None) for side in scores)
    return first, second


def mean(values: Floats | Ints | Bools) -> float:
    return float(values.mean(dtype=np.float64)) if values.size else math.nan
