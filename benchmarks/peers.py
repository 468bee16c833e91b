"""ItemKNN, recency-weighted ALS and TIFU-KNN, and the search that tunes them on validation data.

A peer is made from `(events, horizon, **settings)`, and scores every node for some sources.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix

from linkcast import Events
from linkcast.evaluation.links import directed_links

SETTINGS = Path(__file__).with_name("peer_settings.json")

_HALF_LIVES = (0.25, 0.5, 1, 2, 4, 8, 16, 64)
"""In horizons."""
_CHUNK = 500


class Peer:
    """Rows are nodes, and columns are `items`: the nodes that have been a destination."""

    grid: ClassVar[dict[str, tuple]]

    def __init__(self, events: Events, horizon: int, **settings: Any) -> None:
        self.src, dst, self.time = directed_links(events)
        self.items, self.column = np.unique(dst, return_inverse=True)
        self.age = (self.time.max() - self.time) / horizon
        self.shape = len(events.vocabulary), len(self.items)
        self.loops = bool((self.src == dst).any())
        self.fit(**settings)

    @classmethod
    def grid_for(cls, new_only: bool) -> dict[str, tuple]:
        """Where a source's own items are left out, their weight changes nothing."""
        idle = ("own_weight", "own_share") if new_only else ()
        return {option: (0,) if option in idle else values for option, values in cls.grid.items()}

    def fit(self, **settings: Any) -> None:
        raise NotImplementedError

    def scores(self, sources: np.ndarray) -> np.ndarray:
        """`[sources, items]`"""
        raise NotImplementedError

    def summed(self, weights: Any) -> csr_array:
        weights = np.broadcast_to(weights, self.src.shape).astype(np.float32)
        return csr_array((weights, (self.src, self.column)), self.shape)

    def top(self, sources: np.ndarray, k: int, new_only: bool) -> pd.DataFrame:
        """`src, dst, rank, score` in node numbers. Ties go to the more popular item."""
        own, frames = self.summed(1), []
        popularity = 1e-9 * own.sum(axis=0).astype(float) / own.sum()
        for rows in np.array_split(sources, len(sources) // _CHUNK + 1):
            scores = self.scores(rows) + popularity
            scores[(rows[:, None] == self.items) & (not self.loops)] = -np.inf
            if new_only:
                scores[own[rows].nonzero()] = -np.inf
            best = np.argpartition(-scores, k)[:, :k]
            values = np.take_along_axis(scores, best, 1)
            rank = (-values).argsort().argsort().ravel() + 1
            pairs = {"src": rows.repeat(k), "dst": self.items[best.ravel()]}
            frames.append(pd.DataFrame(pairs).assign(rank=rank, score=values.ravel()))
        return pd.concat(frames, ignore_index=True)


class ItemKNN(Peer):
    """Shrunk asymmetric cosines between items, summed over a source's recency-weighted items."""

    grid: ClassVar = {
        "half_life": _HALF_LIVES,
        "own_weight": (0, 0.3, 1, 3, 10, 30),
        "asymmetry": (0, 0.1, 0.25, 0.5, 0.75, 1),
        "shrink": (0, 3, 10, 30, 100, 300),
        "neighbors": (20, 50, 200, 1000, 5000),
    }

    def fit(self, half_life, own_weight, asymmetry, shrink, neighbors) -> None:
        had = self.summed(1).sign()
        counts, pairs = had.sum(axis=0), (had.T @ had).tocsr()
        row = np.arange(pairs.shape[0]).repeat(np.diff(pairs.indptr))
        pairs.data /= counts[row] ** (1 - asymmetry) * counts[pairs.indices] ** asymmetry + shrink
        pairs.data[row == pairs.indices] = 0
        for weights in np.split(pairs.data, pairs.indptr[1:-1]):
            if len(weights) > neighbors:
                weights[weights < np.partition(weights, -neighbors)[-neighbors]] = 0
        pairs.data[row == pairs.indices] = own_weight
        pairs.eliminate_zeros()
        self.similarity, self.profiles = pairs, self.summed(0.5 ** (self.age / half_life))

    def scores(self, sources: np.ndarray) -> np.ndarray:
        return (self.profiles[sources] @ self.similarity).toarray()


class ALS(Peer):
    """`implicit`'s ALS, with a confidence of 1 + alpha log(1 + the pair's decayed count)."""

    grid: ClassVar = {
        "regularization": (1, 3, 10, 30, 100, 300, 1000),
        "alpha": (1, 3, 10, 30, 100, 300, 1000),
        "half_life": _HALF_LIVES,
        "factors": (32, 64, 128, 256),
    }

    def fit(self, regularization, alpha, half_life, factors) -> None:
        from implicit.cpu.als import AlternatingLeastSquares

        confidence = csr_matrix(self.summed(0.5 ** (self.age / half_life)))
        confidence.data = 1 + alpha * np.log1p(confidence.data)
        self.model = AlternatingLeastSquares(
            factors, regularization, iterations=12, num_threads=1, random_state=0
        )
        self.model.fit(confidence, show_progress=False)

    def scores(self, sources: np.ndarray) -> np.ndarray:
        return self.model.user_factors[sources] @ self.model.item_factors.T


class TIFUKNN(Peer):
    """Hu et al. 2020: a source's twice decayed item frequencies, with its nearest neighbours'."""

    grid: ClassVar = {
        "own_share": (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
        "neighbors": (10, 30, 100, 300, 900, 2000),
        "group_decay": (0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 1),
        "basket_decay": (0.5, 0.7, 0.9, 1),
        "groups": (3, 7, 15),
        "metric": ("euclidean", "cosine"),
    }

    def fit(self, own_share, neighbors, group_decay, basket_decay, groups, metric) -> None:
        back = pd.Series(self.time).groupby(self.src).rank("dense", ascending=False)
        baskets, back = back.groupby(self.src).transform("max").to_numpy(), back.to_numpy() - 1
        groups = np.minimum(groups, baskets)
        group = back * groups // baskets
        start, stop = (np.ceil(edge * baskets / groups) for edge in (group, group + 1))
        weights = basket_decay ** (back - start) / (stop - start) * group_decay**group / groups
        self.vectors, self.users = self.summed(weights), np.unique(self.src)
        self.others = self.vectors[self.users]
        self.own_share, self.metric = own_share, metric
        self.neighbors = min(neighbors, len(self.users) - 1)

    def scores(self, sources: np.ndarray) -> np.ndarray:
        own, k = self.vectors[sources], self.neighbors
        dots, squares = (own @ self.others.T).toarray(), self.others.power(2).sum(axis=1)
        distance = squares - 2 * dots if self.metric == "euclidean" else -dots / np.sqrt(squares)
        distance[sources[:, None] == self.users] = np.inf
        nearest = np.argpartition(distance, k)[:, :k]
        weight = np.take_along_axis(distance, nearest, 1) < (0 if self.metric == "cosine" else 1e9)
        offsets = np.arange(len(sources) + 1) * k
        mean = csr_array((weight.ravel() / k, nearest.ravel(), offsets), distance.shape)
        return (self.own_share * own + (1 - self.own_share) * (mean @ self.others)).toarray()


PEERS = {"itemknn": ItemKNN, "als": ALS, "tifuknn": TIFUKNN}


def chosen_settings(task: str, peer: str) -> dict[str, Any]:
    """Empty until the peer has been tuned for this task."""
    return json.loads(SETTINGS.read_text()).get(f"{task} {peer}", {})


def tune(task: str, peer: str, grid: dict[str, tuple], on_validation: Callable[..., float]) -> None:
    """Coordinate ascent until a round gains under 2%, from the saved settings or the middle."""

    def settings(places: tuple[int, ...]) -> dict[str, Any]:
        return {name: grid[name][place] for name, place in zip(grid, places, strict=True)}

    score = cache(lambda places: on_validation(**settings(places)))
    saved = chosen_settings(task, peer)
    best = tuple(
        values.index(saved[name]) if saved.get(name) in values else (len(values) - 1) // 2
        for name, values in grid.items()
    )
    before = None
    while before is None or score(best) > 1.02 * score(before):
        before = best
        for axis, values in enumerate(grid.values()):
            for step in (1, -1):
                while 0 <= best[axis] + step < len(values):
                    moved = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                    if score(moved) <= score(best):
                        break
                    best = moved
    print(f"{task} {peer}: {score(best):.4f} on validation, in {score.cache_info().misses} tries")
    saved = json.loads(SETTINGS.read_text()) | {f"{task} {peer}": settings(best)}
    lines = (f" {json.dumps(name)}: {json.dumps(saved[name])}" for name in sorted(saved))
    SETTINGS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
