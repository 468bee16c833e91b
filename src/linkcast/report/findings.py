"""The numbers that the report shows, gathered from a fitted forecaster."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from linkcast.backtesting import Backtest
from linkcast.data import Clock, Events
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question
from linkcast.report.stored_backtest import run_and_store, stored

_MOST_WINDOWS = 120
_YEAR_500, _YEAR_9000 = -46_388_678_400, 221_845_392_000
"""In Unix seconds. matplotlib draws the years 1 to 9999, and needs a margin."""


@dataclass(frozen=True)
class Findings:
    """All that the report shows but its lists. Times are ticks of `clock`."""

    clock: Clock
    window: tuple[int, int]
    horizon: int
    expected_links: tuple[float, float, float]
    activity: pd.DataFrame
    backtest: Backtest | None
    training_log: pd.DataFrame

    @classmethod
    def of(cls, fitted: Fitted, question: Question, backtest: bool = True) -> "Findings":
        """Gathers them. With `backtest`, one is run unless the model has one for this question."""
        _check_drawable(fitted.history.events, question.window(fitted)[1])
        tested, length = stored(fitted, question), question.length(fitted)
        if tested and not tested.is_complete:
            tested = None
        if backtest and tested is None:
            tested = run_and_store(fitted, question)
        return cls(
            clock=fitted.history.schema.clock,
            window=question.window(fitted),
            horizon=length,
            expected_links=question.prediction(fitted).expected_in_all(),
            activity=activity(fitted.history.events, length),
            backtest=tested,
            training_log=pd.DataFrame(fitted.log),
        )

    @property
    def training_metric(self) -> str:
        """The column of `training_log` that chose the best epoch."""
        return str(self.training_log.columns[-1])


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
