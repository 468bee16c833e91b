"""Recording which window a forecast is for, in a DataFrame or a file, without a column for it.

A DataFrame has it in `attrs`, which Parquet keeps. CSV has no room for it that every reader would
pass over, so a hidden index in the file's folder lists it under the hash of the file's bytes.
"""

import hashlib
import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from linkcast.files import resolved

log = logging.getLogger(__name__)

WINDOW = "window"
"""The key in `attrs` of `[start, end]`, as `Clock.format_instant` writes them."""
PARQUET_ATTRS = b"PANDAS_ATTRS"
_INDEX = ".linkcast-windows"


def note_window(path: str | os.PathLike[str], window: list[str]) -> None:
    """Lists the file's present contents as a table for this window."""
    if not (file := resolved(path)).is_file():
        return
    try:
        with (file.parent / _INDEX).open("a", encoding="utf-8") as index:
            index.write(f"{_digest(file)} {json.dumps(window)}\n")
    except OSError as error:
        log.warning(f"The window of {path} can't be noted ({error}), so check may need as_of.")


def window_of(table: Any) -> list[str] | None:
    """The window that a DataFrame or a file of forecasts is for, or None if it isn't recorded.

    A file may have been renamed, or moved to a folder below.
    """
    if not isinstance(table, str | os.PathLike):
        return getattr(table, "attrs", {}).get(WINDOW)
    if not (file := resolved(table)).is_file():
        return None
    digest = _digest(file)
    for folder in file.parents:
        with suppress(OSError, ValueError):
            for line in reversed((folder / _INDEX).read_text(encoding="utf-8").splitlines()):
                if line.startswith(digest):
                    return list(json.loads(line.removeprefix(digest)))
    from pyarrow import parquet

    with suppress(OSError, ValueError, LookupError, TypeError):
        return list(json.loads(parquet.read_schema(file).metadata[PARQUET_ATTRS])[WINDOW])
    return None


def _digest(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()[:32]
