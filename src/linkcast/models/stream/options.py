"""The stream models' options, their defaults, and the paper's preset."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from linkcast.errors import LinkcastError
from linkcast.models.protocol import Setup, parse_options
from linkcast.nn.ode import SOLVERS


@dataclass(frozen=True)
class Options:
    """These are the defaults of a paper's encoder without evidence."""

    preset: str | None = None

    width: int = 100
    """Of node embeddings, memories and time codes."""
    neighbors: int = 10
    hops: int | None = None
    """None leaves it to the encoder."""
    heads: int = 2
    window: float | str | None = None
    """The length of each of DySAT's windows. None is the mean duration of 600 events."""
    stale: bool = False
    """Embed nodes as of their block's start, and so only once a block."""

    latent: int = 32
    """The width of `r`, `z` and their time code."""
    context: int = 32
    """How many of a block's events the latent process reads."""
    samples: int = 1
    """Draws of `z` in a training step."""
    draws: int = 4
    """Fixed draws of `z` in scoring."""
    solver: str = "rk4"

    hidden: int | None = None
    """The width of the decoder's last layer, half that of the evidence's first. None is `width`."""
    negatives: int = 1
    """Random negatives for each training event."""
    hard_negatives: int = 0
    """Its source's most plausible other destinations, added to those."""
    max_events: int | None = None
    """Training draws a sample of this size from a longer history."""
    validation_events: int = 1000
    mix: int = 4
    """How many blocks a step draws on. An encoder with memory, or `stale`, takes one at a time."""

    learning_rate: float = 1e-3
    anneal: bool = False
    """Let the learning rate fall in a line to 0 over `epochs`."""
    weight_decay: float = 0.0
    dropout: float = 0.1
    patience: int = 5
    epochs: int = 30
    batch_size: int | None = None
    """None is `largest_batch`, or less on a short history."""
    largest_batch: int = 600

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            expected, holds = _RULES.get(option.name, _COUNT)
            if not (value is None and option.default is None) and not holds(value):
                raise LinkcastError(f"{option.name} must be {expected}, not {value!r}.")


WITH_EVIDENCE = {
    "negatives": 8,
    "hard_negatives": 20,
    "max_events": 50_000,
    "validation_events": 1500,
    "mix": 8,
    "learning_rate": 5e-3,
    "anneal": True,
    "weight_decay": 0.01,
    "patience": 3,
    "epochs": 5,
    "largest_batch": 256,
}

PRESETS = {
    "paper": {
        "latent": 256,
        "context": 600,
        "samples": 10,
        "draws": 10,
        "solver": "dopri5",
        "mix": 1,
        "learning_rate": 1e-5,
        "batch_size": 600,
    }
}


def choose_options(setup: Setup, encoder_defaults: Mapping[str, Any], label: str) -> Options:
    """The user's choices win over the preset's, and those over the defaults."""
    preset = parse_options(Options, setup.options, label).preset
    limits = {"epochs": setup.epochs, "batch_size": setup.batch_size}
    return Options(
        **{
            **(WITH_EVIDENCE if setup.evidence else {}),
            **encoder_defaults,
            **(PRESETS[preset] if preset else {}),
            **{name: value for name, value in limits.items() if value is not None},
            **setup.options,
        }
    )


def _is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)  # type: ignore[arg-type]


def _one_of(names: Mapping[str, Any]) -> tuple[str, Any]:
    return " or ".join(map(repr, names)), lambda value: value in list(names)


_COUNT = ("a whole number of at least 1", lambda value: _is_number(value, Integral) and value > 0)
_SWITCH = ("true or false", lambda value: isinstance(value, bool))
_RULES = {
    "preset": _one_of(PRESETS),
    "solver": _one_of(SOLVERS),
    "stale": _SWITCH,
    "anneal": _SWITCH,
    "hops": ("1 or 2", lambda value: _is_number(value, Integral) and value in (1, 2)),
    "window": ("a duration", lambda value: isinstance(value, str) or _is_number(value)),
    "hard_negatives": ("a whole number", lambda value: _is_number(value, Integral) and value >= 0),
    "learning_rate": ("a number above 0", lambda value: _is_number(value) and value > 0),
    "weight_decay": ("a number of at least 0", lambda value: _is_number(value) and value >= 0),
    "dropout": ("at least 0 and below 1", lambda value: _is_number(value) and 0 <= value < 1),
}
