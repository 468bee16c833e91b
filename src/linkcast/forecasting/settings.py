"""What a user asks of a Forecaster, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from linkcast.arrays import State, plain_values
from linkcast.checks import COUNT, one_of, whole
from linkcast.data import Clock
from linkcast.errors import LinkcastError
from linkcast.models import AUTO, Model, Setup, build_model

_OWN_ENCODER = "<the user's own>"


@dataclass(frozen=True)
class Settings:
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
        named = vars(self).copy()
        return {**named.pop("options"), **named}

    def build(self, on_snapshots: bool) -> Model:
        training = (self.epochs, self.batch_size, int(self.seed), str(self.device))
        setup = Setup(bool(self.evidence), self.encoder, self.task, *training, self.options)
        return build_model(self.model, setup, on_snapshots)

    def to_state(self, horizon: int) -> State:
        """The horizon is saved as the fit understood it, and the device not at all."""
        named = self.encoder is None or isinstance(self.encoder, str)
        saved = replace(self, horizon=horizon, encoder=self.encoder if named else _OWN_ENCODER)
        state = plain_values(vars(saved)) | {"options": plain_values(self.options)}
        del state["device"]
        return state

    @classmethod
    def from_state(cls, state: State, clock: Clock, encoder: Any, device: str) -> Self:
        """The horizon comes back as text, since ticks would mean another length in another log."""
        if (state["encoder"] == _OWN_ENCODER) != (encoder is not None):
            raise LinkcastError(
                "This model uses your own encoder. Pass it again: load(path, encoder=...)."
                if encoder is None
                else "This model has a built-in encoder, or none. Load it without encoder=."
            )
        given: State = {"horizon": clock.format_duration(state["horizon"]), "device": device}
        return cls(**state | given | ({} if encoder is None else {"encoder": encoder}))
