"""A pretraining task: consecutive windows of one log, and a few more questions about it."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from linkcast.arrays import Floats, Ints
from linkcast.data import time_step
from linkcast.errors import LinkcastError
from linkcast.forecasting.labels import MaskedLabels, WindowLabels
from linkcast.forecasting.network import rungs
from linkcast.forecasting.sampling import Rows, Sampler
from linkcast.forecasting.window import Window
from linkcast.history import History, Scales
from linkcast.history.features.cutoff import Cutoff
from linkcast.memo import Memo
from linkcast.pretraining.logs import draw_log
from linkcast.retrieval import Cut

ROWS = {"link": 896, "activity": 320, "count": 128}
"""A window has exactly this many rows for each network. Padding has no trials."""

_MOST_CONTEXT, _QUESTIONS = 14, 4
_LEAST_EXPOSURE = 0.02


class Task(NamedTuple):
    """The first `context` windows are read in order. Each is forecast from `seen` of them."""

    context: int
    seen: Ints
    elapsed: Floats
    rungs: Floats
    covariates: Floats
    features: Floats
    """`[windows, rows, features]`"""
    outcomes: Floats
    """`[windows, 4, rows]`: hits, trials, offset and group."""


def make_tasks(seed: int, data: Path) -> dict[str, Task]:
    """A task for each network, or none if the log that was drawn is too small."""
    random = np.random.default_rng(seed)
    try:
        events, horizon, finds_missing = draw_log(random, data)
    except LinkcastError:
        return {}
    step = time_step(events)
    if len(events) < 100 or not step:
        return {}
    horizon = events.schema.clock.span(max(horizon // step, 1) * step)
    history = History(events, Scales.of(events, horizon))
    labels = (MaskedLabels if finds_missing else WindowLabels)(
        history, horizon, int(events.time[-1]), seed
    )
    context, others = _windows(random, labels, step)
    if not context:
        return {}
    cuts, ends = np.array([(window.cutoff.time, window.end) for window in context]).T
    windows = [*context, *others]
    seen = np.append(
        np.arange(len(context)), ends.searchsorted([w.cutoff.time for w in others], "right")
    )
    elapsed = [
        (w.cutoff.time - cuts[n - 1]) / horizon if n else 0
        for w, n in zip(windows, seen, strict=True)
    ]
    shared = (
        seen.astype(np.int64),
        np.minimum(elapsed, 4).astype(np.float32),
        np.stack([rungs(window.open_exposure) for window in windows]),
        np.stack([window.covariates for window in windows]),
    )
    reverse, samplers = random.random() < 0.25, list(map(Sampler, windows))
    rows = {
        "link": [sampler.link_rows(ROWS["link"], Cut.untrained())[0] for sampler in samplers],
        "activity": [sampler.activity_rows(2 * ROWS["activity"], reverse) for sampler in samplers],
        "count": [sampler.count_rows(ROWS["count"], reverse) for sampler in samplers],
    }
    return {
        name: Task(len(context), *shared, *_stacked(random, rows[name], size))
        for name, size in ROWS.items()
    }


def _windows(
    random: Generator, labels: WindowLabels, step: int
) -> tuple[list[Window], list[Window]]:
    """The context, then windows that open between its cut-offs or have another horizon."""
    clock, horizon, tables = labels.history.schema.clock, labels.horizon, Memo(64)
    first, last = labels.shown.time[[0, -1]].tolist()

    def windows(bounds: list[tuple[int, int]]) -> list[Window]:
        made = [
            Window(labels, Cutoff(labels.shown, cut, horizon, tables), end, step)
            for cut, end in bounds
            if first <= cut < end and (end <= last or labels.finds_missing)
        ]
        return [window for window in made if window.open_exposure > _LEAST_EXPOSURE]

    count = (last - first) // horizon + labels.finds_missing
    length = min(count, random.integers(3, _MOST_CONTEXT + 1))
    newest = random.integers(count - length + 1) * (random.random() < 0.7) - labels.finds_missing
    edges = clock.after(last, horizon, -newest - np.arange(length + 1)[::-1]).tolist()
    bounds = []
    for _ in range(0 if labels.finds_missing or not length else _QUESTIONS):
        cut = int(random.choice(edges[1:]) + random.random() * horizon // step * step)
        longest = min(np.log2(max(last - cut, 1) / horizon), 4.2)
        ratio = 2 ** random.uniform(min(-3.5, longest), longest) if random.random() < 0.8 else 1
        bounds.append((cut, cut + max(round(ratio * horizon / step), 1) * step))
    return windows(list(pairwise(edges))), windows(bounds)


def _stacked(random: Generator, windows: list[Rows], size: int) -> tuple[Floats, Floats]:
    features = np.zeros((len(windows), size, windows[0].inputs.features.shape[1]), np.float16)
    outcomes = np.zeros((len(windows), 4, size), np.float32)
    for number, rows in enumerate(windows):
        kept = random.permutation(len(rows.hits))[:size]
        features[number, : len(kept)] = rows.inputs.features[kept]
        outcomes[number, :, : len(kept)] = np.stack([*rows[1:4], rows.inputs.group])[:, kept]
    return features, outcomes
