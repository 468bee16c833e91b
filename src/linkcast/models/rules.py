"""Rules that need no training: the baselines that a forecast must beat."""

from collections.abc import Callable
from functools import partial

import numpy as np

from linkcast.arrays import Epoch, Floats, Ints, State
from linkcast.errors import LinkcastError
from linkcast.history import NODE_EVIDENCE, PAIR_EVIDENCE, History, Queries, facts, node_evidence
from linkcast.history import katz as katz_index
from linkcast.models.protocol import Model, Plan, Setup

_TIER = 30.0
"""More than the logarithm of any count of events, so that tiers of scores never overlap."""


def edgebank(queries: Queries) -> Floats:
    """1 if the pair has ever linked."""
    return (facts(queries).count > 0).astype(float)


def recency(queries: Queries) -> Floats:
    """The pair's last time, then the destination's."""
    history, known = queries.history, facts(queries)
    now = history.count_before(queries.time)[queries.query_of_pair]

    def events_since(event: Ints) -> Floats:
        return np.maximum(now - history.count_before(history.time[event]), 1.0)

    pair, dst = events_since(known.last_event), events_since(known.dst_last_event)
    unlinked = np.where(known.dst_count > 0, -np.log(dst) - _TIER, -2 * _TIER)
    return np.where(known.count > 0, -np.log(pair + dst / (pair + 1)), unlinked)


def popularity(queries: Queries) -> Floats:
    """The destination's decayed count of incoming links."""
    activity = node_evidence(queries.history, queries.dst, queries.time[queries.query_of_pair])
    return activity[:, NODE_EVIDENCE.index("in_decayed1")]


def counts(queries: Queries) -> Floats:
    """The pair's decayed count, and below all such pairs, short walks and popularity."""

    def column(name: str) -> Floats:
        return queries.evidence[:, PAIR_EVIDENCE.index(name)].astype(float)

    linked = column("pair_decayed0") + column("pair_decayed1") + column("pair_decayed2")
    walks = column("walk1") + column("walk2") + column("walk3") + column("dst_in_decayed1") / 2
    return np.where(column("pair_count") > 0, linked, walks - _TIER / 2)


def katz(queries: Queries) -> Floats:
    """The logarithm of the Katz index on the decayed, degree-normalised graph."""
    return np.log(katz_index(queries) + np.exp(-_TIER))


class Rule(Model):
    """A heuristic as a model: a function of the history, with nothing to fit or save."""

    def __init__(self, rule: Callable[[Queries], Floats], setup: Setup) -> None:
        self.label, self._rule = rule.__name__, rule
        if given := [*setup.options, *(["encoder"] if setup.encoder is not None else [])]:
            raise LinkcastError(f"The rule {self.label} takes no options. Leave out {given[0]!r}.")

    def fit(self, history: History, plan: Plan) -> list[Epoch]:
        return []

    def score(self, queries: Queries) -> Floats:
        return self._rule(queries)[None]

    def to_state(self) -> State:
        return {}

    def restore(self, state: State, history: History, plan: Plan) -> None:
        pass


SCORES = {rule.__name__: rule for rule in (edgebank, recency, popularity, counts, katz)}
RULES: dict[str, Callable[[Setup], Model]] = {
    name: partial(Rule, rule) for name, rule in SCORES.items()
}
