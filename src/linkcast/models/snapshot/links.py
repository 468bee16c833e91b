"""Pairs of nodes in a sequence of snapshots: the links, and non-links to set against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcast.arrays import Bools, Ints


@dataclass(frozen=True)
class Pairs:
    """An edge list: pair i is `(src[i], dst[i])` in the snapshot at position `step[i]`."""

    step: Ints
    src: Ints
    dst: Ints

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = [(part.step, part.src, part.dst) for part in parts]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.step[rows], self.src[rows], self.dst[rows])

    def keys(self, nodes: int) -> Ints:
        """One integer for each pair, ordered by step, source and destination."""
        return (self.step.astype(np.int64) * nodes + self.src) * nodes + self.dst

    def distinct(self, nodes: int) -> Self:
        """Each pair once, in the order of `keys`."""
        return self[np.unique(self.keys(nodes), return_index=True)[1]]

    def among(self, others: Self, nodes: int) -> Bools:
        return np.isin(self.keys(nodes), others.keys(nodes))

    def both_ways(self, nodes: int) -> Self:
        return self.joined([self, type(self)(self.step, self.dst, self.src)]).distinct(nodes)

    def during(self, steps: range) -> Self:
        """Those of these steps, counted from the first of them. The pairs must be in step order."""
        part = self[slice(*np.searchsorted(self.step, [steps.start, steps.stop]))]
        return type(self)(part.step - steps.start, part.src, part.dst)


@dataclass(frozen=True)
class LabelledPairs:
    """Positive and negative examples."""

    pairs: Pairs
    linked: Bools

    @classmethod
    def of(cls, links: Pairs, others: Pairs, nodes: int) -> Self:
        """Ordered by step and source, so that a source's pairs share one query."""
        pairs = Pairs.joined([links, others])
        order = np.argsort(pairs.keys(nodes), kind="stable")
        return cls(pairs[order], order < len(links))

    def __len__(self) -> int:
        return len(self.pairs)
