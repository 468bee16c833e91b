"""GSNOP's protocol: a short training period, and 50 negatives drawn from all nodes."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from linkcast.arrays import Ints
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.evaluation.candidates import Candidates, Negatives
from linkcast.evaluation.links import distinct_nodes, fixed_sample
from linkcast.evaluation.protocol import Metrics
from linkcast.evaluation.ranking import Answers, Ranking
from linkcast.evaluation.splits import Periods, by_span, three_periods
from linkcast.metrics.ranks import mean

QUARTERS = (1, 2, 3, 4)


@dataclass(frozen=True, kw_only=True)
class GSNOPRanking(Ranking):
    """Next-event ranking with the GSNOP paper's split and negatives."""

    negatives: Negatives = "random"
    draws: int = 50
    ratio: float = 1.0
    """The share of training events that is kept. The rest leave the history too."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.ratio, Real) and 0 < self.ratio <= 1):
            raise LinkcastError(f"ratio is {self.ratio!r}. Give a share above 0 and at most 1.")

    def periods(self, events: Events) -> Periods:
        train, validation, asked = three_periods(events, self.split, by_span, self.period)
        kept = np.zeros(len(train), bool)
        kept[fixed_sample(len(train), math.ceil(self.ratio * len(train)))] = True
        return Periods(train[kept], validation, asked)

    def pool(self, events: Events) -> Ints:
        return distinct_nodes(events, np.r_[events.src, events.dst])

    def details(self, events: Events, candidates: Candidates, answers: Answers) -> Metrics:
        # The paper's Table 1 counts the whole log's nodes, although its text says otherwise.
        node_pairs = max(math.comb(len(candidates.pool), 2), 1)
        density = len(self.periods(events).train) / node_pairs
        return {"density": density, **_by_quarter(candidates.asked, answers)}


def _by_quarter(asked: Events, answers: Answers) -> Metrics:
    """Fig. 5: the loss, and the links that arrive, in each quarter of the period's span."""
    starts = [by_span(asked, (quarter - 1) / len(QUARTERS)) for quarter in QUARTERS]
    quarters = np.searchsorted(starts, asked.time, "right")
    false_loss = np.logaddexp(0, answers.negatives).sum(1, where=answers.valid)
    loss = np.logaddexp(0, -answers.positives) + false_loss / np.maximum(answers.valid.sum(1), 1)
    return {
        **{f"loss_q{q}": mean(loss[quarters[answers.rows] == q]) for q in QUARTERS},
        **{f"links_q{q}": int(np.sum(quarters == q)) for q in QUARTERS},
    }
