"""Training and validation splits of a series of snapshots."""

from dataclasses import dataclass

import numpy as np

from linkcast.models.snapshot.links import LabelledPairs, Pairs
from linkcast.models.snapshot.series import Series

_HELD_OUT_SHARE = 0.05
_NON_LINKS_PER_LINK = 10
_MAX_VALIDATION_LINKS = 10_000


@dataclass(frozen=True)
class Split:
    """A split: the first `steps` snapshots are trained on, and validation reads the rest too."""

    series: Series
    steps: int
    detects: bool
    validation: LabelledPairs

    @classmethod
    def of_everything(cls, series: Series, detects: bool) -> "Split":
        return cls(series, len(series), detects, LabelledPairs(series.links[:0], np.zeros(0, bool)))


def forecasting(series: Series, train_end: int, rng: np.random.Generator) -> Split:
    """Validates on the snapshots not complete by `train_end`: always the last, never the first."""
    steps = max(int(np.count_nonzero(series.grid.end(series.numbers[:-1]) <= train_end)), 1)
    later = at_most(series.links[series.links.step >= steps], _MAX_VALIDATION_LINKS, rng)
    return Split(series, steps, False, series.examples(later, _NON_LINKS_PER_LINK, False, rng))


def detection(series: Series, rng: np.random.Generator) -> Split:
    """Validates on a share of every snapshot's links, which training never sees."""
    count = min(int(_HELD_OUT_SHARE * len(series.links)), _MAX_VALIDATION_LINKS)
    held_out = at_most(series.links, count, rng)
    validation = series.examples(held_out, _NON_LINKS_PER_LINK, True, rng)
    return Split(series.without(held_out), len(series), True, validation)


def at_most(links: Pairs, count: int, rng: np.random.Generator) -> Pairs:
    return links[np.sort(rng.permutation(len(links))[:count])]
