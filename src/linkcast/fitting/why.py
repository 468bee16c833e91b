"""The `why` column: the reasons that raised a pair the most, where the log has a fact to show."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.fitting.phrases import Phrases
from linkcast.forecasting.explanation.ablation import (
    DESTINATION,
    HISTORY,
    NEIGHBORS,
    SCORE,
    SOURCE,
    TIMING,
)
from linkcast.forecasting.explanation.attribution import OBSERVED, attribution

_LEAST_GAIN = 0.05
"""In log-odds."""
_MOST_REASONS = 2
_NO_REASON = "no strong sign"
_READ_BY_RULE = {
    "edgebank": [HISTORY],
    "recency": [HISTORY, DESTINATION],
    "popularity": [DESTINATION],
    "counts": [HISTORY, NEIGHBORS, DESTINATION],
    "katz": [HISTORY, NEIGHBORS],
}
"""What a rule's score is made of, the weightiest first."""


@dataclass(frozen=True)
class Why:
    """Chooses and words each row's reasons."""

    phrases: Phrases
    reverse: bool = False
    """Whether the lists are destinations'. A list's own node is no reason for its order."""

    def of(self, src: Ints, dst: Ints) -> list[str]:
        """Up to two reasons a pair: those about the pair by size, then the activity of its ends.

        A pair's own past is enough, where that is the largest.
        """
        gains = self._gains(src, dst)
        said = pd.DataFrame("", gains.index, gains.columns, dtype=object)
        ends = [SOURCE, DESTINATION] if self.reverse else [DESTINATION, SOURCE]
        own = gains.drop(columns=ends, errors="ignore")

        def tell(reason: str, rows: Any) -> None:
            if reason in gains and (rows := rows & (gains[reason] > _LEAST_GAIN)).any():
                said.loc[rows, reason] = self.phrases.of(reason)(src[rows], dst[rows])

        tell(HISTORY, True)
        unfinished = (said[HISTORY] == "") | (own[HISTORY] < own.max(axis=1))
        for reason in own.columns.difference([HISTORY]):
            tell(reason, unfinished)
        for reason, room in zip(ends, (_MOST_REASONS, 1), strict=True):
            tell(reason, unfinished & ((said != "").sum(axis=1) < room))
        order = np.argsort(-own.reindex(columns=gains.columns).to_numpy(), axis=1, kind="stable")
        ranked = np.take_along_axis(said.to_numpy(), order, axis=1).tolist()
        reasons = np.array(
            ["; ".join(list(filter(None, row))[:_MOST_REASONS]) for row in ranked], object
        )
        if (rows := (reasons == "") & (gains.get(NEIGHBORS, 0) > _LEAST_GAIN)).any():
            reasons[rows] = self.phrases.peers(src[rows], dst[rows])
        return self._completed(reasons.tolist(), src, dst)

    def _gains(self, src: Ints, dst: Ints) -> pd.DataFrame:
        """`[pairs, reasons]`: the contributions to the log-odds, with timing counted as history."""
        gains = attribution(self.phrases.prediction, src, dst).contributions
        gains = gains.drop(columns=OBSERVED, errors="ignore")
        if TIMING in gains:
            gains[HISTORY] += gains.pop(TIMING)
        elif reasons := _READ_BY_RULE.get(self.phrases.model):
            raised = gains[SCORE] > _LEAST_GAIN
            gains = pd.DataFrame({x: raised / place for place, x in enumerate(reasons, 1)})
            if HISTORY in gains:  # A rule reads no link that went the other way.
                gains[HISTORY] *= self.phrases.prediction.facts(src, dst).count > 0
        return gains if HISTORY in gains else gains.assign(**{HISTORY: 0.0})

    def _completed(self, reasons: list[str], src: Ints, dst: Ints) -> list[str]:
        """Names any end that is new. A pair without a reason gets a fact that claims no effect."""
        told = zip(self.phrases.newcomers(src, dst), reasons, strict=True)
        said = np.array(["; ".join(filter(None, parts)) for parts in told], object)
        if (bare := said == "").any():
            facts = self.phrases.of(SOURCE if self.reverse else DESTINATION)(src[bare], dst[bare])
            said[bare] = [f"{_NO_REASON} ({fact})" if fact else _NO_REASON for fact in facts]
        return said.tolist()
