"""Top-k lists for many nodes: in bounded chunks, shared among processes, in the log's own ids."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.forecasting.outlook import PAIRS_PER_CHUNK, Outlook
from linkcast.forecasting.retrieval import Retrieval
from linkcast.history import facts
from linkcast.progress import track
from linkcast.training import gather, world

MAX_K = 100_000
_CANDIDATES_PER_PLACE = 3


@dataclass(frozen=True)
class TopLists:
    """The best `k` `allowed` nodes for each anchor: a source, or with `reverse` a destination."""

    outlook: Outlook
    anchors: Ints
    labels: np.ndarray
    """The anchors' ids, which for cold anchors the vocabulary can't give."""
    allowed: Bools
    k: int
    new_only: bool = False
    reverse: bool = False

    @property
    def retrieval(self) -> Retrieval:
        past = self.outlook.past
        size = max(past.model.shortlist, _CANDIDATES_PER_PLACE * self.k)
        terms = (self.allowed, self.new_only, self.reverse)
        return Retrieval(past.history, self.outlook.time, past.horizon, size, *terms)

    def frames(self) -> Iterator[pd.DataFrame]:
        """At least one frame, so that an empty forecast still has its columns.

        Processes take chunks in turn, and each of them yields them all.
        """
        retrieval = self.retrieval
        chunks = self._chunks(retrieval)
        rank, ranks = world()
        turns = range(0, len(chunks), ranks)
        for turn in track(turns, "Forecasting", len(turns)):
            own = chunks[turn : turn + ranks][rank : rank + 1]
            for frames in gather([self._frame(retrieval, rows) for rows in own]):
                yield from frames

    def candidates(self) -> pd.DataFrame:
        """Every pair that `frames` scores."""
        retrieval, frames = self.retrieval, []
        for rows in self._chunks(retrieval):
            frames.append(
                pd.DataFrame(self._ids(rows, *retrieval.pairs(self.anchors[rows], self.k)))
            )
        return pd.concat(frames, ignore_index=True)

    def _chunks(self, retrieval: Retrieval) -> list[slice]:
        step = max(PAIRS_PER_CHUNK // retrieval.size, 1)
        return [slice(start, start + step) for start in range(0, len(self.anchors) or 1, step)]

    def _ids(self, rows: slice, row: Ints, found: Ints) -> dict[str, np.ndarray]:
        ends = self.labels[rows][row], self.outlook.past.history.vocabulary.labels(found)
        return dict(zip(("src", "dst"), ends[:: -1 if self.reverse else 1], strict=True))

    def _frame(self, retrieval: Retrieval, rows: slice) -> pd.DataFrame:
        top = self.outlook.top(retrieval, self.anchors[rows], self.k)
        probability, low, high = self.outlook.with_bounds(top.src, top.dst, top.estimate)
        columns = self._ids(rows, top.row, top.src if self.reverse else top.dst)
        is_new = facts(self.outlook.queries(top.src, top.dst)).count == 0
        return pd.DataFrame(
            columns
            | {
                "rank": top.rank,
                "probability": probability,
                "low": low,
                "high": high,
                "is_new": is_new,
            }
        )


def overall_best(lists: TopLists) -> pd.DataFrame:
    """The best `k` pairs of all the lists together. An undirected pair appears once."""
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
