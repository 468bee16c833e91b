"""One fold of a back-test: a past window's lists as they would have been, and what came true."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.backtesting.results import WindowRow
from linkcast.fitting.lookup import allowed_nodes
from linkcast.fitting.questions import Question
from linkcast.forecasting.labels import is_among, pair_keys
from linkcast.forecasting.prediction import Prediction
from linkcast.forecasting.top_k import Ranked, TopK, best_of_each
from linkcast.history import History, Queries
from linkcast.metrics.lists import Outcome
from linkcast.models.rules import SCORES


@dataclass(frozen=True)
class Fold:
    """A question, asked of one past window, for a fixed sample of at most `most_lists` nodes."""

    prediction: Prediction
    question: Question
    most_lists: int

    @cached_property
    def population(self) -> Ints:
        """The query nodes that had linked by the cut-off, in the order of their hashes."""
        cutoff, per = self.prediction.window.cutoff, self.question.per
        named = self.question.destinations if per == "dst" else self.question.sources
        nodes = cutoff.known(per)
        nodes = nodes[allowed_nodes(cutoff, named, per)[nodes]]
        if per == "dst":
            nodes = nodes[~self.question.excluded(self.prediction)[nodes]]
        known = self.prediction.facts(nodes, nodes)
        return nodes[(known.dst_count if per == "dst" else known.src_count) > 0]

    @cached_property
    def links(self) -> tuple[Ints, Ints, Ints]:
        """The true links that were asked for, as `list, src, dst`. Unknown partners count too."""
        question, window = self.question, self.prediction.window
        src, dst = window.labels.links(window.cutoff.time, window.end)
        query, partner = self._top.retrieval.oriented(src, dst)
        position = np.full(self.prediction.history.node_count, -1)
        position[self._nodes] = np.arange(len(self._nodes))
        asked = (position[query] >= 0) & ~question.excluded(self.prediction)[dst]
        if (question.sources if self._top.reverse else question.destinations) is not None:
            asked &= self._top.allowed[partner]
        if question.new_only:
            asked &= self.prediction.is_new(src, dst)
        return position[query[asked]], src[asked], dst[asked]

    def forecast(self) -> tuple[WindowRow, Outcome]:
        """The model's lists for this window: their summary, and how each row turned out."""
        prediction, window, top = self.prediction, self.prediction.window, self._ranked
        outcome = self._judge(top.query, top.src, top.dst, top.estimate.value)
        show, start = prediction.history.schema.clock.format_instant, window.cutoff.time
        row = WindowRow(
            *(start, window.end, f"{show(start)} to {show(window.end)}"),
            *(outcome.recall(), int(outcome.linked.sum())),
            *prediction.expected(top.src, top.dst, np.ones(len(top.src)), top.estimate),
        )
        return row, outcome

    def rules(self, history: History) -> dict[str, Outcome]:
        """How each rule's lists turned out. Only ranks count, so only active nodes get one."""
        active = np.unique(self.links[0])
        query, partner, _ = self._top.for_rules().candidates(self._nodes[active])
        src, dst = self._top.retrieval.oriented(self._nodes[active][query], partner)
        order = np.argsort(src, kind="stable")
        pairs = Queries.of_pairs(
            history, src[order], self.prediction.window.cutoff.time + 1, dst[order]
        )
        outcomes, scores = {}, np.empty(len(src))
        for name, rule in SCORES.items():
            scores[order] = rule(pairs)
            best, _ = best_of_each(query, scores, self._top.k)
            outcomes[name] = self._judge(active[query[best]], src[best], dst[best], scores[best])
        return outcomes

    @cached_property
    def _top(self) -> TopK:
        return self.question.top_k(self.prediction)

    @property
    def _nodes(self) -> Ints:
        return self.population[: self.most_lists]

    @cached_property
    def _ranked(self) -> Ranked:
        return self._top.of(self._nodes)

    def _judge(self, query: Ints, src: Ints, dst: Ints, probability: Floats) -> Outcome:
        lists, *true = self.links
        linked = is_among(pair_keys(src, dst), pair_keys(*true))
        new, link_is_new = (self.prediction.is_new(*ends) for ends in ((src, dst), true))
        rows = query, probability, linked, new
        return Outcome(self._top.k, len(self._nodes), *rows, lists, link_is_new)
