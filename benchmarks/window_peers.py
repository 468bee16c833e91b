"""Peers for the window forecast. Each answers `top(history, cut, sources, k)` with a frame."""

import numpy as np
import pandas as pd

from benchmarks.peers import ALS
from linkcast.forecasting.labels import WindowLabels, pair_keys
from linkcast.history import History
from linkcast.history.features.blocks import LOCAL, SHIPPED, pair_features
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.edge_features import pair_edge_features
from linkcast.history.features.pairs import Pairs
from linkcast.retrieval import Cut, Retrieval

_CANDIDATES, _CUTOFFS, _MOST_SOURCES = 200, 5, 1000


def _frame(history: History, src, dst, value, k: int) -> pd.DataFrame:
    pairs = pd.DataFrame({"src": src, "dst": dst, "probability": value})
    top = pairs.sort_values("probability", ascending=False, kind="stable").groupby("src").head(k)
    return top.assign(
        **{end: history.vocabulary.labels(top[end].to_numpy()) for end in ("src", "dst")}
    )


class BoostedTrees:
    """LightGBM on 200 retrieved candidates a source, trained at five earlier cut-offs.

    It gets linkcast's own candidate generators and pair features, which is more than most
    hand-built pipelines have. Trees are added until a held-out fifth of the sources stops gaining.
    """

    calibrated = True

    def __init__(self, history: History, horizon: int, new_only: bool, cut: Cut) -> None:
        import lightgbm

        self._horizon, self._new_only, self._cut = horizon, new_only, cut
        first, last = int(history.time[0]), int(history.time[-1])
        times = [time for back in range(_CUTOFFS) if (time := last - (back + 1) * horizon) > first]
        parts = [self._examples(history, time) for time in times]
        features, labels, weights, held_out = map(np.concatenate, zip(*parts, strict=True))
        train, validation = (
            lightgbm.Dataset(features[rows], labels[rows], weight=weights[rows])
            for rows in (~held_out, held_out)
        )
        settings = {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100}
        settings |= {"feature_fraction": 0.6, "lambda_l2": 10, "seed": 0, "verbose": -1}
        stopping = [lightgbm.early_stopping(20, verbose=False)]
        self._trees = lightgbm.train(settings, train, 400, [validation], callbacks=stopping)

    def top(self, history: History, cut: int, sources, k: int) -> pd.DataFrame:
        src, dst, features = self._candidates(history, cut, sources)
        return _frame(history, src, dst, self._trees.predict(features), k)

    def _candidates(self, history: History, time: int, sources):
        cutoff = Cutoff(history, time, self._horizon)
        retrieval = Retrieval(
            cutoff, self._cut, _CANDIDATES, cutoff.is_known("dst"), self._new_only
        )
        row, dst, explored = retrieval.candidates(sources)
        pairs = Pairs(cutoff, sources[row], dst, explored)
        features = np.hstack([pair_features(pairs, SHIPPED + LOCAL), pair_edge_features(pairs)])
        return sources[row], dst, features

    def _examples(self, history: History, time: int):
        """Every source with a link, and a weighted sample of those that stayed idle."""
        links = WindowLabels(history, self._horizon, time, 0).links(time, time + self._horizon)
        known = np.unique(history.events.until(time).src)
        idle = np.setdiff1d(known, links[0])
        drawn = np.random.default_rng(0).permutation(idle)[:_MOST_SOURCES]
        sources = np.append(np.intersect1d(known, links[0]), drawn)
        src, dst, features = self._candidates(history, time, sources)
        weights = np.where(np.isin(src, drawn), len(idle) / max(len(drawn), 1), 1)
        held_out = history.vocabulary.hashes[src] % 5 == 0
        return features, np.isin(pair_keys(src, dst), pair_keys(*links)), weights, held_out


class RefittedALS:
    """Refitted at every cut-off. Its scores only rank."""

    calibrated = False

    def __init__(self, horizon: int, new_only: bool, settings: dict) -> None:
        self._horizon, self._new_only, self._settings = horizon, new_only, settings

    def top(self, history: History, cut: int, sources, k: int) -> pd.DataFrame:
        top = ALS(history.events, self._horizon, **self._settings).top(sources, k, self._new_only)
        return _frame(history, top["src"], top["dst"], top["score"], k)
