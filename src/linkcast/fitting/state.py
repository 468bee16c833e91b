"""A fit as the state of a model file, and back. A bad file fails when loaded, not when used."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from linkcast.arrays import Floats, State, require
from linkcast.checks import conforms
from linkcast.data import Events, Schema, Summary, time_step
from linkcast.data.ticks import MAX_TICKS
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.lineage import Lineage
from linkcast.fitting.models import lock_of, scorer_of
from linkcast.fitting.ranker import Ranker
from linkcast.fitting.settings import Settings
from linkcast.forecasting.calibration import Stacking
from linkcast.forecasting.context import Context
from linkcast.history import History, Scales
from linkcast.history.kernel_cache import digest_of_kernels
from linkcast.models import Plan

log = logging.getLogger(__name__)

_SAVED_CONTEXTS = 3
"""The latest few, so that late events in the last window don't cost all the others."""


def to_state(fitted: Fitted) -> State:
    plan, history, model = fitted.plan, fitted.history, None
    if fitted.model:
        with lock_of(fitted.model):
            model = fitted.model.to_state()
    return {
        "settings": fitted.settings.to_state(int(plan.horizon)),
        "plan": [plan.train_end, int(plan.horizon), plan.origin],
        "refits": plan.refits,
        "step": int(fitted.step),
        "calibrated": fitted.calibrated,
        "events": history.events.to_state(),
        "scales": list(history.index.scales),
        "model": model,
        "stacking": list(fitted.stacking),
        "ranker": fitted.ranker.to_state(history, plan),
        "contexts": _contexts(fitted.advanced()) if fitted.calibrated else {},
        "log": {
            name: np.array([row[name] for row in fitted.log]) for name in next(iter(fitted.log), {})
        },
        "extras": fitted.extras,
        **fitted.lineage._asdict(),
    }


def index_state(fitted: Fitted) -> State:
    """What follows from the events, but takes long to compute: the contents of an index file."""
    history = fitted.history
    return {"code": digest_of_kernels(), "ids": history.vocabulary.hashes} | history.index_state()


def from_state(state: State, encoder: Any, device: str, index: State | None = None) -> Fitted:
    """`index` is the same fit's `index_state`."""
    if index and index["code"] != digest_of_kernels():
        raise ValueError("another version of linkcast wrote it")
    events = _events(state["events"], index)
    clock, plan = events.schema.clock, _plan(state, events)
    settings = Settings.from_state(state["settings"], clock, encoder, device)
    scales = Scales.from_state(state["scales"])
    scales = scales.tied_to(plan.horizon) if settings.is_default else scales
    history = History(events, scales, index)
    columns = [column.tolist() for column in state["log"].values()]
    require(state["calibrated"] in (True, False), "flags")
    step = state["step"] or int(time_step(events.until(plan.origin)) or plan.horizon)
    fitted = Fitted(
        settings,
        plan,
        history,
        clock.span(_whole(step, "time step", lowest=1)),
        state["calibrated"],
        stacking=Stacking(*_floats(state["stacking"] or [0.0, 0.0], "stacking", 2).tolist()),
        log=[dict(zip(state["log"], row, strict=True)) for row in zip(*columns, strict=True)],
        ranker=Ranker.from_state(state["ranker"], history, plan),
        extras=dict(state["extras"]),
        lineage=Lineage(
            tuple(_whole(end, "ends") for end in state.get("ends", ())),
            _whole(state.get("erasures", 0), "erasures", lowest=0),
        ),
    )
    for key, saved in state["contexts"].items():
        if key.startswith(settings.processes.digest):
            fitted.caches.contexts.put(key, Context.from_state(saved, fitted.learner.empty))
    keys = _keys(fitted) if fitted.calibrated else []
    if keys and not any(map(fitted.caches.contexts.get, keys)):
        log.warning(
            "This model file is from another version of linkcast, so its probabilities are learned "
            "again from its history. Save it to keep them."
        )
    if (model := settings.build()) is None:
        return fitted
    if state["model"] is None:
        log.warning(f"{model.label} has changed since this file was saved, so it is trained again.")
        return fitted.trained()
    model.restore(state["model"], history, plan)
    scorer = scorer_of(model, history)
    # Only a question shows whether all the parts of a model's state fit together.
    scorer(history.src[-1:], history.dst[-1:], fitted.cut())
    if state["stacking"] is None and fitted.calibrated and settings.evidence:
        fitted = replace(fitted, stacking=Stacking.fit(fitted.learner, scorer, model.unseen_after))
    return replace(fitted, model=model)


def _keys(fitted: Fitted) -> list[str]:
    return fitted.learner.keys(fitted.learner.past(fitted.cut()))[-_SAVED_CONTEXTS:]


def _contexts(fitted: Fitted) -> State:
    held = {key: fitted.caches.contexts.get(key) for key in _keys(fitted)}
    return {key: context.to_state() for key, context in held.items() if context}


def _events(state: State, index: State | None) -> Events:
    """The saved events, checked, since kernels take node numbers on trust."""
    if index:
        state = state | {"vocabulary": state["vocabulary"] | {"hashes": index["ids"]}}
    events = Events.from_state(state)
    schema, vocabulary = events.schema, events.vocabulary
    require(conforms(schema, Schema) and vocabulary.bipartite in (True, False), "schema")
    require((len(schema.more_columns), len(schema.own_attributes)) == (3, 2), "columns")
    require(conforms(events.summary, Summary), "summary")
    require(vocabulary.kinds.shape == vocabulary.hashes.shape == (len(vocabulary),), "ids")
    require(vocabulary.hashes.dtype == np.uint64, "ids")
    require(events.src.shape == events.dst.shape == events.time.shape == (len(events),), "events")
    for nodes in (events.src, events.dst, events.nodes.node):
        require(nodes.dtype == np.int32 and nodes.min(initial=0) >= 0, "nodes")
        require(nodes.max(initial=0) < len(vocabulary), "nodes")
    require(events.time.dtype == np.int64 and (events.time[:-1] <= events.time[1:]).all(), "times")
    _floats(events.features, "features", len(events), len(schema.feature_names))
    if rows := len(table := events.nodes):
        values, texts = len(schema.attribute_names), len(schema.text_attributes)
        _floats(table.values, "attributes", rows, values)
        shapes = table.since.shape, table.texts.shape, table.origins.shape
        require(shapes == ((rows,), (rows, texts), (rows, values + texts)), "attributes")
    return events


def _plan(state: State, events: Events) -> Plan:
    train_end, horizon, origin = (_whole(ticks, "plan") for ticks in state["plan"])
    require(0 < horizon == state["settings"]["horizon"], "horizon")
    require(train_end <= origin, "plan")
    return Plan(train_end, events.schema.clock.span(horizon), origin, refits=bool(state["refits"]))


def _whole(value: Any, part: str, lowest: int = -MAX_TICKS) -> int:
    require(type(value) is int and lowest <= value <= MAX_TICKS, part)
    return value


def _floats(value: Any, part: str, *shape: int) -> Floats:
    array = np.asarray(value)
    require(array.dtype.kind == "f" and array.shape == shape and np.isfinite(array).all(), part)
    return array
