"""One model for event streams: any encoder, under any latent process, with or without evidence."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

from linkcast.arrays import Epoch, Floats, Ints, State, plain_values
from linkcast.errors import LinkcastError
from linkcast.history import History, Queries
from linkcast.models.protocol import Model, Plan, Setup
from linkcast.models.stream.batching import count_baskets
from linkcast.models.stream.encoders import ENCODERS, AnyEncoder, Blueprint, Encoder, PairEncoder
from linkcast.models.stream.learner import StreamLearner
from linkcast.models.stream.network import Network
from linkcast.models.stream.options import Options, choose_options
from linkcast.models.stream.processes import PROCESSES
from linkcast.models.stream.reader import Reader
from linkcast.models.stream.scoring import represent, score
from linkcast.models.stream.statistics import TrainingStatistics, block_size
from linkcast.nn.weights import load_weights, weights_of
from linkcast.training import Schedule, resolve_device, seeded, tensor_cores, train

_CANDIDATES_WITHOUT_EVIDENCE = 2000
_REFIT_RATE = 0.1
_REFIT_PARTS = 5
"""Under `max_events`, a refit takes only the latest events, this many times fewer."""
_LARGEST_GRADIENT = 5.0
_FEW_BASKETS = 500
"""With fewer, steps shrink: the evidence's starting rule is better than what so few can teach."""
_MOST_DECAY = 0.24
"""The share of a weight that `prior_events` may take in one step."""


class StreamModel(Model):
    """A temporal graph encoder under a neural process, trained to rank the next event."""

    reader: Reader

    def __init__(self, process: str, setup: Setup) -> None:
        if setup.task != "forecast":
            raise LinkcastError(
                f"{process} reads a stream of events, and can't do task {setup.task!r}. "
                "Use 'auto' or a snapshot model such as 'sgrnn'."
            )
        self.process, self.setup, self.encoder = process, setup, _find_encoder(setup.encoder)
        kind = self.encoder if isinstance(self.encoder, type) else type(self.encoder)
        self.label = f"{kind.__name__.lower()}+{process}"
        self.options = choose_options(setup, self.encoder.defaults, self.label)
        self.device = resolve_device(setup.device)
        if not setup.evidence and issubclass(kind, Encoder):
            self.candidate_count = _CANDIDATES_WITHOUT_EVIDENCE

    def fit(self, history: History, plan: Plan) -> list[Epoch]:
        with seeded(self.setup.seed, self.device):
            return self._fit(history, plan)

    def _fit(self, history: History, plan: Plan) -> list[Epoch]:
        count = max(int(history.count_before(plan.train_end + 1)), 1)
        stats = TrainingStatistics.of(history, count, self.options)
        encoder = self._new_encoder(stats)
        if encoder.memory or self.options.stale:  # These must meet the blocks one by one.
            self.options = replace(self.options, mix=1)
            stats = replace(stats, block=block_size(count, self.options))
        self._build(encoder, stats)
        rows, held_out = range(count), range(count, len(history))
        learner = StreamLearner(
            self.reader, history, rows, held_out or rows, self.setup.seed, plan.negatives
        )
        if layer := self.reader.network.decoder.evidence:
            layer.standardize_by(learner.loader.sample_evidence())
        identity = f"{history.fingerprint(len(history))} {count} {replace(self.options, epochs=1)}"
        identity += f" {plan.negatives.digest()}" if plan.negatives else ""
        log = self._train(learner, "Training", checkpoint=plan.checkpoint, identity=identity)
        self._fill_cache(history, count)
        return log

    def refit(self, history: History, plan: Plan) -> None:
        """One pass at a low rate over the validation period, and as much again from before it."""
        first = max(2 * int(history.count_before(plan.train_end + 1)) - len(history), 0)
        most = (self.options.max_events or 0) // _REFIT_PARTS or len(history)
        if rows := range(first, len(history))[-most:]:
            seed = self.setup.seed + 1
            with seeded(seed, self.device):
                learner = StreamLearner(self.reader, history, rows, rows[-1:], seed)
                self._train(learner, "Refitting", _REFIT_RATE, epochs=1)
            self._fill_cache(history, len(history))

    def score(self, queries: Queries) -> Floats:
        return score(self.reader, queries)

    def embed(self, history: History, nodes: Ints, time: int) -> tuple[Floats, Floats]:
        """The embeddings of Eq. 18, over the fixed draws of `z`."""
        draws = represent(self.reader, history, nodes, time)
        return draws.mean(0), draws.std(0)

    def to_state(self) -> State:
        return {
            "options": plain_values(asdict(self.options)),
            "basis": asdict(self.reader.stats),
            "weights": weights_of(self.reader.network),
            "cache": self.reader.to_state(),
            "unseen_after": self.unseen_after,
        }

    def restore(self, state: State, history: History, plan: Plan) -> None:
        self.options, self.unseen_after = Options(**state["options"]), state["unseen_after"]
        stats = TrainingStatistics(**state["basis"])
        with seeded(self.setup.seed, self.device):
            self._build(self._new_encoder(stats), stats)
        try:
            load_weights(self.reader.network, state["weights"])
        except RuntimeError as error:
            raise LinkcastError(
                f"The saved weights don't fit {self.label}. Load the model with the encoder that "
                "it was fitted with, or fit it again."
            ) from error
        self.reader.restore(state["cache"])

    def _new_encoder(self, stats: TrainingStatistics) -> AnyEncoder:
        if isinstance(self.encoder, AnyEncoder):
            return deepcopy(self.encoder)
        features, attributes = stats.feature_scale.shape[1], stats.attribute_scale.shape[1]
        build: Callable[..., AnyEncoder] = self.encoder
        return build(Blueprint(self.options, 1 + features, attributes, stats.window))

    def _build(self, encoder: AnyEncoder, stats: TrainingStatistics) -> None:
        network = Network(encoder, PROCESSES[self.process], self.options, self.setup.evidence)
        self.reader = Reader(network.to(self.device).eval(), stats, self.options, self.device)

    def _train(
        self, learner: StreamLearner, description: str, rate_factor: float = 1.0, **changes: Any
    ) -> list[Epoch]:
        options, limit = self.options, learner.loader.limit
        prior = options.prior_events / limit
        if self.setup.evidence:
            rate_factor *= min(count_baskets(learner.history, limit) / _FEW_BASKETS, 1) ** 0.5
        schedule = Schedule(
            epochs=options.epochs,
            learning_rate=rate_factor * options.learning_rate,
            patience=options.patience,
            weight_decay=options.weight_decay + min(prior, _MOST_DECAY / options.learning_rate),
            anneal_steps=learner.loader.steps if options.anneal else None,
            largest_gradient=_LARGEST_GRADIENT,
            fixed_shapes=learner.fixed_shapes,
            sharded=True,
        )
        with tensor_cores():
            return train(learner, replace(schedule, **changes), description)

    def _fill_cache(self, history: History, trained: int) -> None:
        """Reads the whole history with the final weights, so that the next query needn't."""
        self.reader.forget()
        self.reader.end_context(len(history))
        self.reader.read(history, len(history) // self.reader.stats.block)
        if self.encoder.memorises:
            self.unseen_after = int(history.time[trained - 1])


def _find_encoder(choice: object) -> AnyEncoder | type[AnyEncoder]:
    if choice is None or (isinstance(choice, str) and choice in ENCODERS):
        return ENCODERS[choice or "light"]
    kinds = Encoder, PairEncoder
    if isinstance(choice, kinds) or (isinstance(choice, type) and issubclass(choice, kinds)):
        return choice
    raise LinkcastError(
        f"Unknown encoder {choice!r}. Use {', '.join(ENCODERS)}, or your own subclass of "
        "linkcast.models.stream.Encoder or PairEncoder."
    )
