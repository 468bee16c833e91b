"""A snapshot network whose decoder reads pair evidence too."""

from collections.abc import Callable

import numpy as np
import torch

from linkcast.arrays import Floats, State
from linkcast.history import History, Queries
from linkcast.models.protocol import Plan, Setup
from linkcast.models.snapshot.evidence import (
    Described,
    EvidenceDecoder,
    EvidenceLearner,
    describe,
    describe_at,
    training_examples,
)
from linkcast.models.snapshot.learner import NetworkLearner, auc
from linkcast.models.snapshot.lessons import Lesson
from linkcast.models.snapshot.model import SnapshotModel, best_epoch, load_weights, weights_of
from linkcast.models.snapshot.networks import Blueprint, Network
from linkcast.training import Epoch, Schedule, train

_LATENT_WEIGHTS = (0.0, 0.1, 0.2, 0.4)


class EvidenceModel(SnapshotModel):
    """Scores are `g(evidence) + w · z_src · z_dst`, with w chosen on the validation links."""

    def __init__(self, label: str, build: Callable[[Blueprint], Network], setup: Setup) -> None:
        super().__init__(f"{label}+evidence", build, setup)
        self.shortlist = 200

    def score(self, queries: Queries) -> Floats:
        time = self._grid.after(self._grid.complete_before(queries.time))
        if np.array_equal(time, queries.time):
            rows = describe(queries)
        else:
            query = queries.query_of_pair
            rows = describe_at(queries.history, queries.src[query], time[query], queries.dst)
        scores = self.decoder.logits(rows)
        return scores + self.latent_weight * super().score(queries) if self.latent_weight else scores

    def to_state(self) -> State:
        own = {"decoder": weights_of(self.decoder), "latent_weight": self.latent_weight}
        return super().to_state() | own

    def restore(self, state: State, history: History, plan: Plan) -> None:
        super().restore(state, history, plan)
        with torch.random.fork_rng(devices=[]):
            self.decoder = EvidenceDecoder().to(self._setup.device)
        load_weights(self.decoder, state["decoder"])
        self.latent_weight: float = state["latent_weight"]

    def _learn(self, lesson: Lesson, schedule: Schedule) -> list[Epoch]:
        log = super()._learn(lesson, schedule)
        self._teach(lesson)
        self.latent_weight = 0.0
        return log

    def _teach(self, lesson: Lesson) -> None:
        self.decoder = EvidenceDecoder().to(self._setup.device)
        parts = list(training_examples(lesson, np.random.default_rng(self._setup.seed)))
        if parts:
            validation = Described.of(lesson.validation, lesson.series, lesson.detects)
            train(EvidenceLearner(self.decoder, parts, validation), Schedule(min(self._setup.epochs or 8, 8), 0.003, 3))
