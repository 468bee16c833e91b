"""Reasons, which are groups of features, and a model's answers when it sees only some of them.

A hidden feature is 0, as it is for a node or a pair without a past.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.calibration import Stacked
from linkcast.forecasting.prediction import Prediction
from linkcast.forecasting.predictor import Estimator, Predictor
from linkcast.forecasting.window import Inputs, Window
from linkcast.history.features import tally
from linkcast.history.features.blocks import LOCAL, SHIPPED

SOURCE, DESTINATION = "source activity", "destination popularity"
HISTORY, TIMING = "pair history", "timing"
COOCCURRENCE, NEIGHBORS, ATTRIBUTES = "co-occurrence", "shared partners", "attributes"
EDGE_FEATURES, SCORE = "edge features", "model score"
COLD = -1

_OF_GROUP = {
    "source": SOURCE,
    "destination": DESTINATION,
    "pair": HISTORY,
    "periodicity": TIMING,
    "attributes": ATTRIBUTES,
    "similarity": COOCCURRENCE,
}
_OF_CHANNEL = {
    **dict.fromkeys(("sent_rank", "received_rank", "walk1", "fresh_walk1"), HISTORY),
    **dict.fromkeys(tally.BASKET_CHANNELS, HISTORY),
    **dict.fromkeys(tally.COOCCURRENCE_CHANNELS, COOCCURRENCE),
    **dict.fromkeys(("similar_to_partners", "partner_of_similar"), ATTRIBUTES),
    "co_recipient": NEIGHBORS,
    "just_active": DESTINATION,
}
_OF_FEATURE, _OF_LOCAL_FEATURE = (
    [
        _OF_GROUP.get(block.group) or _OF_CHANNEL.get(name, NEIGHBORS)
        for block in blocks
        for name in block.names
    ]
    for blocks in (SHIPPED, LOCAL)
)


def reasons_of(prediction: Prediction) -> list[str]:
    """Those that can move this model's answers on this log."""
    cutoff, estimator = prediction.window.cutoff, prediction.estimator
    if not isinstance(estimator, Predictor | Stacked):
        return [SCORE]
    optional = {
        ATTRIBUTES: cutoff.attributes.tokens,
        EDGE_FEATURES: cutoff.history.features.shape[1],
        SCORE: isinstance(estimator, Stacked),
    }
    usual = [SOURCE, DESTINATION, HISTORY, TIMING, COOCCURRENCE, NEIGHBORS]
    return usual + [reason for reason, present in optional.items() if present]


def ablated(
    estimator: Estimator, src: Ints, dst: Ints, subsets: Sequence[Collection[str]]
) -> Floats:
    """`[subsets, pairs]`: the probabilities from each subset of the reasons alone."""
    cold = np.full(1, COLD, np.int32)
    if not isinstance(estimator, Predictor | Stacked):
        seen, unseen = (estimator.estimate(*ends).value for ends in ((src, dst), (cold, cold)))
        return np.array([np.where(SCORE in shown, seen, unseen) for shown in subsets])
    predictor = estimator.predictor if isinstance(estimator, Stacked) else estimator
    window, inputs = predictor.window, predictor.window.of_pairs(src, dst)
    masked: list[Any] = [
        replace(predictor, window=cast(Window, _Masked(window, inputs, shown))) for shown in subsets
    ]
    if isinstance(estimator, Stacked):
        time = window.cutoff.time
        seen, unseen = estimator.scorer(src, dst, time), estimator.scorer(cold, cold, time)
        masked = [
            Stacked(_Scores(np.where(SCORE in shown, seen, unseen)), each, estimator.stacking)
            for shown, each in zip(subsets, masked, strict=True)
        ]
    return np.array([each.estimate(src, dst).value for each in masked])


@dataclass(frozen=True)
class _Scores:
    """A scorer whose answer is known."""

    draws: Floats

    def __call__(self, src: Ints, dst: Ints, time: int) -> Floats:
        return self.draws


@dataclass(frozen=True)
class _Masked:
    """Stands in for a window, so that the predictor's own code gives the ablated answer."""

    window: Window
    pairs: Inputs
    shown: Collection[str]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.window, name)

    def of_nodes(self, nodes: Ints, reverse: bool = False) -> Inputs:
        shown = (DESTINATION if reverse else SOURCE) in self.shown
        return self._masked(
            self.window.of_nodes(nodes, reverse), shown, EDGE_FEATURES in self.shown
        )

    def of_pairs(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Inputs:
        own = np.full(self.pairs.own_features.shape[1], EDGE_FEATURES in self.shown)
        own[: len(_OF_LOCAL_FEATURE)] = np.isin(_OF_LOCAL_FEATURE, list(self.shown))
        return self._masked(self.pairs, np.isin(_OF_FEATURE, list(self.shown)), own)

    def _masked(self, inputs: Inputs, columns: Any, own_columns: Any) -> Inputs:
        return inputs._replace(
            features=inputs.features * columns,
            own_features=inputs.own_features * own_columns,
            group=inputs.group * (HISTORY in self.shown),
        )
