"""The stream models' options, their defaults, and the paper's preset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from linkcast.checks import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    SWITCH,
    Expected,
    is_number,
    one_of,
    whole,
)
from linkcast.models.protocol import Setup, parse_options
from linkcast.nn.ode import SOLVERS

_DURATION = Expected("a duration", lambda value: isinstance(value, str) or is_number(value))


@dataclass(frozen=True)
class Options:
    """Hyperparameters. The defaults are those of a paper's encoder without evidence."""

    preset: str | None = None

    width: int = 100
    """Of node embeddings, memories and time codes."""
    neighbors: int = 10
    hops: int | None = None
    """None leaves it to the encoder."""
    heads: int = 2
    window: float | str | None = None
    """The length of each of DySAT's windows. None is the mean duration of 600 events."""
    decay: float = 1.0
    """TPNet: the weight of a walk's step falls by this many factors of e in a training period."""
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
    extrapolate: bool = False
    """The paper's test: the process reads no block after the fit, and the ODE runs on from it."""
    posterior: str = "plain"
    """Its mean is Eq. 29's, or with `fixed_bn` the prior's plus a shift of scale `gamma`."""
    gamma: float = 0.8
    kl_weight: float = 1.0
    free_nats: float = 0.0
    """A block's KL costs nothing up to this many nats."""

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
    prior_events: int = 0
    """This, over the number of events so far, is added to `weight_decay`."""
    dropout: float = 0.1
    patience: int = 5
    epochs: int = 30
    batch_size: int | None = None
    """None is `largest_batch`, or less on a short history."""
    largest_batch: int = 600

    def __post_init__(self) -> None:
        COUNT.check_fields(self, "width", "neighbors", "heads", "latent", "context", "samples")
        COUNT.check_fields(self, "draws", "negatives", "validation_events", "mix", "patience")
        COUNT.check_fields(self, "epochs", "largest_batch")
        COUNT.or_none.check_fields(self, "hidden", "max_events", "batch_size")
        whole(0).check_fields(self, "hard_negatives", "prior_events")
        whole(1, 2).or_none.check("hops", self.hops)
        one_of(PRESETS).or_none.check("preset", self.preset)
        one_of(SOLVERS).check("solver", self.solver)
        one_of(["plain", "fixed_bn"]).check("posterior", self.posterior)
        SWITCH.check_fields(self, "stale", "anneal", "extrapolate")
        POSITIVE.check_fields(self, "learning_rate", "gamma")
        NOT_NEGATIVE.check_fields(self, "weight_decay", "kl_weight", "free_nats", "decay")
        SHARE.check("dropout", self.dropout)
        _DURATION.or_none.check("window", self.window)


WITH_EVIDENCE = {
    "negatives": 7,
    "hard_negatives": 20,
    "max_events": 50_000,
    "validation_events": 1500,
    "mix": 8,
    "learning_rate": 0.012,
    "anneal": True,
    "prior_events": 2000,
    "patience": 3,
    "epochs": 3,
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
        "epochs": 999,
        "patience": 6,
        "hops": 2,
        "extrapolate": True,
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
