"""Models of event streams: GSNOP and its baselines, on any encoder."""

from collections.abc import Callable
from functools import partial

from linkcast.models.protocol import Model, Setup
from linkcast.models.stream.encoders import ENCODERS, Blueprint, Encoder
from linkcast.models.stream.model import StreamModel
from linkcast.models.stream.past import Past
from linkcast.models.stream.processes import PROCESSES

MODELS: dict[str, Callable[[Setup], Model]] = {
    name: partial(StreamModel, name) for name in PROCESSES
}
auto = MODELS["gsnop"]

__all__ = ["ENCODERS", "MODELS", "Blueprint", "Encoder", "Past", "StreamModel", "auto"]
