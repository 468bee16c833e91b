"""Reading a file as a table. Its format is told from its content, and never from its name."""

import csv
import io
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from linkcast.data.tables.decoding import as_utf8
from linkcast.data.tables.delimited import read_delimited
from linkcast.data.tables.frames import from_arrow, from_frame, plain
from linkcast.data.tables.table import Layout, Table, Wanted
from linkcast.data.tables.unpacking import ZIP, check_expansion, read_bytes
from linkcast.errors import LinkcastError


def read_file(path: Path, wanted: Wanted) -> Table:
    data, origin = read_bytes(path), "Standard input" if str(path) == "-" else path.name
    if kind := "Parquet" if data[:5] == b"PAR1\x15" else "a workbook" if data[:4] == ZIP else "":
        try:
            return _workbook(data, origin, wanted) if data[:4] == ZIP else _parquet(data, origin)
        except (LinkcastError, ImportError, MemoryError):
            raise
        except Exception as cause:  # These libraries raise all sorts on a damaged file.
            raise LinkcastError(f"{origin} fails as {kind}: {cause}. Save it anew.") from cause
    data, encoding = as_utf8(data, origin, wanted)
    if re.match(rb"(?i)\s*(<\?xml.*\s*)?<(!doctype html|html|head|table)\b", data):
        raise LinkcastError(f"This is a web page, not a table: {origin}. Download the raw file.")
    is_json = re.match(rb'\s*((```|//|#).*\n\s*)?(\[\s*)?\{\s*"|\s*\[\s*\]\s*$', data)
    table = _json(data, origin) if is_json else read_delimited(data, origin, wanted)
    note = [] if encoding in (None, "utf-8") else [f"The text is read as {encoding} (--encoding)."]
    return replace(table, layout=Layout(table.layout.sep, encoding), notes=(*table.notes, *note))


def _parquet(data: bytes, origin: str) -> Table:
    from pyarrow import BufferReader, parquet

    about = (file := parquet.ParquetFile(BufferReader(data))).metadata
    size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    check_expansion(max(about.num_rows * about.num_columns, size), len(data), origin)
    return from_frame(plain(from_arrow(file.read())), origin)


def _json(data: bytes, origin: str) -> Table:
    """JSON Lines, an array of records, or an object that wraps one, as web services answer."""
    whole, records = re.match(rb"\s*(\[|\{\s*\n)", data), []
    for line, text in enumerate(map(bytes.decode, [data] if whole else data.splitlines())):
        try:
            value = json.loads(text) if text.strip() else []
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1)
            raise LinkcastError(f"Line {line} of {origin} is not valid JSON. Fix it.") from error
        records += value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise LinkcastError(f"{origin} has JSON that is no record. Give an object for each row.")
    arrays = [v for v in records[0].values() if isinstance(v, list)] if len(records) == 1 else []
    if len(arrays) == 1 and all(isinstance(row, dict) and len(row) > 2 for row in arrays[0]):
        records = arrays[0]
    return from_frame(pd.DataFrame(records, dtype=object), origin)


def _workbook(data: bytes, origin: str, wanted: Wanted) -> Table:
    """One sheet, read as the CSV that it would be saved as."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # They concern styles, not cells.
        every = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        key, titles = str((wanted.usual | wanted.given).sheet), [sheet.title for sheet in every]
        chosen = [sheet for sheet in every if sheet.title.casefold() == key.casefold()]
        chosen = chosen or [sheet for n, sheet in enumerate(every) if str(n) == key]
        if not chosen and wanted.given.sheet is not None:
            raise LinkcastError(f"{origin} has no sheet {key!r}. Give one of {titles}.")
        chosen = chosen or [sheet for sheet in every if sheet.sheet_state == "visible"]
        sheets = {sheet.title: _cells(sheet) for sheet in chosen}
    name, *others = sorted(sheets, key=lambda title: -sum(map(len, sheets[title])))
    tops = {title: next(filter(any, rows), None) for title, rows in sheets.items()}
    if twins := [title for title in others if tops[title] and tops[title] == tops[name]]:
        raise LinkcastError(
            f"In {origin}, the sheets {name!r} and {twins[0]!r} look alike. Choose one with sheet= "
            "(--sheet), or save them as files and give them all."
        )
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(sheets[name])
    given = replace(wanted.given, sep=",")
    table = read_delimited(text.getvalue().encode(), origin, replace(wanted, given=given))
    if not any(map(tops.get, others)):
        return replace(table, layout=Layout())
    warning = f"{origin} has several sheets. Only the largest, {name!r}, was read (--sheet)."
    return replace(table, layout=Layout(sheet=name), warnings=(warning,))


def _cells(sheet: Any) -> list[list[str]]:
    """A sheet's rows as text. An error such as #N/A is a gap, and a lone far cell no column."""
    sheet.reset_dimensions()  # Or one far cell would pad every row up to it.
    filled = ([c for c in row if c.value is not None and c.data_type != "e"] for row in sheet.rows)
    rows = [{c.column: str(c.value) for c in row if row[1:] or c.column < 999} for row in filled]
    width = max((max(row) for row in rows if row), default=0)
    return [[row.get(n + 1, "") for n in range(width)] if row else [] for row in rows]
