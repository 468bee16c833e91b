"""Delimited text: its encoding, its separator and its comments."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from charset_normalizer import from_bytes

from linkcast.data.numbers import is_number
from linkcast.data.tables.header import Row, find_header
from linkcast.data.tables.parsing import BLANKS, Text
from linkcast.data.tables.table import LEADING_COLUMNS, Table, Wanted
from linkcast.errors import LinkcastError

MAX_LINE = 2**20
"""Bytes in one of a file's first lines."""

_NONE = "\x1f"
_SEPARATORS = "\t;,|"
_MARKED_LINE = re.compile(rb"\n[#%][^\n]*")
_PLAIN_COMMENT = re.compile(r"[#%]([ #%]|\s*$)")
_BLANK_IN_TIME = re.compile(rb"([-/.][0-9]{2,4}) ([0-9]{1,2}:[0-9]{2}[0-9:.]*)(?: ([AaPp][Mm])\b)?")
_BLANK_FIELD = re.compile(r'"((?:[^"]|"")*)"|([^ \t]+)')


def read_delimited(data: bytes, origin: str, wanted: Wanted) -> Table:
    data = _as_utf8(data, origin)
    lines = _first_lines(data, origin)
    separator = _separator([line for line in lines if not _PLAIN_COMMENT.match(line)], wanted)
    if separator == BLANKS and any(_BLANK_IN_TIME.search(line.encode()) for line in lines[-5:]):
        data = _BLANK_IN_TIME.sub(rb"\1T\2\3", data)
    data, comments = _without_comments(data, separator, lines, wanted)
    rows, ends = _records(_first_lines(data, origin), separator)
    leading = [line.lstrip("#% \t") for line in lines[: _first_filled(rows, ends)] if line.strip()]
    header = find_header(rows, wanted, origin, _cells(leading[-1], separator) if leading else None)
    text = Text(data, origin, separator, len(header.names), [0, *ends][header.start])
    table = Table(
        origin,
        header.names,
        text.head,
        text.load,
        text=True,
        decimal_comma=separator == ";",
        notes=header.notes + ((f"Passed over {comments:,} comment line(s).",) if comments else ()),
        declared=header.declared,
    )
    return _with_konect_header(table, lines[0])


def _as_utf8(data: bytes, origin: str) -> bytes:
    """The text as UTF-8 with no byte order mark, and with every line ending in a line feed."""
    readings = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=99, preemptive_behaviour=False
    )
    reading = min(readings, key=lambda r: "utf_8" not in r.could_be_from_charset, default=None)
    if reading is None or b"\0" in (data := reading.output()):
        raise LinkcastError(
            f"{origin} is not text in UTF-8, UTF-16 or Windows-1252, nor Parquet or .xlsx. "
            "Export it as CSV in UTF-8."
        )
    return data.removeprefix("\ufeff".encode()).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _first_lines(data: bytes, origin: str) -> list[str]:
    """Enough lines to see the table's shape, however many are blank or comments."""
    lines: list[str] = []
    stream, wanted = io.BytesIO(data), 200
    while wanted and (line := stream.readline(MAX_LINE + 1)):
        if len(line) > MAX_LINE:
            raise LinkcastError(
                f"Line {len(lines) + 1} of {origin} is over {MAX_LINE // 2**20} MiB long. "
                "Give a table with one row on each line."
            )
        lines.append(line.decode().removesuffix("\n"))
        wanted -= bool(lines[-1].strip()) and not _PLAIN_COMMENT.match(lines[-1])
    return lines or [""]


def _cells(line: str, separator: str) -> Row:
    if separator == BLANKS:
        return [quoted.replace('""', '"') or bare for quoted, bare in _BLANK_FIELD.findall(line)]
    return next(iter(_records([line], separator)[0]), [])


def _records(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """Rows of stripped cells, and the number of lines up to each row's end."""
    if separator == BLANKS:
        return [_cells(line, separator) for line in lines], list(range(1, len(lines) + 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        records = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    except csv.Error:  # One huge field: this is not the separator.
        return _records(lines, BLANKS)
    return [row for row, _ in records], [end for _, end in records]


def _first_filled(rows: list[Row], ends: list[int]) -> int:
    return next((end - 1 for row, end in zip(rows, ends, strict=True) if any(row)), 0)


def _separator(lines: list[str], wanted: Wanted) -> str:
    lines = [line for line in lines if line.strip()]
    body, least = lines[len(lines) // 2 :], max(wanted.columns, 2)
    rows = {sep: [_cells(line, sep) for line in body] for sep in _SEPARATORS + BLANKS}
    fits = {sep: sum(len(row) >= least for row in rows[sep]) for sep in _SEPARATORS}
    enough = max(0.8 * max(fits.values()), len(body) / 2)
    separator = next((sep for sep in _SEPARATORS if fits[sep] >= enough), None)
    by_blanks, width = _regularity(rows[BLANKS])
    numbers = all(is_number(cell) for row in rows[BLANKS] for cell in row[1:LEADING_COLUMNS])
    if separator is None:
        if wanted.columns == 1:  # "Alice Smith" is one id.
            return BLANKS if numbers and width > 2 else _NONE
        narrow = [sep for sep in _SEPARATORS if _regularity(rows[sep])[1] > 1]
        return narrow[0] if narrow and width < least else BLANKS
    regular, own_width = _regularity(rows[separator])
    if separator == "\t" and (by_blanks > regular or (numbers and width > own_width)):
        return BLANKS  # Blanks and tabs mixed.
    return separator


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    width, count = next(iter(Counter(map(len, rows)).most_common(1)), (0, 0))
    return count, width


def _without_comments(
    data: bytes, separator: str, lines: list[str], wanted: Wanted
) -> tuple[bytes, int]:
    """The text with comment lines emptied, and their number. A row of the id "#tag" stays."""
    filled = [line for line in lines if line.strip() and not _PLAIN_COMMENT.match(line)]
    _, width = _regularity([_cells(line, separator) for line in islice(reversed(filled), 20)])
    comments = quotes = counted = 0

    def blanked(match: re.Match[bytes]) -> bytes:
        nonlocal comments, quotes, counted
        quotes, counted = quotes + match.string.count(b'"', counted, match.start()), match.start()
        if quotes % 2:  # Inside a quoted value.
            return match[0]
        line = match[0][1:].decode()
        cells = _cells(line, separator)
        names_index = cells[:1] == ["#"] and separator != BLANKS
        timeless = wanted.columns >= 3 and not re.search("[0-9]", line)
        if len(cells) == width and (names_index or not (_PLAIN_COMMENT.match(line) or timeless)):
            return match[0]
        comments, counted = comments + 1, match.end()
        return b"\n"

    if data[:1] not in b"#%" and not _MARKED_LINE.search(data):
        return data, 0
    return _MARKED_LINE.sub(blanked, b"\n" + data)[1:], comments


def _with_konect_header(table: Table, first_line: str) -> Table:
    """KONECT's first line says what kind of graph follows."""
    kind = re.fullmatch(r"% (bip|sym|asym)\b.*", first_line)
    if not kind:
        return table
    undirected = "The file calls itself undirected. To read it so, give directed=False."
    return replace(
        table,
        declared={"bipartite": kind[1] == "bip"},
        notes=table.notes + ((undirected,) if kind[1] == "sym" else ()),
    )
