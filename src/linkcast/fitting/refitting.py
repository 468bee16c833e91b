"""Fitting again on a model's own history, or on what an erasure leaves of it."""

import logging
from dataclasses import replace
from typing import Any

from linkcast.data import Events, read_with_schema
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import check_long_enough
from linkcast.fitting.settings import Settings
from linkcast.updating import Erasure

log = logging.getLogger(__name__)

_BACKTEST = "backtest"


def refitted(fitted: Fitted, settings: Settings) -> Fitted:
    """A new fit on the same history. The saved back-test, being the old fit's, is dropped."""
    fresh = Fitted.fit(settings, fitted.history.events.compact(), calibrate=fitted.calibrated)
    extras = {key: value for key, value in fitted.extras.items() if key != _BACKTEST}
    return replace(fresh, extras=extras, lineage=fitted.lineage)


def changed_arguments(fitted: Fitted, changes: dict[str, Any]) -> dict[str, Any]:
    """`changes`, with what a refit must add: the horizon stays, and another model starts afresh."""
    settings = fitted.settings
    if changes.get("model", settings.model) != settings.model:
        settings = Settings(task=settings.task, seed=settings.seed, device=settings.device)
        return settings.arguments() | {"evidence": None, "horizon": _horizon(fitted)} | changes
    return settings.arguments() | {"horizon": _horizon(fitted)} | changes


def erased(fitted: Fitted, erasure: Erasure) -> Fitted:
    """A new fit on what an erasure leaves, since weights and caches all derive from events.

    The fit ends where it did, and later events count as updates, as they would have without the
    erased ones. Once the history's start is cut, that part may be small, so all of it is fitted.
    """
    old, left = erasure.events, erasure.remainder()
    if left is old:
        return fitted
    _check_enough(fitted, left)
    settings, part = replace(fitted.settings, horizon=_horizon(fitted)), left
    if erasure.first <= old.time[0] and _is_enough(fitted, left.until(fitted.plan.origin)):
        part = left.until(fitted.plan.origin).compact()
    fresh = Fitted.fit(settings, part, calibrate=fitted.calibrated)
    if len(part) < len(left):
        later = read_with_schema(left[len(part) :], left.schema, fresh.history.vocabulary.copy())
        fresh = replace(fresh, history=fresh.history.merged(later)).advanced()
    lineage = fitted.lineage.after_update(*[int(left.time[-1])] * 2).after_erasure()
    return replace(fresh, extras=_extras(fitted, erasure), lineage=lineage)


def _extras(fitted: Fitted, erasure: Erasure) -> dict[str, Any]:
    extras = dict(fitted.extras)
    if len(erasure.nodes) or erasure.last < erasure.events.time[-1]:
        extras.pop(_BACKTEST, None)
    if named := [key for key, value in extras.items() if erasure.is_named_in(key, value)]:
        log.warning(f"{len(named)} item(s) of extras named a forgotten id, and are removed too.")
    return {key: value for key, value in extras.items() if key not in named}


def _check_enough(fitted: Fitted, left: Events) -> None:
    if not len(left):
        raise LinkcastError("That would leave no events, so nothing was changed. Remove less.")
    try:
        if fitted.calibrated and fitted.settings.task == "forecast":
            check_long_enough(left, fitted.plan.horizon)
    except LinkcastError as error:
        raise LinkcastError(
            f"That would leave too short a history for a horizon of {_horizon(fitted)}, so nothing "
            "was changed. Keep two horizons or more, or refit with a shorter one first."
        ) from error


def _is_enough(fitted: Fitted, left: Events) -> bool:
    try:
        _check_enough(fitted, left)
    except LinkcastError:
        return False
    return True


def _horizon(fitted: Fitted) -> str:
    return fitted.history.schema.clock.format_duration(fitted.plan.horizon)
