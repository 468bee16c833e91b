"""The weights that come with the package, and how each network adapts to a log."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from safetensors.numpy import load_file

from linkcast.forecasting.adaptation import Prior, Process
from linkcast.forecasting.network import Network
from linkcast.history.features.blocks import LOCAL_FEATURES, LOCAL_PRIORS

WEIGHTS_FILE = Path(__file__).with_name("weights.safetensors")


class Processes(NamedTuple):
    link: Process
    """Whether an active source links with a given destination."""
    activity: Process
    """Whether a node has any event."""
    count: Process  # type: ignore[assignment]
    """How many more an active node has."""
    digest: str
    """Changes with the weights and the options, so that no state outlives what made it."""


@cache
def shipped_processes(use_latent: bool = True, adapt: bool = True) -> Processes:
    """Without `use_latent`, z stays at its prior. Without `adapt`, so does the regression."""
    weights = load_file(WEIGHTS_FILE)
    prior = Prior() if adapt else Prior(1e-4, 1e-4, 1e-4)
    local = tuple(
        (mean, sd if adapt else 1e-4) for mean, sd in (LOCAL_PRIORS[x] for x in LOCAL_FEATURES)
    )

    def process(name: str) -> Process:
        own = {key.partition(".")[2]: x for key, x in weights.items() if key.startswith(f"{name}.")}
        return Process(Network(own), prior, use_latent, local * (name == "link"))

    digest = hashlib.sha256(WEIGHTS_FILE.read_bytes() + repr((prior, local, use_latent)).encode())
    return Processes(
        process("link"), process("activity"), process("count"), digest.hexdigest()[:12]
    )
