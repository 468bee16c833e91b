"""The frozen state that answers are read from, and the fit that makes it."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from linkcast.arrays import Epoch
from linkcast.data import Duration, Events, time_step
from linkcast.distributed import check_same_log
from linkcast.errors import LinkcastError
from linkcast.fitting.horizon import check_long_enough, choose_horizon
from linkcast.fitting.lineage import Lineage
from linkcast.fitting.models import scorer_of, train
from linkcast.fitting.ranker import Ranker
from linkcast.fitting.settings import Settings
from linkcast.forecasting.calibration import Monotone, Stacked, Stacking, Uncalibrated
from linkcast.forecasting.labels import MaskedLabels, WindowLabels
from linkcast.forecasting.learner import Caches, Learner
from linkcast.forecasting.prediction import Prediction
from linkcast.forecasting.predictor import Estimator, Predictor
from linkcast.history import History, Scales
from linkcast.memo import Memo
from linkcast.models import Model, Plan
from linkcast.retrieval import Cut
from linkcast.updating import Update

_TRAINING_SHARE = 0.85


@dataclass(frozen=True)
class Fitted:
    """An immutable fitted model: its settings, its history, and what it has learned.

    A change makes a new one. What one computes on demand follows from its fields alone.
    """

    settings: Settings
    plan: Plan
    history: History
    step: Duration
    """The grid that the fitted times lay on."""
    calibrated: bool
    model: Model | None = None
    """The rule or the paper's model. `auto` has none."""
    stacking: Stacking = Stacking()  # noqa: RUF009
    log: list[Epoch] = field(default_factory=list)
    ranker: Ranker = field(default_factory=Ranker)
    caches: Caches = field(default_factory=Caches)
    last_update: Update | None = None
    extras: dict[str, Any] = field(default_factory=dict)
    lineage: Lineage = field(default_factory=Lineage)

    def __getstate__(self) -> dict[str, Any]:
        """A copy computes the rest again."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def fit(
        cls,
        settings: Settings,
        events: Events,
        train_end: int | None = None,
        calibrate: bool = True,
        checkpoint: Path | None = None,
        negatives: Events | None = None,
    ) -> Self:
        """Learns from a log. A paper's model trains to `train_end`, and validates on the rest."""
        horizon, origin = choose_horizon(events, settings.horizon), int(events.time[-1])
        # A benchmark's validation period must stay untrained on; a tail or held-out links need not.
        refits = calibrate or train_end is None or settings.task == "missing"
        if train_end is None:
            train_end = int(events.time[int(_TRAINING_SHARE * (len(events) - 1))])
        if calibrate and settings.task == "forecast":
            check_long_enough(events, horizon)
            train_end = min(train_end, events.schema.clock.after(origin, horizon, -1))
        history = History(events, Scales.of(events, horizon if settings.is_default else None))
        check_same_log(history.fingerprint(len(history)))
        plan = Plan(train_end, horizon, origin, refits=refits, negatives=negatives)
        step = time_step(events) or horizon
        return cls(settings, plan, history, step, calibrate).trained(checkpoint).advanced()

    def trained(self, checkpoint: Path | None = None) -> Self:
        """A copy with its rule or paper's model newly fitted."""
        if (model := self.settings.build()) is None:
            return self
        stacks = self.calibrated and self.settings.evidence
        shown = self._labels(self.history).shown if stacks else self.history
        stacking = Stacking()

        def stack() -> None:
            nonlocal stacking
            stacking = Stacking.fit(self.learner, scorer_of(model, shown), model.unseen_after)

        plan = replace(self.plan, checkpoint=checkpoint)
        log = train(model, shown, self.history, plan, stack if stacks else None)
        return replace(self, model=model, stacking=stacking, log=log)

    def advanced(self) -> Self:
        """Learns from every window that the history has completed, and returns itself."""
        if self.calibrated:
            self.learner.context(self.cut())
        return self

    @cached_property
    def learner(self) -> Learner:
        """What learns probabilities from the history's past windows."""
        history = self.history
        if self.calibrated and not self.settings.is_default:  # Its model has other decay rates.
            scales = history.index.scales.tied_to(self.plan.horizon)
            history = History(history.events, scales)
        return Learner(self._labels(history), self.step, self.settings.processes, self.caches)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.model.notes if self.model else ()

    def window(self, as_of: int | None, horizon: int | None = None) -> tuple[int, int]:
        """The `(start, end]` to answer for, in ticks. Under `task="missing"`, the last snapshot."""
        last, horizon = int(self.history.time[-1]), horizon or self.plan.horizon
        clock, origin = self.history.schema.clock, self.plan.origin
        if self.settings.task == "missing":
            if as_of is not None:
                raise LinkcastError("task='missing' is about the latest snapshot. Leave out as_of.")
            steps = clock.steps_between(origin, last - 1, horizon)
            return clock.after(origin, horizon, steps), clock.after(origin, horizon, steps + 1)
        if as_of is not None and as_of < last:
            show = clock.format_instant
            raise LinkcastError(
                f"as_of {show(as_of)} is before the history's end, {show(last)}, so the model has "
                "already seen that window. Give a later as_of, or look back with evaluate."
            )
        start = last if as_of is None else as_of
        return start, clock.after(start, horizon)

    def cut(self, as_of: int | None = None) -> int:
        """The cut-off: the last time that an answer may know of."""
        return self.window(as_of)[self.settings.task == "missing"]

    def prediction(self, cut: int, end: int, raw: bool = False) -> Prediction:
        """The answers for `(cut, end]` from the events up to `cut`; with `raw`, plain scores."""
        return self._predictions.make((cut, end, raw), lambda: self._prediction(cut, end, raw))

    def _prediction(self, cut: int, end: int, raw: bool) -> Prediction:
        learner, model = self.learner, self.model
        window, ranks_only = learner.window(cut, end), raw or not self.calibrated
        if model and ranks_only:
            scores = Uncalibrated(scorer_of(model, self.history), cut)
            return Prediction(window, scores, None, Cut.untrained(), model.candidate_count)
        context = learner.context(cut)
        predictor = Predictor(learner.processes, context, window)
        if not model:
            return Prediction(window, predictor, None if ranks_only else context, context.retrieval)
        scorer = scorer_of(model, self.history)
        if self.settings.evidence:
            stacked: Estimator = Stacked(scorer, predictor, self.stacking)
            return Prediction(window, stacked, context, context.retrieval)
        monotone = Monotone(scorer, predictor)
        return Prediction(window, monotone, context, Cut.untrained(), model.candidate_count)

    @cached_property
    def top_ks(self) -> Memo:
        """The latest searches over all known nodes, whose tables small questions share."""
        return Memo(8)

    @cached_property
    def _predictions(self) -> Memo:
        return Memo(4)

    def _labels(self, history: History) -> WindowLabels:
        kind = MaskedLabels if self.settings.task == "missing" else WindowLabels
        return kind(history, self.plan.horizon, self.plan.origin, int(self.settings.seed))
