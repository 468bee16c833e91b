"""A network reading a history, block by block, and scoring from what it has read."""

from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from linkcast.arrays import Floats, Ints, State
from linkcast.history import History, Queries
from linkcast.metrics import hashed_integers
from linkcast.models.stream.basis import Basis
from linkcast.models.stream.mailbox import Mailbox, grown
from linkcast.models.stream.network import Network
from linkcast.models.stream.options import Options
from linkcast.models.stream.past import Past, holds
from linkcast.models.stream.processes import Context
from linkcast.nn.trees import to_device

_PAIR_CELLS = 1 << 19
"""The decoder's hidden units at once on a CPU: about what its cache holds."""
_GPU_FACTOR = 16


class Reader:
    """Its latent states and memories are a cache: they follow from the weights and the history.

    Each block is read on its own, so they don't depend on how the history was delivered.
    """

    def __init__(self, network: Network, basis: Basis, options: Options, device: torch.device):
        self.network, self.basis, self.options, self.device = network, basis, options, device
        memory = network.encoder.memory
        slots, width = (memory.slots, memory.width) if memory else (0, 0)
        self.past = Past(basis, device, Mailbox.empty(slots, width, device))
        self.states = torch.zeros(1, options.latent, device=device)
        """Row j is the latent state `r` after j blocks."""
        self._fingerprints: list[int] = []
        self._delivered = 0
        self._at_once = 1 if device.type == "cpu" else _GPU_FACTOR

    def forget(self) -> None:
        """For when the weights have changed."""
        self._fingerprints.clear()
        self._clear_memory()

    @torch.no_grad()
    def read(self, history: History, blocks: int) -> None:
        """Leaves the memories as they are after exactly `blocks` blocks."""
        self.past.follow(history)
        known, size = self._fingerprints, self.basis.block
        while known and not holds(history, len(known) * size, known[-1]):
            known.pop()
        if self._delivered > min(blocks, len(known)):
            self._clear_memory()
        self.states = grown(self.states, blocks + 1)
        for block in range(self._delivered if self.network.encoder.memory else len(known), blocks):
            if block == len(known):
                self._update_state(history, block)
                known.append(history.fingerprint((block + 1) * size))
            self._deliver(history, block)

    def states_through(self, history: History, block: int) -> Tensor:
        """`[block + 1, latent]`, from the cache if it reaches that far."""
        if len(self._fingerprints) < block:
            self.read(history, block)
        return self.states[: block + 1]

    @torch.no_grad()
    def score(self, queries: Queries) -> Floats:
        """`[draws, pairs]`"""
        evidence = torch.from_numpy(queries.evidence) if self.network.decoder.evidence else None
        blocks = self.basis.blocks_before(queries.history, queries.time)
        starts = np.flatnonzero(np.diff(blocks, prepend=-1))
        scores = [torch.zeros(self.network.process.draws, 0, device=self.device)]
        for start, stop in pairwise([*starts, len(queries)]):
            pairs = slice(queries.offsets[start], queries.offsets[stop])
            part = None if evidence is None else evidence[pairs].to(self.device)
            scores += self._score_block(queries[start:stop], blocks[start], part)
        return torch.cat(scores, 1).cpu().numpy()

    @torch.no_grad()
    def represent(self, history: History, nodes: Ints, time: int) -> Tensor:
        """`[draws, nodes, width]`: the embeddings given `z`, before the ReLU of Eq. 18."""
        times, decoder = np.array([time]), self.network.decoder
        block = self.basis.blocks_before(history, times)[0]
        self.read(history, block)
        own = self._project(history, nodes, self.as_seen(history, block, times).repeat(len(nodes)))
        return own + decoder.condition(self._draw(history, block, times))

    def as_seen(self, history: History, blocks: Ints, times: Ints) -> Ints:
        """The times at which nodes are embedded for queries at `times`, which see `blocks`."""
        if not self.options.stale:
            return times
        return np.minimum(times, self.basis.block_start(history, blocks))

    def context(self, history: History, blocks: Ints, limit: int) -> tuple[Ints, Ints]:
        """What the process reads of each block, short of event `limit`: nodes `[blocks, 3, events]`
        (source, destination, negative), and times `[blocks, events]`."""
        size, pool = self.basis.block, self.basis.pool
        count = min(self.options.context, size) * self.network.process.reads_context
        first = blocks[:, None] * size
        rows = first + np.minimum(size, limit - first) * np.arange(count) // max(count, 1)
        negatives = pool[hashed_integers(rows, 0, len(pool))]
        return np.stack([history.src[rows], history.dst[rows], negatives], 1), history.time[rows]

    def to_state(self) -> State:
        return {
            "fingerprints": np.array(self._fingerprints, np.uint64).view(np.int64),
            "states": self.states[: len(self._fingerprints) + 1].cpu().numpy().copy(),
            "delivered": self._delivered,
            "mailbox": self.past.mailbox.to_state(),
        }

    def restore(self, state: State) -> None:
        self._fingerprints = state["fingerprints"].view(np.uint64).tolist()
        self.states = torch.tensor(state["states"], device=self.device)
        self._delivered = state["delivered"]
        self.past.mailbox.restore(state["mailbox"])

    def _clear_memory(self) -> None:
        self.past.mailbox.clear()
        self._delivered = 0

    def _update_state(self, history: History, block: int) -> None:
        if not self.network.process.reads_context:
            return
        number = np.array([block])
        nodes, times = self.context(history, number, len(history))
        seen = np.tile(self.as_seen(history, number, times[0]), 3)
        sites = self.network.locate(history, nodes.ravel(), seen)
        ends = self.network.embed(self.past, to_device(sites, self.device))
        timing = to_device((self.basis.elapsed(history, number, times), number), self.device)
        context = Context(ends.view(*nodes.shape, -1), *timing)
        self.states[block + 1] = self.network.process.update(self.states[block][None], context)[0]

    def _deliver(self, history: History, block: int) -> None:
        if memory := self.network.encoder.memory:
            events = slice(block * self.basis.block, (block + 1) * self.basis.block)
            mail = np.array(events.start), memory.recipients(history, events)
            memory.write(self.past, *to_device(mail, self.device))
            self._delivered = block + 1

    def _score_block(self, queries: Queries, block: Ints, evidence: Tensor | None) -> list[Tensor]:
        self.read(queries.history, int(block))
        ends, src, dst = self._embed_once_each(queries, block)
        times, moment = np.unique(queries.time, return_inverse=True)
        z = self._draw(queries.history, block, times)
        moment, owner = to_device((moment, queries.query_of_pair), self.device)
        decoder, scores = self.network.decoder, []
        step = self._at_once * max(_PAIR_CELLS // (len(z) * decoder.logit.in_features), 1)
        for start in range(0, len(dst), step):
            pairs = slice(start, start + step)
            first, last = queries.query_of_pair[pairs][[0, -1]]
            asked, spread = slice(first, last + 1), owner[pairs] - int(first)
            scores.append(
                decoder(
                    ends[src[asked]],
                    ends.index_select(0, dst[pairs]),
                    z[:, moment[asked]],
                    None if evidence is None else evidence[pairs],
                    lambda values, spread=spread: values.index_select(1, spread),
                )
            )
        return scores

    def _embed_once_each(self, queries: Queries, block: Ints) -> tuple[Tensor, Tensor, Tensor]:
        """Each distinct (node, time), projected, and the rows of the sources and destinations."""
        history, stride = queries.history, queries.history.node_count + 1
        times, moment = np.unique(self.as_seen(history, block, queries.time), return_inverse=True)
        nodes = np.append(queries.src, queries.dst)
        keys = np.append(moment, moment[queries.query_of_pair]) * stride + nodes + 1
        rows, keys = pd.factorize(keys)
        ends = self._project(history, (keys % stride - 1).astype(np.int32), times[keys // stride])
        return ends, *to_device((rows[: len(queries)], rows[len(queries) :]), self.device)

    def _project(self, history: History, nodes: Ints, times: Ints) -> Tensor:
        network, step = self.network, self.network.encoder.chunk * self._at_once
        ends = torch.empty(len(nodes), network.encoder.width, device=self.device)
        for start in range(0, len(nodes), step):
            rows = slice(start, start + step)
            sites = to_device(network.locate(history, nodes[rows], times[rows]), self.device)
            ends[rows] = network.decoder.project(network.embed(self.past, sites))
        return ends

    def _draw(self, history: History, block: Ints, times: Ints) -> Tensor:
        elapsed = torch.from_numpy(self.basis.elapsed(history, block, times)).to(self.device)
        return self.network.process.predict(self.states[int(block)], elapsed)
