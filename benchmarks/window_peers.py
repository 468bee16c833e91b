"""Peers for the window forecast. Each answers `top(history, cut, sources, k)` with a frame."""

import numpy as np
import pandas as pd
from linkcast.forecasting.retrieval import Retrieval
from scipy.sparse import csr_matrix

from linkcast.forecasting.labels import Past, pair_keys
from linkcast.history import History, Queries


def _frame(history: History, src, dst, value, k: int) -> pd.DataFrame:
    pairs = pd.DataFrame({"src": src, "dst": dst, "probability": value})
    top = pairs.sort_values("probability", ascending=False, kind="stable").groupby("src").head(k)
    return top.assign(
        **{end: history.vocabulary.labels(top[end].to_numpy()) for end in ("src", "dst")}
    )


class BoostedTrees:
    """LightGBM on 150 retrieved candidates a source, trained at five earlier cut-offs.

    It gets linkcast's own retrieval and its pair evidence, which is more than most
    hand-built pipelines have. Trees are added until a held-out fifth of the sources stops gaining.
    """

    calibrated = True

    def __init__(self, history: History, horizon: int, new_only: bool) -> None:
        import lightgbm

        self._horizon, self._new_only = horizon, new_only
        first, last = int(history.time[0]), int(history.time[-1])
        cuts = [cut for back in range(1, 6) if (cut := last - back * horizon) > first]
        parts = [self._examples(history, cut) for cut in cuts]
        features, labels, held_out = map(np.concatenate, zip(*parts, strict=True))
        settings = {"objective": "binary", "learning_rate": 0.05, "min_data_in_leaf": 100}
        settings |= {"feature_fraction": 0.6, "lambda_l2": 10, "seed": 0, "verbose": -1}
        self._trees = lightgbm.train(
            settings,
            lightgbm.Dataset(features[~held_out], labels[~held_out]),
            num_boost_round=400,
            valid_sets=[lightgbm.Dataset(features[held_out], labels[held_out])],
            callbacks=[lightgbm.early_stopping(20, verbose=False)],
        )

    def top(self, history: History, cut: int, sources, k: int) -> pd.DataFrame:
        src, dst, evidence = self._candidates(history, cut, sources)
        return _frame(history, src, dst, self._trees.predict(evidence), k)

    def _candidates(self, history: History, cut: int, sources):
        allowed = history.is_known_before(cut + 1, "dst")
        retrieval = Retrieval(history, cut + 1, self._horizon, 150, allowed, self._new_only)
        row, dst = retrieval.pairs(sources)
        return sources[row], dst, Queries.of_pairs(history, sources[row], cut + 1, dst).evidence

    def _examples(self, history: History, cut: int):
        src, dst, evidence = self._candidates(
            history, cut, np.unique(history.events.until(cut).src)
        )
        links = Past(history, None, self._horizon).links(cut)
        held_out = history.vocabulary.hashes[src] % 5 == 0
        return evidence, np.isin(pair_keys(src, dst), pair_keys(*links)), held_out


class AlternatingLeastSquares:
    """implicit's ALS on decayed counts, refitted at every cut-off. Its scores only rank."""

    calibrated = False

    def __init__(self, history: History, horizon: int, new_only: bool) -> None:
        self._horizon, self._new_only = horizon, new_only

    def top(self, history: History, cut: int, sources, k: int) -> pd.DataFrame:
        from implicit.als import AlternatingLeastSquares

        weight = np.exp((history.time - cut) / (4 * self._horizon))
        counts = csr_matrix((weight, (history.src, history.dst)), (history.node_count,) * 2).log1p()
        model = AlternatingLeastSquares(factors=128, alpha=20, iterations=15, random_state=0)
        model.fit(counts, show_progress=False)
        dst, score = model.recommend(
            sources, counts[sources], k, filter_already_liked_items=self._new_only
        )
        return _frame(history, sources.repeat(k), dst.ravel(), score.ravel(), k)


PEERS = {"lightgbm": BoostedTrees, "als": AlternatingLeastSquares}
