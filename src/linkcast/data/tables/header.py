"""Finding where a table starts among a file's first rows, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from linkcast.data.dates import is_date, is_time_of_day
from linkcast.data.names import TIME, folded, is_familiar, mentions
from linkcast.data.numbers import GAPS, is_number
from linkcast.data.tables.table import Wanted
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
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        return Header((), len(rows))
    body = [rows[index] for index in filled[len(filled) // 2 :]]
    if max(len(rows[index]) for index in filled) > MAX_COLUMNS:
        raise LinkcastError(f"{origin} has over {MAX_COLUMNS:,} columns. Keep those you need.")
    top = filled[:_TITLE_ROWS]
    header = _familiar_header(rows, top, wanted)
    start = header + 1 if header is not None else _first_data_row(rows, top, body, wanted)
    above = [index for index in top if index < start]
    if header is None:
        header = _plain_header(rows, above, body)
    data = [row for row in rows[start:] if any(row)]
    width = _usual_width(data) if data else 0
    if header is not None:
        names, declared = _named(rows[header], width, data)
        return Header(names, header + 1, above.index(header), declared)
    if comment and len(comment) == width and any(mentions(name, TIME) for name in comment):
        return Header(tuple(comment), start, len(above))
    return Header(tuple(map(str, range(width))), start, len(above))


def _is_value(cell: str) -> bool:
    return len(cell) < 80 and (is_number(cell) or is_date(cell) or is_time_of_day(cell))


def _usual_width(rows: list[Row]) -> int:
    """The widest that a fair share of the rows are: some exports leave off empty last cells."""
    counts = Counter(map(len, rows))
    return max(width for width, count in counts.items() if 3 * count >= max(counts.values()))


def _familiar_header(rows: list[Row], top: list[int], wanted: Wanted) -> int | None:
    """The row with the most names that are usual or expected, if one has enough."""
    expected = {folded(name) for name in wanted.names if not name.isdigit()}

    def familiarity(index: int) -> int:
        cells = [cell for cell in rows[index] if cell]
        if len(cells) < wanted.columns or any(map(_is_value, cells[: wanted.columns])):
            return 0
        return sum(folded(cell) in expected or is_familiar(cell) for cell in cells[:50])

    # Without a time to tell data by, ids such as "book" could pass for names lower down.
    best = max(top if wanted.columns >= 3 else _until_full(rows, top, wanted), key=familiarity)
    dated = wanted.columns >= 3 and any(map(is_date, rows[best][:50]))
    earlier_data = any(_is_record(rows[i], len(rows[best])) for i in top if i < best)
    enough = familiarity(best) >= min(wanted.columns, 2)
    return best if enough and not dated and not earlier_data and _is_wordy(rows[best]) else None


def _until_full(rows: list[Row], top: list[int], wanted: Wanted) -> list[int]:
    """The rows up to the first that is as wide as the table."""
    width = max(wanted.columns, _usual_width([rows[index] for index in top]))
    full = (
        n
        for n, index in enumerate(top)
        if sum(map(bool, rows[index])) >= width - 1 and len(rows[index]) >= width
    )
    return top[: next(full, len(top)) + 1]


def _is_wordy(row: Row) -> bool:
    """Whether no value stands among the first cells. A wide header may go on with 0, 1, 2..."""
    return not any(map(_is_value, row[:4]))


def _is_record(row: Row, width: int) -> bool:
    return len(row) == width and all(row) and sum(map(_is_value, row[:50])) >= min(width, 3)


def _valued_columns(body: list[Row]) -> list[int]:
    """The columns that mostly hold numbers or times."""
    sample = body[:: max(len(body) // 15, 1)]
    votes: Counter[int] = Counter()
    for row in sample:
        for column, cell in enumerate(row[:50]):
            if cell.lower() not in GAPS:
                votes[column] += 1 if _is_value(cell) else -1
    return sorted(column for column, vote in votes.items() if vote > 0)


def _first_data_row(rows: list[Row], top: list[int], body: list[Row], wanted: Wanted) -> int:
    """The first row that has numbers or times where the rest of the table has them."""
    valued = _valued_columns(body)
    for index in top:
        row = rows[index]
        values = sum(_is_value(row[column]) for column in valued if column < len(row))
        wide = sum(map(bool, row)) >= wanted.columns and len(row) > max(valued, default=0)
        if wide and (2 * values > len(valued) or not valued) and not _counts_columns(row, body):
            return index
    return top[0] + 1 if len(top) > 1 and valued else top[0]


def _counts_columns(row: Row, body: list[Row]) -> bool:
    """Whether the row is the header 0, 1, 2 that pandas writes, and cannot be an event."""
    counted = [cell for cell in row if cell]
    if len(counted) < 3 or counted != list(map(str, range(len(counted)))):
        return False
    return not row[0] or any(not cell.isdigit() or len(cell) > 8 for cell in body[-1])


def _plain_header(rows: list[Row], above: list[int], body: list[Row]) -> int | None:
    """The row above the data that has a name over nearly every column."""
    used = sum(any(column) for column in zip(*body[-50:], strict=False))
    full = [index for index in above if sum(map(bool, rows[index])) >= max(min(used - 1, 4), 1)]
    fitting = [index for index in full if len(rows[index]) <= len(body[-1]) or not rows[index][-1]]
    valued = _valued_columns(body)
    named = [i for i in fitting if all(c < len(rows[i]) and rows[i][c] for c in valued[1:3])]
    return max(named, key=lambda index: (sum(map(bool, rows[index])), index), default=None)


def _named(header: Row, width: int, data: list[Row]) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A name for every column, also where the header is shorter than the rows."""
    if "features" in header[-1].lower() and "list" in header[-1].lower() and width >= len(header):
        first = len(header) - 1  # JODIE: the last name stands for all remaining columns.
        features = [f"feature_{n}" for n in range(width - first)]
        return (*header[:first], *features), {"features": features}
    if width == len(header) + 1 and _has_row_names(data, width):
        return ("", *header), {}
    if not any(any(row[len(header) :]) for row in data):
        return (*header, *[""] * (width - len(header))), {}
    return tuple(header), {}


def _has_row_names(data: list[Row], width: int) -> bool:
    """R writes a first column of row numbers without a name or a place in the header."""
    firsts = [row[0] for row in data if len(row) == width and row[0].isdigit()]
    return len(set(firsts)) == len(data) and any(row[-1] for row in data)
