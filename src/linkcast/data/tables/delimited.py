"""Reading delimited text: its separator, its comments, and what KONECT says in a comment."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from linkcast.data.numbers import is_number
from linkcast.data.tables.header import Row, find_header, is_value, usual_width
from linkcast.data.tables.parsing import BLANKS, text_table
from linkcast.data.tables.table import LEADING_COLUMNS, Layout, Table, Wanted
from linkcast.errors import LinkcastError

_SEPARATORS, _UNIT = ["\t", ";", ",", "|", "::"], "\x1f"
_SPELLED = {"\\t": "\t", "tab": "\t", "space": BLANKS, "\\s+": BLANKS}
_SAMPLE = 200
_PLAIN_COMMENT = re.compile(r"[#%]([ #%]|\s*$)")
_QUOTED = re.compile(r'(?<![^\s,;|:])"[^"]*(""[^"]*)*"')
_BLANK_IN_TIME = re.compile(rb"([-/.][0-9]{2,4}) ([0-9]{1,2}:[0-9]{2}[0-9:.]*)(?: ([AaPp][Mm])\b)?")
_MATRIX_SIZE = re.compile(rb"\A(%%MatrixMarket.*\n(?:%.*\n|\s*\n)*).*")

csv.field_size_limit(2**31 - 1)  # A mail's body can be longer than the default, 128 KB.


def read_delimited(data: bytes, origin: str, wanted: Wanted) -> Table:
    data = _MATRIX_SIZE.sub(rb"\1", data if b"\n" in data else data.replace(b"\r", b"\n"))
    plain = (line for line in _lines(data) if line.strip() and not _PLAIN_COMMENT.match(line))
    lines, given = _QUOTED.sub("x", "".join(islice(plain, _SAMPLE))).splitlines(), wanted.given.sep
    found = sep = _SPELLED.get(given, given) if given else _separator(lines, origin, wanted)
    width = usual_width([_cells(line, sep) for line in lines[-20:]])
    if sep == BLANKS and _BLANK_IN_TIME.search(" ".join(lines[-5:]).encode()):
        data = _BLANK_IN_TIME.sub(rb"\1T\2\3", data)
    if len(sep.encode()) > 1:  # The parsers take one byte.
        data, sep = data.replace(sep.encode(), _UNIT.encode()), _UNIT
    data, comments = _without_comments(data, sep, width, wanted)
    rows = dict(islice(_records(_lines(data), sep), _SAMPLE))
    remarks = [_cells(re.sub(r"(?i)^[#%]+\s*(fields:?\s)?", "", c), sep) for c in comments[:99]]
    names, start, titles, declared = find_header(rows, remarks, wanted, origin)
    offset = sum(len(line.encode()) for line in islice(_lines(data), start))
    table = text_table(data, origin, sep, names, offset)
    passed = {"title line(s) above the table": titles, "comment line(s)": len(comments)}
    notes = tuple(f"Passed over {count:,} {what}." for what, count in passed.items() if count)
    table = replace(table, layout=Layout(found), notes=notes, declared=declared)
    return _as_konect(table, comments[0]) if comments else table


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _cells(line: str, sep: str) -> Row:
    return line.split() if sep == BLANKS else [cell.strip() for cell in line.split(sep)]


def _records(lines: Iterable[str], sep: str) -> Iterator[tuple[range, Row]]:
    """Each row that isn't empty: the lines that it spans, and its stripped cells."""
    lines = (line.replace("\t", " ").strip() for line in lines) if sep == BLANKS else lines
    reader, start = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield range(start, reader.line_num), cells
        start = reader.line_num


def _separator(lines: list[str], origin: str, wanted: Wanted) -> str:
    """Infers the separator. Of those that give enough columns, it isolates the most values."""
    body, least = lines[len(lines) // 2 :], max(wanted.columns, 2)

    def fits(sep: str, among: list[str] = body, fewest: int = least) -> int:
        return sum(line.count(sep) >= fewest - 1 for line in among)

    def merit(sep: str) -> tuple[int, int, bool]:
        values = sum(is_value(c) for line in body[-3:] for c in _cells(line, sep)[:LEADING_COLUMNS])
        return values, fits(sep, lines), sep == wanted.usual.sep

    known = list(dict.fromkeys([*_SEPARATORS, (wanted.usual.sep or "").strip() or "\t"]))
    enough = max(0.8 * max(map(fits, known)), len(body) / 2, 1)
    best = sorted((sep for sep in known if fits(sep) >= enough), key=merit, reverse=True)
    if len(best) > 1 and merit(best[0]) == merit(best[1]):
        raise LinkcastError(
            f"{origin} can be split at {best[0]!r} or at {best[1]!r}. Say which with sep= (--sep)."
        )
    words = [line.split()[:LEADING_COLUMNS] for line in body]
    numbers, width = all(is_number(cell) for row in words for cell in row[1:]), usual_width(words)
    if best:
        tabs = [line.split("\t") for line in body]
        uneven = len(set(map(len, tabs))) > len(set(map(len, words))) == 1
        mixed = best[0] == "\t" and (uneven or (numbers and width > usual_width(tabs)))
        return BLANKS if mixed else best[0]
    if wanted.columns == 1:  # "Alice Smith" is one id.
        return BLANKS if numbers and width > 2 else _UNIT
    narrow = [sep for sep in known if 2 * fits(sep, fewest=2) > len(body)]
    return narrow[0] if narrow and width < least else BLANKS


def _without_comments(data: bytes, sep: str, width: int, wanted: Wanted) -> tuple[bytes, list[str]]:
    """The text with comment lines emptied, and those lines. A row of the id "#tag" stays."""
    comments: list[str] = []
    quotes = counted = 0

    def blanked(match: re.Match[bytes]) -> bytes:
        nonlocal quotes, counted
        quotes, counted = quotes + match.string.count(b'"', counted, match.start()), match.start()
        cells = _cells(_QUOTED.sub("x", line := match[0][1:].decode()), sep)
        timeless = wanted.columns >= 3 and not re.search("[0-9]", line)
        remark = (_PLAIN_COMMENT.match(line) or timeless) and (cells[0] != "#" or sep == BLANKS)
        if quotes % 2 or (len(cells) == width and not remark):  # In a quoted value, or a row.
            return match[0]
        comments.append(line)
        counted = match.end()
        return b"\n"

    if b"#" not in data and b"%" not in data:
        return data, []
    return re.sub(rb"\n[#%][^\n]*", blanked, b"\n" + data)[1:], comments


def _as_konect(table: Table, first_comment: str) -> Table:
    """Applies what a KONECT file's first line declares. Any other table is left as it is."""
    if not (kind := re.match(r"% (bip|sym|asym)\b", first_comment)):
        return table
    notes = ["The file calls itself undirected. To read it so, give directed=False."]
    notes, load = notes if kind[1] == "sym" else [], table.load
    if len(table.names) > 2 and not re.search(r"signed|\b(multi)?weighted", first_comment):
        notes.append("A weight of -1 removes a link, so such rows are not events.")
        table = replace(table, load=lambda exact: (rows := load(exact))[rows[2] != -1])
    declared = {"bipartite": kind[1] == "bip", "timeless": len(table.names) < 4}
    return replace(table, declared=declared, notes=(*table.notes, *notes))
