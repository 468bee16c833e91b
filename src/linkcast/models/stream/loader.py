"""Training events as batches of one fixed shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from linkcast.arrays import Ints
from linkcast.history import History, Queries
from linkcast.models.stream.batching import distinct_events, make_microbatches, sample
from linkcast.models.stream.negatives import Candidates, Negatives
from linkcast.models.stream.network import Links, Sites
from linkcast.models.stream.reader import Reader
from linkcast.models.stream.statistics import batch_size
from linkcast.nn.pytree import leaves, map_leaves, take, to_device
from linkcast.progress import track

_CHUNK_BYTES = 1 << 21
"""Batches are made a few at a time, so that the host works while a GPU does."""
_CHUNKS_AT_ONCE = 8
"""When all are made ahead, longer runs keep the evidence kernels' threads busy."""
_CACHE_BYTES = 1 << 29


class Batch(NamedTuple):
    """One gradient step's tensors. The leading axis counts microbatches."""

    sites: Sites
    """`[microbatches, _]`: those of the events, then those of the block's context."""
    weight: Any
    """`[microbatches, events, candidates]`, as in `Candidates`."""
    evidence: Any
    """`[microbatches, events, candidates, _]` in half precision, or None."""
    block: Any
    elapsed: Any
    """`[microbatches]`: the time into the block of one of its events, picked at random."""
    context_elapsed: Any


class BatchLoader:
    """The data loader. Evidence is costly, so with it batches are made once and kept.

    Otherwise each epoch makes them afresh, with new negatives.
    """

    def __init__(
        self, reader: Reader, history: History, negatives: Negatives, rows: range, seed: int
    ) -> None:
        self.reader, self.history, self.negatives = reader, history, negatives
        self.limit, self.seed = rows.stop, seed
        options, keeps = reader.options, reader.network.decoder.evidence is not None
        random, event_bytes = np.random.default_rng(seed), self._bytes_per_event(rows[-1])
        room = _CACHE_BYTES // event_bytes if keeps else len(rows)
        distinct = distinct_events(history, rows) if keeps else np.arange(rows.start, rows.stop)
        chosen = sample(distinct, min(options.max_events or room, room), random)
        seen = reader.stats.blocks_before(history, history.time[chosen])
        self.events, self.mix = len(chosen), options.mix
        self.blocks, self.microbatches = make_microbatches(
            chosen, seen, batch_size(self.events, options), self.mix, random
        )
        self.steps = len(self.microbatches) // self.mix
        step_bytes = event_bytes * self.mix * self.microbatches.shape[1]
        self._chunk = self.mix * max(_CHUNK_BYTES // step_bytes, 1)
        self._kept = self._make_all() if keeps else None

    def batches(self, epoch: int) -> Iterator[tuple[int, Batch]]:
        """Each with its first microbatch's block. Unmixed, they come in order of time."""
        order = np.arange(len(self.microbatches))
        if self.mix > 1:
            np.random.default_rng([self.seed, epoch]).shuffle(order)
        for start in range(0, len(order), self._chunk):
            microbatches = order[start : start + self._chunk]
            if self._kept is None:
                chunk = self._make(
                    self.blocks[microbatches], self.microbatches[microbatches], epoch
                )
            else:
                chunk = take(self._kept, torch.from_numpy(microbatches).to(self.reader.device))
            for step in range(0, len(microbatches), self.mix):
                yield self.blocks[microbatches[step]], take(chunk, slice(step, step + self.mix))

    def sample_evidence(self, events: int = 2048) -> torch.Tensor:
        """`[pairs, _]`: the evidence of some training pairs, the same in every process."""
        rows = np.unique(np.linspace(0, self.limit - 1, events).astype(int))
        drawn = self.negatives.draw(rows, self.reader.options.negatives, self.seed)
        evidence = Queries.of_rows(self.history, drawn.src, drawn.time, drawn.dst).evidence
        return torch.from_numpy(evidence[drawn.weight.ravel() > 0])

    def _make_all(self) -> Batch:
        count, first = len(self.microbatches), self._make(self.blocks[:1], self.microbatches[:1], 0)
        size = _CHUNKS_AT_ONCE * self._chunk
        kept = map_leaves(lambda leaf: leaf.new_empty(count, *leaf.shape[1:]), first)
        starts = range(0, count, size)
        for start in track(starts, "Gathering evidence", len(starts)):
            rows = slice(start, start + size)
            chunk = self._make(self.blocks[rows], self.microbatches[rows], 0)
            map_leaves(torch.Tensor.copy_, take(kept, rows), chunk)
        return kept

    def _make(self, blocks: Ints, microbatches: Ints, epoch: int) -> Batch:
        reader, history, blocks = self.reader, self.history, blocks[:, None]
        drawn = self._candidates(blocks, microbatches, epoch)
        context = reader.context(history, blocks[:, 0], self.limit)
        parts = map(reader.network.lay_out, (Links(drawn.src, drawn.time, drawn.dst), context))
        nodes, times = map(np.hstack, zip(*parts, strict=True))
        batch = Batch(
            sites=reader.network.locate(history, nodes, reader.as_seen(history, blocks, times)),
            weight=drawn.weight,
            evidence=self._evidence(drawn) if reader.network.decoder.evidence else None,
            block=blocks[:, 0],
            elapsed=reader.stats.elapsed(history, blocks, drawn.time[:, :1])[:, 0],
            context_elapsed=reader.stats.elapsed(history, blocks, context.time),
        )
        return to_device(batch, reader.device)

    def _candidates(self, blocks: Ints, microbatches: Ints, epoch: int) -> Candidates:
        """With leading axes `[microbatches, events]`. Padding is cold nodes of no weight."""
        present, salt = microbatches >= 0, hash((self.seed, epoch))
        drawn = self.negatives.draw(microbatches[present], self.reader.options.negatives, salt)
        start = self.reader.stats.block_start(self.history, blocks)

        def padded(values: Any, fill: Any) -> Any:
            table = np.full((*microbatches.shape, *values.shape[1:]), fill, values.dtype)
            table[present] = values
            return table

        return map_leaves(padded, drawn, (-1, start, -1, 0))

    def _evidence(self, drawn: Candidates) -> torch.Tensor:
        src, time = drawn.src.ravel(), drawn.time.ravel()
        queries = Queries.of_rows(self.history, src, time, drawn.dst.reshape(len(src), -1))
        return torch.from_numpy(queries.evidence).half().view(*drawn.dst.shape, -1)

    def _bytes_per_event(self, row: int) -> int:
        blocks = self.reader.stats.blocks_before(self.history, self.history.time[[row]])
        one, two = (self._make(blocks, np.full((1, count), row), 0) for count in (1, 2))
        return sum(leaf.nbytes for leaf in leaves(two)) - sum(leaf.nbytes for leaf in leaves(one))
