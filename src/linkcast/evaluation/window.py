"""The window protocol: at rolling cut-offs, each source's top k for the next horizon."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkcast.checks import COUNT
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.evaluation.outcomes import HeldOutWindow
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.evaluation.splits import by_count, describe_span, period_ends
from linkcast.fitting.horizon import choose_horizon
from linkcast.forecaster import Forecaster, Ticks
from linkcast.progress import track

VALIDATION_START = 0.7
"""Unless `split` says, validation starts at this share of the events before the test period."""

_MEDIANS = ["calibration_error", "calibration_noise", "band_width"]
"""Ratios, which one idle window would swamp."""


@dataclass(frozen=True, kw_only=True)
class Rolling(Protocol):
    """Rolling-origin evaluation: one fit at the first cut-off, and updates at the later ones."""

    split: Any = 0.7
    k: int = 10
    cutoffs: int = 12
    """At most this many, spread evenly from the period's start. 1 is the start alone."""
    sample: int | None = None
    """Ask about a fixed sample of this many sources."""
    new_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        COUNT.check_fields(self, "k", "cutoffs")
        COUNT.or_none.check("sample", self.sample)

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        before_test = events.until(self._ends(events)[-1])
        horizon = choose_horizon(before_test, model.settings.horizon)
        first = self.windows(events, horizon)[0]
        return model.clone(horizon=Ticks(horizon)).fit(events.until(first.start))

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        return self.summarize(self.by_window(events, fitted))

    def summarize(self, by_window: pd.DataFrame) -> Metrics:
        table = by_window.drop(columns=["start", "end"], errors="ignore")
        table = table.rename(columns={"recall": f"recall@{self.k}"})
        medians = table.filter(_MEDIANS).dropna(axis=1, how="all").median()
        return table.mean().to_dict() | medians.to_dict() | {"windows": len(table)}

    def by_window(self, events: Events, fitted: Forecaster) -> pd.DataFrame:
        """A row of metrics for each cut-off."""
        windows = self.windows(events, fitted.horizon)
        return pd.DataFrame(self._judge(window, fitted) for window in roll(fitted, windows))

    def windows(self, events: Events, horizon: int) -> list[HeldOutWindow]:
        start, stop = self._period(events, horizon)
        clock = events.schema.clock
        count = clock.steps_between(start, stop, horizon)
        if count < 1:
            length = clock.format_duration(horizon)
            raise LinkcastError(
                f"No whole window of {length} fits in the {self.period} period: "
                f"{describe_span(events)}. Shorten the horizon, or split earlier."
            )
        steps = np.linspace(0, count - 1, min(count, self.cutoffs)).round()
        starts = clock.after(start, horizon, steps.astype(np.int64))
        spans = zip(starts.tolist(), clock.after(starts, horizon).tolist(), strict=True)
        return [HeldOutWindow(events, *span, self.sample, self.new_only) for span in spans]

    def _ends(self, events: Events) -> list[int]:
        ends = period_ends(events, self.split, by_count)
        if len(ends) not in (1, 2) or ends[0] < events.time[0]:
            raise LinkcastError(
                f"split={self.split!r} gives no first cut-off: {describe_span(events)}. "
                "Give one fraction or time within it."
            )
        return ends

    def _period(self, events: Events, horizon: int) -> tuple[int, int]:
        *given, test_start = self._ends(events)
        if self.period == "test":
            return test_start, int(events.time[-1])
        latest = events.schema.clock.after(test_start, horizon, -1)
        usual = min(by_count(events.until(test_start), VALIDATION_START), latest)
        return given[0] if given else max(usual, int(events.time[0])), test_start

    def _judge(self, window: HeldOutWindow, model: Forecaster) -> Metrics:
        as_of = Ticks(window.start)
        asked: dict[str, Any] = {"new_only": self.new_only, "as_of": as_of}
        forecast = model.forecast(window.source_ids(), self.k, **asked)
        outcome = window.judge(forecast, self.k)
        retrieved = model.candidates(window.active_ids(), self.k, **asked)
        return {
            "start": window.start,
            "end": window.end,
            **outcome.ranking_metrics(),
            **outcome.probability_metrics(),
            **outcome.band_metrics(*model.expected_hits(forecast, as_of=as_of)),
            "retrieval_loss": window.share_lost(retrieved),
        }


def roll(model: Forecaster, windows: list[HeldOutWindow]) -> Iterator[HeldOutWindow]:
    """Yields each window after updating `model`, fitted up to the first one, to its start."""
    seen = windows[0].start
    for window in track(windows, f"Testing {model.label}", len(windows)):
        if window.start > seen:
            model.update(window.events.between(seen, window.start), overlap="append", force=True)
        seen = window.start
        yield window
