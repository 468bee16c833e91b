"""SGRNN and the baselines of its paper, by name."""

from collections.abc import Callable
from functools import partial

from linkcast.models.snapshot.networks.base import Blueprint, Memory, Network, Pass
from linkcast.models.snapshot.networks.dyngraph import DynAE, DynRNN
from linkcast.models.snapshot.networks.sgrnn import SGRNN
from linkcast.models.snapshot.networks.vgrnn import GRNN, VGAE, VGRNN

NETWORKS: dict[str, Callable[[Blueprint], Network]] = {
    "sgrnn": SGRNN,
    "si-sgrnn": partial(SGRNN, semi_implicit=True),
    "vgrnn": VGRNN,
    "si-vgrnn": partial(VGRNN, semi_implicit=True),
    "grnn": GRNN,
    "vgae": VGAE,
    "dynae": DynAE,
    "dynrnn": DynRNN,
    "dynaernn": partial(DynRNN, dense_encoder=True),
}

__all__ = ["NETWORKS", "Blueprint", "Memory", "Network", "Pass"]
