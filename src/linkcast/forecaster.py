"""The class that users hold."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.checks import one_of
from linkcast.data import Duration, Events, Role, adopt, as_events
from linkcast.distributed import gather, join, world
from linkcast.errors import LinkcastError
from linkcast.forecasting.fitted import Fitted
from linkcast.forecasting.horizon import Ticks
from linkcast.forecasting.lists import LIST_LENGTH, TopLists, overall_best
from linkcast.forecasting.naming import allowed_nodes, named_nodes, named_pairs
from linkcast.forecasting.outlook import Outlook
from linkcast.forecasting.replay import Replay
from linkcast.forecasting.settings import Settings
from linkcast.history import History, facts, joined
from linkcast.models import AUTO
from linkcast.storage import read_state, write_state
from linkcast.updating import LoadedFiles, Overlap, Update, updated

__all__ = ["Forecaster", "Ticks", "Update", "load"]

log = logging.getLogger(__name__)
_LOG_COLUMNS = ["epoch", "events", "train_seconds", "validation_seconds", "nll", "kl"]
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
"""What restoring raises where a file's checksum holds but its contents don't fit together."""
_WRITERS: WeakKeyDictionary["Forecaster", RLock] = WeakKeyDictionary()
"""Each model's writers take turns. A lock in the model itself would stop copying and pickling."""


class Forecaster:
    """Learns from a log of links, and says which come next and how likely they are.

    Wherever events are taken, a DataFrame or a path is taken too. `as_of` is where a window
    opens: by default at the history's last time. docs/api.md describes every argument.
    """

    def __init__(
        self,
        model: str = AUTO,
        *,
        horizon: Any = None,
        encoder: Any = None,
        evidence: bool | None = None,
        task: Literal["forecast", "missing"] = "forecast",
        epochs: int | None = None,
        batch_size: int | None = None,
        seed: int = 0,
        device: str = "auto",
        **options: Any,
    ) -> None:
        join()
        if not isinstance(model, str):
            raise LinkcastError(
                "Forecaster takes a model's name, such as 'auto'. fit takes the log."
            )
        evidence = model == AUTO if evidence is None else evidence
        self.settings = Settings(
            model, horizon, encoder, evidence, task, epochs, batch_size, seed, device, options
        )
        self._name = _checked_name(self.settings)
        self._fit: Fitted | None = None
        self._files = LoadedFiles()

    def fit(
        self,
        events: Any,
        validation: Any = None,
        *,
        calibrate: bool = True,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Trains, stops early on `validation` or the tail of `events`, and calibrates.

        With `calibrate=False` it only ranks. An interrupted fit resumes from its `checkpoint`.
        """
        events, train_end = as_events(events).compact(), None
        if not len(events):
            raise LinkcastError(
                "The log has no events. Check the file, its columns and any filter."
            )
        if validation is not None:
            events, train_end = _with_validation(events, validation), int(events.time[-1])
        progress = Path(checkpoint).expanduser() if checkpoint else None
        fitted = Fitted.fit(self.settings, events, train_end, calibrate, progress)
        for note in fitted.model.notes:
            log.info(note)
        if progress and fitted.log:  # Without training, the file isn't this fit's to delete.
            gather(None)  # No process may still be reading it.
            progress.unlink(missing_ok=True)
        return self._change(lambda: fitted)

    def update(
        self, events: Any = None, overlap: Overlap = "skip", nodes: Any = None, force: bool = False
    ) -> Self:
        """Adds events without retraining. If it fails or is interrupted, nothing has changed.

        Args:
            events: A log, which is read by the rules of the first. If it is `Events` with a filter
                of their own, that replaces the saved one.
            overlap: "skip" drops the copies of rows already held, and "append" keeps them. With
                "replace" the log stands for its whole span, with its corrections and deletions.
            nodes: A table of nodes to add, or whose attributes have changed.
            force: Take what would be refused as doubtful: times far from the rest, held rows or
                known ids in another spelling, or a log of which the filter keeps nothing.
        """

        def change() -> Fitted:
            history, counts = updated(self.history, events, overlap, nodes, force)
            return replace(self._fitted, history=history, last_update=counts)

        return self._change(change)

    def forecast(
        self,
        sources: Any = None,
        k: int = 10,
        *,
        destinations: Any = None,
        per: Role = "src",
        new_only: bool = False,
        as_of: Any = None,
    ) -> pd.DataFrame:
        """The `k` likeliest destinations of each source, or with `per="dst"` the reverse.

        Columns: `src, dst, rank, probability, low, high, is_new`.
        """
        lists = self._lists(sources, k, destinations, per, new_only, as_of)
        return pd.concat(lists.frames(), ignore_index=True)

    def forecast_chunks(
        self, sources: Any = None, k: int = 10, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """`forecast`, in frames of bounded size."""
        return self._lists(sources, k, **options).frames()

    def candidates(self, sources: Any = None, k: int = 10, **options: Any) -> pd.DataFrame:
        """The `src, dst` pairs that `forecast` chooses from."""
        return self._lists(sources, k, **options).candidates()

    def missing(self, k: int = 10) -> pd.DataFrame:
        """The `k` likeliest unobserved links of the latest snapshot, in `forecast`'s columns."""
        return overall_best(self._lists(None, k, task="missing"))

    def score(self, pairs: Any, as_of: Any = None) -> pd.DataFrame:
        """`src, dst, probability, low, high` for any pairs, in the order given."""
        outlook, (frame, src, dst) = self._outlook(as_of), named_pairs(self.history, pairs)
        probability, low, high = outlook.with_bounds(src, dst, outlook.estimate(src, dst))
        return frame.assign(probability=probability, low=low, high=high)

    def raw_scores(self, pairs: Any, as_of: Any = None) -> Floats:
        """The model's own scores, before the window head."""
        _, src, dst = named_pairs(self.history, pairs)
        return replace(self._outlook(as_of), head=None).estimate(src, dst).value

    def expected_hits(self, pairs: Any, as_of: Any = None) -> tuple[float, float, float]:
        """How many of these pairs will link in the window: the mean and a 90% interval."""
        _, src, dst = named_pairs(self.history, pairs)
        return self._outlook(as_of).expected(src, dst, np.ones(len(src)))

    def expected_links(self, as_of: Any = None) -> tuple[float, float, float]:
        """The same, over all pairs of known nodes."""
        return self._outlook(as_of).expected_in_all()

    def facts(self, pairs: Any) -> pd.DataFrame:
        """How often each pair has linked (`count`), and when it last did (`last`)."""
        _, src, dst = named_pairs(self.history, pairs)
        known = facts(self._outlook(None).queries(src, dst))
        last = pd.Series(self.history.schema.clock.values(self.history.time[known.last_event]))
        return pd.DataFrame({"count": known.count, "last": last.where(known.count > 0)})

    def embeddings(self, as_of: Any = None) -> pd.DataFrame:
        """Each node's `id` and `kind`, and its embedding's `mean_i` and `std_i`."""
        history, time = self.history, self._outlook(as_of).time
        nodes = history.known_before(time)
        kinds = np.array(["src", "dst"] if history.schema.bipartite else ["node"])
        who = pd.DataFrame(
            {"id": history.vocabulary.labels(nodes), "kind": kinds[history.vocabulary.kinds[nodes]]}
        )
        mean, std = map(pd.DataFrame, self._fitted.model.embed(history, nodes, time))
        return pd.concat([who, mean.add_prefix("mean_"), std.add_prefix("std_")], axis=1)

    def replay(self, events: Any, candidates: Any) -> Floats | list[Floats]:
        """How well each of `candidates[i]` fits as the destination of row `i` of `events`."""
        return Replay(self.history, self._fitted.model).in_ids(events, candidates)

    def replay_indexed(
        self, events: Events, candidates: Callable[[slice], Ints], rows: Ints | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """`replay` in chunks of `rows`, with candidates as nodes of `events.vocabulary`."""
        return Replay(self.history, self._fitted.model).in_indices(events, candidates, rows)

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Writes one file with all that is needed to go on, the history included.

        Args:
            path: The file, which is replaced whole or not at all.
            force: Replace it even if it has gained other events since this model was loaded.
        """
        fitted = self._fitted
        state = {**fitted.to_state(), "extras": fitted.extras}
        try:
            if world()[0] == 0:
                with self._files.replacing(path, fitted.history.events, force):
                    write_state(path, state)
        except (TypeError, ValueError) as error:
            raise LinkcastError(
                f"Cannot save to {path} ({error}). Give a path, and only JSON values in extras."
            ) from error

    def report(
        self, path: str | PathLike[str], forecast: pd.DataFrame | None = None, **options: Any
    ) -> None:
        """Writes one self-contained HTML page on whether to trust the forecast."""
        from linkcast.report import write_report  # The report evaluates Forecasters.

        write_report(self, Path(path), forecast, **options)

    def clone(self, **changes: Any) -> "Forecaster":
        """An unfitted Forecaster with these settings, but for `changes`."""
        return Forecaster(**self.settings.arguments() | changes)

    def window(self, as_of: Any = None) -> tuple[int, int]:
        """The `(start, end]` that answers refer to, in ticks of the history's clock."""
        return self._fitted.window(self._instant(as_of))

    @property
    def label(self) -> str:
        """The model's name in results. It shows where evidence is not at its default."""
        name, evidence = self._name, self.settings.evidence
        if evidence == (self.settings.model == AUTO) or "evidence" in name:
            return name
        return f"{name}+evidence" if evidence else f"{name} without evidence"

    @property
    def history(self) -> History:
        return self._fitted.history

    @property
    def last_update(self) -> Update | None:
        """What became of the rows of the last `update`."""
        return self._fit.last_update if self._fit else None

    @property
    def extras(self) -> dict[str, Any]:
        """JSON values that are saved with the model. `fit` empties it."""
        return self._fit.extras if self._fit else {}

    @extras.setter
    def extras(self, values: dict[str, Any]) -> None:
        self._change(lambda: replace(self._fitted, extras=values))

    @property
    def horizon(self) -> Duration:
        """In ticks: the nominal length, where it is calendar months."""
        return self._fitted.plan.horizon

    @property
    def notes(self) -> tuple[str, ...]:
        return self._fitted.model.notes

    @property
    def training_log(self) -> pd.DataFrame:
        """A row for each epoch. A rule has none."""
        return pd.DataFrame(self._fitted.log or {name: [] for name in _LOG_COLUMNS})

    def __repr__(self) -> str:
        if self._fit is None:
            return f"Forecaster({self.label}, not fitted)"
        size = f"{len(self.history):,} events, {self.history.node_count:,} nodes"
        return f"Forecaster({self.label}, {size}, {self._window_text(None)})"

    @property
    def _fitted(self) -> Fitted:
        if self._fit is None:
            raise LinkcastError(
                "This Forecaster isn't fitted. Call fit(events), or load a saved one."
            )
        return self._fit

    def _change(self, changed: Callable[[], Fitted]) -> Self:
        """The one assignment by which a model changes: whole or not at all, and one at a time."""
        with _WRITERS.setdefault(self, RLock()):
            self._fit = changed()
        return self

    def _instant(self, as_of: Any) -> int | None:
        if as_of is None or isinstance(as_of, Ticks):
            return as_of
        return self.history.schema.clock.instant(as_of)

    def _window_text(self, as_of: Any) -> str:
        start, end = map(self.history.schema.clock.format_instant, self.window(as_of))
        return f"window ({start}, {end}]"

    def _outlook(self, as_of: Any) -> Outlook:
        log.info("Looking at the %s.", self._window_text(as_of))
        return self._fitted.outlook(self._instant(as_of))

    def _lists(
        self,
        sources: Any,
        k: int,
        destinations: Any = None,
        per: Role = "src",
        new_only: bool = False,
        as_of: Any = None,
        task: str = "forecast",
    ) -> TopLists:
        one_of(["src", "dst"]).check("per", per)
        k, history, reverse = int(LIST_LENGTH.check("k", k)), self.history, per == "dst"
        if task != self.settings.task:
            raise LinkcastError(
                f"This model is for task={self.settings.task!r}. Fit one with task={task!r}."
            )
        outlook = self._outlook(as_of)
        anchors, choice = (destinations, sources) if reverse else (sources, destinations)
        named = named_nodes(history, anchors, per)
        allowed = allowed_nodes(history, choice, "src" if reverse else "dst", outlook.time)
        return TopLists(outlook, named, allowed, k, new_only, reverse)


def load(path: str | PathLike[str], encoder: Any = None, device: str = "auto") -> Forecaster:
    """A saved Forecaster. One that was fitted with your own `encoder` needs it again."""
    files = LoadedFiles()
    files.note(path)  # First, so that a write in between counts as a later one.
    state = read_state(path)
    try:
        fitted = Fitted.from_state(state, encoder, device)
        forecaster = Forecaster(**fitted.settings.arguments())
        forecaster._fit = replace(fitted, extras=dict(state["extras"]))
        forecaster._files = files
    except _DAMAGE as error:
        raise LinkcastError(
            f"{path} is damaged ({error}). Restore it from a copy, or fit again."
        ) from error
    return forecaster


def _checked_name(settings: Settings) -> str:
    """Building a model checks its options. Those of `auto` need only suit one kind of data."""
    if settings.model != AUTO:
        return settings.build(on_snapshots=False).label
    with suppress(LinkcastError):
        settings.build(on_snapshots=True)
        return AUTO
    settings.build(on_snapshots=False)
    return AUTO


def _with_validation(events: Events, validation: Any) -> Events:
    later = adopt(validation, events.schema, events.vocabulary)
    if len(later) and later.time[0] < events.time[-1]:
        raise LinkcastError("validation must follow events in time. Split the log at one time.")
    return replace(joined(events, later), nodes=events.nodes.merged(later.nodes)).compact()
