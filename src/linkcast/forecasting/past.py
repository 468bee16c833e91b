"""Past windows, whose outcomes are known: what probabilities are learned from."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import Events
from linkcast.forecasting.signs import SIGNS, signs
from linkcast.history import History, Queries, facts
from linkcast.history.hashing import hash_rows
from linkcast.models import Model, Plan

HIDDEN_SHARE = 0.1


def pair_keys(src: Ints, dst: Ints) -> Ints:
    return src.astype(np.int64) << 32 | dst


@dataclass(frozen=True)
class Past:
    """At a cut-off, the question is which pairs link within the next horizon."""

    history: History
    model: Model
    horizon: int
    as_of: int | None = field(default=None, kw_only=True)

    @property
    def end(self) -> int:
        """The history is whole up to here: a later `as_of` says that nothing happened since."""
        return int(self.history.time[-1]) if self.as_of is None else self.as_of

    def links(self, cut: int) -> tuple[Ints, Ints]:
        """The distinct pairs that were the answer at `cut`, to destinations known by then."""
        events, known = self._answers(cut), self.history.is_known_before(cut + 1)
        src, dst = events.src, events.dst
        if self.history.symmetric:
            src, dst = np.append(src, dst), np.append(dst, src)
        keys = pd.unique(pair_keys(src, dst)[known[dst]])
        return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)

    def latest_cut(self) -> int | None:
        """The last cut-off whose answer is known, where new events bring new answers."""
        return self.end - self.horizon

    def signs(self, cut: int) -> Floats:
        return signs(self.history, cut, self.horizon)

    def is_settled(self, queries: Queries) -> Bools:
        """Pairs whose answer the history itself gives."""
        return np.zeros(len(queries.dst), bool)

    def _answers(self, cut: int) -> Events:
        return self.history.events.between(cut, cut + self.horizon)


@dataclass(frozen=True)
class PastWithGaps(Past):
    """At a snapshot's end, the question is which of its links were hidden."""

    hidden: Events | None = None

    def latest_cut(self) -> None:
        return None

    def signs(self, cut: int) -> Floats:
        """They are about the future, and this question isn't."""
        return np.zeros(len(SIGNS))

    def is_settled(self, queries: Queries) -> Bools:
        last = facts(queries).last_event
        opened = queries.time[queries.query_of_pair] - self.horizon
        return (last >= 0) & (self.history.time[last] >= opened)

    def _answers(self, cut: int) -> Events:
        return (self.hidden or self.history.events[:0]).between(cut - self.horizon, cut)


def is_hidden(events: Events, plan: Plan, seed: int) -> Bools:
    """Marks every event of about `HIDDEN_SHARE` of each snapshot's links."""
    ids, snapshot = events.vocabulary.hashes, (plan.origin - events.time) // plan.horizon
    bits = hash_rows(ids[events.src], ids[events.dst], snapshot, np.full(len(events), seed))
    draws: Floats = bits / 2.0**64
    return draws <= max(HIDDEN_SHARE, draws.min())
