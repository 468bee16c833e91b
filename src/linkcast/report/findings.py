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

MOST_ROWS = 20_000
"""Forecasts on the page: about 4 MB."""

_MOST_WINDOWS = 120
_YEAR_500, _YEAR_9000 = -46_388_678_400, 221_845_392_000
"""In Unix seconds. matplotlib draws the years 1 to 9999, and needs a margin."""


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
    def of(
        cls, forecaster: Forecaster, as_of: Any = None, backtest: bool = True, horizon: Any = None
    ) -> "Findings":
        """With `backtest`, one is run unless the forecaster carries one for this horizon."""
        fitted, question = forecaster.fitted, Question(as_of=as_of, horizon=horizon)
        _check_drawable(fitted.history.events, question.window(fitted)[1])
        tested, length = saved_backtest(forecaster), question.length(fitted)
        if tested and tested.horizon != fitted.history.schema.clock.format_duration(length):
            tested = None
        if backtest and tested is None:
            tested = add_backtest(forecaster, horizon=horizon)
        return cls(
            clock=fitted.history.schema.clock,
            window=question.window(fitted),
            horizon=length,
            expected_links=question.outlook(fitted).expected_in_all(),
            activity=activity(fitted.history.events, length),
            backtest=tested,
            training_log=pd.DataFrame(fitted.log),
        )


def add_backtest(forecaster: Forecaster, k: int = 10, **question: Any) -> Backtest:
    """Back-tests a fitted forecaster on its history. The result is saved with it.

    `question` takes the other arguments of `forecast`.
    """
    fitted = forecaster.fitted
    result = run_backtest(fitted, Question(k=k, **question))
    fitted.extras["backtest"] = result.to_json()
    return result


def saved_backtest(forecaster: Forecaster, **question: Any) -> Backtest | None:
    """The one that it carries. If a question is given, only if it tested that one."""
    fitted = forecaster.fitted
    if not (saved := fitted.extras.get("backtest")):
        return None
    tested, asked = Backtest.from_json(saved), Question(**question)
    length = fitted.history.schema.clock.format_duration(asked.length(fitted))
    same = (tested.k, tested.horizon, tested.question) == (asked.k, length, asked.summary())
    return tested if same or not question else None


def likeliest(*forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows of these forecasts that the page has room for, likeliest first."""
    rows = pd.concat(forecasts, ignore_index=True)
    return rows.sort_values("probability", ascending=False, kind="stable").head(MOST_ROWS)


def activity(events: Events, horizon: int) -> pd.DataFrame:
    """Distinct pairs that linked in each past window: `start` (ticks), `pairs` and `known`.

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
        window = events.between(start, stop)
        pairs = pd.unique(window.src.astype(np.int64) * len(first_seen) + window.dst)
        both_seen = first_seen[np.stack(np.divmod(pairs, len(first_seen)))].max(axis=0)
        rows.append((start, len(pairs), np.count_nonzero(both_seen <= start)))
    return pd.DataFrame(rows, columns=["start", "pairs", "known"])


def _check_drawable(events: Events, end: int) -> None:
    clock, start = events.schema.clock, int(events.time[0])
    if clock.dated and not _YEAR_500 < start // clock.scale <= end // clock.scale < _YEAR_9000:
        raise LinkcastError(
            f"A report can't draw the dates from {clock.format_instant(start)} to "
            f"{clock.format_instant(end)}. Correct the log's placeholder dates, or as_of."
        )
