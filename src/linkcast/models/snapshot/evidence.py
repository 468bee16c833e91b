"""Pair evidence at the end of a snapshot, for questions and for training examples."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history import History, Queries, katz
from linkcast.models.snapshot.links import LabelledPairs, Pairs
from linkcast.models.snapshot.series import Series
from linkcast.models.snapshot.splits import Split, at_most

_KATZ_FLOOR = 1e-4
NON_LINKS_PER_LINK = 6
_MAX_LINKS = 12_000
_LATEST_STEPS = 12
_FOLDS = 8


def pair_features(queries: Queries) -> Floats:
    """`[pairs, 1 + len(PAIR_EVIDENCE)]`: the Katz index on a log scale, and then the evidence."""
    rule = np.log1p(katz(queries) / _KATZ_FLOOR).astype(np.float32)
    return np.column_stack([rule, queries.evidence])


def pair_features_at(history: History, src: Ints, time: Ints, dst: Ints) -> Floats:
    """`pair_features` for pairs in any order. Those of one source and time share their walks."""
    order = np.lexsort([src, time])
    features = pair_features(Queries.of_pairs(history, src[order], time[order], dst[order]))
    return features[np.argsort(order)]


@dataclass(frozen=True)
class Featurized:
    """Labelled pairs with their feature matrix."""

    examples: LabelledPairs
    rows: Floats

    @classmethod
    def of(cls, examples: LabelledPairs, series: Series, detects: bool) -> "Featurized":
        pairs = examples.pairs
        time = series.grid.after(series.numbers[pairs.step] - (not detects))
        return cls(examples, pair_features_at(series.history, pairs.src, time, pairs.dst))


def training_examples(split: Split, rng: np.random.Generator) -> Iterator[Featurized]:
    """Links and non-links, each described by a history in which that link isn't to be seen."""
    series = split.series
    first = max(split.steps - _LATEST_STEPS, 0 if split.detects else 1)
    links = series.links[(series.links.step >= first) & (series.links.step < split.steps)]
    parts = list(_folds(series, links, rng)) if split.detects else [(links, series)]
    for part, seen in parts:
        if len(part):
            arcs = at_most(series.as_arcs(part), _MAX_LINKS // len(parts), rng)
            examples = series.examples(arcs, NON_LINKS_PER_LINK, split.detects, rng)
            yield Featurized.of(examples, seen, split.detects)


def _folds(
    series: Series, links: Pairs, rng: np.random.Generator
) -> Iterator[tuple[Pairs, Series]]:
    """Folds of the links, each with the series that lacks it, until there are links enough."""
    fold = rng.permutation(len(links)) % _FOLDS
    if len(links) >= _FOLDS:
        for number in range(min(math.ceil(_FOLDS * _MAX_LINKS / len(links)), _FOLDS)):
            yield links[fold == number], series.without(links[fold == number])
