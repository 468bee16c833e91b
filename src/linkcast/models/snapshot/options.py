"""The keyword options of the snapshot models."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from linkcast.errors import LinkcastError
from linkcast.models.protocol import parse_options
from linkcast.nn.graph import LAYERS

POSTERIORS = ("fixed_bn", "plain", "res", "no_std")

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "width": 32,
        "latent": 20,
        "gamma": 0.8,
        "intercept": 0.0,
        "learning_rate": 0.01,
        "weight_decay": 0.0,
        "dropout": 0.0,
        "link_dropout": 0.0,
    },
}
_STEPS = {"default": 250, "paper": 1500}


@dataclass(frozen=True)
class Options:
    preset: str = "default"
    posterior: str = "fixed_bn"
    """SGRNN's posterior mean: Eq. 15, Eq. 9, RES or NO_STD."""
    gamma: float = 0.8
    """The fixed scale of Eq. 13."""
    layer: str = "gcn"
    width: int = 32
    latent: int = 32
    intercept: float = -3.0
    """A constant added to every inner product, so that unrelated nodes can be orthogonal."""
    learning_rate: float = 0.005
    weight_decay: float = 0.2
    dropout: float = 0.4
    link_dropout: float = 0.6
    """The share of links that each training step must reconstruct without seeing them."""
    kl_weight: float | None = None
    """Multiplies the mean KL of a node and a latent dimension. None: the network's."""
    patience: int = 60
    """Epochs without a better validation AUC before training stops."""

    def __post_init__(self) -> None:
        _check_choice("preset", self.preset, PRESETS)
        _check_choice("posterior", self.posterior, POSTERIORS)
        _check_choice("layer", self.layer, LAYERS)
        for name in ("width", "latent", "patience"):
            value = getattr(self, name)
            _check(
                name,
                value,
                isinstance(value, Integral) and int(value) >= 1,
                "a whole number from 1",
            )
        for name in ("gamma", "learning_rate"):
            value = getattr(self, name)
            _check(name, value, _is_below(value, math.inf) and value > 0, "a number above 0")
        for name, value in (
            ("weight_decay", self.weight_decay),
            ("kl_weight", self.kl_weight or 0),
        ):
            _check(name, value, _is_below(value, math.inf), "a number from 0")
        is_finite = isinstance(self.intercept, Real) and math.isfinite(self.intercept)
        _check("intercept", self.intercept, is_finite, "a finite number")
        for name in ("dropout", "link_dropout"):
            value = getattr(self, name)
            _check(name, value, _is_below(value, 1), "at least 0 and below 1")

    @classmethod
    def of(cls, given: Mapping[str, Any], model: str) -> "Options":
        """What is given overrides the preset."""
        preset = PRESETS[parse_options(cls, given, model).preset]
        return cls(**{**preset, **given})

    @property
    def steps(self) -> int:
        """The most gradient steps, unless `epochs` is given."""
        return _STEPS[self.preset]


def _is_below(value: Any, limit: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < limit


def _check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    _check(name, value, value in list(choices), f"one of {', '.join(choices)}")


def _check(name: str, value: Any, is_valid: bool, expected: str) -> None:
    if not is_valid:
        raise LinkcastError(f"{name} can't be {value!r}. It must be {expected}.")
