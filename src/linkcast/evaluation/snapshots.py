"""SGRNN's three tasks on the last snapshots: detection, prediction and new-link prediction."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.checks import SWITCH
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.fitting.horizon import choose_horizon
from linkcast.forecaster import Forecaster, Ticks
from linkcast.history import History
from linkcast.metrics import average_precision, hashed_integers, roc_auc
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.links import Pairs
from linkcast.models.snapshot.series import Series

_TEST_SNAPSHOTS = 3
_TEST_SHARE, _VALIDATION_SHARE = 0.10, 0.05
_REDRAWS = 24


@dataclass(frozen=True, kw_only=True)
class SnapshotProtocol(Protocol):
    """A protocol on snapshots one horizon wide. `split` counts the test snapshots.

    The model is fitted on the snapshots before them, and is given each once it has been asked
    about. Metrics are means over the test snapshots, except `nll`, which is their sum.
    """

    draws: int = 1
    """Non-links for each link."""

    task: ClassVar[Literal["forecast", "missing"]] = "forecast"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, count in (("split", self._test_count), ("draws", self.draws)):
            if not isinstance(count, Integral) or count < 1:
                raise LinkcastError(
                    f"{name} can't be {count!r}. In a snapshot protocol, split is the number of "
                    "test snapshots and draws the non-links for each link: whole numbers from 1."
                )

    @property
    def _test_count(self) -> int:
        split = _TEST_SNAPSHOTS if self.split is None else self.split
        (count,) = split if isinstance(split, list | tuple) and len(split) == 1 else [split]
        return int(count) if isinstance(count, float) and count.is_integer() else count  # type: ignore[return-value]

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        horizon = choose_horizon(events, model.settings.horizon)
        series, tests = self._divide(events, horizon)
        model = model.clone(horizon=Ticks(horizon), task=self.task)
        return model.fit(self._training(series, tests), calibrate=False)

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        series, tests = self._divide(events, fitted.horizon)
        rows = pd.DataFrame(self._measure_each(series, tests, fitted))
        return {
            str(name): float(row.sum() if name == "nll" else row.mean())
            for name, row in rows.items()
        }

    @abstractmethod
    def _measure_each(
        self, series: Series, tests: range, fitted: Forecaster
    ) -> Iterator[Metrics]: ...

    def _training(self, series: Series, tests: range) -> Events:
        return series.history.events.until(_start(series, tests.start))

    def _divide(self, events: Events, horizon: int) -> tuple[Series, range]:
        """The log's whole snapshots, on the grid that a fit on the earlier ones will choose."""
        count, last, clock = self._test_count, int(events.time[-1]), events.schema.clock
        unread = count * (self.period == "validation")
        end = clock.after(last, horizon, -unread)
        earlier = events.until(clock.after(last, horizon, -unread - count))
        if not len(earlier):
            raise LinkcastError(
                f"No snapshot is left to learn from before the {count} to be tested. Lower split, "
                "or use a shorter horizon."
            )
        grid, history = Grid(int(earlier.time[-1]), horizon, clock), History(events.compact())
        final = grid.complete_before(end + 1)
        numbers = np.union1d(
            Series.whole(history, grid).numbers, np.arange(final - count, final) + 1
        )
        stop = int(np.searchsorted(numbers, final)) + 1
        return Series(history, grid, numbers), range(stop - count, stop)

    def _metrics(
        self,
        series: Series,
        step: int,
        links: Pairs,
        fitted: Forecaster,
        as_of: Ticks | None = None,
    ) -> Metrics:
        others = non_links(series, step, self.draws * len(links), self.task == "missing")
        pairs, label = Pairs.joined([links, others]), series.history.vocabulary.labels
        asked = pd.DataFrame({"src": label(pairs.src), "dst": label(pairs.dst)})
        scores = fitted.raw_scores(asked, as_of) if len(asked) else np.zeros(0)
        true, false = scores[: len(links)], scores[len(links) :]
        return {
            "auc": roc_auc(true, false),
            "ap": average_precision(true, false),
            "nll": _nll(true, false),
        }


@dataclass(frozen=True, kw_only=True)
class Prediction(SnapshotProtocol):
    """Link prediction, one snapshot ahead. New links are absent from the one before."""

    new_only: bool = False

    def _measure_each(self, series: Series, tests: range, fitted: Forecaster) -> Iterator[Metrics]:
        every = series.links
        is_new = ~every.among(Pairs(every.step + 1, every.src, every.dst), series.rows)
        for step in tests:
            start, now = Ticks(_start(series, step)), every.step == step
            new = self._metrics(series, step, every[now & is_new], fitted, start)
            if self.new_only:
                yield new
            else:
                overall = self._metrics(series, step, every[now], fitted, start)
                yield overall | {"new_auc": new["auc"], "new_ap": new["ap"]}
            _deliver(series.history.events, series, step, fitted)


@dataclass(frozen=True, kw_only=True)
class Detection(SnapshotProtocol):
    """Link detection: a tenth of each snapshot's links is hidden, and the test's are asked about.

    A model holds out its own validation links from the training snapshots. The test snapshots lose
    a further twentieth here, so that, as in the paper, 85% of each is seen.
    """

    separately: bool = False
    """Fit a new model on each test snapshot alone, as the paper does for the static VGAE."""

    task: ClassVar[Literal["forecast", "missing"]] = "missing"

    def __post_init__(self) -> None:
        super().__post_init__()
        SWITCH.check("separately", self.separately)

    def _training(self, series: Series, tests: range) -> Events:
        shown = self._shown(series, tests)
        if self.separately:
            return _snapshot(shown, series, tests.start)
        return shown.until(_start(series, tests.start))

    def _shown(self, series: Series, tests: range) -> Events:
        """The events that a model may see, each in its time."""
        share = _TEST_SHARE + _VALIDATION_SHARE * (series.links.step >= tests.start)
        hidden = series.links[_shuffled_places(series) < share]
        return series.history.events[~series.events.among(hidden, series.rows)]

    def _measure_each(self, series: Series, tests: range, fitted: Forecaster) -> Iterator[Metrics]:
        shown, hidden = (
            self._shown(series, tests),
            series.links[_shuffled_places(series) < _TEST_SHARE],
        )
        for step in tests:
            if not self.separately:
                _deliver(shown, series, step, fitted)
            elif step > tests.start:
                fitted = fitted.clone().fit(_snapshot(shown, series, step), calibrate=False)
            yield self._metrics(series, step, hidden[hidden.step == step], fitted)


def non_links(series: Series, step: int, count: int, present_only: bool) -> Pairs:
    """`count` pairs of distinct nodes that don't link in this step, or fewer if nearly all do."""
    sources, destinations = series.ends(step, present_only)
    slots, found = np.arange(count), []
    for attempt in range(_REDRAWS):
        keys = (step * _REDRAWS + attempt) * count + slots
        src, dst = (
            pool[hashed_integers(keys, side, len(pool))]
            for side, pool in enumerate([sources, destinations])
        )
        drawn = Pairs(np.full(len(slots), step), src, dst)
        usable = (src != dst) & ~drawn.among(series.arcs, series.rows)
        found.append(drawn[usable])
        slots = slots[~usable]
        if not len(slots):
            break
    return Pairs.joined(found)


def _shuffled_places(series: Series) -> Floats:
    """Each link's place in `[0, 1)`, in a fixed shuffle of its snapshot's links."""
    links = series.links
    shuffled: Ints = hashed_integers(links.keys(series.rows), 0, 1 << 62)
    by_snapshot = pd.Series(shuffled).groupby(links.step)
    return ((by_snapshot.rank() - 0.5) / by_snapshot.transform("size")).to_numpy()


def _start(series: Series, step: int) -> int:
    return int(series.grid.end(series.numbers[step] - 1))


def _snapshot(events: Events, series: Series, step: int) -> Events:
    return events.between(_start(series, step), int(series.grid.end(series.numbers[step])))


def _deliver(events: Events, series: Series, step: int, fitted: Forecaster) -> None:
    if len(snapshot := _snapshot(events, series, step)):
        fitted.update(snapshot, force=True)


def _nll(true: Floats, false: Floats) -> float:
    """With scores as logits, and links and non-links weighing the same."""
    if not len(true) or not len(false):
        return np.nan
    return float(np.logaddexp(0, -true).mean() + np.logaddexp(0, false).mean()) / 2


PROTOCOLS: dict[str, Protocol] = {
    "snapshot-detect": Detection(),
    "snapshot-predict": Prediction(),
    "snapshot-new": Prediction(new_only=True),
}
