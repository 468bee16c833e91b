"""DyGLib's protocol (Yu et al. 2023): one negative for each event, and AP by batch."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.checks import SHARE, SWITCH, one_of
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.evaluation.links import distinct_nodes, fixed_sample
from linkcast.evaluation.pair_negatives import PairSampler, Strategy
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.evaluation.splits import Periods, by_count, three_periods
from linkcast.fitting.replay import Replay
from linkcast.forecaster import Forecaster
from linkcast.metrics import average_precision, roc_auc
from linkcast.metrics.ranks import mean

BATCH = 200


@dataclass(frozen=True, kw_only=True)
class DyGLib(Protocol):
    """Transductive and inductive link prediction, on both held-out periods, from one fit."""

    split: Any = (0.7, 0.15, 0.15)
    negatives: Strategy = "random"
    withheld: float = 0.1
    """The share of nodes whose events are kept out of training, so that they are new later."""
    lagged: bool = False
    """Show what DyGLib's EdgeBank sees: no event of the query's batch, and no withheld one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of(get_args(Strategy)).check("negatives", self.negatives)
        SHARE.check("withheld", self.withheld)
        SWITCH.check("lagged", self.lagged)

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        train, validation, _ = self._periods(events)
        return model.clone().fit(train[~self._is_withheld(events)], validation, calibrate=False)

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        train, validation, asked = self._periods(events)
        replay, withheld = Replay(fitted.fitted), self._is_withheld(events)
        if not self.lagged:
            replay.disclose(train[withheld])
        trained = train[~withheld]
        known, read = np.r_[trained.src, trained.dst], events.until(int(asked.time[-1]))
        periods = {"": (asked, validation or trained)}
        if validation:
            periods["validation_"] = validation, trained
        questions = {}
        for name, (period, observed) in periods.items():
            new = period[~(np.isin(period.src, known) & np.isin(period.dst, known))]
            questions[name] = self._pairs(period, read, observed)
            questions[f"{name}inductive_"] = self._pairs(new, new, observed)
        scores = replay.of_pairs(asked, _joined(list(questions.values())))
        parts = np.split(scores, np.cumsum([len(pairs) for pairs in questions.values()])[:-1])
        found = (_by_batch(name, part) for name, part in zip(questions, parts, strict=True))
        return {name: x for metrics in found for name, x in metrics.items()} | {
            "events": len(asked)
        }

    def _periods(self, events: Events) -> Periods:
        return three_periods(events, self.split, by_count, self.period)

    def _is_withheld(self, events: Events) -> Bools:
        """For each training event. The nodes are drawn among those that link after training."""
        train = self._periods(events).train
        later = events[len(train) :]
        nodes = distinct_nodes(events, np.r_[later.src, later.dst])
        count = int(self.withheld * len(np.union1d(events.src, events.dst)))
        withheld = nodes[fixed_sample(len(nodes), count)]
        touched = np.isin(train.src, withheld) | np.isin(train.dst, withheld)
        if touched.all():
            raise LinkcastError(f"withheld={self.withheld} leaves no event to train on. Lower it.")
        return touched

    def _pairs(self, asked: Events, pool: Events, observed: Events) -> Events:
        """The events `asked`, and then their negatives, which are drawn from `pool`."""
        sampler = PairSampler(pool, self.negatives, int(observed.time[-1]))
        true, false = [asked[:0]], []
        for rows in _batches(len(asked)):
            batch = asked[rows]
            src, dst = sampler.draw(batch, rows)
            true.append(replace(batch, time=batch.time[0 * rows]) if self.lagged else batch)
            false.append(replace(true[-1], src=src, dst=dst))
        return _joined(true + false)


def _batches(events: int) -> list[Ints]:
    return [np.arange(start, min(start + BATCH, events)) for start in range(0, events, BATCH)]


def _joined(parts: list[Events]) -> Events:
    """In the order given."""
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("src", "dst", "time", "features")
    }
    return replace(parts[0], **columns)


def _by_batch(prefix: str, scores: Floats) -> Metrics:
    true, false = np.split(scores, 2)
    return {
        prefix + name: mean(np.array([metric(true[x], false[x]) for x in _batches(len(true))]))
        for name, metric in (("ap", average_precision), ("auc", roc_auc))
    }
