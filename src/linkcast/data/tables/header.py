"""Finding where a table starts among a file's first rows, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from linkcast.data.dates import is_date, is_time_of_day
from linkcast.data.names import TIME, folded, is_familiar, mentions
from linkcast.data.numbers import GAPS, is_number
from linkcast.data.tables.table import LEADING_COLUMNS, Wanted
from linkcast.errors import LinkcastError

MAX_COLUMNS = 20_000
_TITLE_ROWS = 40

Row = list[str]


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    start: int
    """The index of the first row below the header and any titles."""

    titles: int = 0
    declared: dict[str, Any] = field(default_factory=dict)

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"Passed over {self.titles} title line(s) above the table.",) if self.titles else ()


def find_header(rows: list[Row], wanted: Wanted, origin: str, comment: Row | None = None) -> Header:
    """`rows` hold stripped cells. `comment` is the comment line just above, which may name them."""
    filled = {index: row for index, row in enumerate(rows) if any(row)}
    if not filled:
        return Header((), len(rows))
    if max(map(len, rows)) > MAX_COLUMNS:
        raise LinkcastError(f"{origin} has over {MAX_COLUMNS:,} columns. Keep those you need.")
    indices, top = list(filled), list(filled.values())[:_TITLE_ROWS]
    body = _Body.of(list(filled.values()), wanted)
    first = next((n for n, row in enumerate(top) if body.resembles(row)), 0)
    named = [n for n, row in enumerate(top[: first + body.lookahead]) if body.is_named_by(row)]
    above = [n for n, row in enumerate(top[:first]) if body.could_be_named_by(row)]
    if candidates := named or above:
        header = max(candidates, key=lambda n: body.fitness_as_header(top[n]))
        names, declared = _every_name(top[header], list(filled.values())[header + 1 :])
        return Header(names, indices[header] + 1, header, declared)
    if comment and len(comment) == body.width and any(mentions(name, TIME) for name in comment):
        return Header(tuple(comment), indices[first], first)
    return Header(tuple(map(str, range(body.width))), indices[first], first)


@dataclass(frozen=True)
class _Body:
    """What rows look like further down, where there are surely no titles."""

    wanted: Wanted
    width: int
    filled: int
    """How many cells a row usually fills."""

    valued: list[int]
    """The columns that mostly hold numbers or times."""

    small_integers: bool

    @classmethod
    def of(cls, rows: list[Row], wanted: Wanted) -> "_Body":
        rows = rows[len(rows) // 2 :]
        sample = [row[:LEADING_COLUMNS] for row in rows[:: max(len(rows) // 15, 1)]]
        votes: Counter[int] = Counter()
        for row in sample:
            for column, cell in enumerate(row):
                if cell.lower() not in GAPS:
                    votes[column] += 1 if _is_value(cell) else -1
        valued = [column for column, vote in votes.items() if vote > 0]
        filled = sorted(map(_filled, sample))[len(sample) // 2]
        small = all(cell.isdigit() and len(cell) <= 8 for row in sample for cell in row)
        return cls(wanted, _usual_width(rows), filled, valued, small)

    @property
    def lookahead(self) -> int:
        """How far a header is sought from the first row that resembles data, which may be a title.

        A list has no times to tell data by, and lower down an id such as "book" is just an id.
        """
        return 4 if self.wanted.columns >= 3 else 1

    def resembles(self, row: Row) -> bool:
        """Whether the row has values where the body has them."""
        cells = [row[column] for column in self.valued if column < len(row) and row[column]]
        values = sum(_is_value(cell) or cell.lower() in GAPS for cell in cells)
        alike = 2 * values > len(self.valued) or not self.valued
        if self.wanted.columns == 2 or self.width == 1:  # Ids such as 85123A among numbers.
            alike |= self.width == 1 or any(map(str.isdigit, "".join(cells)))
        elif values and len(row) == self.width and _is_value(row[-1]):  # Words among numeric ids.
            alike |= len(row[-1]) > 4 or self.small_integers  # But not the year ending a title.
        wide = _filled(row) >= min(self.wanted.columns, self.filled)
        return wide and alike and not self._counts_columns(row)

    def familiarity(self, row: Row) -> int:
        expected = {folded(name) for name in self.wanted.names if not name.isdigit()}
        return sum(folded(cell) in expected or is_familiar(cell) for cell in row[:LEADING_COLUMNS])

    def fitness_as_header(self, row: Row) -> tuple[int, int, int]:
        """Familiar names count most, then a name over every column, then few words."""
        return self.familiarity(row), _filled(row), -" ".join(row).count(" ")

    def is_named_by(self, row: Row) -> bool:
        """Whether the row is surely the header. A wide one may go on with 0, 1, 2..."""
        least = self.wanted.columns
        if _filled(row) < least or self.familiarity(row) < min(least, 2):
            return False
        return not any(map(_is_value, row[:least])) and not any(map(is_date, row[:LEADING_COLUMNS]))

    def could_be_named_by(self, row: Row) -> bool:
        wide = _filled(row) >= max(min(self.filled - 1, 4), self.wanted.columns)
        return wide and not any(row[self.width :])

    def _counts_columns(self, row: Row) -> bool:
        """Whether the row is the header 0, 1, 2 that pandas writes, and cannot be an event."""
        cells = [cell for cell in row if cell]
        counts = len(cells) >= 3 and cells == list(map(str, range(len(cells))))
        return counts and (not row[0] or not self.small_integers)


def _is_value(cell: str) -> bool:
    return len(cell) < 80 and (is_number(cell) or is_date(cell) or is_time_of_day(cell))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _usual_width(rows: list[Row]) -> int:
    """The widest that a fair share of the rows are: some exports leave off empty last cells."""
    counts = Counter(map(len, rows))
    fair = (width for width, count in counts.items() if 3 * count >= max(counts.values()))
    return max(fair, default=0)


def _every_name(header: Row, data: list[Row]) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A name for every column, also where the header is shorter than the rows."""
    width = _usual_width(data)
    if folded(header[-1]).endswith("listoffeatures") and width >= len(header):
        first = len(header) - 1  # JODIE: the last name stands for all remaining columns.
        features = [f"feature_{n}" for n in range(width - first)]
        return (*header[:first], *features), {"features": features}
    if not any(any(row[len(header) :]) for row in data):
        return (*header, *[""] * (width - len(header))), {}
    row_numbers = {row[0] for row in data if len(row) == len(header) + 1 and row[0].isdigit()}
    if len(row_numbers) == len(data):  # R writes these with no place in the header.
        return ("", *header), {}
    return tuple(header), {}
