"""Opening any source of a table: files, folders, globs, databases, objects and lists of them."""

# pathlib's tests raise on a name that is too long, and its glob takes no absolute pattern.
# ruff: noqa: PTH100, PTH111, PTH112, PTH207
import glob
import logging
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from linkcast.data.names import folded
from linkcast.data.tables.database import is_sqlite, is_url, read_query
from linkcast.data.tables.formats import read_file
from linkcast.data.tables.frames import from_object
from linkcast.data.tables.table import HEAD_ROWS, Table, Wanted, listed
from linkcast.errors import LinkcastError

log = logging.getLogger(__name__)

_PROBED_ROWS = 20


def open_table(source: Any, wanted: Wanted) -> Table:
    """One table of all the source's parts, whose columns are matched by name."""
    parts: dict[object, tuple[Any, str]] = {}
    for item in listed(source):
        if isinstance(item, str | os.PathLike) and not is_url(item):
            for file in files_of(path := Path(os.path.expanduser(item))):
                parts[os.path.abspath(file)] = file, "" if file == path else file.parent.as_posix()
        else:
            parts[id(item)] = item, ""
    if not parts:
        raise LinkcastError("That folder, pattern or list has no file. Check the path.")
    tables: list[tuple[Table, dict[str, str]]] = []
    for part, folder in parts.values():
        table = _open_one(part, wanted)
        if tables and not table.named and len(table.names) == len(tables[0][0].names):
            table = replace(table, names=tables[0][0].names)  # Only the first part has the header.
        wanted = replace(wanted, usual=table.layout.hint | wanted.usual)
        found = re.findall("([^/=]+)=([^/]*)", folder.replace("__HIVE_DEFAULT_PARTITION__", ""))
        keys = {name: unquote(value) for name, value in found if table.find(name) is None}
        tables += [] if table.head.empty else [(table, keys)]
    return _stacked(tables, wanted) if tables and (len(parts) > 1 or keys) else table


def files_of(path: Path) -> list[Path]:
    """The files of a folder or a glob, without markers such as _SUCCESS and hidden files."""
    if os.path.isdir(path / "_delta_log"):
        raise LinkcastError(f"{path} is a Delta table, which keeps deleted rows. Export it first.")
    if not os.path.isdir(path) and (os.path.lexists(path) or not glob.has_magic(str(path))):
        return [path]
    pattern = f"{glob.escape(str(path))}/*" if os.path.isdir(path) else str(path)
    entries = map(Path, sorted(glob.glob(pattern, recursive=True)))
    return [file for entry in entries if entry.name[:1] not in "_~" for file in files_of(entry)]


def _open_one(source: Any, wanted: Wanted) -> Table:
    if not isinstance(source, str | os.PathLike):
        return from_object(source)
    if is_url(source) or is_sqlite(Path(source)):
        return read_query(str(source), (wanted.usual | wanted.given).query)
    if wanted.given.query:
        raise LinkcastError("A query needs a database: give its URL, or an SQLite file.")
    return read_file(Path(source), wanted)


def _stacked(parts: list[tuple[Table, dict[str, str]]], wanted: Wanted) -> Table:
    """One table of all parts. Each comes with its folders' partition keys, as in day=2024-03-04."""
    names: dict[tuple[str, int], str] = {}
    places = []
    for own in ([*table.names, *keys] for table, keys in parts):
        keyed = {(folded(name), own[:n].count(name)): name for n, name in enumerate(own)}
        names |= {key: name for key, name in keyed.items() if key not in names}
        places.append([list(names).index(key) for key in keyed])

    def stack(exact: Collection[int] = ()) -> pd.DataFrame:
        frames = []
        for (table, keys), own in zip(parts, places, strict=True):
            if lacking := [name for p, name in enumerate(names.values()) if p in {*exact} - {*own}]:
                raise LinkcastError(
                    f"{table.origin} has no column {lacking[0]!r}, as other parts have. "
                    f"{table.listing()} Rename one, or leave it out with a pattern such as *.csv."
                )
            typed = [n for n in range(len(table.names)) if own[n] in exact]
            frame = table.load(typed) if exact else table.head[:HEAD_ROWS]
            frames.append(frame.assign(**keys).set_axis(own, axis=1))
        for n in range(1, len(frames)) if exact and wanted.columns >= 3 else ():
            if _overlap(frames[n - 1], frames[n], list(exact)):
                log.warning(
                    f"{parts[n - 1][0].origin} and {parts[n][0].origin} share rows, which count "
                    "twice. To merge exports that overlap, add each with an update of its own."
                )
                break
        # Integers beside floats would turn to floats, and large ids lose digits.
        mixed = {p: object for p in exact if len({frame[p].dtype for frame in frames}) > 1}
        return pd.concat([frame.astype(mixed) for frame in frames], ignore_index=True)

    first, notes = parts[0][0], tuple(dict.fromkeys(n for table, _ in parts for n in table.notes))
    origin = first.origin + f" with {len(parts) - 1:,} more" * (len(parts) > 1)
    layout = next((table.layout for table, _ in parts if table.layout.encoding), first.layout)
    whole = replace(first, origin=origin, names=tuple(names.values()), head=stack(), load=stack)
    return replace(whole, text=any(part[0].text for part in parts), layout=layout, notes=notes[:5])


def _overlap(one: pd.DataFrame, other: pd.DataFrame, columns: list[int]) -> bool:
    """Whether either part starts with a run of rows that the other holds too."""
    for part, whole in (one, other), (other, one):
        top = part[columns][:_PROBED_ROWS]
        with suppress(TypeError, ValueError, NotImplementedError):  # Lists, or unlike types.
            near = whole.loc[whole[columns[0]].isin(top[columns[0]]), columns]
            if len(top.merge(near.drop_duplicates())) == _PROBED_ROWS:
                return True
    return False
