"""What every model, rule or network, gives: scores for `(src, dst, t)` from the past alone."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from linkcast.arrays import Epoch, Floats, Ints, State
from linkcast.checks import check_device_name
from linkcast.data import Duration, Events
from linkcast.errors import LinkcastError
from linkcast.history import History, Queries

Options = TypeVar("Options")


@dataclass(frozen=True)
class Setup:
    """A model's configuration, as the user chose it. `None` leaves a choice to the model."""

    evidence: bool = False
    encoder: Any = None
    task: Literal["forecast", "missing"] = "forecast"
    epochs: int | None = None
    batch_size: int | None = None
    seed: int = 0
    device: str = "cpu"
    """A name, which a model that needs a device resolves when it is built."""
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_device_name(self.device)


@dataclass(frozen=True)
class Plan:
    """The temporal split of one fit, in ticks.

    Events up to and including `train_end` are for training and the later ones for validation.
    Snapshot k ends k horizons after `origin`, by the log's calendar, so snapshot 0 is the last
    one of the fitted history, and the grid stays put when events are added.
    """

    train_end: int
    horizon: Duration
    origin: int
    checkpoint: Path | None = None
    refits: bool = True
    """Whether the validation period is learned from too, in the end."""
    negatives: Events | None = None
    """The user's own non-links for validation. Nodes beyond the history's are cold."""


class Model(ABC):
    """A link scorer. It is built from a `Setup`, which it checks, and is then fitted or restored.

    It draws from `Setup.seed` alone, and leaves the caller's random state as it was.

    It holds no history. Whatever it derives from one (memories, latent states) is a cache, valid
    while `History.fingerprint` of the prefix that it has read stays the same.
    """

    label: str
    """The name in results, such as `tgn+gsnop`."""

    candidate_count: int = 200
    """How many candidates of a source a forecast scores."""

    unseen_after: int | None = None
    """After `fit`: the last time whose links the weights may have memorised, if they can."""

    notes: tuple[str, ...] = ()
    """What the user should know about this fit, in sentences."""

    @abstractmethod
    def fit(self, history: History, plan: Plan) -> list[Epoch]: ...

    def refit(self, history: History, plan: Plan) -> None:  # noqa: B027
        """Learn from the validation period too, once calibration no longer needs it unseen."""

    @abstractmethod
    def score(self, queries: Queries) -> Floats:
        """`[draws, pairs]`: finite scores, one row for each fixed draw of the latent.

        Queries come in order of time, in chunks of bounded size. A score depends only on events
        strictly before its query's time, and never on the other queries. Under `task="missing"`
        it refers to the latest snapshot that is complete before that time.
        """

    def embed(self, history: History, nodes: Ints, time: int) -> tuple[Floats, Floats]:
        """Means and standard deviations `[nodes, width]` of the nodes' embeddings before `time`."""
        raise LinkcastError(f"{self.label} has no node embeddings. Fit 'auto' or a paper's model.")

    @abstractmethod
    def to_state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State, history: History, plan: Plan) -> None: ...


def parse_options(kind: type[Options], given: Mapping[str, Any], model: str) -> Options:
    """The dataclass `kind`, filled from the user's keyword options."""
    known = [option.name for option in fields(kind)]  # type: ignore[arg-type]
    if unknown := sorted(set(given) - set(known)):
        choice = f"Its options are {', '.join(known)}." if known else "It takes no options."
        raise LinkcastError(f"{model} has no option {unknown[0]!r}. {choice}")
    return kind(**given)
