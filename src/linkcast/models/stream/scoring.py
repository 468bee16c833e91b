"""Answering queries from what a reader has read (Eq. 30 and 31, then the decoder)."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from linkcast.arrays import Floats, Ints
from linkcast.history import History, Queries
from linkcast.models.stream.reader import Reader
from linkcast.nn.gather import dense, sum_of_rows
from linkcast.nn.pytree import to_device

_PAIR_CELLS = 1 << 19
"""The decoder's hidden units at once on a CPU: about what its cache holds."""
_GPU_FACTOR = 16


@torch.no_grad()
def score(reader: Reader, queries: Queries) -> Floats:
    """`[draws, pairs]`"""
    history, network = queries.history, reader.network
    evidence = torch.from_numpy(queries.evidence) if network.decoder.evidence else None
    blocks = reader.stats.blocks_before(history, queries.time)
    scores = [torch.zeros(network.process.draws, 0, device=reader.device)]
    for start, stop in pairwise([*np.flatnonzero(np.diff(blocks, prepend=-1)), len(queries)]):
        pairs = slice(queries.offsets[start], queries.offsets[stop])
        part = None if evidence is None else evidence[pairs].to(reader.device)
        view = _view(reader, history, blocks[start], queries.time[start:stop])
        scores += view.score(queries[start:stop], part)
    return torch.cat(scores, 1).cpu().numpy()


@torch.no_grad()
def represent(reader: Reader, history: History, nodes: Ints, time: int) -> Floats:
    """`[draws, nodes, width]`: the embeddings of Eq. 18."""
    times = np.array([time])
    view = _view(reader, history, reader.stats.blocks_before(history, times)[0], times)
    ends, rows = view.ends(nodes, np.zeros(len(nodes), int))
    return ends[:, rows].cpu().numpy()


class _BlockView:
    """The network as it is for queries at `times`, which all see the same blocks."""

    def __init__(self, reader: Reader, history: History, block: Ints, times: Ints) -> None:
        reader.read(history, int(block))
        self.reader, self.history, self.network = reader, history, reader.network
        self._at_once = 1 if reader.device.type == "cpu" else _GPU_FACTOR
        # A moment is a time that the network tells from others.
        telling = times if self.network.process.flows else reader.as_seen(history, block, times)
        moments, self._moment = np.unique(telling, return_inverse=True)
        self._seen = reader.as_seen(history, block, moments)
        read = reader.in_context(int(block))
        elapsed = torch.from_numpy(reader.stats.elapsed(history, np.array(read), moments))
        z = self.network.process.predict(reader.states[read], elapsed.to(reader.device))
        self._shift = self.network.decoder.condition(z)

    def score(self, queries: Queries, evidence: Tensor | None) -> Iterator[Tensor]:
        decoder, owner = self.network.decoder, queries.query_of_pair
        moments = np.append(self._moment, self._moment[owner])
        ends, rows = self.ends(np.append(queries.src, queries.dst), moments)
        src, dst = rows.tensor_split([len(queries)])
        halves = torch.cat([decoder.source(ends[:, src]), decoder.destination(ends)], 1)
        terms = torch.stack([torch.from_numpy(owner).to(dst.device), len(src) + dst], 1)
        step = self._at_once * max(_PAIR_CELLS // halves[:, 0].numel(), 1)
        for start in range(0, len(dst), step):
            pairs = slice(start, start + step)
            part = None if evidence is None else evidence[pairs]
            yield decoder.of_halves(halves, terms[pairs], part)

    def ends(self, nodes: Ints, moments: Ints) -> tuple[Tensor, Tensor]:
        """Eq. 18 for each distinct (node, moment), `[draws, _, width]`, and each node's row."""
        stride, step = len(self._seen), self.network.encoder.chunk * self._at_once
        # In order of node, so that rows with the same neighbours find them in the CPU's cache.
        rows, keys = pd.factorize(nodes.astype(np.int64) * stride + moments, sort=True)
        ends = self._shift.new_empty(len(self._shift), len(keys), self.network.encoder.width)
        for start in range(0, len(keys), step):
            ends[:, start : start + step] = self._embed(
                *np.divmod(keys[start : start + step], stride)
            )
        return ends, torch.from_numpy(rows).to(self.reader.device)

    def _embed(self, nodes: Ints, moments: Ints) -> Tensor:
        sites = self.network.locate(self.history, nodes.astype(np.int32), self._seen[moments])
        sites, moment = to_device((sites, moments), self.reader.device)
        embeddings = dense(self.network.embed(self.reader.past, sites))
        return self._conditioned(embeddings, sum_of_rows(self._shift, moment[:, None]))

    def _conditioned(self, embeddings: Tensor, shift: Tensor) -> Tensor:
        return self.network.decoder.ends(embeddings, shift)


class _PairView(_BlockView):
    """The same for an encoder of pairs, which shares no embedding between two of them."""

    def score(self, queries: Queries, evidence: Tensor | None) -> Iterator[Tensor]:
        decoder, owner = self.network.decoder, queries.query_of_pair
        pairs, moments = np.column_stack([queries.src[owner], queries.dst]), self._moment[owner]
        step = self.network.encoder.chunk * self._at_once
        for start in range(0, len(pairs), step):
            rows = slice(start, start + step)
            src, dst = self._embed(pairs[rows], moments[rows]).unbind(2)
            hidden = decoder.source(src) + decoder.destination(dst)
            yield decoder(hidden, None if evidence is None else evidence[rows])

    def _embed(self, nodes: Ints, moments: Ints) -> Tensor:
        """A node on its own is embedded as the source of a link to a cold node."""
        if nodes.ndim == 2:
            return super()._embed(nodes, moments)
        return super()._embed(np.column_stack([nodes, np.full_like(nodes, -1)]), moments)[:, :, 0]

    def _conditioned(self, embeddings: Tensor, shift: Tensor) -> Tensor:
        return super()._conditioned(embeddings, shift.unsqueeze(2))


def _view(reader: Reader, history: History, block: Ints, times: Ints) -> _BlockView:
    return (_PairView if reader.network.paired else _BlockView)(reader, history, block, times)
