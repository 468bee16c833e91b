"""Ranking metrics, in which a tie is never a win. An undefined one is NaN."""

import math

import numpy as np

from linkcast.arrays import Bools, Floats, Ints


def middle_ranks(positive: Floats, negatives: Floats, valid: Bools | None = None) -> Floats:
    """The rank of each positive among its negatives, from 1. A tie gets the middle rank.

    Args:
        positive: `[queries]`, the true destinations' scores.
        negatives: `[queries, k]`, the other candidates' scores. A NaN on either side counts against
            the positive.
        valid: `[queries, k]`, which negatives count. By default all do.
    """
    own, negatives = np.asarray(positive)[:, None], np.asarray(negatives)
    counted = True if valid is None else valid
    not_below = np.sum(~(negatives < own), axis=1, where=counted)
    tied = np.sum(negatives == own, axis=1, where=counted)
    return 1 + not_below - tied / 2


def mean_reciprocal_rank(ranks: Floats) -> float:
    """MRR: the mean of 1 / rank, for ranks as `middle_ranks` gives them."""
    return mean(1 / np.asarray(ranks))


def hits_at_k(ranks: Floats, k: int) -> float:
    """The share of ranks that are at most `k`."""
    return mean(np.asarray(ranks) <= k)


def recall_at_k(hits: Ints, true_links: Ints, k: int) -> float:
    """Recall@k: a source's hits over `min(k, true links)`, averaged over those with a link."""
    active = true_links > 0
    return mean(hits[active] / np.minimum(true_links[active], k))


def average_precision(positives: Floats, negatives: Floats) -> float:
    """AP: the mean over positives of the precision among all scores at least as high.

    Args:
        positives: The scores of true links.
        negatives: The scores of non-links, in any shape.
    """
    positives, negatives = _sorted_scores(positives, negatives)
    true = len(positives) - np.searchsorted(positives, positives)
    false = negatives.size - np.searchsorted(negatives, positives)
    return mean(true / (true + false))


def roc_auc(positives: Floats, negatives: Floats) -> float:
    """AUC: the chance that a positive outscores a negative, a tie counting as half.

    Args:
        positives: The scores of true links.
        negatives: The scores of non-links, in any shape.
    """
    if not np.size(negatives):
        return math.nan
    positives, negatives = _sorted_scores(positives, negatives)
    below = np.searchsorted(negatives, positives, "left")
    not_above = np.searchsorted(negatives, positives, "right")
    return mean(below + not_above) / (2 * len(negatives))


def _sorted_scores(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """Both sides' scores, flat and sorted. A NaN on either side counts against the positive."""
    largest = np.finfo(np.float64).max
    sides = ((positives, -np.inf), (negatives, np.inf))
    scores = (np.where(np.isnan(x), nan, np.float64(x).clip(-largest, largest)) for x, nan in sides)
    first, second = (np.sort(side, axis=None) for side in scores)
    return first, second


def mean(values: Floats | Ints | Bools) -> float:
    return float(values.mean(dtype=np.float64)) if values.size else math.nan
