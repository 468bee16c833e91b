"""Each reason's contribution to a pair's log-odds: asymmetric Shapley values over two orders.

Starting from two nodes without a past, the reasons are shown to the model one by one, and each is
credited with the change that it makes. The changes add up to the whole, whatever the model.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.explanation import ablation
from linkcast.forecasting.explanation.ablation import (
    ATTRIBUTES,
    COOCCURRENCE,
    DESTINATION,
    EDGE_FEATURES,
    HISTORY,
    NEIGHBORS,
    SCORE,
    SOURCE,
    TIMING,
)
from linkcast.forecasting.prediction import PAIRS_PER_CHUNK, Prediction
from linkcast.history.compiled import map_in_parallel

OBSERVED = "already observed"

_ORDERS = (
    (SOURCE, DESTINATION, HISTORY, TIMING, COOCCURRENCE, NEIGHBORS, ATTRIBUTES),
    (DESTINATION, SOURCE, HISTORY, TIMING, ATTRIBUTES, NEIGHBORS, COOCCURRENCE),
)
"""Direct facts come before those that they imply: a pair that has linked also shares partners.
The reasons of one tier, which overlap, come once in each order."""
_LAST = (EDGE_FEATURES, SCORE)
_MIRRORED = {SOURCE: DESTINATION, DESTINATION: SOURCE}


class Attribution(NamedTuple):
    base: float
    """The log-odds of two nodes without a past."""
    contributions: pd.DataFrame
    """`[pairs, reasons]`"""


def attribution(prediction: Prediction, src: Ints, dst: Ints) -> Attribution:
    prediction.calibrated()
    reasons = ablation.reasons_of(prediction)
    orders = [[reason for reason in (*order, *_LAST) if reason in reasons] for order in _ORDERS]
    paths = [[frozenset(order[:stop]) for stop in range(len(order) + 1)] for order in orders]
    subsets = list(dict.fromkeys(subset for path in paths for subset in path))
    log_odds = dict(zip(subsets, _log_odds(prediction, src, dst, subsets), strict=True))
    credit = {reason: np.zeros(len(src)) for reason in reasons}
    for order, path in zip(orders, paths, strict=True):
        for reason, (before, after) in zip(order, pairwise(path), strict=True):
            credit[reason] += (log_odds[after] - log_odds[before]) / len(orders)
    if prediction.window.labels.finds_missing:
        credit[OBSERVED] = np.where(prediction.is_settled(src, dst), np.inf, 0)
    cold = np.full(1, ablation.COLD, np.int32)
    return Attribution(float(logit(prediction.estimate(cold, cold).value[0])), pd.DataFrame(credit))


def _log_odds(
    prediction: Prediction, src: Ints, dst: Ints, subsets: Sequence[frozenset[str]]
) -> Floats:
    """As in `Prediction.estimate`, an undirected pair gets the mean over its two orientations."""
    probability = _one_way(prediction, src, dst, subsets)
    if prediction.history.symmetric:
        mirrored = [frozenset(_MIRRORED.get(x, x) for x in subset) for subset in subsets]
        probability = (probability + _one_way(prediction, dst, src, mirrored)) / 2
    return logit(probability)


def _one_way(
    prediction: Prediction, src: Ints, dst: Ints, subsets: Sequence[frozenset[str]]
) -> Floats:
    order = np.argsort(src, kind="stable")
    chunks = [order[at : at + PAIRS_PER_CHUNK] for at in range(0, len(src), PAIRS_PER_CHUNK)]
    parts = map_in_parallel(
        lambda rows: ablation.ablated(prediction.estimator, src[rows], dst[rows], subsets), chunks
    )
    return np.hstack([np.zeros((len(subsets), 0)), *parts])[:, np.argsort(order)]
