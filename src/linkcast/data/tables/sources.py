"""Anything that holds a table: files, folders, patterns, databases, objects, and lists of them."""

# pathlib's tests raise on a name that is too long, and its glob takes no absolute pattern.
# ruff: noqa: PTH100, PTH111, PTH112, PTH118, PTH207
import glob
import os
import re
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from linkcast.data.names import folded
from linkcast.data.tables.database import is_sqlite, is_url, read_query
from linkcast.data.tables.formats import read_file
from linkcast.data.tables.frames import from_object
from linkcast.data.tables.table import HEAD_ROWS, Table, Wanted
from linkcast.errors import LinkcastError

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"


def open_table(source: Any, wanted: Wanted) -> Table:
    """One table of all the source's parts, whose columns are matched by name."""
    parts: dict[object, tuple[Any, str]] = {}
    for item in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(item, str | os.PathLike) or is_url(item):
            parts[id(item)] = item, ""
            continue
        for file in files_of(path := Path(os.path.expanduser(item))):
            parts[os.path.abspath(file)] = file, "" if file == path else file.parent.as_posix()
    tables: list[Table] = []
    for part, folder in parts.values():
        table = _open_one(part, wanted)
        if tables and not table.named and len(table.names) == len(tables[0].names):
            table = replace(table, names=tables[0].names)  # Only the first part has the header.
        wanted = replace(wanted, usual=table.layout.for_others() | wanted.usual)
        tables += [] if table.head.empty else [_with_partition_keys(table, folder)]
    if not parts:
        raise LinkcastError("That folder, pattern or list has no file. Check the path.")
    return _stacked(tables) if len(tables) > 1 else tables[0] if tables else table


def files_of(path: Path) -> list[Path]:
    """The files of a folder or a glob, without markers such as _SUCCESS and hidden files."""
    if os.path.isdir(path / "_delta_log"):
        raise LinkcastError(f"{path} is a Delta table, which keeps deleted rows. Export it first.")
    if os.path.isdir(path):
        found = glob.glob(os.path.join(glob.escape(str(path)), "*"))
    elif os.path.lexists(path) or not glob.has_magic(str(path)):
        return [path]
    else:
        found = glob.glob(str(path), recursive=True)
    entries = (entry for entry in map(Path, sorted(found)) if not entry.name.startswith(("_", "~")))
    return list(dict.fromkeys(file for entry in entries for file in files_of(entry)))


def _open_one(source: Any, wanted: Wanted) -> Table:
    if not isinstance(source, str | os.PathLike):
        return from_object(source)
    if is_url(source) or is_sqlite(Path(source)):
        return read_query(str(source), (wanted.usual | wanted.given).query)
    if wanted.given.query:
        raise LinkcastError("A query needs a database: give its URL, or an SQLite file.")
    return read_file(Path(source), wanted)


def _with_partition_keys(table: Table, folder: str) -> Table:
    """Spark and Hive keep a column in the folders' names: day=2024-03-04/part-0.parquet."""
    for name, value in re.findall("([^/=]+)=([^/]*)", folder):
        if table.find(name) is None:
            table = _with_column(table, name, unquote(value).replace(_NULL_KEY, ""))
    return table


def _with_column(table: Table, name: str, value: str) -> Table:
    def added(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.join(pd.Series(value, frame.index, name=len(table.names)))

    load = lambda exact: added(table.load(set(exact) - {len(table.names)}))  # noqa: E731
    return replace(table, names=(*table.names, name), head=added(table.head), load=load)


def _stacked(tables: list[Table]) -> Table:
    keys = [
        [(folded(name), t.names[:n].count(name)) for n, name in enumerate(t.names)] for t in tables
    ]
    union: dict[tuple[str, int], tuple[int, str]] = {}
    places = [
        [union.setdefault(k, (len(union), name))[0] for k, name in zip(own, t.names, strict=True)]
        for own, t in zip(keys, tables, strict=True)
    ]
    names = tuple(name for _, name in union.values())

    def stack(exact: Collection[int] = ()) -> pd.DataFrame:
        frames = []
        for table, own in zip(tables, places, strict=True):
            if lacking := set(exact) - set(own):
                raise LinkcastError(
                    f"{table.origin} has no column {names[min(lacking)]!r}, as other parts have. "
                    f"{table.listing()} Rename one, or leave it out with a pattern such as *.csv."
                )
            frame = table.load([*map(own.index, exact)]) if exact else table.head[:HEAD_ROWS]
            frames.append(frame.set_axis(own, axis=1))
        # Integers beside floats would turn to floats, and large ids lose digits.
        mixed = {p: object for p in exact if len({frame[p].dtype for frame in frames}) > 1}
        return pd.concat([frame.astype(mixed) for frame in frames], ignore_index=True).sort_index(
            axis=1
        )

    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))[:5]
    warnings = tuple(warning for table in tables for warning in table.warnings)[:5]
    layout = reduce(or_, [table.layout for table in reversed(tables)])
    origin, text = f"{tables[0].origin} with {len(tables) - 1:,} more", any(t.text for t in tables)
    return Table(origin, names, stack(), stack, text, layout, notes, warnings, tables[0].declared)
