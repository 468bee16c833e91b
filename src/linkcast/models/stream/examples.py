"""Training events as batches of one fixed shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from linkcast.arrays import Ints
from linkcast.history import History, Queries
from linkcast.models.stream.basis import batch_size
from linkcast.models.stream.negatives import Candidates, Negatives
from linkcast.models.stream.network import Sites
from linkcast.models.stream.reader import Reader
from linkcast.nn.trees import leaves, map_leaves, take, to_device
from linkcast.training import world

_CHUNK_BYTES = 1 << 21
"""Batches are made a few at a time, so that the host works while a GPU does."""
_CACHE_BYTES = 1 << 29
_SLACK = 1.04
"""A block's events may exceed a piece by this factor, as they do when times are shared."""


class Batch(NamedTuple):
    """The leading axis counts pieces. A piece is some events that see the same blocks."""

    sites: Sites
    """`[pieces, _]`: the sources, then their candidates, then the block's context."""
    weight: Any
    """`[pieces, events, candidates]`, as in `Candidates`."""
    evidence: Any
    """`[pieces, events, candidates, _]` in half precision, or None."""
    block: Any
    elapsed: Any
    """`[pieces]`: the time into the block of one of its events, picked at random."""
    context_elapsed: Any


class Examples:
    """Evidence is costly, so with it the batches are made once and kept on the device.

    Otherwise each epoch makes them afresh, with new negatives. Each process of a distributed run
    holds its own share of every piece.
    """

    def __init__(
        self, reader: Reader, history: History, negatives: Negatives, rows: range, seed: int
    ) -> None:
        self.reader, self.history, self.negatives = reader, history, negatives
        self.limit, self.seed = rows.stop, seed
        options, keeps = reader.options, reader.network.decoder.evidence is not None
        self.mix = 1 if reader.network.encoder.remembers or options.stale else options.mix
        event_bytes = self._bytes_per_event(rows[-1])
        most = min(
            options.max_events or len(rows), _CACHE_BYTES // event_bytes if keeps else len(rows)
        )
        sample = _sample(rows, most, np.random.default_rng([seed, 0]))
        self.events = len(sample)
        self.blocks, self.pieces = self._deal(
            sample, -(-batch_size(len(sample), options) // self.mix)
        )
        self.steps = len(self.pieces) // self.mix
        self._chunk = self.mix * max(
            _CHUNK_BYTES // (event_bytes * self.pieces[: self.mix].size), 1
        )
        self._kept = self._make_all() if keeps else None

    def batches(self, epoch: int) -> Iterator[tuple[int, Batch]]:
        """Each with its first piece's block. With one piece a step they come in order of time."""
        order = np.arange(len(self.pieces))
        if self.mix > 1:
            np.random.default_rng([self.seed, epoch]).shuffle(order)
        for start in range(0, len(order), self._chunk):
            pieces = order[start : start + self._chunk]
            if self._kept is None:
                chunk = self._make(self.blocks[pieces], self.pieces[pieces], epoch)
            else:
                chunk = take(self._kept, torch.from_numpy(pieces).to(self.reader.device))
            for step in range(0, len(pieces), self.mix):
                yield self.blocks[pieces[step]], take(chunk, slice(step, step + self.mix))

    def sample_evidence(self, events: int = 2048) -> torch.Tensor:
        """`[pairs, _]`: the evidence of some training pairs, the same in every process."""
        rows = np.unique(np.linspace(0, self.limit - 1, events).astype(int))
        drawn = self.negatives.draw(rows, self.reader.options.negatives, self.seed)
        evidence = Queries.of_rows(self.history, drawn.src, drawn.time, drawn.dst).evidence
        return torch.from_numpy(evidence[drawn.weight.ravel() > 0])

    def _deal(self, rows: Ints, size: int) -> tuple[Ints, Ints]:
        """Each piece's block, and this process's events `[pieces, _]`, padded with -1."""
        seen = self.reader.basis.blocks_before(self.history, self.history.time[rows])
        rows = rows[np.argsort(seen + np.random.default_rng(self.seed).random(len(rows)))]
        blocks, first, count = np.unique(seen, return_index=True, return_counts=True)
        shares = np.ceil(count / (size * _SLACK)).astype(int)
        place = np.arange(len(rows)) - first.repeat(count)
        slot, share = np.divmod(place, shares.repeat(count))
        rank, ranks = world()
        shape = _round_up(shares.sum(), self.mix), _round_up(slot.max() + 1, ranks)
        pieces = np.full(shape, -1)
        pieces[(shares.cumsum() - shares).repeat(count) + share, slot] = rows
        blocks = np.pad(blocks.repeat(shares), (0, len(pieces) - shares.sum()), "edge")
        return blocks, pieces[:, rank::ranks]

    def _make_all(self) -> Batch:
        kept = None
        for start in range(0, len(self.pieces), self._chunk):
            rows = slice(start, start + self._chunk)
            chunk = self._make(self.blocks[rows], self.pieces[rows], 0)
            kept = kept or map_leaves(
                lambda leaf: leaf.new_empty(len(self.pieces), *leaf.shape[1:]), chunk
            )
            map_leaves(torch.Tensor.copy_, take(kept, rows), chunk)
        return kept

    def _make(self, blocks: Ints, pieces: Ints, epoch: int) -> Batch:
        reader, history, blocks = self.reader, self.history, blocks[:, None]
        drawn = self._candidates(blocks, pieces, epoch)
        context, context_times = reader.context(history, blocks[:, 0], self.limit)
        nodes = [drawn.src, *(part.reshape(len(pieces), -1) for part in (drawn.dst, context))]
        times = [drawn.time, drawn.time.repeat(drawn.dst.shape[2], 1), np.tile(context_times, 3)]
        seen = reader.as_seen(history, blocks, np.hstack(times))
        batch = Batch(
            sites=reader.network.locate(history, np.hstack(nodes), seen),
            weight=drawn.weight,
            evidence=self._evidence(drawn) if reader.network.decoder.evidence else None,
            block=blocks[:, 0],
            elapsed=reader.basis.elapsed(history, blocks, drawn.time[:, :1])[:, 0],
            context_elapsed=reader.basis.elapsed(history, blocks, context_times),
        )
        return to_device(batch, reader.device)

    def _candidates(self, blocks: Ints, pieces: Ints, epoch: int) -> Candidates:
        """With leading axes `[pieces, events]`. Padding is cold nodes of no weight."""
        present, salt = pieces >= 0, hash((self.seed, epoch))
        drawn = self.negatives.draw(pieces[present], self.reader.options.negatives, salt)
        start = self.reader.basis.block_start(self.history, blocks)

        def padded(values: Any, fill: Any) -> Any:
            table = np.full((*pieces.shape, *values.shape[1:]), fill, values.dtype)
            table[present] = values
            return table

        return map_leaves(padded, drawn, (-1, start, -1, 0))

    def _evidence(self, drawn: Candidates) -> torch.Tensor:
        dst = drawn.dst.reshape(drawn.src.size, -1)
        evidence = Queries.of_rows(
            self.history, drawn.src.ravel(), drawn.time.ravel(), dst
        ).evidence
        return torch.from_numpy(evidence).half().view(*drawn.dst.shape, -1)

    def _bytes_per_event(self, row: int) -> int:
        blocks = self.reader.basis.blocks_before(self.history, self.history.time[[row]])
        one, two = (self._make(blocks, np.full((1, count), row), 0) for count in (1, 2))
        return sum(leaf.nbytes for leaf in leaves(two)) - sum(leaf.nbytes for leaf in leaves(one))


def _sample(rows: range, most: int, random: np.random.Generator) -> Ints:
    """Up to `most` of the rows, in order."""
    if len(rows) <= most:
        return np.arange(rows.start, rows.stop)
    return rows.start + np.sort(random.choice(len(rows), most, replace=False, shuffle=False))


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
