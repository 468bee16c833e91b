"""A user's question, checked and put to one frozen fit."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkcast.arrays import Bools
from linkcast.checks import SWITCH, one_of
from linkcast.data import Duration, Role
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import Ticks, asked_horizon
from linkcast.fitting.labelling import Labelling
from linkcast.fitting.lists import TopLists
from linkcast.fitting.lookup import Named, allowed_nodes, named_nodes
from linkcast.fitting.phrases import Phrases
from linkcast.fitting.why import Why
from linkcast.forecasting.prediction import Prediction
from linkcast.forecasting.top_k import LIST_LENGTH, TopK

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments of `Forecaster.forecast`."""

    sources: Any = None
    k: int = 10
    destinations: Any = None
    per: Role = "src"
    new_only: bool = False
    as_of: Any = None
    horizon: Any = None
    exclude: Any = None
    explain: bool = False
    label: Any = None

    def __post_init__(self) -> None:
        one_of(["src", "dst"]).check("per", self.per)
        LIST_LENGTH.check("k", self.k)
        SWITCH.check("explain", self.explain)
        if isinstance(self.exclude, Iterator):  # It is read more than once.
            object.__setattr__(self, "exclude", list(self.exclude))

    def length(self, fitted: Fitted) -> Duration:
        """The horizon that is asked for, in ticks."""
        own, clock = fitted.plan.horizon, fitted.history.schema.clock
        length = own if self.horizon is None else asked_horizon(clock, self.horizon, own)
        if length != own and (fitted.settings.task == "missing" or not fitted.settings.evidence):
            raise LinkcastError(
                f"This model answers only for its own horizon, {clock.format_duration(own)}. "
                "Leave out horizon, or fit again with the one that you want."
            )
        return length

    def window(self, fitted: Fitted) -> tuple[int, int]:
        return fitted.window(self._start(fitted), self.length(fitted))

    def prediction(self, fitted: Fitted, raw: bool = False) -> Prediction:
        start, end = self.window(fitted)
        if log.isEnabledFor(logging.INFO):
            show = fitted.history.schema.clock.format_instant
            log.info("Looking at the window (%s, %s].", show(start), show(end))
        prediction = fitted.prediction(fitted.cut(self._start(fitted)), end, raw)
        if note := self.silence(fitted):
            log.warning(note)
        return prediction

    def silence(self, fitted: Fitted) -> str | None:
        """A warning if the log is silent, up to `as_of`, for longer than its calendar explains."""
        if self.as_of is None:
            return None
        start, end = self.window(fitted)
        if not fitted.prediction(start, end).window.calendar.is_silent:
            return None
        show = fitted.history.schema.clock.format_instant
        return (
            f"The log is silent from {show(fitted.history.time[-1])} to {show(start)}. That is "
            "taken for a closure or a late export, and the forecast is for business as before."
        )

    def lists(self, fitted: Fitted, task: str = "forecast") -> TopLists:
        top = self.search(fitted, task)
        asked = self.destinations if self.per == "dst" else self.sources
        queries = named_nodes(fitted.history, asked, self.per)
        if self.per == "dst":
            queries = Named(*(x[~self.excluded(top.prediction)[queries.nodes]] for x in queries))
        why = self.why(fitted) if self.explain else None
        return TopLists(top, queries, Labelling(fitted.history.events, self.label), why)

    def search(self, fitted: Fitted, task: str = "forecast") -> TopK:
        """`top_k` for the fit's own window. It is kept if it chooses from all known nodes."""
        if task != fitted.settings.task:
            raise LinkcastError(
                f"This model is for task={fitted.settings.task!r}. Fit one with task={task!r}."
            )
        if not fitted.history.schema.has_destinations:
            raise LinkcastError(
                "This log has no destination column, so there are no links to rank. Ask for its "
                "activity (linkcast activity), or read a log that has one and name it with dst=."
            )
        top = self.top_k(self.prediction(fitted))
        window = top.prediction.window
        if top.allowed is not window.cutoff.is_known("src" if top.reverse else "dst"):
            return top
        key = window.cutoff.time, window.end, top.k, top.new_only, top.reverse
        return fitted.top_ks.make(key, lambda: top)

    def why(self, fitted: Fitted) -> Why:
        prediction, labelling = (
            self.prediction(fitted),
            Labelling(fitted.history.events, self.label),
        )
        phrases = Phrases(prediction, labelling, fitted.settings.model, self.excluded(prediction))
        return Why(phrases, self.per == "dst")

    def top_k(self, prediction: Prediction) -> TopK:
        """The search for each list's best `k` among the allowed nodes."""
        reverse = self.per == "dst"
        role: Role = "src" if reverse else "dst"
        choice = self.sources if reverse else self.destinations
        allowed = allowed_nodes(prediction.window.cutoff, choice, role)
        if self.exclude is not None and not reverse:
            allowed = allowed & ~self.excluded(prediction)[:-1]
        return TopK(prediction, allowed, int(self.k), self.new_only, reverse)

    def excluded(self, prediction: Prediction) -> Bools:
        """`[nodes + 1]`: the destinations that are never offered. The last is for unknown ids."""
        if self.exclude is None:
            return np.zeros(prediction.history.node_count + 1, bool)
        return np.append(allowed_nodes(prediction.window.cutoff, self.exclude, "dst"), False)

    def summary(self) -> dict[str, Any]:
        """What tells it from other questions of the same `k` and horizon, as JSON values."""
        named = {name: getattr(self, name) for name in ("sources", "destinations", "exclude")}
        digests = {name: _digest(ids) for name, ids in named.items() if ids is not None}
        return {"per": self.per, "new_only": bool(self.new_only), **digests}

    def _start(self, fitted: Fitted) -> int | None:
        if self.as_of is None or isinstance(self.as_of, Ticks):
            return self.as_of
        return fitted.history.schema.clock.instant(self.as_of)


def _digest(ids: Any) -> str:
    return hashlib.sha256(repr(np.asarray(ids, object).tolist()).encode()).hexdigest()[:12]
