"""What an encoder is (Eq. 6): a look-up on the host, then a network on tensors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History
from linkcast.models.stream.encoders.memory import Memory
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.models.stream.options import Options
from linkcast.nn.deduplication import Vectors, deduplicated, dense


@dataclass(frozen=True)
class Blueprint:
    """What an encoder is built from, once the data are known."""

    options: Options
    edge_width: int
    """The width of `EventTensors.edges`: a direction and the edge features."""
    attribute_width: int
    window: int
    """Ticks in a window, for an encoder that reads the past as snapshots."""


class Encoder(nn.Module):
    """Embeds nodes, each at a time of its own, from what happened strictly before that time."""

    width: int
    """Of the embeddings."""

    memory: Memory | None
    """If it has one, the model delivers each block's mail to it."""
    memorises: ClassVar[bool] = True
    """Whether training could make it memorise particular links."""
    fixed_shapes: ClassVar[bool] = False
    """Whether `forward` never waits for the host, so that a CUDA graph can replay it."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Options that suit it better than the general defaults."""
    chunk: int = 2048
    """How many nodes to embed at once on a CPU, for the work to stay in its cache."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.memory = width, None

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        """What `forward` needs of the history: NumPy arrays, or tuples of them, a row a node."""
        return ()

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        """`[nodes, width]`. `gathered` is what `gather` returned, as tensors."""
        raise NotImplementedError


class Attributes(nn.Module):
    """Adds a projection of the nodes' attributes, where the data have any, to their vectors."""

    def __init__(self, attributes: int, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(attributes, width, bias=False) if attributes else None

    def forward(
        self, past: EventTensors, nodes: Tensor, times: Tensor, vectors: Vectors
    ) -> Vectors:
        if (project := self.project) is None:
            return vectors
        rows = past.attribute_rows(nodes, times)
        projected = deduplicated(rows, lambda rows: project(past.attributes[rows]), rows)
        return dense(vectors) + dense(projected)
