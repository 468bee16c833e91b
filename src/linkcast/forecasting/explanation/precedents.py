"""What the log itself shows about pairs, for an explanation to cite. Node -1 stands for none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from linkcast.arrays import Bools, Floats, Ints
from linkcast.forecasting.explanation.associations import Comparison
from linkcast.forecasting.labels import pair_keys
from linkcast.history.features.cutoff import Cutoff

_GAPS, _FEWEST_GAPS = 8, 3
_REGULAR_SHARE, _LEEWAY = 2 / 3, 1.5
"""A pair is regular if this share of its gaps is within this factor of their median."""
_PARTNERS, _THEIR_ARCS = 48, 512
_ALIKE = 0.25
"""The least cosine of like nodes."""


@dataclass(frozen=True)
class Precedents:
    """Everything is counted among a node's latest partners, so a hub costs no more than another."""

    cutoff: Cutoff
    unnamed: Bools
    """`[nodes + 1]`: partners that are never cited."""

    def usual_gap(self, src: Ints, dst: Ints) -> Floats:
        """The median of each pair's latest gaps, in ticks; NaN unless they are regular."""
        arcs = np.flatnonzero(self._among(src)[self._src] & self._among(dst)[self._dst])
        keys, asked = pair_keys(self._src[arcs], self._dst[arcs]), pair_keys(src, dst)
        times = pd.DataFrame({"pair": keys, "time": self.cutoff.history.index.time[arcs]})
        times = times[times["pair"].isin(asked)].drop_duplicates().groupby("pair").tail(_GAPS + 1)
        gaps = times.groupby("pair")["time"].diff().dropna()
        pair = times["pair"][gaps.index]
        ratio = gaps / gaps.groupby(pair).transform("median")
        near = ratio.between(1 / _LEEWAY, _LEEWAY).groupby(pair)
        regular = (near.mean() >= _REGULAR_SHARE) & (near.size() >= _FEWEST_GAPS)
        return gaps.groupby(pair).median()[regular].reindex(asked).to_numpy(float, copy=True)

    def partners_since(self, time: int, reverse: bool = False) -> Ints:
        """`[nodes + 1]`: each source's distinct partners after `time`, or each destination's."""
        first = int(self.cutoff.history.index.limits(np.array([time + 1]))[0])
        ends = (self._dst if reverse else self._src)[first:]
        return np.bincount(ends[self._is_latest[first:]], minlength=self._nodes + 1)

    def cooccurring(self, src: Ints, dst: Ints) -> tuple[Ints, Ints, Ints]:
        """The partner of each source that the destination most often follows, most often shares a
        basket with, and shares the most sources with."""
        visits = self._latest(self._dst, dst, _PARTNERS, self._is_latest)
        arcs = self._latest(self._src, self._src[visits], _THEIR_ARCS)
        arcs = arcs[np.argsort(self._src[arcs], kind="stable")]
        who, what, when = self._src[arcs], self._dst[arcs], self.cutoff.history.index.time[arcs]
        other_source = np.diff(who, prepend=-1) != 0
        basket = np.cumsum(other_source | (np.diff(when, prepend=when[:1]) != 0))
        baskets, visit = len(arcs) + 1, np.isin(arcs, visits)
        later = visit & ~np.isin(basket, basket[other_source])
        holds = self._incidence(what, basket, baskets)
        follows = self._incidence(what[later], basket[later] - 1, baskets)
        beside = self._incidence(what[visit], basket[visit], baskets)
        visitors = self._incidence(what[visit], who[visit], self._nodes)
        sources = self._incidence(what, who, self._nodes)
        events, pairs = (
            np.bincount(ends, minlength=self._nodes + 1)
            for ends in (self._dst, self._dst[self._is_latest])
        )
        compared = Comparison(dst, self._partners(src))
        return (
            compared.most_associated(follows, holds, events),
            compared.most_associated(beside, holds, events),
            compared.most_associated(visitors, sources, pairs),
        )

    def peers(self, src: Ints, dst: Ints) -> Ints:
        """How many of each destination's sources have a partner in common with the source."""
        others = self._partners(dst, reverse=True)
        arcs = self._latest(self._src, np.append(src, others), _PARTNERS, self._is_latest)
        arcs = arcs[~self.unnamed[self._dst[arcs]]]
        partners = self._incidence(self._src[arcs], self._dst[arcs], self._nodes)
        return Comparison(src, others).overlaps(partners)

    def common_neighbor(self, src: Ints, dst: Ints) -> Ints:
        """A recent partner of each source that has also linked with the destination, either way."""
        arcs = np.flatnonzero(self._among(dst)[self._src] | self._among(dst)[self._dst])
        ends = self._src[arcs], self._dst[arcs]
        linked = self._incidence(np.concatenate(ends), np.concatenate(ends[::-1]), self._nodes + 1)
        partners = np.hstack([self._partners(src), self._partners(src, reverse=True)])
        partners[partners == src[:, None]] = -1
        return Comparison(dst, partners).closest(linked, eye_array(self._nodes + 1).tocsr(), 1)

    def alike(self, src: Ints, dst: Ints, reverse: bool = False) -> Ints:
        """The partner of each source whose attributes are most like the destination's.

        With `reverse`, the source of each destination that is most like this source.
        """
        vectors = self.cutoff.attributes.matrix(self._nodes + 1)
        node, other = (src, dst) if reverse else (dst, src)
        return Comparison(node, self._partners(other, reverse)).closest(vectors, vectors, _ALIKE)

    def _partners(self, nodes: Ints, reverse: bool = False) -> Ints:
        """`[nodes, _PARTNERS]`, the latest first."""
        own, other = (self._dst, self._src) if reverse else (self._src, self._dst)
        arcs = self._latest(own, nodes, _PARTNERS, self._is_latest)
        distinct, row = np.unique(nodes, return_inverse=True)
        table = np.full((len(distinct), _PARTNERS), -1)
        table[distinct.searchsorted(own[arcs]), _from_the_end(own[arcs])] = other[arcs]
        return np.where(self.unnamed[table], -1, table)[row]

    def _latest(self, owners: Ints, nodes: Ints, most: int, among: Bools | bool = True) -> Ints:
        arcs = np.flatnonzero(self._among(nodes)[owners] & among)
        return arcs[_from_the_end(owners[arcs]) < most]

    def _among(self, nodes: Ints) -> Bools:
        among = np.zeros(self._nodes + 1, bool)
        among[nodes] = True
        return among

    def _incidence(self, nodes: Ints, columns: Ints, width: int) -> csr_array:
        ones = np.ones(len(nodes), np.float32)
        return csr_array((ones, (nodes, columns)), (self._nodes + 1, width)).sign()

    @property
    def _nodes(self) -> int:
        return self.cutoff.history.node_count

    @property
    def _src(self) -> Ints:
        return self.cutoff.history.index.src[: self.cutoff.limit]

    @property
    def _dst(self) -> Ints:
        return self.cutoff.history.index.dst[: self.cutoff.limit]

    @cached_property
    def _is_latest(self) -> Bools:
        """`[arcs]`: whether each is its pair's last."""
        limit = self.cutoff.limit
        return self.cutoff.history.index.by_pair.following[:limit] >= limit


def _from_the_end(owners: Ints) -> Ints:
    return pd.Series(owners).groupby(owners).cumcount(ascending=False).to_numpy()
