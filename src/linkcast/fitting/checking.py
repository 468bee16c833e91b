"""A past forecast beside what came true."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.data.numbers import read_numbers
from linkcast.data.tables import Wanted, open_table
from linkcast.data.tables.sources import files_of
from linkcast.data.tables.windows import window_of
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.naming import named_pairs
from linkcast.fitting.questions import Question
from linkcast.forecasting.labels import pair_keys

_NEGLIGIBLE_SHARE, _SMALL_SHARE, _FEW_EVENTS = 0.02, 0.25, 4
_PROBED_ROWS, _PROBED_ENDS = 50, 8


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
    """The result, and the window in ticks."""
    history, show = fitted.history, fitted.history.schema.clock.format_instant
    if fitted.settings.task == "missing" or not fitted.calibrated:
        raise LinkcastError("check is for a calibrated model with task='forecast'. Fit one.")
    _, src, dst = named_pairs(history, forecast)
    probability = _probabilities(forecast, len(src))
    known = _stated_window(fitted, _own_window(forecast), as_of, horizon)
    start, end = known or _recognised_window(fitted, src, dst, probability, horizon)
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
    outlook = fitted.outlook(start, end)
    estimate = outlook.estimate(src, dst)
    estimate = estimate._replace(value=probability, active=np.maximum(estimate.active, probability))
    linked = np.isin(pair_keys(src, dst), pair_keys(*outlook.window.labels.links(start, end)))
    promised, low, high = map(float, outlook.expected(src, dst, np.ones(len(src)), estimate))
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


def _own_window(forecast: Any) -> list[str] | None:
    """Each part of a folder knows it."""
    is_path = isinstance(forecast, str | PathLike)
    return window_of(files_of(Path(forecast).expanduser())[0] if is_path else forecast)


def _stated_window(
    fitted: Fitted, own: list[str] | None, as_of: Any, horizon: Any
) -> tuple[int, int] | None:
    """The forecast's `own`, but for what the user says."""
    clock = fitted.history.schema.clock
    if own is None and as_of is None:
        return None
    start = clock.instant(own[0] if own and as_of is None else as_of)
    if own and horizon is None and start == clock.instant(own[0]):
        return start, clock.instant(own[1])
    return start, clock.after(start, Question(horizon=horizon).length(fitted))


def _recognised_window(
    fitted: Fitted, src: Ints, dst: Ints, probability: Floats, horizon: Any
) -> tuple[int, int]:
    """The window, opening at an earlier end of the history, that has these very probabilities."""
    history, length = fitted.history, Question(horizon=horizon).length(fitted)
    rows = np.unique(np.linspace(0, len(src) - 1, min(len(src), _PROBED_ROWS)).astype(int))
    ends = [end for end in (*fitted.lineage.ends, int(history.time[-1])) if end >= history.time[0]]
    for start in ends[::-1][:_PROBED_ENDS] if len(rows) else ():
        end = history.schema.clock.after(start, length)
        again = fitted.outlook(start, end).estimate(src[rows], dst[rows]).value
        if np.allclose(again, probability[rows], rtol=1e-3, atol=0):
            return start, end
    raise LinkcastError(
        "This table doesn't say which window it is for: it was changed, or written by other means "
        "than --out or write_table. Give the window's start as as_of (--as-of), and its horizon "
        "if that wasn't the model's own."
    )
