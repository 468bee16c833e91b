"""Top-k lists for many nodes: in bounded chunks, shared among processes, in the log's own ids."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.checks import whole
from linkcast.distributed import gather, world
from linkcast.errors import LinkcastError
from linkcast.forecasting.naming import Named
from linkcast.forecasting.outlook import Outlook
from linkcast.forecasting.retrieval import PAIRS_PER_CHUNK, Retrieval
from linkcast.history import facts
from linkcast.progress import track

LIST_LENGTH = whole(1, 100_000)
_CANDIDATES_PER_PLACE = 3
_REVERSE_CHUNKS = 32
"""A source is walked from once in each chunk that has it, so destinations go in longer chunks."""


@dataclass(frozen=True)
class TopLists:
    """The best `k` `allowed` nodes for each anchor: a source, or with `reverse` a destination."""

    outlook: Outlook
    anchors: Named
    allowed: Bools
    k: int
    new_only: bool = False
    reverse: bool = False

    @cached_property
    def _retrieval(self) -> Retrieval:
        past = self.outlook.past
        size = max(past.model.candidate_count, _CANDIDATES_PER_PLACE * self.k)
        terms = (self.allowed, self.new_only, self.reverse)
        return Retrieval(past.history, self.outlook.time, past.horizon, size, *terms)

    def frames(self) -> Iterator[pd.DataFrame]:
        """At least one frame, so that an empty forecast still has its columns.

        Processes take chunks in turn, and each of them yields them all.
        """
        return self._frames(self._fingerprint())

    def candidates(self) -> pd.DataFrame:
        """Every pair that `frames` scores."""
        frames = [
            self._ids(rows, *self._retrieval.pairs(self.anchors.nodes[rows], self.k))
            for rows in self._chunks()
        ]
        return pd.concat(frames, ignore_index=True)

    def _frames(self, fingerprint: int) -> Iterator[pd.DataFrame]:
        chunks, (rank, ranks) = self._chunks(), world()
        turns = range(0, len(chunks), ranks)
        for turn in track(turns, "Forecasting", len(turns)):
            if self._fingerprint() != fingerprint:
                raise LinkcastError("The model was updated in mid-forecast. Ask for it again.")
            own = chunks[turn : turn + ranks][rank : rank + 1]
            for frames in gather([self._frame(rows) for rows in own]):
                yield from frames

    def _fingerprint(self) -> int:
        history = self.outlook.past.history
        return history.fingerprint(len(history))

    def _chunks(self) -> list[slice]:
        pairs = PAIRS_PER_CHUNK * (_REVERSE_CHUNKS if self.reverse else 1)
        step, count = max(pairs // self._retrieval.size, 1), len(self.anchors.nodes)
        return [slice(start, start + step) for start in range(0, count or 1, step)]

    def _ids(self, rows: slice, row: Ints, found: Ints) -> pd.DataFrame:
        labels = self.outlook.past.history.vocabulary.labels(found)
        src, dst = self._retrieval.oriented(self.anchors.labels[rows][row], labels)
        return pd.DataFrame({"src": src, "dst": dst})

    def _frame(self, rows: slice) -> pd.DataFrame:
        top = self.outlook.top(self._retrieval, self.anchors.nodes[rows], self.k)
        probability, low, high = self.outlook.with_bounds(top.src, top.dst, top.estimate)
        is_new = facts(self.outlook.queries(top.src, top.dst)).count == 0
        ids = self._ids(rows, top.row, top.src if self.reverse else top.dst)
        return ids.assign(rank=top.rank, probability=probability, low=low, high=high, is_new=is_new)


def overall_best(lists: TopLists) -> pd.DataFrame:
    """The best `k` pairs of all the lists together. An undirected pair appears once."""
    lists.outlook.require_head()
    best = pd.concat([frame.nlargest(2 * lists.k, "probability") for frame in lists.frames()])
    best = best.sort_values("probability", ascending=False, kind="stable")
    history = lists.outlook.past.history
    if history.symmetric:
        ends = np.sort(
            [history.vocabulary.lookup(best[end], "src") for end in ("src", "dst")], axis=0
        )
        best = best[~pd.DataFrame(ends.T).duplicated().to_numpy()]
    best = best.head(lists.k).reset_index(drop=True)
    return best.assign(rank=np.arange(1, len(best) + 1))
