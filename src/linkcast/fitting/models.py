"""Training and scoring with a rule or a paper's model, which threads must take turns to use."""

from collections.abc import Callable
from threading import RLock
from weakref import WeakKeyDictionary

import numpy as np

from linkcast.arrays import Epoch, Floats, Ints
from linkcast.forecasting.calibration import Scorer
from linkcast.history import History, Queries
from linkcast.models import Model, Plan

_PAIRS_PER_CHUNK = 1 << 16
_LOCKS: WeakKeyDictionary[Model, RLock] = WeakKeyDictionary()


def lock_of(model: Model) -> RLock:
    """The lock to hold while using a model: a paper's advances its memories as it answers."""
    return _LOCKS.setdefault(model, RLock())


def scorer_of(model: Model, history: History) -> Scorer:
    """The model as a function from pairs and a cut-off to their scores."""

    def scores(src: Ints, dst: Ints, time: int) -> Floats:
        if not len(src):
            return np.zeros((1, 0))
        chunks = Queries.of_pairs(history, src, time + 1, dst).chunks(_PAIRS_PER_CHUNK)
        with lock_of(model):
            return np.hstack([model.score(chunk) for chunk in chunks])

    return scores


def train(
    model: Model, shown: History, whole: History, plan: Plan, then: Callable[[], None] | None = None
) -> list[Epoch]:
    """Fits on `shown`, calls `then`, and if the plan allows, refits on the `whole` history."""
    epochs = model.fit(shown, plan)
    if then:
        then()
    if plan.refits:
        model.refit(whole, plan)
    return epochs
