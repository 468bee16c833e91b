"""A fit's result: a history, a model and a window head, and how they are made and saved."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from linkcast.arrays import Epoch, State
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.forecasting.grid import Grid
from linkcast.forecasting.head import WindowHead
from linkcast.forecasting.horizon import (
    check_long_enough,
    choose_horizon,
    cut_off_spacing,
    is_snapshots,
)
from linkcast.forecasting.outlook import Outlook
from linkcast.forecasting.past import Past, PastWithGaps, is_hidden
from linkcast.forecasting.saved import require, saved_floats, saved_whole
from linkcast.forecasting.settings import Settings
from linkcast.history import History, Scales
from linkcast.models import Model, Plan
from linkcast.training import resolve_device, seeded
from linkcast.updating import Update

_TRAINING_SHARE = 0.85


@dataclass(frozen=True)
class Fitted:
    settings: Settings
    plan: Plan
    on_snapshots: bool
    history: History
    model: Model
    head: WindowHead | None
    log: list[Epoch]
    last_update: Update | None = None
    extras: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        settings: Settings,
        events: Events,
        train_end: int | None,
        calibrate: bool,
        checkpoint: Path | None,
    ) -> Self:
        """Trains on events up to `train_end`, stops early on the rest, and calibrates."""
        horizon, device = choose_horizon(events, settings.horizon), resolve_device(settings.device)
        on_snapshots = is_snapshots(events, horizon)
        model, origin = settings.build(on_snapshots), int(events.time[-1])
        # A benchmark's validation period must stay untrained on; a tail or held-out links need not.
        refits = calibrate or train_end is None or settings.task == "missing"
        if train_end is None:
            train_end = int(events.time[int(_TRAINING_SHARE * (len(events) - 1))])
        if calibrate and settings.task == "forecast":
            check_long_enough(events, horizon)
            train_end = min(train_end, events.schema.clock.after(origin, horizon, -1))
        plan, history = Plan(train_end, horizon, origin, checkpoint), History(events)
        past = Past(history, model, horizon)
        if calibrate and settings.task == "missing":
            past = _with_gaps(past, plan, settings.seed)
        log, head = model.fit(past.history, plan), None
        if calibrate:
            with seeded(settings.seed, device):
                head = WindowHead.fit(
                    past, _grid(past, plan), settings.evidence, settings.seed, device
                )
        if refits:
            model.refit(history, plan)
        return cls(
            settings, replace(plan, checkpoint=None), on_snapshots, history, model, head, log
        )

    def window(self, as_of: int | None) -> tuple[int, int]:
        """`(start, end]` in ticks. Under `task="missing"` it is the latest snapshot."""
        last, horizon = int(self.history.time[-1]), self.plan.horizon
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

    def outlook(self, as_of: int | None) -> Outlook:
        start, end = self.window(as_of)
        kind, seen = (PastWithGaps, end) if self.settings.task == "missing" else (Past, start)
        past = kind(self.history, self.model, self.plan.horizon, as_of=as_of)
        return Outlook(past, self.head, seen + 1)

    def to_state(self) -> State:
        return {
            "settings": self.settings.to_state(int(self.plan.horizon)),
            "plan": [self.plan.train_end, int(self.plan.horizon), self.plan.origin],
            "on_snapshots": self.on_snapshots,
            "events": self.history.events.to_state(),
            "scales": list(self.history.index.scales),
            "model": self.model.to_state(),
            "head": self.head and self.head.to_state(),
            "log": {
                name: np.array([row[name] for row in self.log]) for name in next(iter(self.log), {})
            },
        }

    @classmethod
    def from_state(cls, state: State, encoder: Any, device_name: str) -> Self:
        history = History(_saved_events(state["events"]), Scales.from_state(state["scales"]))
        settings = Settings.from_state(
            state["settings"], history.schema.clock, encoder, device_name
        )
        plan, device = _saved_plan(state, history), resolve_device(device_name)
        model = settings.build(state["on_snapshots"])
        model.restore(state["model"], history, plan)
        head = None if state["head"] is None else WindowHead.from_state(state["head"], device)
        columns = [column.tolist() for column in state["log"].values()]
        log = [dict(zip(state["log"], row, strict=True)) for row in zip(*columns, strict=True)]
        return cls(settings, plan, state["on_snapshots"], history, model, head, log)


def _with_gaps(past: Past, plan: Plan, seed: int) -> PastWithGaps:
    events = past.history.events
    hidden = is_hidden(events, plan, seed)
    if hidden.all():
        raise LinkcastError("The log has too few links to tell which are missing. Add more events.")
    history = History(events[~hidden], past.history.index.scales)
    return PastWithGaps(history, past.model, past.horizon, events[hidden])


def _grid(past: Past, plan: Plan) -> Grid:
    """The cut-offs to calibrate on: late enough to have a history, and unseen by the weights."""
    first, last = int(past.history.time[0]), past.latest_cut()
    if last is None:
        return Grid.between(first, plan.origin, plan.horizon, plan.horizon)
    first += min(plan.horizon, (last - first) // 2)
    if past.model.unseen_after is not None:
        first = max(first, past.model.unseen_after)
    return Grid.between(first, last, *cut_off_spacing(past.history.events, plan.horizon))


def _saved_events(state: State) -> Events:
    """Kernels don't check bounds, so a file's node numbers are checked before they reach one."""
    events = Events.from_state(state)
    schema, vocabulary = events.schema, events.vocabulary
    flags = (schema.directed, schema.bipartite, schema.clock.whole_days, vocabulary.bipartite)
    require(all(flag in (True, False) for flag in flags), "flags")
    names = (*schema.columns, *schema.header)
    require(len(schema.columns) == 3 and all(isinstance(name, str) for name in names), "columns")
    require(len(vocabulary.kinds) == len(vocabulary), "ids")
    nodes = np.concatenate([events.src, events.dst, events.nodes.node])
    require(nodes.dtype == np.int32 and nodes.min() >= 0 and nodes.max() < len(vocabulary), "nodes")
    require(events.time.dtype == np.int64 and (np.diff(events.time) >= 0).all(), "times")
    saved_floats(events.features, "features", len(events), len(schema.feature_names))
    return events


def _saved_plan(state: State, history: History) -> Plan:
    train_end, horizon, origin = (saved_whole(ticks, "plan") for ticks in state["plan"])
    require(0 < horizon == state["settings"]["horizon"], "horizon")
    require(train_end <= origin, "plan")
    return Plan(train_end, history.schema.clock.span(horizon), origin)
