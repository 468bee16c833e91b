"""The keyword options of the snapshot models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from linkcast.checks import COUNT, FINITE, NOT_NEGATIVE, POSITIVE, SHARE, SWITCH, one_of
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
        "mixture": 1,
    },
}
PAPER_EPOCHS = 1500


@dataclass(frozen=True)
class Options:
    """A snapshot network's hyperparameters."""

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
    mixture: int = 4
    """Draws of the semi-implicit noise that stand for the posterior in the KL. 1 is Eq. 18."""
    node_weights: bool = False
    """VGAE without attributes: a weight for each node, in place of random inputs."""
    patience: int = 60
    """Epochs without a better validation AUC before training stops."""

    def __post_init__(self) -> None:
        one_of(PRESETS).check("preset", self.preset)
        one_of(POSTERIORS).check("posterior", self.posterior)
        one_of(LAYERS).check("layer", self.layer)
        COUNT.check_fields(self, "width", "latent", "mixture", "patience")
        POSITIVE.check_fields(self, "gamma", "learning_rate")
        NOT_NEGATIVE.check("weight_decay", self.weight_decay)
        NOT_NEGATIVE.or_none.check("kl_weight", self.kl_weight)
        SWITCH.check("node_weights", self.node_weights)
        FINITE.check("intercept", self.intercept)
        SHARE.check_fields(self, "dropout", "link_dropout")

    @classmethod
    def of(cls, given: Mapping[str, Any], model: str) -> "Options":
        """What is given overrides the preset."""
        preset = PRESETS[parse_options(cls, given, model).preset]
        return cls(**{**preset, **given})
