"""What a user asks of a Forecaster, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

from linkcast.arrays import State, plain_values
from linkcast.checks import COUNT, SWITCH, one_of, whole
from linkcast.data import Clock
from linkcast.errors import LinkcastError
from linkcast.forecasting.shipped import Processes, shipped_processes
from linkcast.models import AUTO, Model, Setup, build_model

_RANKER = "gsnop"
_SWITCHES = {"use_latent", "adapt"}
_OWN_ENCODER = "<the user's own>"


@dataclass(frozen=True)
class Settings:
    """A Forecaster's arguments."""

    model: str = AUTO
    horizon: Any = None
    encoder: Any = None
    evidence: bool = True
    task: Literal["forecast", "missing"] = "forecast"
    epochs: int | None = None
    batch_size: int | None = None
    seed: int = 0
    device: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        one_of(["forecast", "missing"]).check("task", self.task)
        one_of([True, False]).check("evidence", self.evidence)
        whole(0, 2**32 - 1).check("seed", self.seed)
        COUNT.or_none.check_fields(self, "epochs", "batch_size")

    def arguments(self) -> dict[str, Any]:
        """The keywords that give a Forecaster these settings."""
        named = self._fields()
        return {**named.pop("options"), **named}

    @property
    def is_default(self) -> bool:
        """Whether the window model answers alone."""
        return self.model == AUTO and self.evidence

    @property
    def processes(self) -> Processes:
        return shipped_processes(**self._switches)

    def build(self) -> Model | None:
        """The rule or the paper's model. Without evidence, `auto` is the latter for its task."""
        if self.is_default:
            return None
        papers = "sgrnn" if self.task == "missing" else _RANKER
        return build_model(papers if self.model == AUTO else self.model, self._setup)

    def build_ranker(self) -> Model:
        """What `auto` ranks next events by."""
        return build_model(_RANKER, replace(self._setup, task="forecast"))

    @cached_property
    def label(self) -> str:
        """The model's name in results. It shows where evidence is not at its default."""
        if (model := self.build()) is None:
            return AUTO
        if self.model == AUTO:
            return f"{AUTO} without evidence"
        shows = self.evidence and "evidence" not in model.label
        return f"{model.label}+evidence" if shows else model.label

    def check(self) -> None:
        """Refuses options that the model lacks, by building it. Plain `auto` builds nothing."""
        setup = self._setup
        usual = not setup.options and setup.encoder is None and self.device in ("auto", "cpu")
        if self.label == AUTO and not usual:
            self.build_ranker()

    def _fields(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @property
    def _switches(self) -> dict[str, bool]:
        given = _SWITCHES & self.options.keys() if self.is_default else ()
        return {name: SWITCH.check(name, self.options[name]) for name in given}

    @property
    def _setup(self) -> Setup:
        options = {name: x for name, x in self.options.items() if name not in self._switches}
        training = (self.epochs, self.batch_size, int(self.seed), str(self.device))
        return Setup(bool(self.evidence), self.encoder, self.task, *training, options)

    def to_state(self, horizon: int) -> State:
        """The settings to save: the horizon as the fit understood it, and no device."""
        named = self.encoder is None or isinstance(self.encoder, str)
        saved = replace(self, horizon=horizon, encoder=self.encoder if named else _OWN_ENCODER)
        state = plain_values(saved._fields()) | {"options": plain_values(self.options)}
        del state["device"]
        return state

    @classmethod
    def from_state(cls, state: State, clock: Clock, encoder: Any, device: str) -> Self:
        """Saved settings. The horizon is text, since another log's ticks may differ."""
        if (state["encoder"] == _OWN_ENCODER) != (encoder is not None):
            raise LinkcastError(
                "This model uses your own encoder. Pass it again: load(path, encoder=...)."
                if encoder is None
                else "This model has a built-in encoder, or none. Load it without encoder=."
            )
        given: State = {"horizon": clock.format_duration(state["horizon"]), "device": device}
        return cls(**state | given | ({} if encoder is None else {"encoder": encoder}))
