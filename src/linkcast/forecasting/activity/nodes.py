"""Each node's chance of any event in a window, and the number or the value of its events.

The number is a mean of two forecasts. The shipped networks follow the log's latest turns, and a
Pareto/NBD model of the log itself holds up better far ahead.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.activity.occasions import Occasions, marks
from linkcast.forecasting.activity.pareto_nbd import ParetoNBD
from linkcast.forecasting.activity.ranges import Errors, Totals, ranges
from linkcast.forecasting.adaptation import Conditions, Posterior
from linkcast.forecasting.context import NODE_ROWS, conditions
from linkcast.forecasting.learner import Learner, is_informative
from linkcast.forecasting.predictor import TINY, Predictor
from linkcast.forecasting.sampling import Sampler
from linkcast.forecasting.window import Window

_NEAR_SHARE, _FAR_SHARE = 0.5, 0.2
"""The networks' weight for the events within one horizon, and for those beyond it."""
_BACK_TESTS = 4
_MOST_LOG_COUNT = 20


class NodeContext(NamedTuple):
    """What past windows have taught about the nodes at one end."""

    cut: int | None
    activity: Posterior
    count: Posterior  # type: ignore[assignment]


@dataclass(frozen=True)
class Activity:
    """Of sources, or with `reverse` of destinations. `column` is the feature to sum, if any."""

    learner: Learner
    predictor: Predictor
    reverse: bool
    column: int | None

    def of(self, nodes: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """`probability, expected, low, high`"""
        context, predictor = self._contexts[-1][1], self.predictor
        if not self.reverse:  # The very factor that the links' probabilities have.
            context = context._replace(activity=predictor.context.activity)
        totals = self._totals(context, self._occasions, predictor.conditions, nodes)
        expected = totals.probability * totals.mean
        low, high = ranges(totals, self._errors(), counts=self.column is None)
        return totals.probability, expected, np.minimum(low, expected), np.maximum(high, expected)

    def _totals(
        self, context: NodeContext, occasions: Occasions, given: Conditions, nodes: Ints
    ) -> Totals:
        processes, inputs = self.learner.processes, occasions.window.of_nodes(nodes, self.reverse)
        lives, sizes = occasions.lives(nodes), occasions.sizes()[nodes]

        def forecasts(exposure: float) -> Floats:
            asked = given._replace(exposure=exposure)
            active = processes.activity.logits(context.activity, inputs, asked)
            chance = self.predictor.combined(active, active).active.clip(TINY)
            further = processes.count.logits(context.count, inputs, asked).mean.astype(float)
            networks = chance * (1 + np.exp(further.clip(max=_MOST_LOG_COUNT)))
            classic = sizes * self._lifetimes.expected(lives, exposure)
            classic = np.where(occasions.counts[nodes], classic, networks)
            return np.stack([chance, networks, classic])

        whole = forecasts(given.exposure)
        near = forecasts(1.0) if given.exposure > 1 else whole
        expected = np.array([0, _NEAR_SHARE, 1 - _NEAR_SHARE]) @ near
        expected += np.array([0, _FAR_SHARE, 1 - _FAR_SHARE]) @ (whole - near)
        events = np.maximum(expected / whole[0], 1)
        values = (occasions.values(absolute)[nodes] / sizes for absolute in (False, True))
        return Totals(whole[0], events, *(events * each for each in values))

    def _errors(self) -> Errors:
        """Of the latest forecasts that were as long as this one, or as half of the log."""
        window = self.predictor.window
        cutoff, first = window.cutoff, int(window.cutoff.history.time[0])
        length = min(window.end - cutoff.time, (cutoff.now - first) // 2)
        ended = [(cut, held) for cut, held in self._contexts if first <= cut <= cutoff.now - length]
        found = [np.zeros((2, 0))]
        for cut, context in ended[-_BACK_TESTS:]:
            past = self.learner.past_window(cut, cut + length, launches=False)
            if not is_informative(past):
                continue
            node, _, value = marks(past, cut, past.end, self.reverse, self.column)
            known = past.cutoff.known("dst" if self.reverse else "src")
            nodes = Sampler(past).draw(known[np.isin(known, node)], NODE_ROWS)
            given = conditions(past, context.cut, past.open_exposure)
            totals = self._totals(context, replace(self._occasions, window=past), given, nodes)
            missed, scaled = np.bincount(node, value)[nodes] - totals.mean, totals.scale > 0
            found.append(np.stack([totals.events[scaled], missed[scaled] / totals.scale[scaled]]))
        return Errors(*np.hstack(found))

    @cached_property
    def _occasions(self) -> Occasions:
        return Occasions(self.predictor.window, self.reverse, self.column)

    @cached_property
    def _lifetimes(self) -> ParetoNBD:
        window, occasions = self.predictor.window, self._occasions

        def fit() -> ParetoNBD:
            known = window.cutoff.known("dst" if self.reverse else "src")
            nodes = Sampler(window).draw(known[occasions.counts[known] > 0], NODE_ROWS)
            return ParetoNBD.fit(occasions.lives(nodes))

        key = "lifetimes", self.reverse, window.cutoff.history.fingerprint(window.cutoff.count)
        return self.learner.caches.nodes.make(key, fit)

    @cached_property
    def _contexts(self) -> list[tuple[int, NodeContext]]:
        """The empty one, then one after each past window, with the time from which it holds."""
        learner, window = self.learner, self.predictor.window
        own = window.of_nodes(np.zeros(0, np.int32)).own_features.shape[1]
        starts = learner.processes.activity.start(own), learner.processes.count.start(own)
        bounds, memo = learner.past(window.cutoff.time), learner.caches.nodes
        contexts = [(int(window.cutoff.history.time[0]) - 1, NodeContext(None, *starts))]
        for (start, end), key in zip(bounds, learner.keys(bounds), strict=True):
            if (context := memo.get((key, self.reverse))) is None:
                past = learner.past_window(start, end, launches=False)
                context = memo.put((key, self.reverse), self._after(contexts[-1][1], past))
            contexts.append((end, context))
        return contexts

    def _after(self, context: NodeContext, window: Window) -> NodeContext:
        if not is_informative(window):
            return context
        processes, sampler = self.learner.processes, Sampler(window)
        given = conditions(window, context.cut, window.open_exposure)
        active = sampler.activity_rows(NODE_ROWS, self.reverse)
        counts = sampler.count_rows(NODE_ROWS, self.reverse)
        return NodeContext(
            window.cutoff.time,
            processes.activity.update(context.activity, active, given)[0],
            processes.count.update(context.count, counts, given)[0],
        )
