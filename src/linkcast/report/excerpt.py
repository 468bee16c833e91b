"""As much of a forecast as a page has room for, gathered as its chunks go by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from linkcast.data import Role
from linkcast.fitting.answers import expected_hits
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.questions import Question

MOST_ROWS = 60_000
"""For each end's lists: about 3 MB of a page."""


@dataclass
class Excerpt:
    """Whole lists: those that start with the likeliest pairs. `per` is whose lists they are."""

    per: Role
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    all_rows: int = 0
    all_lists: int = 0
    promised: float = 0.0
    """The sum of all rows' probabilities."""

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame], per: Role) -> Self:
        excerpt = cls(per)
        for chunk in chunks:
            excerpt.add(chunk)
        return excerpt

    def passing(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            self.add(chunk)
            yield chunk

    def add(self, chunk: pd.DataFrame) -> None:
        """No list may be split between chunks."""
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

    def likeliest(self, count: int) -> pd.DataFrame:
        return self.rows.sort_values("probability", ascending=False, kind="stable").head(count)

    def hits(self, fitted: Fitted, as_of: Any, horizon: Any) -> tuple[float, ...]:
        """How many rows should come true, and if all of them are here, the 90% range."""
        if not fitted.calibrated:
            return ()
        if len(self.rows) < self.all_rows:
            return (self.promised,)
        outlook = Question(as_of=as_of, horizon=horizon).outlook(fitted)
        return expected_hits(outlook, self.rows[["src", "dst"]])
