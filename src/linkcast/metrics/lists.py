"""How top-k lists turned out."""

from dataclasses import dataclass

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.metrics.probabilities import (
    brier_skill,
    calibration_error,
    calibration_noise,
    log_loss,
)
from linkcast.metrics.ranks import recall_at_k


@dataclass(frozen=True)
class Outcome:
    """How one window's top-k lists turned out, and the metrics that follow.

    There are `lists` lists, numbered from 0. `list_of_row`, `probability`, `linked` and `new` have
    an entry for each of their rows, and the last two fields for each true link.
    """

    k: int
    lists: int
    list_of_row: Ints
    probability: Floats
    linked: Bools
    new: Bools
    list_of_link: Ints
    """For each true link, the list that should have held it."""
    link_is_new: Bools

    def true_links(self, new: bool | None = None) -> Ints:
        """Each list's true links: all of them, or the new or the repeated ones."""
        links = self.list_of_link if new is None else self.list_of_link[self.link_is_new == new]
        return np.bincount(links, minlength=self.lists)

    def hits(self, new: bool | None = None) -> Ints:
        """Each list's hits: all of them, or those on new or on repeated pairs."""
        rows = self.linked if new is None else self.linked & (self.new == new)
        return np.bincount(self.list_of_row[rows], minlength=self.lists)

    def recall(self, new: bool | None = None) -> float:
        return recall_at_k(self.hits(new), self.true_links(new), self.k)

    def ranking_metrics(self) -> dict[str, float]:
        return {
            "recall": self.recall(),
            "recall_new": self.recall(new=True),
            "recall_repeat": self.recall(new=False),
            "precision": float(self.linked.sum() / (self.k * max(self.lists, 1))),
        }

    def probability_metrics(self) -> dict[str, float]:
        return {
            "brier_skill": brier_skill(self.probability, self.linked),
            "log_loss": log_loss(self.probability, self.linked),
            "calibration_error": calibration_error(self.probability, self.linked),
            "calibration_noise": calibration_noise(self.probability),
        }

    def band_metrics(self, expected: float, low: float, high: float) -> dict[str, float]:
        """How the interval that `expected_hits` gave for these rows compares with their hits."""
        hits = int(self.linked.sum())
        return {
            "coverage": float(low <= hits <= high),
            "band_width": (high - low) / expected if expected else np.nan,
            "hits": hits,
            "expected_hits": expected,
        }
