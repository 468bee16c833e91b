"""A table whose first rows can be inspected before all of it is parsed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import pandas as pd

from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.numbers import Texts, distinct_texts
from linkcast.data.tables.formulas import unescaped
from linkcast.errors import LinkcastError

HEAD_ROWS = 1000
LEADING_COLUMNS = 50  # The header, the ids and the time are looked for in this corner of a table.


@dataclass(frozen=True)
class Layout:
    """The arguments of `read_events` that get a table out of its source. None is for a guess."""

    sep: str | None = None
    encoding: str | None = None
    header: bool | int | None = None
    sheet: str | int | None = None
    query: str | None = None

    def __post_init__(self) -> None:
        for name, kind in Layout.__annotations__.items():
            if not isinstance(value := getattr(self, name), kind):
                raise LinkcastError(f"{name} takes {kind}, not {value!r}.")

    def __or__(self, other: "Layout") -> "Layout":
        return replace(self, **{name: v for name, v in vars(other).items() if v is not None})

    @property
    def hint(self) -> "Layout":
        """The part that should hold for other files from the same place: a legacy code page."""
        return Layout(encoding=None if self.encoding == "utf-8" else self.encoding)


@dataclass(frozen=True)
class Wanted:
    """What the caller expects of a table, which helps to find its separator and its header."""

    columns: int = 3  # The fewest that will do. Three or more means a time in every row.
    names: tuple[str, ...] = ()  # Those that its header may have.
    given: Layout = Layout()  # What the user says of this source.
    usual: Layout = Layout()  # What held for the model's first log.


@dataclass(frozen=True, eq=False)
class Table:
    """A table from any source. `head` has its first rows, and `load` parses them all."""

    origin: str  # What messages call it.
    names: tuple[str, ...]  # The header, or without one the columns' positions.
    head: pd.DataFrame  # At least the first `HEAD_ROWS` rows. Columns go by position.
    load: Callable[[Collection[int]], pd.DataFrame]  # All rows, with these columns just as typed.
    text: bool = False  # Whether its cells came as text.
    layout: Layout = field(default_factory=Layout)  # What was guessed, where later input needs it.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    declared: dict[str, Any] = field(default_factory=dict)  # By the format, such as `bipartite`.

    @property
    def named(self) -> bool:
        return any(name != str(position) for position, name in enumerate(self.names))

    @property
    def decimal_comma(self) -> bool:
        return self.layout.sep == ";"

    def find(self, name: object) -> int | None:
        """The position of the column with this name, in any letter case."""
        exact = [position for position, own in enumerate(self.names) if own == str(name)]
        found = exact or [p for p, own in enumerate(self.names) if folded(own) == folded(str(name))]
        if len(found) > 1:
            named = f"{len(found)} columns named {name!r}"
            raise LinkcastError(f"{self.origin} has {named}. Give a position, one of {found}.")
        return found[0] if found else None

    def position(self, key: object) -> int:
        """The column that the user gave, by name or by zero-based position."""
        if (found := self.find(key)) is not None:
            return found
        if str(key) in map(str, range(len(self.names))):
            return int(str(key))
        close = get_close_matches(str(key), self.names, n=1)
        advice = f"Did you mean {close[0]!r}? " if close else ""
        raise LinkcastError(f"{self.origin} has no column {key!r}. {advice}{self.listing()}")

    def listing(self) -> str:
        """A sentence that lists the columns, for an error message."""
        if not self.named:
            return f"It has no header (see --header): its columns are 0 to {len(self.names) - 1}."
        shown = ", ".join(repr(name[:40]) for name in self.names[:20])
        return f"Its columns are {shown}{', ...' if len(self.names) > 20 else ''}."

    def sample(self, position: int) -> Texts:
        """The distinct texts near the top of a column, gaps aside."""
        return distinct_texts(self.head[position][:HEAD_ROWS].astype(str))[1]

    def mostly(self, position: int, test: Callable[[str], bool]) -> bool:
        """Whether most of the distinct texts near the top of a column pass the test."""
        sample = self.sample(position)[:15]
        return 2 * sum(map(test, sample)) > len(sample)

    def column(self, frame: pd.DataFrame, position: int) -> pd.Series:
        return frame[position].rename(self.names[position])

    def ids(self, frame: pd.DataFrame, position: int) -> IdColumn:
        return IdColumn.of(frame[position], unescaped if self.text else None)


def listed(*arguments: Any) -> list[Any]:
    """The values of arguments that each take None, one value or several."""
    lists = (value if isinstance(value, list | tuple) else [value] for value in arguments)
    return [value for values in lists for value in values if value is not None]
