"""The window head: it turns any model's scores into probabilities, and keeps them calibrated."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import torch

from linkcast.arrays import Floats, Ints, State
from linkcast.forecasting.drift import Drift, estimate_drift, pace
from linkcast.forecasting.examples import Window
from linkcast.forecasting.odds import Examples, Odds
from linkcast.forecasting.past import Past, pair_keys
from linkcast.forecasting.saved import require, saved_floats, saved_whole
from linkcast.forecasting.spread import PRIOR_SPREAD, fit_spread, ignorance
from linkcast.history import Queries, facts
from linkcast.progress import track

WINDOWS = 24
"""How many past windows the head is fitted on, and how many its drift is estimated from."""

_FIT_ROWS = 300_000
_MONOTONE_ROWS = 100_000
_PROBE_ROWS = 20_000
_SPREAD_LINKS = 4000
_MEASURED = (2, 3, 2)
"""The shape of what `Odds.measure` gives."""


class Grid(NamedTuple):
    """Cut-offs are `stride` apart. The head was fitted on the `count` that end with `last`."""

    last: int
    stride: int
    count: int  # type: ignore[assignment]

    @classmethod
    def between(cls, first: int, last: int, stride: int) -> Self:
        return cls(last, stride, min(max(last - first, 0) // stride + 1, WINDOWS))

    def cut(self, number: int) -> int:
        """The last fitted cut-off is number 0."""
        return self.last + number * self.stride

    @property
    def fitted(self) -> list[int]:
        return [self.cut(number) for number in range(1 - self.count, 1)]


@dataclass
class WindowHead:
    odds: Odds
    grid: Grid
    seed: int
    fitted_levels: Floats
    """`[grid.count, *_MEASURED]`"""
    spread: Floats = field(default_factory=PRIOR_SPREAD.copy)
    _probes: dict[str, Floats] = field(default_factory=dict)
    """Levels of later windows, keyed by the cut-off's number and the events that they rest on."""
    _latest: tuple[str, Drift] | None = None

    @classmethod
    def fit(cls, past: Past, grid: Grid, evidence: bool, seed: int, device: torch.device) -> Self:
        budget = (_FIT_ROWS if evidence else _MONOTONE_ROWS) // grid.count
        windows = [
            Examples.of(Window(past, cut, seed), budget, evidence)
            for cut in track(grid.fitted, "Replaying past windows", grid.count)
        ]
        odds = Odds.fit(windows, device)
        head = cls(odds, grid, seed, np.stack([odds.measure(window) for window in windows]))
        head._fit_spread(past)
        return head

    def drift(self, past: Past) -> Drift:
        """From the latest windows that the history completes, before the fit or since."""
        latest = past.latest_cut()
        newest = max((latest - self.grid.last) // self.grid.stride, 0) if latest is not None else 0
        numbers = np.arange(max(newest + 1 - WINDOWS, 1 - self.grid.count), newest + 1)
        key = self._key(past, newest)
        if self._latest is None or self._latest[0] != key:
            self._latest = key, self._estimate_drift(past, numbers)
        return self._latest[1]

    def to_state(self) -> State:
        return {
            "odds": self.odds.to_state(),
            "grid": list(self.grid),
            "seed": self.seed,
            "fitted_levels": self.fitted_levels,
            "spread": self.spread,
            "probes": [[key, levels.tolist()] for key, levels in self._probes.items()],
        }

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Self:
        grid = Grid(*(saved_whole(value, "cut-offs") for value in state["grid"]))
        require(grid.stride > 0 and grid.count > 0, "cut-offs")
        head = cls(
            Odds.from_state(state["odds"], device),
            grid,
            saved_whole(state["seed"], "seed", lowest=0),
            saved_floats(state["fitted_levels"], "levels", grid.count, *_MEASURED),
            saved_floats(state["spread"], "spread", len(PRIOR_SPREAD)),
            {key: saved_floats(levels, "levels", *_MEASURED) for key, levels in state["probes"]},
        )
        require((head.spread > 0).all() and (head.fitted_levels[:, 1] > 0).all(), "variances")
        return head

    def _estimate_drift(self, past: Past, numbers: Ints) -> Drift:
        keys = {number: self._key(past, number) for number in numbers[numbers > 0].tolist()}
        self._probes = {
            key: self._probes[key] if key in self._probes else self._probe(past, number)
            for number, key in keys.items()
        }
        measured = [*self.fitted_levels[numbers[numbers <= 0] - 1], *self._probes.values()]
        paces = [pace(past.history, self.grid.cut(n), past.horizon) for n in numbers.tolist()]
        cuts = numbers * min(self.grid.stride / past.horizon, 1)
        return estimate_drift(cuts, np.stack(measured), np.array(paces))

    def _key(self, past: Past, number: int) -> str:
        events = past.history.count_before(self.grid.cut(number) + past.horizon + 1)
        return f"{number}:{past.history.fingerprint(events)}"

    def _probe(self, past: Past, number: int) -> Floats:
        window = Window(past, self.grid.cut(number), self.seed)
        return self.odds.measure(Examples.of(window, _PROBE_ROWS, self.odds.evidence))

    def _fit_spread(self, past: Past) -> None:
        random, parts, latest = np.random.default_rng(self.seed), [], past.latest_cut()
        for cut, (levels, _) in zip(self.grid.fitted, self.fitted_levels, strict=True):
            if latest is None or cut + past.horizon > latest:
                break
            src, dst = past.links(cut)
            known = np.flatnonzero(past.history.is_known_before(cut + 1)[src])
            drawn = np.sort(random.permutation(known)[: _SPREAD_LINKS // self.grid.count])
            queries = Queries.of_pairs(past.history, src[drawn], cut + 1, dst[drawn])
            if len(queries):
                logits = self.odds.logits(queries, past.model.score(queries))
                probability = self.odds.chances(logits, levels)[1].clip(1e-6, 1 - 1e-6)
                following = pair_keys(*past.links(cut + past.horizon))
                again = np.isin(pair_keys(src, dst)[drawn], following)
                parts.append((probability, ignorance(facts(queries)), again))
        if parts:
            self.spread = fit_spread(*map(np.concatenate, zip(*parts, strict=True)))
