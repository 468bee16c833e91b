"""Checking a past forecast against the events that have since arrived."""

from typing import Any, NamedTuple

import numpy as np

from linkcast.arrays import Floats
from linkcast.data.numbers import read_numbers
from linkcast.data.tables import Wanted, open_table
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.forecast_window import recognised_window, stated_window
from linkcast.fitting.lookup import named_pairs
from linkcast.forecasting.labels import is_among, pair_keys

_NEGLIGIBLE_SHARE, _SMALL_SHARE, _FEW_EVENTS = 0.02, 0.25, 4


class Check(NamedTuple):
    """How a forecast fared."""

    promised: float
    """The sum of its probabilities."""
    low: float
    high: float
    """With `low`, the 90% range of the hits, as it was when the window opened."""
    hits: int
    """The rows whose pair linked in the window."""
    rows: int

    @property
    def held(self) -> bool:
        """Whether the hits are in their range, as nine in ten should be."""
        return self.low <= self.hits <= self.high


def check(
    fitted: Fitted, forecast: Any, as_of: Any, horizon: Any, force: bool
) -> tuple[Check, tuple[int, int]]:
    """How a forecast fared, and its window in ticks."""
    history, show = fitted.history, fitted.history.schema.clock.format_instant
    if fitted.settings.task == "missing" or not fitted.calibrated:
        raise LinkcastError("check is for a calibrated model with task='forecast'. Fit one.")
    _, src, dst = named_pairs(history, forecast)
    probability = _probabilities(forecast, len(src))
    known = stated_window(fitted, forecast, as_of, horizon)
    start, end = known or recognised_window(fitted, src, dst, probability, horizon)
    if start < history.time[0]:
        raise LinkcastError(
            f"The forecast's window opens at {show(start)}, before the history does. "
            "Check it with a copy of the model that still has those events."
        )
    if not (force or is_complete(fitted, start, end)):
        raise LinkcastError(
            f"The forecast's window runs to {show(end)}, and the history only to "
            f"{show(history.time[-1])}. Update the model with the events up to then, or pass "
            "force=True (--force) if there were none."
        )
    prediction = fitted.prediction(start, end)
    estimate = prediction.estimate(src, dst)
    estimate = estimate._replace(value=probability, active=np.maximum(estimate.active, probability))
    linked = is_among(pair_keys(src, dst), pair_keys(*prediction.window.labels.links(start, end)))
    promised, low, high = map(float, prediction.expected(src, dst, np.ones(len(src)), estimate))
    return Check(promised, low, high, int(linked.sum()), len(src)), (start, end)


def is_complete(fitted: Fitted, start: int, end: int) -> bool:
    """Whether the history covers the window, as far as an export of all of it would.

    Its last event seldom falls on the window's last tick. What may be left is closed hours, the
    usual wait for an event, or the rest of that event's day.
    """
    history, last = fitted.history, int(fitted.history.time[-1])
    if not start < last < end:
        return end <= last
    calendar = fitted.learner.window(last, end).calendar
    passed, left = calendar.between(start, last), calendar.between(last, end)
    seen = len(history) - history.count_before(start + 1)
    clock = history.schema.clock
    same_day = clock.day and clock.dates(last) == clock.dates(end)
    is_usual = same_day or seen * left < _FEW_EVENTS * passed
    return bool(left < (_SMALL_SHARE if is_usual else _NEGLIGIBLE_SHARE) * passed)


def _probabilities(forecast: Any, rows: int) -> Floats:
    if not rows:
        return np.zeros(0)
    if not isinstance(forecast, list | tuple | np.ndarray):
        table = open_table(forecast, Wanted(2, ("src", "dst", "probability")))
        if (position := table.find("probability")) is not None:
            column = table.column(table.load(()), position).dropna()
            values = read_numbers(column, table.decimal_comma).astype(float)
            if len(values) == rows and ((values >= 0) & (values <= 1)).all():
                return values
    raise LinkcastError(
        "A forecast needs the columns src, dst and probability, with a number from 0 to 1 in every "
        "row. Give the table that forecast or score made."
    )
