"""Pair evidence at the end of a snapshot, and the part of the decoder that reads it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, silu

from linkcast.arrays import Floats, Ints
from linkcast.history import PAIR_EVIDENCE, History, Queries, katz
from linkcast.models.snapshot.beliefs import DRAWS
from linkcast.models.snapshot.learner import auc
from linkcast.models.snapshot.lessons import Lesson, at_most
from linkcast.models.snapshot.links import Examples, Pairs
from linkcast.models.snapshot.series import Series
from linkcast.training import Loss

_ACTIVITY = [PAIR_EVIDENCE.index(name) for name in ("src_out_decayed1", "dst_in_decayed1")]
_KATZ_FLOOR = 1e-4
_NON_LINKS_PER_LINK = 3
_MAX_LINKS = 30_000
_LATEST_STEPS = 24
_FOLDS = 8
_WIDTH = 16
_BATCH = 512
_DROPOUT = 0.1
_FURTHEST = 6.0


def describe(queries: Queries) -> Floats:
    """`[pairs, 1 + len(PAIR_EVIDENCE)]`: the Katz rule's score, and then the evidence.

    Among pairs that no walk joins, the rule prefers those whose ends were lately active.
    """
    activity = queries.evidence[:, _ACTIVITY].sum(1)
    rule = np.log(katz(queries) / _KATZ_FLOOR + np.exp(activity)).astype(np.float32)
    return np.column_stack([rule, queries.evidence])


def describe_at(history: History, src: Ints, time: Ints, dst: Ints) -> Floats:
    """`describe` for pairs in any order. Those of one source and time share their walks."""
    order = np.lexsort([src, time])
    described = describe(Queries.of_pairs(history, src[order], time[order], dst[order]))
    return described[np.argsort(order)]


@dataclass(frozen=True)
class Described:
    examples: Examples
    rows: Floats

    @classmethod
    def of(cls, examples: Examples, series: Series, detects: bool) -> "Described":
        pairs = examples.pairs
        time = series.grid.after(series.numbers[pairs.step] - (not detects))
        return cls(examples, describe_at(series.history, pairs.src, time, pairs.dst))


def training_examples(lesson: Lesson, rng: np.random.Generator) -> Iterator[Described]:
    """Links and non-links, each described by a history in which that link isn't to be seen."""
    series = lesson.series
    first = max(lesson.steps - _LATEST_STEPS, 0 if lesson.detects else 1)
    links = series.links[(series.links.step >= first) & (series.links.step < lesson.steps)]
    for part, seen in _folds(series, links, rng) if lesson.detects else [(links, series)]:
        if len(part):
            arcs = at_most(series.as_arcs(part), _MAX_LINKS * len(part) // len(links) + 1, rng)
            examples = series.examples(arcs, _NON_LINKS_PER_LINK, lesson.detects, rng)
            yield Described.of(examples, seen, lesson.detects)


def _folds(series: Series, links: Pairs, rng: np.random.Generator) -> Iterator[tuple[Pairs, Series]]:
    """Each fold of the links, with the series that lacks it. One is enough of a long log."""
    fold = rng.permutation(len(links)) % _FOLDS
    for number in range(_FOLDS if 1 < len(links) < _FOLDS * _MAX_LINKS else len(links) > 1):
        yield links[fold == number], series.without(links[fold == number])


class EvidenceDecoder(nn.Module):
    """An ensemble of small networks, one for each draw. Untrained, each is the Katz rule."""

    center: Tensor
    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        columns = 1 + len(PAIR_EVIDENCE)
        self.register_buffer("center", torch.zeros(columns))
        self.register_buffer("scale", torch.ones(columns))
        self.hidden = nn.Linear(columns, DRAWS * _WIDTH)
        self.out = nn.Parameter(torch.zeros(DRAWS, _WIDTH))
        self.bias = nn.Parameter(torch.zeros(DRAWS))

    def standardize(self, rows: Tensor) -> None:
        self.center.copy_(rows.mean(0))
        self.scale.copy_(rows.std(0, correction=0).clamp_min(0.1))

    def forward(self, rows: Tensor) -> Tensor:
        """`[pairs, DRAWS]` logits, from the rows that `describe` gives."""
        inputs = ((rows - self.center) / self.scale).clamp(-_FURTHEST, _FURTHEST)
        hidden = silu(self.hidden(inputs)).unflatten(1, self.out.shape)
        return 0.7 * rows[:, :1] - 4 + (hidden * self.out).sum(-1) + self.bias

    @torch.no_grad()
    def logits(self, rows: Floats) -> Floats:
        """`[DRAWS, pairs]`"""
        parts = torch.from_numpy(rows).to(self.center.device).split(8 * _BATCH)
        return torch.cat([self(part) for part in parts]).T.cpu().numpy()


class EvidenceLearner:
    metric = "auc"

    def __init__(self, decoder: EvidenceDecoder, parts: list[Described], validation: Described) -> None:
        self.network, self._validation, device = decoder, validation, decoder.center.device
        self._rows = torch.from_numpy(np.concatenate([part.rows for part in parts])).to(device)
        linked = np.concatenate([part.examples.linked for part in parts])
        self._linked = torch.from_numpy(linked).to(self._rows)
        decoder.standardize(self._rows)

    def batches(self, epoch: int) -> tuple[Tensor, ...]:
        return torch.randperm(len(self._rows), device=self._rows.device).split(_BATCH)

    def loss(self, batch: Tensor) -> Loss:
        logits = self.network(self._rows[batch])
        nll = binary_cross_entropy_with_logits(logits, self._linked[batch, None].expand_as(logits))
        return Loss(nll, nll.new_zeros(()), len(batch) // (1 + _NON_LINKS_PER_LINK))

    def validate(self) -> float:
        return auc(self.network.logits(self._validation.rows).mean(0), self._validation.examples)
