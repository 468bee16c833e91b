"""The class that users hold."""

import logging
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.data import Duration, Events, Role, as_events, read_every_row, read_with_schema
from linkcast.distributed import gather, join, on_first
from linkcast.errors import LinkcastError
from linkcast.fitting import answers, checking, refitting
from linkcast.fitting.activity import activity
from linkcast.fitting.changes import with_update, without
from linkcast.fitting.checking import Check
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import Ticks
from linkcast.fitting.questions import Question
from linkcast.fitting.replay import Replay
from linkcast.fitting.saving import load_fit, save_fit
from linkcast.fitting.settings import Settings
from linkcast.fitting.surprises import surprises
from linkcast.history import History, joined
from linkcast.models import AUTO
from linkcast.report import write_report
from linkcast.updating import LoadedFiles, Overlap, Update

__all__ = ["Check", "Forecaster", "Ticks", "Update", "load"]

log = logging.getLogger(__name__)
_LOG_COLUMNS = ["epoch", "events", "train_seconds", "validation_seconds", "nll", "kl"]
_WRITERS: WeakKeyDictionary["Forecaster", RLock] = WeakKeyDictionary()
"""Each model's writers take turns. A lock in the model itself would stop copying and pickling."""


class Forecaster:
    """Learns from a log of links, and says which come next and how likely they are.

    Wherever events are taken, a DataFrame or a path is taken too.

    Args:
        model: "auto", a rule such as "recency", or a paper's model such as "gsnop" or "sgrnn".
        horizon: The length of the window to forecast: "7d", "1mo", a timedelta, or a number in the
            time column's unit. By default it is chosen from the data.
        encoder: A stream model's encoder, by name, or one of your own.
        evidence: Whether the model sees a pair's own past. By default only `auto` does.
        task: "forecast", or "missing" for the unobserved links of the latest snapshot.
        epochs: The most epochs that a paper's model trains for.
        batch_size: How many events it takes in a step.
        seed: The same seed gives the same result on one machine.
        device: Where a paper's model runs: "auto", "cpu" or "cuda".
        options: The model's own, which docs/models.md lists.

    Example:
        >>> model = Forecaster(horizon="7d").fit("orders.csv")
        >>> model.forecast(k=5)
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
        self._settings = Settings(
            model, horizon, encoder, evidence, task, epochs, batch_size, seed, device, options
        )
        self._settings.check()
        self._fit: Fitted | None = None
        self._files = LoadedFiles()

    def fit(
        self,
        events: Any,
        validation: Any = None,
        *,
        calibrate: bool = True,
        checkpoint: str | PathLike[str] | None = None,
        negatives: Any = None,
    ) -> Self:
        """Learns from a log. If it fails or is interrupted, nothing has changed.

        Args:
            events: The log.
            validation: Later events, on which a paper's model stops early. By default, the tail.
            calibrate: With False, the model only ranks.
            checkpoint: A file from which the interrupted training of a paper's model resumes.
            negatives: `src, dst, time` rows that are not links, in the period of `validation`. A
                stream model then stops early by its average precision against them.
        """
        events, train_end = as_events(events).compact(), None
        if not len(events):
            raise LinkcastError(
                "The log has no events. Check the file, its columns and any filter."
            )
        if validation is not None:
            events, train_end = _with_validation(events, validation), int(events.time[-1])
        progress = Path(checkpoint).expanduser() if checkpoint else None
        false = None if negatives is None else _non_links(negatives, events, train_end)
        fitted = Fitted.fit(self.settings, events, train_end, calibrate, progress, false)
        for note in fitted.notes:
            log.info(note)
        if progress and fitted.log:  # Without training, the file isn't this fit's to delete.
            gather(None)  # No process may still be reading it.
            progress.unlink(missing_ok=True)
        return self._change(lambda: fitted)

    def update(
        self,
        events: Any = None,
        overlap: Overlap = "skip",
        nodes: Any = None,
        force: bool = False,
        keep: Any = None,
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
            keep: A length such as "365d". Older events are then forgotten, as by `forget`.
        """
        update = events, overlap, nodes, force, keep
        return self._change(lambda: with_update(self.fitted, *update))

    def forget(
        self,
        sources: Any = None,
        destinations: Any = None,
        before: Any = None,
        after: Any = None,
        *,
        missing_ok: bool = False,
    ) -> Self:
        """Erases events, and fits again on the rest: the answers of a model that never saw them.

        Args:
            sources: Ids, or a file of them, to remove with all their events and attributes.
            destinations: The same, for destinations.
            before: Remove the events earlier than this time, or than this whole day.
            after: Remove those that are later, which undoes an update.
            missing_ok: Succeed even if the model holds none of the ids.
        """
        erased = sources, destinations, before, after, missing_ok
        return self._change(lambda: without(self.fitted, *erased))

    def refit(self, **changes: Any) -> Self:
        """Fits again on the history, with the same reading rules.

        Args:
            changes: Arguments of `Forecaster`. Another `model` starts from its own defaults.
        """

        def change() -> Fitted:
            settings = Forecaster(**refitting.changed_arguments(self.fitted, changes)).settings
            return refitting.refitted(self.fitted, settings)

        return self._change(change)

    def check(
        self, forecast: Any, as_of: Any = None, horizon: Any = None, force: bool = False
    ) -> Check:
        """How a forecast fared, once the history has passed it: `promised, low, high, hits, rows`.

        Args:
            forecast: What `forecast` or `score` returned, some of its rows, or a file of it.
            as_of: Where its window opened. It is needed only for a table that doesn't know.
            horizon: The window's length, likewise.
            force: Take the part of the window after the history's end to have had no events.
        """
        return checking.check(self.fitted, forecast, as_of, horizon, force)[0]

    def forecast(
        self,
        sources: Any = None,
        k: int = 10,
        *,
        destinations: Any = None,
        per: Role = "src",
        new_only: bool = False,
        as_of: Any = None,
        horizon: Any = None,
        exclude: Any = None,
        explain: bool = False,
        label: Any = None,
    ) -> pd.DataFrame:
        """The coming window's likeliest links: `src, dst, rank, probability, low, high, is_new`.

        Args:
            sources: Ids, or a file of them. By default all, the most recently active first.
            k: How many destinations for each source.
            destinations: The ids to choose from. By default all that are known.
            per: "dst" gives each destination's likeliest sources instead.
            new_only: Only pairs that have never linked.
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
            exclude: Destinations that are never listed, such as postage: ids, or a file of them.
            explain: Adds `why`, the main reasons in plain words.
            label: A text attribute, or several. Adds `src_label` or `dst_label`, and `why` uses it.
        """
        asked = {"destinations": destinations, "per": per, "new_only": new_only}
        asked |= {"exclude": exclude, "explain": explain, "label": label}
        question = Question(sources=sources, k=k, as_of=as_of, horizon=horizon, **asked)
        return question.lists(self.fitted).frame()

    def forecast_chunks(
        self, sources: Any = None, k: int = 10, **options: Any
    ) -> Iterator[pd.DataFrame]:
        """`forecast`, in frames of bounded size. A later update doesn't change them.

        Args:
            sources: Ids, or a file of them. By default all.
            k: How many destinations for each source.
            options: The other arguments of `forecast`.
        """
        return Question(sources=sources, k=k, **options).lists(self.fitted).frames()

    def candidates(self, sources: Any = None, k: int = 10, **options: Any) -> pd.DataFrame:
        """The `src, dst` pairs that `forecast` chooses from.

        Args:
            sources: Ids, or a file of them. By default all.
            k: How many destinations for each source.
            options: The other arguments of `forecast`.
        """
        return Question(sources=sources, k=k, **options).lists(self.fitted).candidates()

    def missing(self, k: int = 10) -> pd.DataFrame:
        """The likeliest unobserved links of the latest snapshot, in `forecast`'s columns.

        Args:
            k: How many to list in all. The model must have been fitted with `task="missing"`.
        """
        return Question(k=k).lists(self.fitted, "missing").overall_best()

    def score(
        self, pairs: Any, as_of: Any = None, horizon: Any = None, *, label: Any = None
    ) -> pd.DataFrame:
        """`src, dst, probability, low, high` for any pairs, in the order given.

        Args:
            pairs: A table of sources and destinations, a file of one, or a list of pairs.
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
            label: A text attribute, or several. Adds `src_label` or `dst_label`.
        """
        prediction = Question(as_of=as_of, horizon=horizon).prediction(self.fitted)
        return answers.score(prediction, pairs, label)

    def explain(
        self, pairs: Any, as_of: Any = None, horizon: Any = None, *, label: Any = None
    ) -> pd.DataFrame:
        """`src, dst, reason, contribution`: what moved each pair's log-odds, the largest first.

        A pair's contributions add up to the log-odds of what `score` gives it, less those of two
        unknown ids, which are in the result's `attrs["base"]`.

        Args:
            pairs: A table of sources and destinations, or a list of pairs.
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length. By default the fitted one.
            label: A text attribute, or several. Adds `src_label` or `dst_label`.
        """
        prediction = Question(as_of=as_of, horizon=horizon).prediction(self.fitted)
        return answers.explain(prediction, pairs, label)

    def raw_scores(self, pairs: Any, as_of: Any = None) -> Floats:
        """A model's own scores, before they become probabilities. Under `auto`, log-odds.

        Args:
            pairs: A table of sources and destinations, a file of one, or a list of pairs.
            as_of: Where the window opens. By default at the history's last time.
        """
        return answers.raw_scores(self.fitted, pairs, as_of)

    def expected_hits(
        self, pairs: Any, as_of: Any = None, horizon: Any = None
    ) -> tuple[float, float, float]:
        """How many of these pairs will link in the window: `mean, low, high`, a 90% interval.

        Args:
            pairs: A table of sources and destinations, a file of one, or a list of pairs.
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
        """
        prediction = Question(as_of=as_of, horizon=horizon).prediction(self.fitted)
        return answers.expected_hits(prediction, pairs)

    def expected_links(self, as_of: Any = None, horizon: Any = None) -> tuple[float, float, float]:
        """How many pairs of known nodes will link: `mean, low, high`, a 90% interval.

        Args:
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
        """
        return Question(as_of=as_of, horizon=horizon).prediction(self.fitted).expected_in_all()

    def activity(
        self, per: Role = "src", horizon: Any = None, value: str | None = None, as_of: Any = None
    ) -> pd.DataFrame:
        """`id, probability, expected, low, high`: each node's chance of any event in the window,
        and the number of its events, with a 90% range.

        Args:
            per: "src" for each source, or "dst" for each destination.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
            value: A feature column, such as the quantity, to sum in place of counting events.
            as_of: Where the window opens. By default at the history's last time.
        """
        return activity(self.fitted, per, horizon, value, as_of)

    def surprises(self, events: Any, false_alarms: float = 0.01) -> pd.DataFrame:
        """`src, dst, time, p_value, alarm, why` for new events, in the order given.

        Each is judged from strictly earlier ones, by whom its source chose and by how unusual it
        was for that source to act. The model is left as it was.

        Args:
            events: A log that follows the history, and is read by the same rules.
            false_alarms: The share of ordinary events that may raise an alarm.
        """
        return surprises(self.fitted, events, false_alarms)

    def facts(self, pairs: Any) -> pd.DataFrame:
        """How often each pair has linked (`count`), and when it last did (`last`).

        Args:
            pairs: A table of sources and destinations, a file of one, or a list of pairs.
        """
        return answers.pair_facts(self.fitted.learner.labels.targets, pairs)

    def embeddings(self, as_of: Any = None) -> pd.DataFrame:
        """Each node's `id` and `kind`, and its embedding's `mean_i` and `std_i`.

        Args:
            as_of: The time at which they hold. By default the history's last.
        """
        return answers.embeddings(self.fitted, as_of)

    def replay(self, events: Any, candidates: Any) -> Floats | list[Floats]:
        """Next-event scores, in the shape of `candidates`. The model is left as it was.

        Args:
            events: A log that follows the history. Each row is scored from strictly earlier ones.
            candidates: For each row, a list of ids to score as its destination.
        """
        return Replay(self.fitted).in_ids(events, candidates)

    def replay_pairs(self, events: Any, pairs: Any) -> Floats:
        """The model's own score for each `src, dst, time` row of `pairs`, in the order given.

        Args:
            events: A log that follows the history, or None. A row is scored from the history and
                those of these events that are strictly earlier. The model is left as it was.
            pairs: A table in the log's columns, at any times. Its rows don't enter the history.
        """
        return Replay(self.fitted).of_pairs(events, pairs)

    def replay_indexed(
        self, events: Events, candidates: Callable[[slice], Ints], rows: Ints | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """`replay` for candidates too many to hold: it yields each chunk's slice and scores.

        Args:
            events: Events that follow the history.
            candidates: Gives `[rows, candidates]` nodes of `events.vocabulary` for a slice of rows.
            rows: Which of the events to score. By default all.
        """
        return Replay(self.fitted).in_indices(events, candidates, rows)

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """Writes one file with all that is needed to go on, the history included.

        A large model also gets an index file beside it, which makes loading faster.

        Args:
            path: The file, which is replaced whole or not at all.
            force: Replace it even if it has gained other events since this model was loaded.
        """
        fitted = self.fitted
        on_first(lambda: save_fit(fitted, path, self._files, force))

    def report(
        self, path: str | PathLike[str], forecast: pd.DataFrame | None = None, **options: Any
    ) -> None:
        """Writes one self-contained HTML page on whether to trust the forecast.

        Args:
            path: The HTML file.
            forecast: One that this model made. By default it is made now.
            options: The arguments of `forecast`, and `backtest=False` to run no back-test.
        """
        write_report(self, path, forecast, **options)

    def clone(self, **changes: Any) -> "Forecaster":
        """An unfitted Forecaster with the same settings.

        Args:
            changes: Arguments of `Forecaster` that are to differ.
        """
        return Forecaster(**self.settings.arguments() | changes)

    def window(self, as_of: Any = None, horizon: Any = None) -> tuple[int, int]:
        """The `(start, end]` that answers refer to, in ticks of the history's clock.

        Args:
            as_of: Where the window opens. By default at the history's last time.
            horizon: The window's length, from an eighth to sixteen times the fitted one.
        """
        return Question(as_of=as_of, horizon=horizon).window(self.fitted)

    @property
    def label(self) -> str:
        """The model's name in results. It shows where evidence is not at its default."""
        return self.settings.label

    @property
    def settings(self) -> Settings:
        """The arguments that it was made with, or last refitted with."""
        return self._fit.settings if self._fit else self._settings

    @property
    def events(self) -> Events:
        """The history, with arrays that can't be written to."""
        return self.history.events.read_only()

    @property
    def history(self) -> History:
        """The events with their index."""
        return self.fitted.history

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
        self._change(lambda: replace(self.fitted, extras=values))

    @property
    def horizon(self) -> Duration:
        """The fitted horizon in ticks. For calendar months, it is their nominal length."""
        return self.fitted.plan.horizon

    @property
    def notes(self) -> tuple[str, ...]:
        """What a paper's model has to say about its fit."""
        return self.fitted.notes

    @property
    def training_log(self) -> pd.DataFrame:
        """A row for each epoch of a paper's model. `auto` and the rules have none."""
        return pd.DataFrame(self.fitted.log or {name: [] for name in _LOG_COLUMNS})

    def __copy__(self) -> Self:
        """A deep copy, since two models that number new ids differently can't share caches."""
        return deepcopy(self)

    def __repr__(self) -> str:
        if self._fit is None:
            return f"Forecaster({self.label}, not fitted)"
        size = f"{len(self.history):,} events, {self.history.node_count:,} nodes"
        start, end = map(self.history.schema.clock.format_instant, self.window())
        return f"Forecaster({self.label}, {size}, window ({start}, {end}])"

    @property
    def fitted(self) -> Fitted:
        """The frozen state that answers are read from. A change swaps in another."""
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


def load(path: str | PathLike[str], encoder: Any = None, device: str = "auto") -> Forecaster:
    """Reads a Forecaster that `save` wrote, with any events that a service has since taken.

    Args:
        path: The model file.
        encoder: Your own encoder again, if it was fitted with one.
        device: Where a paper's model runs: "auto", "cpu" or "cuda".
    """
    forecaster = Forecaster()
    forecaster._fit = load_fit(path, forecaster._files, encoder, device)
    return forecaster


def _non_links(table: Any, events: Events, train_end: int | None) -> Events:
    rows = read_every_row(table, events.schema, events.vocabulary.copy())
    if train_end is None or not 0 < len(rows) == np.count_nonzero(rows.time >= train_end):
        raise LinkcastError("negatives needs validation, and rows that all lie in its period.")
    return rows


def _with_validation(events: Events, validation: Any) -> Events:
    later = read_with_schema(validation, events.schema, events.vocabulary)
    if len(later) and later.time[0] < events.time[-1]:
        raise LinkcastError("validation must follow events in time. Split the log at one time.")
    return replace(joined(events, later), nodes=events.nodes.merged(later.nodes)).compact()
