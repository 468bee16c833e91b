"""Models side by side under one protocol."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, NamedTuple

import pandas as pd

from linkcast.data import Events, as_events
from linkcast.errors import LinkcastError
from linkcast.evaluation import snapshots
from linkcast.evaluation.protocol import Metrics, Protocol, require_count
from linkcast.evaluation.ranking import Ranking
from linkcast.evaluation.sparse import SparseRanking
from linkcast.evaluation.window import Rolling
from linkcast.forecaster import Forecaster

PROTOCOLS: dict[str, Protocol] = {
    "window": Rolling(),
    "ranking": Ranking(),
    "gsnop-0.3": SparseRanking(split=(0.3, 0.2, 0.5)),
    "gsnop-0.1": SparseRanking(split=(0.1, 0.1, 0.8)),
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
    seeds: int | Iterable[int] = 1,
    **options: Any,
) -> pd.DataFrame:
    """A row for each model and seed: its metrics, its timing and what identifies the run.

    `models` maps labels to Forecasters or to models' names, or just lists them. Copies are
    fitted, so they are left as they were. One without a horizon takes the others'. `seeds` is a
    list, or a count that starts from each model's own seed. `options` go to the protocol, and
    `period="validation"` is the one to choose settings on.
    """
    rules = find_protocol(protocol, split=split, **options)
    entrants, events = _entrants(models), as_events(events)
    listed = list(seeds) if isinstance(seeds, Iterable) else None
    require_count("seeds", seeds if listed is None else len(listed))
    run = {"protocol": protocol, "period": rules.period, "data": events.digest()}
    rows = []
    for name, model in entrants:
        for seed in listed or range(model.settings.seed, model.settings.seed + seeds):  # type: ignore[operator]
            fitted, metrics, seconds = run_trial(events, model.clone(seed=seed), rules)
            horizon = events.schema.clock.format_duration(fitted.horizon)
            about = {"label": fitted.label, "seed": seed, "horizon": horizon}
            rows.append({"model": name or fitted.label, **metrics, **seconds, **about, **run})
    return pd.DataFrame(rows)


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
    started = time.perf_counter()
    fitted = protocol.fit(events, model)
    trained = time.perf_counter()
    metrics = protocol.measure(events, fitted)
    seconds = {"fit_seconds": trained - started, "test_seconds": time.perf_counter() - trained}
    return Trial(fitted, metrics, seconds)


def _entrants(models: Models) -> list[tuple[str | None, Forecaster]]:
    """Each model with the caller's name for it, if any."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        alone = isinstance(models, str) or not isinstance(models, Iterable)
        named = [(x if isinstance(x, str) else None, x) for x in ([models] if alone else models)]
    if not named or not all(isinstance(model, Forecaster | str) for _, model in named):
        raise LinkcastError("models must hold Forecasters or names, as in {'rule': 'recency'}.")
    built = [(name, Forecaster(x) if isinstance(x, str) else x) for name, x in named]
    shared = next((x.settings.horizon for _, x in built if x.settings.horizon is not None), None)
    return [(name, x.clone(horizon=x.settings.horizon or shared)) for name, x in built]
