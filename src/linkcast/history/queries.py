"""Questions put to a history: a source, a time and that source's candidate destinations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.features.evidence import pair_evidence
from linkcast.history.history import History


@dataclass(frozen=True)
class Queries:
    """Query q asks about `dst[offsets[q]:offsets[q + 1]]` for `src[q]` at `time[q]`.

    Node -1 is a cold one: an id that the history doesn't know.
    """

    history: History
    src: Ints
    time: Ints
    offsets: Ints
    dst: Ints

    @classmethod
    def of_rows(cls, history: History, src: Ints, time: Ints, candidates: Ints) -> Self:
        """One query for each row of the matrix `candidates`."""
        offsets = np.arange(len(src) + 1) * candidates.shape[1]
        return cls(history, src, time, offsets, candidates.ravel())

    @classmethod
    def of_pairs(cls, history: History, src: Ints, time: Ints | int, dst: Ints) -> Self:
        """The pairs in the order given. Neighbours that share source and time share a query."""
        times = np.broadcast_to(np.asarray(time, np.int64), src.shape)
        opens = np.ones(len(src), bool)
        opens[1:] = (src[1:] != src[:-1]) | (times[1:] != times[:-1])
        starts = np.flatnonzero(opens)
        return cls(history, src[starts], times[starts], np.append(starts, len(src)), dst)

    def __len__(self) -> int:
        return len(self.src)

    def __getitem__(self, rows: slice) -> Self:
        start, stop, _ = rows.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        dst = self.dst[offsets[0] : offsets[-1]]
        return type(self)(self.history, self.src[rows], self.time[rows], offsets - offsets[0], dst)

    def chunks(self, pairs: int) -> Iterator[Self]:
        """Runs of whole queries with at most `pairs` pairs, or one query that alone has more."""
        start = 0
        while start < len(self):
            fits = int(np.searchsorted(self.offsets, self.offsets[start] + pairs, "right")) - 1
            stop = max(fits, start + 1)
            yield self[start:stop]
            start = stop

    @cached_property
    def query_of_pair(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @cached_property
    def evidence(self) -> Floats:
        """`[pairs, len(PAIR_EVIDENCE)]`, computed once for the model and the window head."""
        return pair_evidence(self.history, self.src, self.time, self.offsets, self.dst)
