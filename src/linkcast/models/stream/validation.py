"""What early stopping watches: the MRR among drawn candidates, or the AP on the user's own."""

from functools import cached_property
from typing import Protocol

import numpy as np

from linkcast.arrays import Floats
from linkcast.data import Events
from linkcast.errors import LinkcastError
from linkcast.history import History, Queries
from linkcast.metrics import average_precision
from linkcast.models.stream.negatives import Candidates, Negatives
from linkcast.models.stream.reader import Reader
from linkcast.models.stream.scoring import score
from linkcast.training import DIVERGED

_CANDIDATES = 50
_SALT = -1


class Validation(Protocol):
    """A validation metric with its data. Higher is better."""

    metric: str

    def measure(self, reader: Reader) -> float: ...


class DrawnNegatives:
    """The MRR of a fixed sample of `rows` among 50 candidates, or if weighted among all nodes."""

    metric = "mrr"

    def __init__(self, negatives: Negatives, rows: range, events: int, fewest: int) -> None:
        self._negatives, self._count = negatives, max(_CANDIDATES - negatives.hard, fewest)
        self._rows = np.unique(np.linspace(rows[0], rows[-1], events).astype(int))

    def measure(self, reader: Reader) -> float:
        queries, drawn = self._questions
        scores = _finite_scores(reader, queries).reshape(drawn.dst.shape)
        ahead = (1 + np.sign(scores[:, 1:] - scores[:, :1])) / 2
        return float(np.mean(1 / (1 + (ahead * drawn.weight[:, 1:]).sum(1))))

    @cached_property
    def _questions(self) -> tuple[Queries, Candidates]:
        drawn = self._negatives.draw(self._rows, self._count, _SALT)
        return Queries.of_rows(self._negatives.history, drawn.src, drawn.time, drawn.dst), drawn


class GivenNegatives:
    """The AP of the events in `rows` against `negatives`, whose nodes may pass the history's."""

    metric = "ap"

    def __init__(self, history: History, rows: range, negatives: Events) -> None:
        true = history.events[rows.start : rows.stop]
        src, dst, time = (
            np.append(getattr(true, name), getattr(negatives, name))
            for name in ("src", "dst", "time")
        )
        order = np.lexsort((src, time))
        src, dst = (np.where(end < history.node_count, end, -1)[order] for end in (src, dst))
        self._queries = Queries.of_pairs(history, src, time[order], dst)
        self._true = order < len(true)

    def measure(self, reader: Reader) -> float:
        scores = _finite_scores(reader, self._queries)
        return average_precision(scores[self._true], scores[~self._true])


def _finite_scores(reader: Reader, queries: Queries) -> Floats:
    scores = score(reader, queries).mean(0)
    if not np.isfinite(scores).all():
        raise LinkcastError(DIVERGED)
    return scores
