"""Models of event streams: GSNOP and its baselines, on any encoder."""

from linkcast.models.stream.encoders import ENCODERS, Blueprint, Encoder
from linkcast.models.stream.model import StreamModel
from linkcast.models.stream.past import Past

__all__ = ["ENCODERS", "Blueprint", "Encoder", "Past", "StreamModel"]
