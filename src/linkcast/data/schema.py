"""The schema and the summary: what reading a log decided, and what it tells the user."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from linkcast.arrays import State
from linkcast.data.clock import Clock
from linkcast.data.tables import Layout

ROLES = ("src", "dst", "time")
NO_DESTINATION = "(any)"
"""The column's name, and the one id, where a log says only who acted and when."""


@dataclass(frozen=True)
class Feature:
    """How a column is encoded: as the number that it holds, or one-hot over `categories`."""

    column: str
    categories: tuple[str, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        indicators = tuple(f"{self.column}={category}" for category in self.categories or ())
        return (self.column,) if self.categories is None else indicators


@dataclass(frozen=True)
class Schema:
    """The rules by which a log was read. A model keeps them, and reads all later input by them."""

    clock: Clock = field(default_factory=Clock)
    directed: bool = True
    bipartite: bool = False
    columns: tuple[str, str, str] = ROLES  # Names, or else positions.
    more_columns: tuple[tuple[str, ...], ...] = ((), (), ())  # For each: `cc`, or the hour.
    features: tuple[Feature, ...] = ()
    attributes: tuple[Feature, ...] = ()
    where: str | None = None
    header: tuple[str, ...] = ()  # All the log's columns, which a later file may leave unnamed.
    layout: Layout = field(default_factory=Layout)
    split: str | None = None
    own_attributes: tuple[tuple[str, ...], ...] = ((), ())  # The log's columns about each end.
    target: str | None = None  # Which events are forecast. The last edge feature marks them.

    @property
    def named(self) -> bool:
        """Whether the log had a header."""
        return not "".join(self.header).isdigit()

    @property
    def has_destinations(self) -> bool:
        return self.columns[1] != NO_DESTINATION

    @property
    def symmetric(self) -> bool:
        """Whether a link's ends can swap. Two kinds of node keep theirs, even if undirected."""
        return not (self.directed or self.bipartite)

    @property
    def feature_names(self) -> tuple[str, ...]:
        names = tuple(name for feature in self.features for name in feature.names)
        return (*names, self.target) if self.target else names

    @property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(name for attribute in self.attributes for name in attribute.names)

    @property
    def text_attributes(self) -> tuple[str, ...]:
        return tuple(one.column for one in self.attributes if one.categories is not None)

    @property
    def column_groups(self) -> list[tuple[str, ...]]:
        """All the columns of each of src, dst and time."""
        return [(name, *more) for name, more in zip(self.columns, self.more_columns, strict=True)]

    def to_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> "Schema":
        parts = {name: _frozen(value) for name, value in state.items()}
        for name in ("features", "attributes"):
            parts[name] = tuple(Feature(f["column"], _frozen(f["categories"])) for f in state[name])
        parts |= {"clock": Clock(**state["clock"]), "layout": Layout(**state["layout"])}
        return cls(**parts)


class References(NamedTuple):
    """The order numbers of all rows at one time, as hashes. `column` is where they were read."""

    column: str
    time: int
    hashes: tuple[int, ...]


@dataclass(frozen=True)
class Summary:
    """What reading a log found, decided and skipped, in sentences for the user."""

    read: tuple[str, ...] = ()  # Sentences on the log's content and on each decision.
    warnings: tuple[str, ...] = ()
    skipped: int = 0  # Rows without an id or a time.
    filtered: int = 0  # Rows that `where` kept out.
    references: tuple[References, ...] = ()

    def lines(self) -> list[str]:
        """The sentences, followed by the warnings."""
        return [*self.read, *(f"Warning: {warning}" for warning in self.warnings)]

    def to_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> "Summary":
        parts = {name: _frozen(value) for name, value in state.items()}
        parts["references"] = tuple(map(References._make, parts.get("references", ())))
        return cls(**parts)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
