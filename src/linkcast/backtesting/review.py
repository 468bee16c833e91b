"""After an update: how the last forecast fared, and whether a refit is due."""

from typing import NamedTuple

import numpy as np

from linkcast.backtesting.fold import Fold
from linkcast.backtesting.results import Backtest
from linkcast.backtesting.run import LISTS
from linkcast.data import time_step
from linkcast.fitting.checking import Check, is_complete
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

_UNTRAINED_SHARE, _STALE_WINDOWS = 1 / 3, 26


class Review(NamedTuple):
    """How the forecast for `question` in `window` fared."""

    question: Question
    window: tuple[int, int]
    check: Check | None
    """None while the window is open."""
    sampled: bool = False
    """Whether only `LISTS` of the lists were made."""


def last_forecast(fitted: Fitted, tested: Backtest | None) -> Review | None:
    """Checks the latest forecast whose window an update has completed, if there is one.

    The forecast is made again from the events up to its start, for the question that `tested`
    asked.
    """
    history, horizon, clock = fitted.history, fitted.plan.horizon, fitted.history.schema.clock
    # Trained weights have seen all that precedes the fit's end.
    earliest = fitted.plan.origin if fitted.log or fitted.stacking.slope else history.time[0]
    starts = [end for end in fitted.lineage.ends if end >= earliest]
    has_lists = fitted.settings.task == "forecast" and history.schema.has_destinations
    if not (starts and has_lists and fitted.calibrated):
        return None
    asked = {name: tested.question[name] for name in ("per", "new_only")} if tested else {}
    question = Question(k=tested.k if tested else 10, **asked)
    for start in reversed(starts):
        if is_complete(fitted, start, end := clock.after(start, horizon)):
            fold = Fold(fitted.prediction(start, end), question, LISTS)
            row, outcome = fold.forecast()
            promise = row.expected_hits, row.hits_low, row.hits_high
            check = Check(*promise, row.hits, len(outcome.linked))
            return Review(question, (start, end), check, len(fold.population) > LISTS)
    return Review(question, (starts[0], clock.after(starts[0], horizon)), None)


def refit_reason(fitted: Fitted, tested: Backtest | None) -> str | None:
    """Why a refit is due, if one is. `auto` learns from each update, so it seldom needs one."""
    history, plan, clock = fitted.history, fitted.plan, fitted.history.schema.clock
    share = float(np.mean(history.time > plan.origin))
    if fitted.log and share > _UNTRAINED_SHARE:
        return f"{share:.0%} of the events came after its weights were trained"
    if (step := time_step(history.events)) and clock.day and step < clock.day <= fitted.step:
        return "the log now has times of day, and was fitted on dates"
    since = tested.windows[-1].end if tested and tested.windows else plan.origin
    if (age := clock.steps_between(since, int(history.time[-1]), plan.horizon)) >= _STALE_WINDOWS:
        return f"it was last {'back-tested' if tested else 'fitted'} {age} windows ago"
    return None
