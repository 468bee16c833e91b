"""What a protocol is: a way to split events, and a question about the part held out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from linkcast.checks import one_of
from linkcast.data import Events
from linkcast.forecaster import Forecaster

Metrics = dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Protocol(ABC):
    """An evaluation protocol. Its fields, and a subclass's, are options of `evaluate`.

    What is asked follows from the events and these fields, never from the model or its seed.
    """

    split: Sequence[Any] | float | str | None = None
    """Fractions or times. `None` is the protocol's own split."""

    period: Literal["test", "validation"] = "test"
    """Under `validation` the test period is never read: choose settings on this one."""

    def __post_init__(self) -> None:
        one_of(["test", "validation"]).check("period", self.period)

    @abstractmethod
    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        """A clone of the unfitted `model`, fitted on what precedes the period."""

    @abstractmethod
    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        """The metrics of what `fit` returned, the main one first. It may update that model."""
