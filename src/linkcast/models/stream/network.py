"""A stream model's weights: an encoder, a latent process and the decoder."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from linkcast.arrays import Ints
from linkcast.history import History
from linkcast.models.stream.decoder import Decoder
from linkcast.models.stream.encoders import AnyEncoder, PairEncoder
from linkcast.models.stream.event_tensors import EventTensors
from linkcast.models.stream.options import Options
from linkcast.models.stream.processes import Ends, Process
from linkcast.nn.deduplication import deduplicated
from linkcast.nn.gather import Vectors
from linkcast.nn.pytree import map_leaves


class Links(NamedTuple):
    """Events with their candidates. `src` and `time` are `[groups, events]`."""

    src: Ints
    time: Ints
    dst: Ints
    """`[groups, events, candidates]`, the true destination first."""


class Sites(NamedTuple):
    """Nodes or pairs to embed, with their times and what the encoder gathered for them."""

    nodes: Any
    times: Any
    gathered: tuple[Any, ...]


class Network(nn.Module):
    """The encoder, the latent process and the decoder as one module.

    A site is what the encoder takes as one row: a node, or a pair. Only this class tells the two
    apart in training.
    """

    def __init__(
        self, encoder: AnyEncoder, process: type[Process], options: Options, evidence: bool
    ) -> None:
        super().__init__()
        self.encoder, self.paired = encoder, isinstance(encoder, PairEncoder)
        self._repeats = options.stale and not self.paired
        self.process = process(encoder.width, options)
        self.decoder = Decoder(encoder.width, options, evidence)
        if not (evidence or self.paired):
            self.decoder.start_as_a_distance()

    def lay_out(self, links: Links) -> tuple[Ints, Ints]:
        """The sites of `links`, `[groups, sites]` or `[groups, sites, 2]`, and their times."""
        groups, _, candidates = links.dst.shape
        dst, times = links.dst.reshape(groups, -1), links.time.repeat(candidates, 1)
        if self.paired:
            return np.stack([links.src.repeat(candidates, 1), dst], -1), times
        return np.hstack([links.src, dst]), np.hstack([links.time, times])

    def count_sites(self, events: int, candidates: int) -> int:
        return events * (candidates + (not self.paired))

    def ends(self, embedded: Tensor, candidates: int) -> Ends:
        """Undoes `lay_out`, for the embeddings of its sites."""
        events = embedded.shape[1] // self.count_sites(1, candidates)
        if self.paired:
            return Ends(*embedded.unflatten(1, (events, candidates)).unbind(3))
        src, dst = embedded.split([events, events * candidates], 1)
        return Ends(src.unsqueeze(2), dst.unflatten(1, (events, candidates)))

    def locate(self, history: History, nodes: Ints, times: Ints) -> Sites:
        """Arrays whose leading axes are those of `times`."""
        rows = nodes.reshape(times.size, *nodes.shape[times.ndim :])
        gathered = tuple(self.encoder.gather(history, rows, times.ravel()))
        shaped = map_leaves(lambda leaf: leaf.reshape(*times.shape, *leaf.shape[1:]), gathered)
        return Sites(nodes, times, shaped)

    def embed(self, past: EventTensors, sites: Sites) -> Vectors:
        """The encoder's output, for tensors with one leading axis. If stale, they share a block."""

        def encode(sites: Sites) -> Tensor:
            return self.encoder(past, sites.nodes, sites.times, *sites.gathered)

        return deduplicated(sites.nodes, encode, sites) if self._repeats else encode(sites)
