"""Models of event streams: GSNOP and its baselines, on any encoder."""

from linkcast.models.stream.encoders import ENCODERS, Blueprint, Encoder, PairEncoder
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.models.stream.model import StreamModel

__all__ = ["ENCODERS", "Blueprint", "Encoder", "EventTensors", "PairEncoder", "StreamModel"]
