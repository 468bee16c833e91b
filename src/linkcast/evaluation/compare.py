"""Models side by side under one protocol."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import pandas as pd

from linkcast.checks import whole
from linkcast.data import Events, as_events
from linkcast.errors import LinkcastError
from linkcast.evaluation import snapshots
from linkcast.evaluation.dyglib import DyGLib
from linkcast.evaluation.gsnop_protocol import GSNOPRanking
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.evaluation.ranking import Ranking
from linkcast.evaluation.sequences import NextBasket, NextItem
from linkcast.evaluation.window import Rolling
from linkcast.forecaster import Forecaster

PROTOCOLS: dict[str, Protocol] = {
    "window": Rolling(),
    "ranking": Ranking(),
    "gsnop-0.3": GSNOPRanking(split=(0.3, 0.2, 0.5)),
    "gsnop-0.1": GSNOPRanking(split=(0.1, 0.1, 0.8)),
    "next-item": NextItem(),
    "next-basket": NextBasket(),
    "dyglib": DyGLib(),
    **snapshots.PROTOCOLS,
}

Models = Mapping[str, Forecaster | str] | Iterable[Forecaster | str] | Forecaster | str


class Trial(NamedTuple):
    """One model, fitted and measured once."""

    fitted: Forecaster
    metrics: Metrics
    seconds: dict[str, float]


def evaluate(
    events: Any,
    models: Models,
    protocol: str = "window",
    *,
    split: Any = None,
    seeds: int | Sequence[int] = 1,
    horizon: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Compares models on a log. The result has a row of metrics for each model and seed.

    Args:
        events: The log: `Events`, a DataFrame or a path.
        models: Forecasters or models' names, in a list or in a dict by label. Copies are fitted, so
            they are left as they were.
        protocol: A name in `PROTOCOLS`, such as "window" or "ranking".
        split: Where the periods end, as fractions or times. By default the protocol's own.
        seeds: A list of seeds, or a count that starts from each model's own seed.
        horizon: For the models that have none. By default they take the others'.
        options: The protocol's options, such as `k`. Choose settings with `period="validation"`.
    """
    chosen = find_protocol(protocol, split=split, **options)
    entrants, events = _entrants(models, horizon), as_events(events)
    run = {"protocol": protocol, "period": chosen.period, "data": events.digest()}
    return pd.DataFrame(
        _row(name, run_trial(events, model.clone(seed=seed), chosen)) | run
        for name, model in entrants
        for seed in _seeds(seeds, model)
    )


def find_protocol(name: str, **options: Any) -> Protocol:
    """The named protocol with these options. One that is `None` keeps its default."""
    if name not in PROTOCOLS:
        raise LinkcastError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    known = [option.name for option in fields(PROTOCOLS[name])]
    given = {option: value for option, value in options.items() if value is not None}
    if unknown := sorted(set(given) - set(known)):
        raise LinkcastError(
            f"The {name} protocol has no option {unknown[0]!r}. Its options are {', '.join(known)}."
        )
    return replace(PROTOCOLS[name], **given)


def run_trial(events: Events, model: Forecaster, protocol: Protocol) -> Trial:
    """Fits a model and measures it under a protocol, timing both."""
    started = time.perf_counter()
    fitted = protocol.fit(events, model)
    trained = time.perf_counter()
    metrics = protocol.measure(events, fitted)
    seconds = {"fit_seconds": trained - started, "test_seconds": time.perf_counter() - trained}
    return Trial(fitted, metrics, seconds)


def _row(name: str | None, trial: Trial) -> dict[str, Any]:
    fitted = trial.fitted
    horizon = fitted.history.schema.clock.format_duration(fitted.horizon)
    about = {"label": fitted.label, "seed": fitted.settings.seed, "horizon": horizon}
    return {"model": name or fitted.label, **trial.metrics, **trial.seconds, **about}


def _seeds(seeds: int | Sequence[int], model: Forecaster) -> Sequence[int]:
    if isinstance(seeds, Sequence) and seeds:
        return seeds
    first = model.settings.seed
    return range(first, first + int(whole(1, 10_000).check("seeds", seeds)))


def _entrants(models: Models, horizon: Any) -> list[tuple[str | None, Forecaster]]:
    """Each model, with the caller's name for it and with a horizon if anyone gave one."""
    named = [(name, as_forecaster(model)) for name, model in _named(models)]
    if not named:
        raise LinkcastError("models must hold at least one model, as in {'rule': 'recency'}.")
    given = [horizon, *(model.settings.horizon for _, model in named)]
    shared = next((x for x in given if x is not None), None)
    return [(name, model.clone(horizon=model.settings.horizon or shared)) for name, model in named]


def _named(models: Models) -> list[tuple[str | None, Any]]:
    if isinstance(models, Mapping):
        return list(models.items())
    if isinstance(models, str) or not isinstance(models, Iterable):
        return [(None, models)]
    return [(None, model) for model in models]


def as_forecaster(model: Any) -> Forecaster:
    """A Forecaster as it is, or one with the default settings for a model's name."""
    if not isinstance(model, Forecaster | str):
        raise LinkcastError(f"A model must be a Forecaster or a model's name, not {model!r}.")
    return Forecaster(model) if isinstance(model, str) else model
