"""Retrieval of new pairs under a target, where a pair that has only other events is still new."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkcast.arrays import Ints
from linkcast.forecasting.labels import WindowLabels, has_linked
from linkcast.retrieval import Candidates, Retrieval


@dataclass(frozen=True)
class NewPairs:
    """The best pairs that never linked, and the best of all pairs if they have had no target."""

    unlinked: Retrieval
    labels: WindowLabels

    def candidates(self, nodes: Ints, at_least: int = 0) -> Candidates:
        fresh, linked = self.unlinked.candidates(nodes, at_least), self._any.candidates(nodes)
        cutoff, ends = self._any.cutoff, self._any.oriented(nodes[linked.query], linked.node)
        kept = self.labels.is_new(cutoff.time, *ends) & has_linked(
            cutoff.history, cutoff.time, *ends
        )
        order = np.argsort(np.append(linked.query[kept], fresh.query), kind="stable")
        query, node, explored = (
            None if new is None or old is None else np.concatenate([old[kept], new])[order]
            for old, new in zip(linked, fresh, strict=True)
        )
        return Candidates(query, node, explored)  # type: ignore[arg-type]

    @cached_property
    def _any(self) -> Retrieval:
        return replace(self.unlinked, new_only=False)
