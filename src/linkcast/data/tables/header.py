"""Finding where a table starts among a file's first rows, and what its columns are called."""

from collections import Counter
from typing import Any

from linkcast.data.dates import is_date, is_time_of_day
from linkcast.data.names import KNOWN, TIME, folded, mentions, stem
from linkcast.data.numbers import GAPS, is_number
from linkcast.data.tables.table import LEADING_COLUMNS, Wanted
from linkcast.errors import LinkcastError

MAX_COLUMNS = 20_000
_TITLE_ROWS = 40
Row = list[str]


def find_header(
    by_lines: dict[range, Row], comments: list[Row], wanted: Wanted, origin: str
) -> tuple[tuple[str, ...], int, int, dict[str, Any]]:
    """Finds the header among a file's first rows, which are keyed by the lines that they span.

    It returns the columns' names, the line at which data starts, the number of title rows, and what
    the header declares, as for `Table.declared`.
    """
    spans, rows = list(by_lines), list(by_lines.values())
    if not rows:
        return (), 0, 0, {}
    if max(map(len, rows)) > MAX_COLUMNS:
        raise LinkcastError(f"{origin} has over {MAX_COLUMNS:,} columns. Keep those you need.")
    first, header, sure = _guess(rows, wanted)
    told = wanted.usual.header if wanted.given.header is None and not sure else wanted.given.header
    if isinstance(told, bool):
        first, header = (first, first if header is None else header) if told else (0, None)
    elif told is not None:
        header = next((n for n, span in enumerate(spans) if span.start >= told), len(rows) - 1)
    if header is not None:
        names, declared = _every_name(rows[header], rows[header + 1 :])
        return names, spans[header].stop, header, declared
    width = usual_width(rows[len(rows) // 2 :])
    naming = (c for c in comments if len(c) == width and any(mentions(name, TIME) for name in c))
    return tuple(next(naming, map(str, range(width)))), spans[first].start, first, {}


def is_value(cell: str) -> bool:
    return len(cell) < 80 and (is_number(cell) or is_date(cell) or is_time_of_day(cell))


def usual_width(rows: list[Row]) -> int:
    """The most cells that a fair share of the rows have. Some exports omit empty last cells."""
    counts = Counter(map(len, rows))
    return max((w for w, count in counts.items() if 3 * count >= max(counts.values())), default=0)


def _guess(rows: list[Row], wanted: Wanted) -> tuple[int, int | None, bool]:
    """The first row of data, the header's row if any, and whether its names prove it a header."""
    body, top, least = rows[len(rows) // 2 :], rows[:_TITLE_ROWS], wanted.columns
    sample = [row[:LEADING_COLUMNS] for row in body[:: max(len(body) // 15, 1)]]
    cells = [(n, cell) for row in sample for n, cell in enumerate(row) if cell.lower() not in GAPS]
    valued = Counter(n for n, cell in cells if is_value(cell))
    valued -= Counter(n for n, cell in cells if not is_value(cell))
    width, filled = usual_width(body), sorted(map(_filled, sample))[len(sample) // 2]
    small = all(cell.isdigit() and len(cell) <= 8 for row in sample for cell in row)
    expected = {folded(name) for name in wanted.names if not name.isdigit()}

    def is_data(row: Row) -> bool:
        cells = [row[n] for n in valued if n < len(row) and row[n]]
        values = sum(is_value(cell) or cell.lower() in GAPS for cell in cells)
        alike = 2 * values > len(valued) or not valued
        if least == 2 or width == 1:  # Ids such as 85123A among numbers.
            alike |= width == 1 or any(map(str.isdigit, "".join(cells)))
        elif values and len(row) == width and is_value(row[-1]):  # Words among numeric ids.
            alike |= len(row[-1]) > 4 or small  # But not the year that ends a title.
        counts = list(filter(None, row)) == list(map(str, range(max(_filled(row), 3))))
        pandas_header = counts and not (row[0] and small)
        return alike and _filled(row) >= min(least, filled) and not pandas_header

    def familiar(row: Row) -> int:
        return sum(folded(c) in expected or stem(c) in KNOWN for c in row[:LEADING_COLUMNS])

    def is_header(row: Row) -> bool:
        known = _filled(row) >= least and familiar(row) >= min(least, 2)
        return known and not any(map(is_value, row[:least])) and not any(map(is_date, row))

    first = next((n for n, row in enumerate(top) if is_data(row)), 0)
    # A title can look like data. A list has no times, and lower down "book" is just an id.
    sure = [n for n, row in enumerate(top[: first + (4 if least >= 3 else 1)]) if is_header(row)]
    wide = max(min(filled - 1, 4), least)
    above = [n for n in range(first) if _filled(top[n]) >= wide and not any(top[n][width:])]
    merit = [(familiar(row), _filled(row), -" ".join(row).count(" ")) for row in top[: first + 4]]
    return first, max(sure or above, key=merit.__getitem__, default=None), bool(sure)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _every_name(header: Row, data: list[Row]) -> tuple[tuple[str, ...], dict[str, Any]]:
    """A name for every column, also where the header is shorter than the rows."""
    width = usual_width(data)
    if folded(header[-1]).endswith("listoffeatures") and width >= len(header):
        features = [f"feature_{n}" for n in range(width - len(header) + 1)]
        return (*header[:-1], *features), {"features": features}  # JODIE's last name is for all.
    if not any(any(row[len(header) :]) for row in data):
        return (*header, *[""] * (width - len(header))), {}
    row_numbers = {row[0] for row in data if len(row) == len(header) + 1 and row[0].isdigit()}
    return ("", *header) if len(row_numbers) == len(data) else tuple(header), {}  # As R writes.
