"""The light encoder: a small network on a node's own statistics."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from linkcast.arrays import Ints
from linkcast.history import NODE_EVIDENCE, History, node_evidence, recent_neighbors
from linkcast.models.stream.encoders.base import Attributes, Blueprint, Encoder
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.nn.gather import dense


class Light(Encoder):
    """One dense layer on a node's activity, its attributes and the features of its latest events.

    Nothing in it belongs to one node, so a new node is served as well as an old one.
    """

    memorises = False
    fixed_shapes = True
    defaults: ClassVar[Mapping[str, Any]] = {
        "width": 16,
        "hidden": 32,
        "latent": 16,
        "neighbors": 2,
    }
    chunk = 16_384

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint.options.width)
        features = blueprint.edge_width - 1
        self.events = blueprint.options.neighbors if features else 0
        self.activity = nn.Linear(len(NODE_EVIDENCE), self.width)
        self.features = nn.Linear(features, self.width, bias=False) if features else None
        self.attributes = Attributes(blueprint.attribute_width, self.width)

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        latest = recent_neighbors(history, nodes, times, self.events).event if self.events else None
        return node_evidence(history, nodes, times), latest

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        statistics, latest = gathered
        hidden = self.activity(statistics)
        if self.features:
            hidden += self.features(F.embedding_bag(latest + 1, past.features, mode="mean"))
        return dense(self.attributes(past, nodes, times, hidden)).relu_()
