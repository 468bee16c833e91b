"""Which window a table of probabilities was made for."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.data.tables.sources import files_of
from linkcast.data.tables.windows import window_of
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

_PROBED_ROWS, _PROBED_ENDS = 50, 8


def stated_window(
    fitted: Fitted, forecast: Any, as_of: Any, horizon: Any
) -> tuple[int, int] | None:
    """The one that the table knows of, unless the user gives another. None if neither does."""
    clock, own = fitted.history.schema.clock, _own_window(forecast)
    if own is None and as_of is None:
        return None
    start = clock.instant(own[0] if own and as_of is None else as_of)
    if own and horizon is None and start == clock.instant(own[0]):
        return start, clock.instant(own[1])
    return start, clock.after(start, Question(horizon=horizon).length(fitted))


def recognised_window(
    fitted: Fitted, src: Ints, dst: Ints, probability: Floats, horizon: Any
) -> tuple[int, int]:
    """The window, opening at an earlier end of the history, that has these very probabilities."""
    history, length = fitted.history, Question(horizon=horizon).length(fitted)
    rows = np.unique(np.linspace(0, len(src) - 1, min(len(src), _PROBED_ROWS)).astype(int))
    ends = [end for end in (*fitted.lineage.ends, int(history.time[-1])) if end >= history.time[0]]
    for start in ends[::-1][:_PROBED_ENDS] if len(rows) else ():
        end = history.schema.clock.after(start, length)
        again = fitted.prediction(start, end).estimate(src[rows], dst[rows]).value
        if np.allclose(again, probability[rows], rtol=1e-3, atol=0):
            return start, end
    raise LinkcastError(
        "This table doesn't say which window it is for: it was changed, or written by other means "
        "than --out or write_table. Give the window's start as as_of (--as-of), and its horizon "
        "if that wasn't the model's own."
    )


def _own_window(forecast: Any) -> list[str] | None:
    """Each part of a folder knows it."""
    is_path = isinstance(forecast, str | PathLike)
    return window_of(files_of(Path(forecast).expanduser())[0] if is_path else forecast)
