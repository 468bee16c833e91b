"""Labelled rows from one past window. All links are kept, and non-links are sampled."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.forecasting.past import Past, pair_keys
from linkcast.forecasting.retrieval import PAIRS_PER_CHUNK, Retrieval
from linkcast.history import PAIR_EVIDENCE, TASTE_EVIDENCE, Queries, node_evidence, taste_evidence

LINK_FEATURES = (*PAIR_EVIDENCE, *TASTE_EVIDENCE, "score")

_CANDIDATES = 200
_FEWEST_PER_SOURCE = 30
_STRANGERS = 8
_FEWEST_NEWCOMERS = 20
_SOURCES_PER_CLASS = 2500


class Rows(NamedTuple):
    features: Floats
    labels: Bools
    inclusion: Floats
    """The chance that this row would have been drawn, had its label been false."""
    src: Ints
    """The source's hash, to hold whole sources out."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Bools | Ints) -> Self:
        columns: list[np.ndarray] = [column[chosen] for column in self]
        return type(self)(*columns)


def link_features(queries: Queries, scores: Floats, evidence: bool) -> Floats:
    """The model's score is always the last column."""
    if not evidence:
        return scores[:, None].astype(np.float64)
    return np.hstack([queries.evidence, taste_evidence(queries), scores[:, None]], dtype=np.float32)


class Window:
    def __init__(self, past: Past, cut: int, seed: int) -> None:
        self._past, self._time = past, cut + 1
        self._links = past.links(cut)
        history = past.history
        # Seeded by what the window holds, not by when it is, so the unit of time doesn't matter.
        self._random = np.random.default_rng([seed, history.count_before(self._time)])
        self.sources = history.known_before(self._time, "src")
        self.is_active = np.isin(self.sources, self._links[0])

    def active_sources(self) -> Ints:
        """The sources that linked, with some that were new: they show where cold ones go."""
        known, hashes = self.sources[self.is_active], self._past.history.vocabulary.hashes
        new = np.setdiff1d(self._links[0], known)
        new = self.draw(new[np.argsort(hashes[new])], max(len(known) // 4, _FEWEST_NEWCOMERS))
        return np.append(known, new)

    def activity_rows(self) -> Rows:
        """Whether each source linked at all."""
        active, idle = self.sources[self.is_active], self.sources[~self.is_active]
        drawn = [self.draw(nodes, _SOURCES_PER_CLASS) for nodes in (active, idle)]
        shares = [
            max(len(d), 1) / max(len(n), 1) for d, n in zip(drawn, (active, idle), strict=True)
        ]
        nodes, history = np.concatenate(drawn), self._past.history
        return Rows(
            node_evidence(history, nodes, self._time),
            np.arange(len(nodes)) < len(drawn[0]),
            np.full(len(nodes), shares[1] / shares[0]),
            history.vocabulary.hashes[nodes],
        )

    def link_rows(self, sources: Ints, budget: int, evidence: bool) -> Rows:
        """About `budget` rows on whether each destination linked with one of `sources`."""
        links_each = np.isin(self._links[0], sources).sum() / max(len(sources), 1)
        sources = self.draw(sources, max(int(budget / (_FEWEST_PER_SOURCE + links_each)), 1))
        src, dst, labels, inclusion = self.sample(sources, budget / max(len(sources), 1))
        history, model = self._past.history, self._past.model
        queries = Queries.of_pairs(history, src, self._time, dst)
        features = [
            link_features(chunk, model.score(chunk).mean(axis=0), evidence)
            for chunk in queries.chunks(PAIRS_PER_CHUNK)
        ] or [link_features(queries, np.zeros(0), evidence)]
        rows = Rows(np.concatenate(features), labels, inclusion, history.vocabulary.hashes[src])
        return rows.where(~self._past.is_settled(queries))

    def sample(self, sources: Ints, rows_each: float) -> tuple[Ints, Ints, Bools, Floats]:
        """Retrieved pairs are drawn the more surely the higher they rank, and others uniformly."""
        history = self._past.history
        allowed = history.is_known_before(self._time, "dst")
        retrieval = Retrieval(history, self._time, self._past.horizon, _CANDIDATES, allowed)
        row, found = retrieval.pairs(sources)
        retrieved, links = pair_keys(sources[row], found), pair_keys(*self._links)
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        chance = np.minimum(rows_each / (2 * np.sqrt(_CANDIDATES * (rank + 1))), 1)
        drawn = (self._random.random(len(row)) < chance) | np.isin(retrieved, links)

        everyone = history.known_before(self._time, "dst")
        src = sources.repeat(_STRANGERS if len(everyone) else 0)
        dst = everyone[self._random.integers(len(everyone), size=len(src))]
        strangers = pair_keys(src, dst)[retrieval.admits(src, dst)]
        others = np.append(
            strangers[~np.isin(strangers, links)], links[np.isin(self._links[0], sources)]
        )
        others = others[~np.isin(others, retrieved)]

        keys = np.append(retrieved[drawn], others)
        inclusion = np.append(
            chance[drawn], np.full(len(others), _STRANGERS / max(len(everyone), 1))
        )
        order = np.argsort(history.vocabulary.hashes[keys >> 32], kind="stable")
        keys = keys[order]
        return keys >> 32, keys & 0xFFFFFFFF, np.isin(keys, links), inclusion[order]

    def draw(self, nodes: Ints, most: int) -> Ints:
        return nodes if len(nodes) <= most else self._random.choice(nodes, most, replace=False)
