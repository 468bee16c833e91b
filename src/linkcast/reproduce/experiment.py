"""An experiment as data: the entries of its table, and the runs that fill each one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from linkcast.errors import LinkcastError

VALIDATION = "validation"
"""Among a run's metrics: the best that its training log shows on the validation period."""


@dataclass(frozen=True)
class Run:
    """One fit and its test."""

    dataset: str
    protocol: str
    model: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """`Forecaster`'s arguments."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The protocol's."""
    seed: int = 0

    @cached_property
    def key(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def using(self, **settings: Any) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def __str__(self) -> str:
        given = [f"{name}={value}" for name, value in {**self.settings, **self.options}.items()]
        return " ".join([self.model, self.dataset, self.protocol, *given, f"seed={self.seed}"])


@dataclass(frozen=True)
class Entry:
    """One cell of a table, or one point of a figure."""

    row: str
    column: str
    choices: Sequence[Run]
    """Each is run on the first seed, and the best by `chosen_by` on the other seeds too."""
    metrics: Mapping[str, str]
    """Headings, and the protocol's names for them."""
    panel: str = ""
    seeds: Sequence[int] = (0,)
    chosen_by: str = VALIDATION
    priority: float = 0
    """Lower runs sooner."""

    @property
    def dataset(self) -> str:
        return self.choices[0].dataset

    @property
    def names(self) -> set[str]:
        """The models and encoders that take part."""
        encoders = {run.settings["encoder"] for run in self.choices if "encoder" in run.settings}
        return encoders | {run.model for run in self.choices}


@dataclass(frozen=True)
class Experiment:
    paper: str
    name: str
    title: str
    entries: Sequence[Entry]
    caption: str
    scale: float = 1
    digits: int = 3
    axis: str | None = None
    """What a figure's columns measure, if they lie along a line."""

    @property
    def is_figure(self) -> bool:
        return self.name.startswith("figure")

    def only(self, wanted: Callable[[Entry], bool]) -> Self:
        return replace(self, entries=[entry for entry in self.entries if wanted(entry)])


@dataclass(frozen=True)
class Selection:
    """Which entries are wanted, and how. An empty filter lets all through."""

    datasets: Sequence[str] = ()
    models: Sequence[str] = ()
    seeds: Sequence[int] = ()
    epochs: int | None = None

    def apply(self, experiments: Sequence[Experiment]) -> list[Experiment]:
        entries = [entry for experiment in experiments for entry in experiment.entries]
        _require_among("data set", self.datasets, {entry.dataset for entry in entries})
        _require_among("model", self.models, set().union(*(entry.names for entry in entries)))
        narrowed = [experiment.only(self._wants) for experiment in experiments]
        if not any(experiment.entries for experiment in narrowed):
            raise LinkcastError("No entry has both that model and that data set. Drop a filter.")
        return [replace(x, entries=[*map(self._adjust, x.entries)]) for x in narrowed]

    def _wants(self, entry: Entry) -> bool:
        of_dataset = not self.datasets or entry.dataset in self.datasets
        of_model = any(set(name.split("+")) <= entry.names for name in self.models)
        return of_dataset and (of_model or not self.models)

    def _adjust(self, entry: Entry) -> Entry:
        limit = {} if self.epochs is None else {"epochs": self.epochs}
        choices = [run.using(**limit) for run in entry.choices]
        return replace(entry, choices=choices, seeds=self.seeds or entry.seeds)


def _require_among(what: str, given: Sequence[str], known: set[str]) -> None:
    if unknown := [name for name in given if not set(name.split("+")) <= known]:
        raise LinkcastError(
            f"There is no {what} {unknown[0]!r} here. Choose from {', '.join(sorted(known))}."
        )
