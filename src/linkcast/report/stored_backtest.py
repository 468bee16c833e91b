"""The back-test that a model keeps in its `extras`, so that it is saved with the model."""

import logging
from typing import Any, Protocol

from linkcast.arrays import DAMAGE, require
from linkcast.backtesting import Backtest, run_backtest
from linkcast.checks import conforms
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

log = logging.getLogger(__name__)


class HasFit(Protocol):
    """A fitted `Forecaster`. That class imports this folder, so it can't be named here."""

    @property
    def fitted(self) -> Fitted: ...


def add_backtest(forecaster: HasFit, k: int = 10, **question: Any) -> Backtest:
    """Back-tests a fitted model on its history, and keeps the result in the model.

    Args:
        forecaster: A fitted model.
        k: The length of each list.
        question: The other arguments of `Forecaster.forecast`, such as `new_only`.
    """
    return run_and_store(forecaster.fitted, Question(k=k, **question))


def saved_backtest(forecaster: HasFit, **question: Any) -> Backtest | None:
    """The back-test that a model keeps, or None.

    Args:
        forecaster: A fitted model.
        question: Arguments of `Forecaster.forecast`. If any are given, a back-test of another
            question doesn't count.
    """
    return stored(forecaster.fitted, Question(**question) if question else None)


def run_and_store(fitted: Fitted, question: Question) -> Backtest:
    result = run_backtest(fitted, question)
    fitted.extras["backtest"] = result.to_json()
    return result


def stored(fitted: Fitted, asked: Question | None) -> Backtest | None:
    if (saved := fitted.extras.get("backtest")) is None:
        return None
    try:
        tested = Backtest.from_json(saved)
        asks = conforms((tested.question["per"], tested.question["new_only"]), tuple[str, bool])
        require(asks and conforms(tested, Backtest), "fields")
        require(tested.skipped or (tested.windows and len(tested.standings) > 1), "results")
    except DAMAGE as error:
        log.warning(f"The model's saved back-test is damaged ({error}), and is left out.")
        return None
    if asked is None:
        return tested
    length = fitted.history.schema.clock.format_duration(asked.length(fitted))
    same = (tested.k, tested.horizon, tested.question) == (asked.k, length, asked.summary())
    return tested if same else None
