"""The context of a forecast: all that a log's past windows have taught, read one by one."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_expit

from linkcast.arrays import Floats, Ints, State
from linkcast.forecasting.adaptation import Conditions, Posterior
from linkcast.forecasting.labels import pair_keys
from linkcast.forecasting.network import GROUPS
from linkcast.forecasting.overdispersion import MOST_LINKS, Overdispersion, usual_variance
from linkcast.forecasting.sampling import Rows, Sampler
from linkcast.forecasting.shipped import Processes
from linkcast.forecasting.window import Window
from linkcast.history import Queries, facts
from linkcast.retrieval import Cut

_FEWEST_ROWS, _MOST_ROWS, _EVENTS_PER_ROW = 6000, 60_000, 3
_NEWEST_SHARE, _SHARE_DECAY, _LEAST_SHARE = 3.0, 0.65, 0.25
NODE_ROWS = 4000
_USUAL_ERROR, _BIAS_MEMORY, _PERSISTENCE = 0.2, 0.85, 0.6


class Levels(NamedTuple):
    """How each past window's forecast missed its level: `[windows, 1 + GROUPS]`, in log-odds.

    The columns are activity, new links and repeated links.
    """

    errors: Floats
    noise: Floats
    """The variance that chance alone gives each error."""

    @property
    def link_bias(self) -> Floats:
        """`[GROUPS]`: the error to expect next. Those of links persist, and activity's don't."""
        age = np.arange(len(self.errors))[::-1, None]
        weights = _BIAS_MEMORY**age / (self.noise + _USUAL_ERROR**2)
        mean = (weights * self.errors).sum(axis=0) / (weights.sum(axis=0) + _USUAL_ERROR**-2)
        return _PERSISTENCE * mean[1:]


@dataclass(frozen=True)
class Context:
    """The posteriors, the retrieval's cut and the errors after some windows."""

    cut: int | None
    """Of the last window that was read."""
    activity: Posterior
    link: Posterior
    retrieval: Cut
    levels: Levels
    overdispersion: Overdispersion

    @classmethod
    def empty(cls, processes: Processes, window: Window) -> Self:
        """`window` is any of the log's, and shows how many features it has of its own."""
        nobody = np.zeros(0, np.int32)
        return cls(
            None,
            processes.activity.start(window.of_nodes(nobody).own_features.shape[1]),
            processes.link.start(window.of_pairs(nobody, nobody).own_features.shape[1]),
            Cut.untrained(),
            Levels(*np.zeros((2, 0, 1 + GROUPS))),
            Overdispersion.unknown(),
        )

    def after(self, processes: Processes, window: Window) -> Self:
        """With one more window read. Each is forecast before it is learned from."""
        sampler, given = Sampler(window), conditions(window, self.cut, window.open_exposure)
        nodes, (pairs, src, dst) = (
            sampler.activity_rows(NODE_ROWS),
            sampler.link_rows(_row_budget(window), self.retrieval),
        )
        activity, nodes_before, nodes_after = processes.activity.update(self.activity, nodes, given)
        link, pairs_before, pairs_after = processes.link.update(self.link, pairs, given)

        runs = np.cumsum(np.diff(src, prepend=src[:1]) != 0)
        retrieval = self.retrieval.with_pairs(pairs.inputs[:2], runs, pairs_after)
        retrieval = retrieval.with_sources(nodes.inputs.features, log_expit(nodes_after))
        missed = np.hstack(
            [level_errors(nodes, nodes_before)[:, :1], level_errors(pairs, pairs_before)]
        )
        levels = Levels(*np.concatenate([self.levels, missed[:, None]], axis=1))

        true = np.flatnonzero((pairs.hits > 0) & window.cutoff.is_known("src")[src])
        true = np.sort(sampler.draw(true, 0 if window.labels.finds_missing else MOST_LINKS))
        active = processes.activity.logits(self.activity, window.of_nodes(src[true]), given).mean
        spread = self._overdispersion(
            sampler, src[true], dst[true], expit(active) * expit(pairs_before[true])
        )
        return type(self)(window.cutoff.time, activity, link, retrieval, levels, spread)

    def to_state(self) -> State:
        return {name: part if name == "cut" else list(part) for name, part in vars(self).items()}

    @classmethod
    def from_state(cls, state: State, empty: Self) -> Self:
        """Its arrays must be like those of `empty`, but for the lengths that are 0 there."""
        parts = {name: type(getattr(empty, name))(*state[name]) for name in list(vars(empty))[1:]}
        for name, part in parts.items():
            free = {
                len(x) for x, like in zip(part, getattr(empty, name), strict=True) if not len(like)
            }
            for array, like in zip(part, getattr(empty, name), strict=True):
                shape = (len(like) or max(free), *like.shape[1:])
                if (array.shape, array.dtype) != (shape, like.dtype) or not np.isfinite(
                    array
                ).all():
                    raise ValueError(f"inconsistent {name}")
        return cls(None if state["cut"] is None else int(state["cut"]), **parts)

    def _overdispersion(
        self, sampler: Sampler, src: Ints, dst: Ints, chance: Floats
    ) -> Overdispersion:
        cutoff, spread = sampler.cutoff, self.overdispersion
        # A pair's chance is the same in two windows only if they are alike.
        alike = abs(sampler.window.open_exposure - 1) < 0.3
        known = facts(Queries.of_pairs(cutoff.history, src, cutoff.time + 1, dst))
        seen = spread.evidence(pair_keys(*sampler.links)) if alike else spread.log_likelihood
        pending: tuple[np.ndarray, ...] = (
            pair_keys(src, dst),
            chance.astype(float),
            usual_variance(known),
        )
        return Overdispersion(seen, *(column[: len(src) * alike] for column in pending))


def _row_budget(window: Window) -> int:
    """The windows just before the fit get more than their share, as they will count the most."""
    labels = window.labels
    age = (labels.origin - window.end) / labels.horizon
    share = 1 if age < 0 else max(_NEWEST_SHARE * _SHARE_DECAY**age, _LEAST_SHARE)
    return int(max(share * min(window.cutoff.count / _EVENTS_PER_ROW, _MOST_ROWS), _FEWEST_ROWS))


def conditions(window: Window, last_cut: int | None, exposure: float) -> Conditions:
    """A silence before the window opens is a closure, and no time passes in it."""
    cutoff = window.cutoff
    elapsed = 0 if last_cut is None else max((cutoff.now - last_cut) / cutoff.horizon, 1)
    return Conditions(window.covariates, elapsed, exposure)


def level_errors(rows: Rows, logits: Floats) -> Floats:
    """`[2, GROUPS]`: the shift of log-odds that each group's rows asked for, and its variance."""
    chance, group = expit(logits + rows.offset), rows.inputs.group
    hits, expected = (np.bincount(group, x, GROUPS) + 1 for x in (rows.hits, rows.trials * chance))
    information = np.bincount(group, rows.trials * chance * (1 - chance), GROUPS) + 1
    return np.stack(
        [(np.log(hits / expected) * expected / information).clip(-2, 2), 1 / information]
    )
