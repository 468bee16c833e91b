"""An experiment as data: the entries of its table, and the runs that fill each one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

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
    """One table or figure."""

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


def across(row: str, run: Run, columns: Mapping[str, str], **place: Any) -> list[Entry]:
    """A row whose columns are metrics of one run. `columns` maps headings to metrics."""
    return [Entry(row, column, [run], {"": name}, **place) for column, name in columns.items()]
