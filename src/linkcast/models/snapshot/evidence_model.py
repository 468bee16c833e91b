"""A snapshot network whose decoder reads pair evidence too."""

from collections.abc import Callable

import numpy as np

from linkcast.arrays import Epoch, Floats, State
from linkcast.history import History, Queries
from linkcast.models.protocol import Plan, Setup
from linkcast.models.snapshot.decoder import EvidenceDecoder
from linkcast.models.snapshot.decoder_learner import LONG, SHORT, train_decoder
from linkcast.models.snapshot.evidence import (
    Featurized,
    pair_features,
    pair_features_at,
    training_examples,
)
from linkcast.models.snapshot.model import SnapshotModel
from linkcast.models.snapshot.networks import Blueprint, Network
from linkcast.models.snapshot.splits import Split
from linkcast.nn.weights import load_weights, weights_of
from linkcast.training import Schedule, seeded

_FULL_LATENT_WEIGHT = 0.2
_FEWEST_LINKS = 30
_SHORT_HISTORY = 3
_STEPS = 80


class EvidenceModel(SnapshotModel):
    """An additive model: `g(evidence) + w · z_src · z_dst`, where w grows with validation AUC.

    The two terms are trained apart. Per-node weights memorise the training links, so beside them
    the evidence would have little left to explain.
    """

    def __init__(self, label: str, build: Callable[[Blueprint], Network], setup: Setup) -> None:
        super().__init__(f"{label}+evidence", build, setup)
        self.latent_weight = 0.0
        self._decoder_schedule: Schedule | None = None
        self._step_budget = _STEPS

    def score(self, queries: Queries) -> Floats:
        time = self._grid.after(self._grid.complete_before(queries.time))
        if np.array_equal(time, queries.time):
            rows = pair_features(queries)
        else:
            query = queries.query_of_pair
            rows = pair_features_at(queries.history, queries.src[query], time[query], queries.dst)
        scores = self.decoder.logits(rows)
        if self.latent_weight:
            scores += self.latent_weight * super().score(queries)
        return scores

    def to_state(self) -> State:
        own = {"decoder": weights_of(self.decoder), "latent_weight": self.latent_weight}
        return super().to_state() | own

    def restore(self, state: State, history: History, plan: Plan) -> None:
        super().restore(state, history, plan)
        with seeded(self._setup.seed, self._device):
            self.decoder = EvidenceDecoder().to(self._device)
        load_weights(self.decoder, state["decoder"])
        self.latent_weight = float(state["latent_weight"])

    def _learn(self, split: Split, schedule: Schedule) -> list[Epoch]:
        log = super()._learn(split, schedule)
        self.decoder = EvidenceDecoder().to(self._device)
        parts, validation = self._examples(split)
        if sum(part.examples.linked.sum() for part in parts) >= _FEWEST_LINKS:
            short, long = (train_decoder(parts, validation, s, self._device) for s in (SHORT, LONG))
            chosen = long if long.auc > short.auc + _significant_gain(split) else short
            self.decoder, self._decoder_schedule = chosen.decoder, chosen.schedule
            self.latent_weight = _FULL_LATENT_WEIGHT * max(2 * self._best.auc - 1, 0)
        self.notes = self._notes(len(split.series))
        return log

    def _fine_tune(self, split: Split) -> None:
        """If the rule alone was calibrated, it stays: a decoder would move the scores' scale."""
        super()._fine_tune(split)
        if self._decoder_schedule:
            self.decoder = train_decoder(
                *self._examples(split), self._decoder_schedule, self._device
            ).decoder

    def _examples(self, split: Split) -> tuple[list[Featurized], Featurized]:
        parts = list(training_examples(split, np.random.default_rng(self._setup.seed)))
        return parts, Featurized.of(split.validation, split.series, split.detects)

    def _notes(self, snapshots: int) -> tuple[str, ...]:
        history = f"The history has {snapshots} snapshot{'s' * (snapshots > 1)}"
        if not self._decoder_schedule:
            return (f"{history}, too little to train on, so pairs are scored by their Katz index.",)
        if snapshots <= _SHORT_HISTORY and not self._detects:
            return (f"{history}, so scores are the Katz index with a learned correction.",)
        return ()


def _significant_gain(split: Split) -> float:
    """A gap in validation AUC that chance is unlikely to open."""
    return max(0.35 / max(split.validation.linked.sum(), 1) ** 0.5, 0.02)
