"""The numbers that the report shows, gathered from a fitted forecaster."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from linkcast import evaluation
from linkcast.data import Clock, Events
from linkcast.errors import LinkcastError
from linkcast.evaluation import Backtest
from linkcast.forecaster import Forecaster

MOST_ROWS = 20_000
"""Forecasts on the page: about 4 MB."""

_MOST_WINDOWS = 120
_YEAR_500, _YEAR_9000 = -46_388_678_400, 221_845_392_000
"""In Unix seconds. matplotlib draws the years 1 to 9999, and needs a margin."""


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
    def of(cls, forecaster: Forecaster, as_of: Any = None, backtest: bool = True) -> "Findings":
        """With `backtest`, one is run unless the forecaster carries one."""
        _check_drawable(forecaster.history.events, forecaster.window(as_of)[1])
        tested = saved_backtest(forecaster)
        if backtest and tested is None:
            tested = add_backtest(forecaster)
        return cls(
            clock=forecaster.history.schema.clock,
            window=forecaster.window(as_of),
            horizon=forecaster.horizon,
            expected_links=forecaster.expected_links(as_of),
            activity=activity(forecaster.history.events, forecaster.horizon),
            backtest=tested,
            training_log=forecaster.training_log,
        )


def add_backtest(forecaster: Forecaster, k: int = 10) -> Backtest:
    """Back-tests a fitted forecaster on its history. The result is saved with it."""
    result = evaluation.backtest(forecaster.history.events, forecaster, k)
    forecaster.extras["backtest"] = result.to_json()
    return result


def saved_backtest(forecaster: Forecaster) -> Backtest | None:
    saved = forecaster.extras.get("backtest")
    return Backtest.from_json(saved) if saved else None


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
