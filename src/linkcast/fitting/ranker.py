"""The next-event ranker of `auto`, which `replay` and `replay_pairs` score with."""

import logging
from dataclasses import dataclass, field

from linkcast.arrays import DAMAGE, State
from linkcast.errors import LinkcastError
from linkcast.fitting.models import lock_of, train
from linkcast.fitting.settings import Settings
from linkcast.history import History, Scales
from linkcast.memo import Memo
from linkcast.models import Model, Plan

log = logging.getLogger(__name__)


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
            try:
                model.restore(saved["model"], history, plan)
                return model, Scales.from_state(saved["scales"])
            except (LinkcastError, *DAMAGE) as error:
                log.warning(f"The saved next-event ranker is damaged ({error}).")
                model = settings.build_ranker()
        log.info("Training the next-event ranker, which is needed for the first time.")
        fitted = History(history.events.until(plan.origin))
        train(model, fitted, fitted, plan)
        return model, fitted.index.scales


def _key(history: History, plan: Plan) -> str:
    return str(history.fingerprint(history.count_before(plan.origin + 1)))
