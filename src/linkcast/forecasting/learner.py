"""Which past windows a forecast learns from, and the contexts that they have led to."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from linkcast.forecasting.context import Context
from linkcast.forecasting.labels import WindowLabels
from linkcast.forecasting.shipped import Processes
from linkcast.forecasting.window import Window
from linkcast.history.features.cutoff import Cutoff
from linkcast.memo import Memo
from linkcast.progress import track

WINDOWS, RESTART = 12, 8
"""A context starts this many windows back, and starts afresh after this many more."""

_PARTS = 4
"""The window that is still open is read in this many parts, as each one passes."""
_LEAST_EXPOSURE = 0.02


@dataclass(frozen=True)
class Caches:
    """Keyed by the events that each entry rests on, so one serves a history and its updates."""

    contexts: Memo = field(default_factory=lambda: Memo(WINDOWS + RESTART + _PARTS))
    tables: Memo = field(default_factory=lambda: Memo(10))
    nodes: Memo = field(default_factory=lambda: Memo(2 * (WINDOWS + RESTART + _PARTS)))
    """What `activity` has learned about sources and about destinations."""
    scorers: Memo = field(default_factory=lambda: Memo(1))
    """What `surprises` scores events by."""


@dataclass(frozen=True)
class Learner:
    """Reads a log's past windows into contexts. `step` is the grid of the fitted times."""

    labels: WindowLabels
    step: int
    processes: Processes
    caches: Caches

    def window(self, cut: int, end: int) -> Window:
        cutoff = Cutoff(self.labels.history, cut, self.labels.horizon, self.caches.tables)
        return Window(self.labels, cutoff, end, self.step)

    def past_window(self, start: int, end: int, launches: bool = True) -> Window:
        """As it is learned from. Missing links are sought at a snapshot's end.

        With `launches`, the destinations that are first listed during it count as announced.
        """
        labels, cut = self.labels, end if self.labels.finds_missing else start
        listed_by = end if launches else None
        cutoff = Cutoff(labels.shown, cut, labels.horizon, self.caches.tables, listed_by)
        return Window(labels, cutoff, end, self.step)

    def past(self, time: int) -> list[tuple[int, int]]:
        """The `(start, end]` of the windows that are learned from by `time`, oldest first."""
        labels, clock = self.labels, self.labels.history.schema.clock
        first, last = labels.history.time[[0, -1]].tolist()
        time = time if labels.finds_missing else min(time, last)
        newest = clock.steps_between(labels.origin, time, labels.horizon)
        oldest = max(newest, 0) // RESTART * RESTART - WINDOWS
        oldest = max(oldest, clock.steps_between(labels.origin, first - 1, labels.horizon))
        edges = clock.after(labels.origin, labels.horizon, np.arange(oldest, newest + 1)).tolist()
        bounds = list(pairwise(edges))
        if labels.finds_missing or not edges:
            return bounds
        part = max(labels.horizon // _PARTS // self.step, 1) * self.step
        passed = clock.after(edges[-1], part, clock.steps_between(edges[-1], time, part))
        return [
            (start, end) for start, end in [*bounds, (edges[-1], passed)] if first <= start < end
        ]

    def context(self, time: int) -> Context:
        """From the latest context that is held, reading only the windows after it."""
        bounds, contexts = self.past(time), self.caches.contexts
        keys, context, held = self.keys(bounds), None, len(bounds)
        while held and (context := contexts.get(keys[held - 1])) is None:
            held -= 1
        context = context or self.empty
        if held < len(bounds):
            for number in track(range(held, len(bounds)), "Learning", len(bounds) - held):
                window = self.past_window(*bounds[number])
                if is_informative(window):
                    context = context.after(self.processes, window)
                contexts.put(keys[number], context)
        return context

    def keys(self, bounds: list[tuple[int, int]]) -> list[str]:
        """For the context after each of these windows: all that it follows from."""
        history, ends = self.labels.history, np.array([end for _, end in bounds], np.int64)
        return [
            f"{self.processes.digest}:{bounds[0][0]}:{end}:{history.fingerprint(count, end)}"
            for end, count in zip(ends.tolist(), history.count_before(ends + 1), strict=True)
        ]

    @cached_property
    def empty(self) -> Context:
        start = int(self.labels.history.time[0])
        return Context.empty(self.processes, self.window(start, start + 1))


def is_informative(window: Window) -> bool:
    """Whether the log was open in it."""
    return window.cutoff.count > 0 and window.open_exposure > _LEAST_EXPOSURE
