"""Top-k lists for many nodes: in bounded chunks, shared among processes, in the log's own ids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.distributed import check_same_log, gather, gather_on_first, world
from linkcast.fitting.labelling import Labelling
from linkcast.fitting.lookup import Named, with_window
from linkcast.fitting.why import Why
from linkcast.forecasting.top_k import TopK
from linkcast.progress import track

_PAIRS_PER_FRAME = 1 << 21
"""A source is explored once for each frame that has it, so frames of destinations are long."""


@dataclass(frozen=True)
class TopLists:
    """The answer to one `forecast` question. Nothing is scored until frames are asked for."""

    top: TopK
    queries: Named
    labelling: Labelling
    why: Why | None = None
    with_estimates: bool = False
    """Whether frames also have the fields of each row's `Estimate`."""
    to_first: bool = False
    """Whether only the first process of a job is to get the frames."""

    def frames(self) -> Iterator[pd.DataFrame]:
        """The rows in chunks: at least one, so that an empty forecast still has its columns.

        Under torchrun, processes take chunks in turn, and exchange them.
        """
        self._check_same_log()
        chunks, (rank, ranks) = self._chunks(), world()
        turns, collect = range(0, len(chunks), ranks), gather_on_first if self.to_first else gather
        for turn in track(turns, "Forecasting", len(turns)):
            own = chunks[turn : turn + ranks][rank : rank + 1]
            for frames in collect([self._frame(rows) for rows in own]):
                yield from frames

    def share(self) -> Self:
        """This process's run of the lists. In order of rank, the shares make up the whole."""
        self._check_same_log()
        rank, ranks = world()
        return replace(self, queries=Named(*(np.array_split(x, ranks)[rank] for x in self.queries)))

    def own_frames(self) -> Iterator[pd.DataFrame]:
        """As `frames`, but all made by this process."""
        return map(self._frame, self._chunks())

    def frame(self) -> pd.DataFrame:
        first, *others = self.frames()
        return pd.concat([first, *others], ignore_index=True) if others else first

    def candidates(self) -> pd.DataFrame:
        """Every pair that `frames` scores."""
        frames = [
            pd.DataFrame(self._ids(rows, *self.top.candidates(self.queries.nodes[rows])[:2]))
            for rows in self._chunks()
        ]
        return pd.concat(frames, ignore_index=True)

    def overall_best(self) -> pd.DataFrame:
        """The best `k` pairs of all the lists together. An undirected pair appears once."""
        prediction, k = self.top.prediction, self.top.k
        prediction.calibrated()
        best = pd.concat([frame.nlargest(2 * k, "probability") for frame in self.frames()])
        best = best.sort_values("probability", ascending=False, kind="stable")
        if prediction.history.symmetric:
            lookup = prediction.history.vocabulary.lookup
            ends = np.sort([lookup(best[end], "src") for end in ("src", "dst")], axis=0)
            best = best[~pd.DataFrame(ends.T).duplicated().to_numpy()]
        best = best.head(k).reset_index(drop=True)
        return best.assign(rank=np.arange(1, len(best) + 1))

    def _check_same_log(self) -> None:
        history = self.top.prediction.history
        check_same_log(history.fingerprint(len(history)))

    def _chunks(self) -> list[slice]:
        count = len(self.queries.nodes)
        step = max(min(_PAIRS_PER_FRAME // self.top.retrieval.size, -(-count // world()[1])), 1)
        return [slice(start, start + step) for start in range(0, count or 1, step)]

    def _ids(self, rows: slice, query: Ints, found: Ints) -> dict[str, np.ndarray]:
        labels = self.top.prediction.history.vocabulary.labels(found)
        src, dst = self.top.retrieval.oriented(self.queries.labels[rows][query], labels)
        return {"src": src, "dst": dst}

    def _frame(self, rows: slice) -> pd.DataFrame:
        prediction, top = self.top.prediction, self.top.of(self.queries.nodes[rows])
        probability, low, high = prediction.with_bounds(top.src, top.dst, top.estimate)
        frame = pd.DataFrame(
            {
                **self._ids(rows, top.query, top.src if self.top.reverse else top.dst),
                **{"rank": top.rank, "probability": probability, "low": low, "high": high},
                "is_new": prediction.is_new(top.src, top.dst),
                **self.labelling.columns(top.src, top.dst),
                **({"why": self.why.of(top.src, top.dst)} if self.why else {}),
                **(top.estimate._asdict() if self.with_estimates else {}),
            },
            copy=False,
        )
        return with_window(frame, prediction)
