"""What an encoder is (Eq. 6): a look-up on the host, then a network on tensors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History
from linkcast.models.stream.encoders.memory import Memory
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.models.stream.options import Options
from linkcast.nn.deduplication import deduplicated
from linkcast.nn.gather import Vectors, dense


@dataclass(frozen=True)
class Blueprint:
    """What an encoder is built from, once the data are known."""

    options: Options
    edge_width: int
    """The width of `EventTensors.edges`: a direction and the edge features."""
    attribute_width: int
    window: int
    """Ticks in a window, for an encoder that reads the past as snapshots."""


class AnyEncoder(nn.Module):
    """What encoders of nodes and of pairs have in common."""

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
    """How many rows to embed at once on a CPU, for the work to stay in its cache."""

    gather: Callable[..., tuple[Any, ...]]

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.memory = width, None


class Encoder(AnyEncoder):
    """Embeds nodes, each at a time of its own, from what happened strictly before that time."""

    def gather(self, history: History, nodes: Ints, times: Ints) -> tuple[Any, ...]:
        """What `forward` needs of the history: NumPy arrays, or tuples of them, a row a node."""
        return ()

    def forward(self, past: EventTensors, nodes: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        """`[nodes, width]`. `gathered` is what `gather` returned, as tensors."""
        raise NotImplementedError


class PairEncoder(AnyEncoder):
    """Embeds the two ends of a pair together, so that each can depend on the other."""

    chunk = 256

    def gather(self, history: History, pairs: Ints, times: Ints) -> tuple[Any, ...]:
        """As `Encoder.gather`, a row a pair. `pairs` is `[pairs, 2]`, the source first."""
        return ()

    def forward(self, past: EventTensors, pairs: Tensor, times: Tensor, *gathered: Any) -> Tensor:
        """`[pairs, 2, width]`: the source's embedding and the destination's."""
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
