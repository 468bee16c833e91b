"""As much of a forecast as a page has room for, gathered as its chunks go by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data import Role
from linkcast.distributed import gather_on_first
from linkcast.fitting.lists import TopLists
from linkcast.forecasting.prediction import Prediction
from linkcast.forecasting.predictor import Estimate

ENDS: tuple[Role, Role] = ("src", "dst")
MOST_ROWS = 60_000
"""For each end's lists: about 3 MB of a page."""


@dataclass
class Excerpt:
    """The lists of a forecast that start with the likeliest pairs, up to `MOST_ROWS` rows.

    `per` says whose lists they are. `all_rows` and `all_lists` count the whole forecast.
    """

    prediction: Prediction
    per: Role
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    all_rows: int = 0
    all_lists: int = 0
    promised: float = 0.0
    """The sum of all rows' probabilities."""

    @classmethod
    def of(cls, prediction: Prediction, per: Role, chunks: Iterable[pd.DataFrame]) -> Self:
        excerpt = cls(prediction, per)
        for chunk in chunks:
            excerpt.add(chunk)
        return excerpt

    def passing(self, lists: TopLists) -> Iterator[pd.DataFrame]:
        """Yields the forecast's frames, and adds each. Their estimates are kept, for `hits`."""
        for chunk in replace(lists, with_estimates=True).frames():
            self.add(chunk)
            yield chunk.drop(columns=list(Estimate._fields))

    def add(self, chunk: pd.DataFrame) -> None:
        """Adds a chunk of whole lists, and drops the least likely ones if there is no room."""
        self.all_rows += len(chunk)
        self.all_lists += chunk[self.per].nunique()
        self.promised += float(chunk["probability"].sum())
        rows = pd.concat([self.rows, chunk] if len(self.rows) else [chunk], ignore_index=True)
        if len(rows) > MOST_ROWS:
            owner = pd.factorize(rows[self.per])[0]
            lists = rows["probability"].groupby(owner).agg(["max", "size"])
            sizes = lists.sort_values("max", ascending=False, kind="stable")["size"]
            rows = rows[np.isin(owner, sizes.index[sizes.cumsum() <= max(MOST_ROWS, sizes.max())])]
        self.rows = rows

    def gather(self) -> None:
        """Adds the other processes' excerpts, each of its own share, to the first one's."""
        for rows, *totals in gather_on_first((self.rows, *self._totals))[1:]:
            sums: list[Any] = [own + other for own, other in zip(self._totals, totals, strict=True)]
            self.add(rows if len(rows) else self.rows[:0])
            self.all_rows, self.all_lists, self.promised = sums

    @property
    def _totals(self) -> tuple[int, int, float]:
        return self.all_rows, self.all_lists, self.promised

    def likeliest(self, count: int) -> pd.DataFrame:
        rows = self.rows.sort_values("probability", ascending=False, kind="stable").head(count)
        return rows.drop(columns=list(Estimate._fields), errors="ignore")

    def nodes(self) -> tuple[Ints, Ints]:
        src, dst = (self.prediction.history.vocabulary.lookup(self.rows[end], end) for end in ENDS)
        return src, dst

    def hits(self) -> tuple[float, ...]:
        """How many rows should come true, and if all of them are here, the 90% range."""
        if self.prediction.context is None:
            return ()
        if len(self.rows) < self.all_rows:
            return (self.promised,)
        kept = [self.rows[name].to_numpy() for name in Estimate._fields if name in self.rows]
        estimate = Estimate(*kept) if len(kept) == len(Estimate._fields) else None
        return self.prediction.expected(*self.nodes(), np.ones(len(self.rows)), estimate)
