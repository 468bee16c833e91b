"""Next-event ranking: where does each event's destination come among the candidates?"""

from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import numpy as np

from linkcast import metrics
from linkcast.arrays import Bools, Floats, Ints
from linkcast.checks import COUNT, one_of
from linkcast.data import Events
from linkcast.evaluation.candidates import Candidates, Negatives
from linkcast.evaluation.links import directed_links, distinct_nodes, fixed_sample
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.evaluation.splits import Periods, by_count, three_periods
from linkcast.forecaster import Forecaster
from linkcast.forecasting.labels import pair_keys

POOLED_NEGATIVES = 100
"""AP and AUC keep at most this many negatives of an event, which bounds their memory."""


class Answers(NamedTuple):
    """A model's scores and the true destination's rank, for each event that was asked about."""

    rows: Ints
    ranks: Floats
    positives: Floats
    negatives: Floats
    valid: Bools

    def pooled(self) -> tuple[Floats, Floats]:
        return self.positives, self.negatives[self.valid]


@dataclass(frozen=True, kw_only=True)
class Ranking(Protocol):
    """Next-event ranking on a chronological split, measured by MRR."""

    split: Any = (0.7, 0.15, 0.15)
    negatives: Negatives = "all"
    draws: int = 100
    """Negatives an event, where they are drawn."""
    sample: int | None = None
    """Ask about a fixed sample of this many events. The others still enter the history."""

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(get_args(Negatives)).check("negatives", self.negatives)
        COUNT.check("draws", self.draws)
        COUNT.or_none.check("sample", self.sample)

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        train, validation, _ = self.periods(events)
        return model.clone().fit(train, validation, calibrate=False)

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        candidates = self.candidates(events)
        answers = self._ask(candidates, fitted)
        return {
            "mrr": metrics.mean_reciprocal_rank(answers.ranks),
            "hits@10": metrics.hits_at_k(answers.ranks, 10),
            "ap": metrics.average_precision(*answers.pooled()),
            "auc": metrics.roc_auc(*answers.pooled()),
            **self.details(events, candidates, answers),
            "events": len(answers.rows),
        }

    def periods(self, events: Events) -> Periods:
        return three_periods(events, self.split, by_count, self.period)

    def pool(self, events: Events) -> Ints:
        return distinct_nodes(events, directed_links(events)[1])

    def candidates(self, events: Events) -> Candidates:
        asked = self.periods(events).asked
        read = events.until(int(asked.time[-1]))
        return Candidates(read, asked, self.pool(read), self.negatives, self.draws)

    def details(self, events: Events, candidates: Candidates, answers: Answers) -> Metrics:
        new = _is_new(candidates.events)[-len(candidates.asked) :][answers.rows]
        return {
            "mrr_new": metrics.mean_reciprocal_rank(answers.ranks[new]),
            "mrr_repeat": metrics.mean_reciprocal_rank(answers.ranks[~new]),
        }

    def _ask(self, candidates: Candidates, fitted: Forecaster) -> Answers:
        rows = fixed_sample(len(candidates.asked), self.sample)
        replayed = fitted.replay_indexed(
            candidates.asked, lambda chunk: candidates.matrix(rows[chunk]), rows=rows
        )
        chunks = [_judge(candidates, rows[chunk], scores) for chunk, scores in replayed]
        return Answers(*map(np.concatenate, zip(*chunks, strict=True)))


def _judge(candidates: Candidates, rows: Ints, scores: Floats) -> Answers:
    positives, negatives = scores[:, 0].copy(), scores[:, 1:]
    valid = ~candidates.is_true(rows[:, None], candidates.matrix(rows)[:, 1:])
    ranks = metrics.middle_ranks(positives, negatives, valid)
    pooled = np.arange(len(rows))[:, None], _pooled_columns(rows, negatives.shape[1])
    return Answers(rows, ranks, positives, negatives[pooled], valid[pooled])


def _pooled_columns(rows: Ints, width: int) -> Ints:
    if width <= POOLED_NEGATIVES:
        return np.arange(width)[None]
    return metrics.hashed_integers(rows[:, None], np.arange(POOLED_NEGATIVES), width)


def _is_new(events: Events) -> Bools:
    """Which events are of a pair that has no strictly earlier one."""
    keys = pair_keys(events.src, events.dst)
    _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
    return events.time == events.time[first][pair]
