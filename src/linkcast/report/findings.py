"""The numbers that the report shows, gathered from a fitted forecaster."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pandas as pd

from linkcast.backtesting import Backtest, run_backtest
from linkcast.data import Clock, Events
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

_MOST_WINDOWS = 120
_YEAR_500, _YEAR_9000 = -46_388_678_400, 221_845_392_000
"""In Unix seconds. matplotlib draws the years 1 to 9999, and needs a margin."""
_LOG_COLUMNS = ["epoch", "events", "train_seconds", "validation_seconds", "nll", "kl"]


class Forecaster(Protocol):
    """All that the report needs of one."""

    @property
    def fitted(self) -> Fitted: ...


@dataclass(frozen=True)
class Findings:
    """Times are ticks of `clock`."""

    clock: Clock
    window: tuple[int, int]
    horizon: int
    expected_links: tuple[float, float, float]
    activity: pd.DataFrame
    backtest: Backtest | None
    training_log: pd.DataFrame

    @classmethod
    def of(cls, fitted: Fitted, question: Question, backtest: bool = True) -> "Findings":
        """With `backtest`, one is run unless the model carries one for this question."""
        _check_drawable(fitted.history.events, question.window(fitted)[1])
        tested, length = _saved(fitted, question), question.length(fitted)
        if tested and not tested.is_complete:
            tested = None
        if backtest and tested is None:
            tested = _added(fitted, question)
        return cls(
            clock=fitted.history.schema.clock,
            window=question.window(fitted),
            horizon=length,
            expected_links=question.outlook(fitted).expected_in_all(),
            activity=activity(fitted.history.events, length),
            backtest=tested,
            training_log=pd.DataFrame(fitted.log),
        )

    @property
    def training_metric(self) -> str:
        """The column of `training_log` that chose the best epoch."""
        return str(self.training_log.columns.difference(_LOG_COLUMNS)[0])


def add_backtest(forecaster: Forecaster, k: int = 10, **question: Any) -> Backtest:
    """Back-tests a fitted forecaster on its history. The result is saved with it.

    `question` takes the other arguments of `forecast`.
    """
    return _added(forecaster.fitted, Question(k=k, **question))


def saved_backtest(forecaster: Forecaster, **question: Any) -> Backtest | None:
    """The one that it carries. If a question is given, only if it tested that one."""
    return _saved(forecaster.fitted, Question(**question) if question else None)


def _added(fitted: Fitted, question: Question) -> Backtest:
    result = run_backtest(fitted, question)
    fitted.extras["backtest"] = result.to_json()
    return result


def _saved(fitted: Fitted, asked: Question | None) -> Backtest | None:
    if not (saved := fitted.extras.get("backtest")):
        return None
    tested = Backtest.from_json(saved)
    if asked is None:
        return tested
    length = fitted.history.schema.clock.format_duration(asked.length(fitted))
    same = (tested.k, tested.horizon, tested.question) == (asked.k, length, asked.summary())
    return tested if same else None


def activity(events: Events, horizon: int) -> pd.DataFrame:
    """Distinct pairs that linked in each past window: `start`, `end`, `pairs` and `known`.

    `known` counts those whose two ends were seen before the window, as `expected_links` does.
    """
    end, clock = int(events.time[-1]), events.schema.clock
    count = min(-clock.steps_between(end, int(events.time[0]) - 1, horizon), _MOST_WINDOWS)
    edges = clock.after(end, horizon, np.arange(-count, 1))
    first_seen = np.full(len(events.vocabulary), end)
    np.minimum.at(first_seen, events.src, events.time)
    np.minimum.at(first_seen, events.dst, events.time)
    np.minimum.at(first_seen, events.nodes.node, events.nodes.since)
    rows = []
    for start, stop in pairwise(edges.tolist()):
        window = events.between(start, stop).targets
        pairs = pd.unique(window.src.astype(np.int64) * len(first_seen) + window.dst)
        both_seen = first_seen[np.stack(np.divmod(pairs, len(first_seen)))].max(axis=0)
        rows.append((start, stop, len(pairs), np.count_nonzero(both_seen <= start)))
    return pd.DataFrame(rows, columns=["start", "end", "pairs", "known"])


def _check_drawable(events: Events, end: int) -> None:
    clock, start = events.schema.clock, int(events.time[0])
    if clock.dated and not _YEAR_500 < start // clock.scale <= end // clock.scale < _YEAR_9000:
        raise LinkcastError(
            f"A report can't draw the dates from {clock.format_instant(start)} to "
            f"{clock.format_instant(end)}. Correct the log's placeholder dates, or as_of."
        )
