"""Leave-last-out protocols: each source's last item, or last basket."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.checks import COUNT
from linkcast.data import Clock, Events, NodeTable, read_ids
from linkcast.errors import LinkcastError
from linkcast.evaluation.links import LinkSet, distinct_nodes, fixed_sample
from linkcast.evaluation.protocol import Metrics, Protocol
from linkcast.forecaster import Forecaster, Ticks


class Split(NamedTuple):
    """What a model is shown, the sources that it is asked about, and their held-out links."""

    shown: Events
    """Its time is a basket's position, counted so that all sources end together."""
    sources: Ints
    truth: LinkSet


@dataclass(frozen=True, kw_only=True)
class NextBasket(Protocol):
    """Next-basket recommendation: each source's last basket is held out, and forecast.

    A basket is a source's events at one time, and recall is over all of it. Under `validation` the
    last basket but one is asked for.
    """

    k: int = 10
    sources: Any = None
    """The ids to test, or a file of them. The others are shown whole. By default all are tested."""
    sample: int | None = None
    """Ask about a fixed sample of this many of them."""
    new_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        COUNT.check("k", self.k)
        COUNT.or_none.check("sample", self.sample)
        if self.split is not None:
            raise LinkcastError(
                "This protocol holds out each source's last basket. Leave out split."
            )

    def fit(self, events: Events, model: Forecaster) -> Forecaster:
        shown = self.divide(events).shown
        return model.clone(horizon=Ticks(self.horizon(shown))).fit(shown)

    def horizon(self, shown: Events) -> int:
        """One position, in ticks."""
        return shown.schema.clock.scale

    def measure(self, events: Events, fitted: Forecaster) -> Metrics:
        split = self.divide(events)
        ids, lookup = events.vocabulary.labels(split.sources), events.vocabulary.lookup
        lists = fitted.forecast(ids, self.k, new_only=self.new_only)
        retrieved = fitted.candidates(ids, self.k, new_only=self.new_only)
        found = LinkSet(lookup(retrieved["src"], "src"), lookup(retrieved["dst"], "dst"))
        scores = self.judge(
            split, lookup(lists["src"], "src"), lookup(lists["dst"], "dst"), lists["rank"]
        )
        return scores | {"retrieval_loss": 1 - found.holds(split.truth.src, split.truth.dst).mean()}

    def judge(self, split: Split, src: Ints, dst: Ints, rank: Ints) -> Metrics:
        """NDCG and recall, from the rows of every source's top k."""
        hit, nodes = split.truth.holds(src, dst), len(split.shown.vocabulary)
        size = np.bincount(split.truth.src, minlength=nodes)[split.sources]
        discounts = 1 / np.log2(np.arange(self.k) + 2)
        gain = np.bincount(src, hit * discounts[np.asarray(rank) - 1], nodes)[split.sources]
        return {
            f"ndcg@{self.k}": np.mean(gain / discounts.cumsum()[size.clip(max=self.k) - 1]),
            f"recall@{self.k}": np.mean(np.bincount(src, hit, nodes)[split.sources] / size),
            "sources": len(size),
        }

    def divide(self, events: Events) -> Split:
        """Holds out the last baskets, and turns time into each basket's position."""
        if events.schema.symmetric:
            raise LinkcastError(
                "This protocol needs links with a direction. Read the log with one."
            )
        tested = np.ones(len(events), bool)
        if self.sources is not None:
            named = events.vocabulary.lookup(read_ids(self.sources, events.schema, "src"), "src")
            tested = np.isin(events.src, named)
        from_end = pd.Series(events.time).groupby(events.src).rank("dense", ascending=False)
        position = tested * (1 + (self.period == "validation")) - from_end.to_numpy(np.int64)
        clock, always = Clock(), np.full(len(events.nodes), NodeTable.ALWAYS)
        # That a log describes a node would give away that it is in a held-out basket.
        seen = np.isin(events.nodes.node, np.r_[events.src[position < 0], events.dst[position < 0]])
        nodes = replace(events.nodes, since=always)[seen | ~events.nodes.from_log].resolved()
        schema = replace(events.schema, clock=clock)
        aligned = replace(events, time=position * clock.scale, schema=schema, nodes=nodes)
        return self.held_out(aligned[position < 0].canonical(), aligned[position == 0])

    def held_out(self, shown: Events, asked: Events) -> Split:
        """The split whose truth is those of the `asked` events that count."""
        asked = asked.targets
        asked = asked[np.isin(asked.src, shown.src) & self._counts(shown, asked)]
        sources = distinct_nodes(shown, asked.src)
        if not len(sources):
            raise LinkcastError(
                "No source has a basket to hold out and an earlier one. Add events."
            )
        sources = sources[fixed_sample(len(sources), self.sample)]
        return Split(shown, sources, LinkSet.of(asked[np.isin(asked.src, sources)]))

    def _counts(self, shown: Events, asked: Events) -> np.ndarray:
        return ~(self.new_only & LinkSet.of(shown.targets).holds(asked.src, asked.dst))


@dataclass(frozen=True, kw_only=True)
class NextItem(NextBasket):
    """Sequential recommendation: each source's last item is ranked among all but its own.

    A held-out item that nobody has had before doesn't count.
    """

    new_only: bool = True

    def _counts(self, shown: Events, asked: Events) -> np.ndarray:
        return super()._counts(shown, asked) & np.isin(asked.dst, shown.dst)
