"""The window head: it turns any model's scores into probabilities, and keeps them calibrated."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import torch

from linkcast.arrays import Floats, State
from linkcast.forecasting.drift import Course, Drift
from linkcast.forecasting.examples import Window
from linkcast.forecasting.grid import Grid, places
from linkcast.forecasting.odds import Examples, Odds
from linkcast.forecasting.past import Past, pair_keys
from linkcast.forecasting.saved import require, saved_floats, saved_whole
from linkcast.forecasting.spread import PRIOR_SPREAD, fit_spread, ignorance
from linkcast.history import Queries, facts
from linkcast.progress import track

_FIT_ROWS = 300_000
_MONOTONE_ROWS = 100_000
_PROBE_ROWS = 20_000
_SPREAD_LINKS = 4000
_MEASURED = (2, 3, 2)
"""The shape of what `Odds.measure` gives."""


@dataclass
class WindowHead:
    odds: Odds
    grid: Grid
    seed: int
    fitted_levels: Floats
    """`[grid.count, *_MEASURED]`"""
    spread: Floats = field(default_factory=PRIOR_SPREAD.copy)
    _probes: dict[str, Floats] = field(default_factory=dict)
    """Levels of later windows, by their `_key`."""
    _latest: tuple[str, Course] | None = None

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
        """From the latest windows that are complete, before the fit or since."""
        latest = past.latest_cut()
        cuts = self.grid.fitted if latest is None else self.grid.through(latest)
        key = _key(past, cuts[-1])
        if self._latest is None or self._latest[0] != key:
            self._latest = key, self._course(past, cuts)
        return self._latest[1].given(past.signs(past.end))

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
        require(min(grid.stride, grid.count, grid.step) > 0, "cut-offs")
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

    def _course(self, past: Past, cuts: list[int]) -> Course:
        keys = {cut: _key(past, cut) for cut in cuts if cut > self.grid.last}
        self._probes = {
            key: self._probes[key] if key in self._probes else self._probe(past, cut)
            for cut, key in keys.items()
        }
        measured = [*self.fitted_levels, *self._probes.values()][-len(cuts) :]
        signs = np.stack([past.signs(cut) for cut in cuts])
        return Course.of(places(cuts, past.horizon), np.stack(measured), signs)

    def _probe(self, past: Past, cut: int) -> Floats:
        window = Window(past, cut, self.seed)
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


def _key(past: Past, cut: int) -> str:
    """Stands for a window and all the events that its levels rest on."""
    return f"{cut}:{past.history.fingerprint(past.history.count_before(cut + past.horizon + 1))}"
