"""Training and asking a rule or a paper's model, and the one that `auto` ranks next events by."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import RLock
from weakref import WeakKeyDictionary

import numpy as np

from linkcast.arrays import Epoch, Floats, Ints, State
from linkcast.fitting.settings import Settings
from linkcast.forecasting.calibration import Scorer
from linkcast.history import History, Queries, Scales
from linkcast.memo import Memo
from linkcast.models import Model, Plan

log = logging.getLogger(__name__)

_PAIRS_PER_CHUNK = 1 << 16
_LOCKS: WeakKeyDictionary[Model, RLock] = WeakKeyDictionary()


def lock_of(model: Model) -> RLock:
    """A paper's model advances its memories as it answers, so threads take turns."""
    return _LOCKS.setdefault(model, RLock())


def scorer_of(model: Model, history: History) -> Scorer:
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
    """`then` runs while the validation period, and what `shown` lacks, are still unseen."""
    epochs = model.fit(shown, plan)
    if then:
        then()
    if plan.refits:
        model.refit(whole, plan)
    return epochs


@dataclass(frozen=True)
class Ranker:
    """GSNOP with pair evidence, trained on the fitted events when it is first asked for."""

    saved: State | None = None
    """From a model file. Restoring it imports torch, so that waits too."""
    trained: Memo = field(default_factory=lambda: Memo(1))

    def of(self, settings: Settings, history: History, plan: Plan) -> tuple[Model, History]:
        """The model, and the history indexed at the decay rates that it knows."""
        key = _key(history, plan)
        model, scales = self.trained.make(key, lambda: self._make(settings, history, plan))
        return model, History(history.events, scales)

    def to_state(self, history: History, plan: Plan) -> State | None:
        key = _key(history, plan)
        if held := self.trained.get(key):
            with lock_of(held[0]):
                return {"key": key, "model": held[0].to_state(), "scales": list(held[1])}
        return self.saved if self.saved and self.saved["key"] == key else None

    @classmethod
    def from_state(cls, state: State | None, history: History, plan: Plan) -> "Ranker":
        """A file holds a ranker only if it belongs to the file's own events."""
        return cls(state and state | {"key": _key(history, plan)})

    def _make(self, settings: Settings, history: History, plan: Plan) -> tuple[Model, Scales]:
        model = settings.build_ranker()
        if saved := self.to_state(history, plan):
            scales = Scales.from_state(saved["scales"])
            model.restore(saved["model"], history, plan)
            return model, scales
        log.info("Training the next-event ranker, which is needed for the first time.")
        fitted = History(history.events.until(plan.origin))
        train(model, fitted, fitted, plan)
        return model, fitted.index.scales


def _key(history: History, plan: Plan) -> str:
    return str(history.fingerprint(history.count_before(plan.origin + 1)))
