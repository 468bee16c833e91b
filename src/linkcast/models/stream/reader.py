"""A network reading a history, block by block, into latent states and memories."""

import numpy as np
import torch
from torch import Tensor

from linkcast.arrays import Ints, State
from linkcast.history import History
from linkcast.metrics import hashed_integers
from linkcast.models.stream.event_tensors import EventTensors, starts_with
from linkcast.models.stream.mailbox import Mailbox, grown
from linkcast.models.stream.network import Links, Network
from linkcast.models.stream.options import Options
from linkcast.models.stream.processes import Context
from linkcast.models.stream.statistics import TrainingStatistics
from linkcast.nn.gather import dense
from linkcast.nn.pytree import to_device


class Reader:
    """A network's recurrent state: a cache of latent states and memories, block by block.

    Each block is read on its own, so they don't depend on how the history was delivered.
    """

    def __init__(
        self, network: Network, stats: TrainingStatistics, options: Options, device: torch.device
    ):
        self.network, self.stats, self.options, self.device = network, stats, options, device
        memory = network.encoder.memory
        slots, width = (memory.slots, memory.width) if memory else (0, 0)
        self.past = EventTensors(stats, device, Mailbox.empty(slots, width, device))
        self.states = torch.zeros(1, options.latent, device=device)
        """Row j is the latent state `r` after j blocks."""
        self._fingerprints: list[int] = []
        self._delivered = 0
        self._context_blocks: int | None = None

    def end_context(self, events: int) -> None:
        """In an extrapolation, the process reads only the blocks within this many events."""
        if self.options.extrapolate:
            self._context_blocks = events // self.stats.block

    def in_context(self, blocks: int) -> int:
        """How many of the first `blocks` blocks the process reads."""
        return blocks if self._context_blocks is None else min(blocks, self._context_blocks)

    def forget(self) -> None:
        """For when the weights have changed."""
        self._fingerprints.clear()
        self._clear_memory()

    @torch.no_grad()
    def read(self, history: History, blocks: int) -> None:
        """Leaves the memories as they are after exactly `blocks` blocks."""
        self.past.follow(history)
        known, size = self._fingerprints, self.stats.block
        while known and not starts_with(history, len(known) * size, known[-1]):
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

    def as_seen(self, history: History, blocks: Ints, times: Ints) -> Ints:
        """The times at which nodes are embedded for queries at `times`, which see `blocks`."""
        if not self.options.stale:
            return times
        return np.full_like(times, self.stats.block_start(history, blocks))

    def context(self, history: History, blocks: Ints, limit: int) -> Links:
        """What the process reads of each block, short of event `limit`, with a negative each."""
        size, pool = self.stats.block, self.stats.pool
        count = min(self.options.context, size) * self.network.process.reads_context
        first = blocks[:, None] * size
        rows = first + np.minimum(size, limit - first) * np.arange(count) // max(count, 1)
        negatives = pool[hashed_integers(rows, 0, len(pool))]
        return Links(
            history.src[rows], history.time[rows], np.stack([history.dst[rows], negatives], 2)
        )

    def to_state(self) -> State:
        return {
            "fingerprints": np.array(self._fingerprints, np.uint64).view(np.int64),
            "states": self.states[: len(self._fingerprints) + 1].cpu().numpy().copy(),
            "delivered": self._delivered,
            "context_blocks": self._context_blocks,
            "mailbox": self.past.mailbox.to_state(),
        }

    def restore(self, state: State) -> None:
        self._fingerprints = state["fingerprints"].view(np.uint64).tolist()
        self.states = torch.tensor(state["states"], device=self.device)
        self._delivered = state["delivered"]
        self._context_blocks = state["context_blocks"] if self.options.extrapolate else None
        self.past.mailbox.restore(state["mailbox"])

    def _clear_memory(self) -> None:
        self.past.mailbox.clear()
        self._delivered = 0

    def _update_state(self, history: History, block: int) -> None:
        if not self.network.process.reads_context or self.in_context(block + 1) <= block:
            return
        network, number = self.network, np.array([block])
        links = self.context(history, number, len(history))
        nodes, times = network.lay_out(links)
        sites = network.locate(history, nodes[0], self.as_seen(history, number, times[0]))
        embedded = dense(network.embed(self.past, to_device(sites, self.device)))
        timing = to_device((self.stats.elapsed(history, number, links.time), number), self.device)
        context = Context(network.ends(embedded[None], 2), *timing)
        self.states[block + 1] = self.network.process.update(self.states[block][None], context)[0]

    def _deliver(self, history: History, block: int) -> None:
        if memory := self.network.encoder.memory:
            events = slice(block * self.stats.block, (block + 1) * self.stats.block)
            mail = np.array(events.start), memory.recipients(history, events)
            memory.write(self.past, *to_device(mail, self.device))
            self._delivered = block + 1
