"""`backtest`: fitting a model on a log, and back-testing it there."""

from typing import Any

from linkcast.backtesting import Backtest, run_backtest
from linkcast.backtesting.run import LISTS, WINDOWS
from linkcast.data import as_events
from linkcast.errors import LinkcastError
from linkcast.evaluation.compare import as_forecaster
from linkcast.fitting.horizon import choose_horizon
from linkcast.fitting.questions import Question
from linkcast.forecaster import Forecaster


def backtest(
    events: Any,
    forecaster: Forecaster | str,
    k: int = 10,
    *,
    windows: int = WINDOWS,
    sources: int = LISTS,
    **question: Any,
) -> Backtest:
    """How a copy of `forecaster` would have done in the log's last windows, beside the rules.

    Args:
        events: The log.
        forecaster: A model's name, or a Forecaster, which gives the settings and is left as it is.
        k: The length of each list.
        windows: At most this many are tested.
        sources: At most this many lists, a fixed sample, are made in each.
        question: `destinations`, `per`, `new_only` and `horizon`, as `forecast` takes them.
    """
    events, asked = as_events(events), Question(k=k, **question)
    forecaster = as_forecaster(forecaster)
    horizon = events.schema.clock.format_duration(
        choose_horizon(events, forecaster.settings.horizon)
    )
    try:
        fitted = forecaster.clone().fit(events).fitted
    except LinkcastError as reason:
        return Backtest(forecaster.label, k, horizon, asked.summary()).impossible(reason)
    return run_backtest(fitted, asked, windows, sources)
