"""A table whose first rows can be inspected before all of it is parsed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import pandas as pd

from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.numbers import Texts, distinct_texts
from linkcast.data.tables.spreadsheets import unguarded
from linkcast.errors import LinkcastError

HEAD_ROWS = 1000
LEADING_COLUMNS = 50
"""The header, the ids and the time are looked for in this corner of a table."""


@dataclass(frozen=True)
class Wanted:
    """What the caller expects, which helps to find the table in a file."""

    columns: int = 3
    """The fewest columns that will do. Three or more means a log, with a time in every row."""

    names: tuple[str, ...] = ()
    """Names that its header may have."""


@dataclass(frozen=True, eq=False)
class Table:
    origin: str
    """What messages call it."""

    names: tuple[str, ...]
    """The header, or without one the columns' positions."""

    head: pd.DataFrame
    """At least the first `HEAD_ROWS` rows. Here and in `load`, columns go by position."""

    load: Callable[[Collection[int]], pd.DataFrame]
    """All rows. The given columns lose nothing of what was typed; the others may become floats."""

    text: bool = False
    """Whether its cells came as text, in which blanks around an id mean nothing."""

    decimal_comma: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    declared: dict[str, Any] = field(default_factory=dict)
    """What the format itself says of `bipartite`, `directed` and `features`."""

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, origin: str, **details: Any) -> "Table":
        index = frame.index
        if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or any(index.names):
            levels = {
                name or "time": index.get_level_values(n) for n, name in enumerate(index.names)
            }
            added = pd.DataFrame(
                {name: level for name, level in levels.items() if name not in frame}
            )
            frame = pd.concat([frame.reset_index(drop=True), added], axis=1)
        names = tuple(str(name).strip() for name in frame.columns)
        return cls(origin, names, frame, lambda _: frame, **details)

    @property
    def named(self) -> bool:
        return any(name != str(position) for position, name in enumerate(self.names))

    def find(self, name: object) -> int | None:
        """The position of the column with this name, in any letter case."""
        exact = [position for position, own in enumerate(self.names) if own == str(name)]
        found = exact or self._folded.get(folded(str(name)), [])
        if len(found) > 1:
            raise LinkcastError(
                f"{self.origin} has {len(found)} columns named {name!r}. "
                f"Give the position of the one you mean: {' or '.join(map(str, found))}."
            )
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
        if not self.named:
            return f"It has no header, so its columns go by position, 0 to {len(self.names) - 1}."
        shown = ", ".join(repr(name[:40]) for name in self.names[:20])
        return f"Its columns are {shown}{', ...' if len(self.names) > 20 else ''}."

    def sample(self, position: int) -> Texts:
        """The distinct texts near the top of a column, gaps aside."""
        return distinct_texts(self.head.iloc[:HEAD_ROWS, position].astype(str))[1]

    def column(self, frame: pd.DataFrame, position: int) -> pd.Series:
        column = frame.iloc[:, position]
        column.name = self.names[position]
        return column

    def ids(self, frame: pd.DataFrame, position: int) -> IdColumn:
        ids = IdColumn.of(frame.iloc[:, position])
        return ids.respelled(lambda cell: unguarded(str(cell))) if self.text else ids

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(folded(name), []).append(position)
        return positions
