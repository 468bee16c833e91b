"""A snapshot network as a model: fitted on a grid of snapshots, and asked about pairs."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Epoch, Floats, Ints, State, plain_values
from linkcast.errors import LinkcastError
from linkcast.history import History, Queries
from linkcast.models.protocol import Model, Plan, Setup
from linkcast.models.snapshot.features import Features
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.learner import NetworkLearner
from linkcast.models.snapshot.networks import Blueprint, Network
from linkcast.models.snapshot.options import PAPER_EPOCHS, Options
from linkcast.models.snapshot.posterior import DRAWS, PosteriorFilter
from linkcast.models.snapshot.sequences import spans
from linkcast.models.snapshot.series import Series
from linkcast.models.snapshot.splits import Split, detection, forecasting
from linkcast.nn.weights import load_weights, weights_of
from linkcast.training import Schedule, resolve_device, seeded

_STEPS = 250
"""The most gradient steps, unless `epochs` or the preset says otherwise."""
_STEPS_TO_VALIDATION = 5
_FEWEST_EPOCHS = 5
_REFIT_SHARE = 0.25
_SMALL_GRAPH = 10_000


class _Best(NamedTuple):
    auc: float
    epoch: int


class SnapshotModel(Model):
    """A paper's model: scores are the inner product of two nodes' latents."""

    def __init__(self, label: str, build: Callable[[Blueprint], Network], setup: Setup) -> None:
        if setup.encoder is not None:
            raise LinkcastError(
                f"{label} reads snapshots and takes no encoder. Choose its graph layer with "
                "layer='gcn', 'sage' or 'gin', or use a stream model such as 'gsnop'."
            )
        self.label, self._build, self._setup = label, build, setup
        self._options = Options.of(setup.options, label)
        self._device = resolve_device(setup.device)
        self._step_budget = _STEPS
        self._detects = setup.task == "missing"
        self._best = _Best(auc=0.5, epoch=1)

    def fit(self, history: History, plan: Plan) -> list[Epoch]:
        if plan.negatives:
            raise LinkcastError(f"{self.label} draws its own non-links. Leave out negatives.")
        grid = Grid(plan.origin, plan.horizon, history.schema.clock)
        grid.check_size(history.time)
        split = self._split(Series.whole(history, grid), plan)
        trained_until = int(grid.end(split.series.numbers[split.steps - 1]))
        self.unseen_after = None if self._detects else trained_until
        features = Features.of(history.nodes, history.node_count, trained_until)
        settings = self.label, self._options, self._setup.seed, self._setup.task
        identity = repr(
            (settings, plan.origin, plan.horizon, trained_until, history.fingerprint(len(history)))
        )
        schedule = replace(self._schedule(split), checkpoint=plan.checkpoint, identity=identity)
        with seeded(self._setup.seed, self._device):
            self._assemble(features, history, plan)
            return self._learn(split, schedule)

    def refit(self, history: History, plan: Plan) -> None:
        self._filter = PosteriorFilter(self.network, self._grid, self._setup.seed)
        with seeded(self._setup.seed + 1, self._device):
            self._fine_tune(Split.of_everything(self.series(history), self._detects))

    def score(self, queries: Queries) -> Floats:
        complete = self._grid.complete_before(queries.time)[queries.query_of_pair]
        src = queries.src[queries.query_of_pair]
        scores = np.empty((DRAWS, len(src)))
        for number in np.unique(complete):
            pairs = complete == number
            posterior = self._filter.posterior(queries.history, int(number))
            scores[:, pairs] = posterior.logits(src[pairs], queries.dst[pairs])
        return scores

    def embed(self, history: History, nodes: Ints, time: int) -> tuple[Floats, Floats]:
        latent = self._filter.posterior(history, self._grid.complete_before(time)).latent
        return latent.mean.cpu().numpy()[nodes], latent.std.cpu().numpy()[nodes]

    def series(self, history: History) -> Series:
        """The history on this model's grid of snapshots."""
        return Series.whole(history, self._grid)

    def to_state(self) -> State:
        return {
            "options": plain_values(asdict(self._options)),
            "features": self.network.blueprint.features.to_state(),
            "network": weights_of(self.network),
            "unseen_after": self.unseen_after,
            "notes": list(self.notes),
        }

    def restore(self, state: State, history: History, plan: Plan) -> None:
        self._options = Options(**state["options"])
        with seeded(self._setup.seed, self._device):
            self._assemble(Features(**state["features"]), history, plan)
        load_weights(self.network, state["network"])
        self.unseen_after, self.notes = state["unseen_after"], tuple(state["notes"])

    def _split(self, series: Series, plan: Plan) -> Split:
        rng = np.random.default_rng(self._setup.seed)
        return detection(series, rng) if self._detects else forecasting(series, plan.train_end, rng)

    def _assemble(self, features: Features, history: History, plan: Plan) -> None:
        blueprint = Blueprint(self._options, features, not history.symmetric, self._detects)
        self.network = self._build(blueprint).to(self._device)
        self._grid = Grid(plan.origin, plan.horizon, history.schema.clock)
        self._filter = PosteriorFilter(self.network, self._grid, self._setup.seed)
        if features.nodes < _SMALL_GRAPH and not self._setup.evidence:
            self.candidate_count = 2000

    def _schedule(self, split: Split) -> Schedule:
        """An epoch is a gradient step for each sequence, so a long series needs fewer of them."""
        options, sequences = self._options, len(list(spans(range(split.steps), split.series.rows)))
        usual = max(self._step_budget // sequences, _FEWEST_EPOCHS)
        return Schedule(
            self._setup.epochs or (PAPER_EPOCHS if options.preset == "paper" else usual),
            options.learning_rate,
            options.patience,
            options.weight_decay,
            validate_every=math.ceil(_STEPS_TO_VALIDATION / sequences),
            largest_gradient=1.0,
        )

    def _learn(self, split: Split, schedule: Schedule) -> list[Epoch]:
        log = NetworkLearner(self.network, split, self._device).train(schedule, self.label)
        self._best = max(_Best(row["auc"], int(row["epoch"])) for row in log if row["auc"] >= 0)
        return log

    def _fine_tune(self, split: Split) -> None:
        """A few more epochs at half the rate, so that scores keep their calibrated scale."""
        epochs = max(round(_REFIT_SHARE * self._best.epoch), 1)
        rate = self._options.learning_rate / 2
        schedule = replace(
            self._schedule(split), epochs=epochs, learning_rate=rate, validate_every=epochs
        )
        NetworkLearner(self.network, split, self._device).train(schedule, "Refitting")
