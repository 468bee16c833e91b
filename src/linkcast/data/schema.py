"""What reading a log decided. A model keeps it, and reads all later input the same way."""

from dataclasses import asdict, dataclass, field

from linkcast.arrays import State
from linkcast.data.clock import Clock


@dataclass(frozen=True)
class Feature:
    """A column as numbers: itself, or one indicator for each of its `categories`."""

    column: str
    categories: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        if self.categories is None:
            return (self.column,)
        return tuple(f"{self.column}={category}" for category in self.categories)


@dataclass(frozen=True)
class Schema:
    clock: Clock = field(default_factory=Clock)
    directed: bool = True
    bipartite: bool = False
    columns: tuple[str, str, str] = ("src", "dst", "time")
    """The names of the source, destination and time columns; their positions if unnamed."""

    time_of_day: str | None = None
    """A second time column, where the first holds the date alone."""

    features: tuple[Feature, ...] = ()
    attributes: tuple[Feature, ...] = ()
    where: str | None = None
    header: tuple[str, ...] = ()
    """The names of all the log's columns, by which a later file without a header is read."""

    @property
    def symmetric(self) -> bool:
        """Whether a link's ends can swap. Two kinds of node keep theirs, even if undirected."""
        return not (self.directed or self.bipartite)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for feature in self.features for name in feature.names)

    @property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(name for attribute in self.attributes for name in attribute.names)

    def to_state(self) -> State:
        return asdict(self) | {
            "columns": list(self.columns),
            "header": list(self.header),
            "features": _saved(self.features),
            "attributes": _saved(self.attributes),
        }

    @classmethod
    def from_state(cls, state: State) -> "Schema":
        typed: State = {
            "clock": Clock(**state["clock"]),
            "columns": tuple(state["columns"]),
            "header": tuple(state["header"]),
            "features": _restored(state["features"]),
            "attributes": _restored(state["attributes"]),
        }
        return cls(**(state | typed))


@dataclass(frozen=True)
class Summary:
    """What was read, decided and skipped."""

    read: tuple[str, ...] = ()
    """Sentences on the log's content and on each decision."""

    warnings: tuple[str, ...] = ()
    skipped: int = 0
    """Rows without an id or a time."""

    filtered: int = 0
    """Rows that `where` kept out."""

    def lines(self) -> list[str]:
        return [*self.read, *(f"Warning: {warning}" for warning in self.warnings)]

    def to_state(self) -> State:
        return asdict(self) | {"read": list(self.read), "warnings": list(self.warnings)}

    @classmethod
    def from_state(cls, state: State) -> "Summary":
        typed: State = {"read": tuple(state["read"]), "warnings": tuple(state["warnings"])}
        return cls(**(state | typed))


def _saved(features: tuple[Feature, ...]) -> list[list]:
    return [[f.column, None if f.categories is None else list(f.categories)] for f in features]


def _restored(saved: list[list]) -> tuple[Feature, ...]:
    return tuple(Feature(name, None if kinds is None else tuple(kinds)) for name, kinds in saved)
