"""Where a command's results go: checked before the work starts, and written as they come."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from linkcast.cli.terminal import leave_stdout_to_data, say, show_table
from linkcast.errors import LinkcastError
from linkcast.files import check_not_a_model, resolved

if TYPE_CHECKING:
    import pandas as pd

STDOUT = Path("-")
_SHOWN_ROWS = 10
_SHOWN_WITHOUT_A_FILE = 30


def check_outputs(inputs: Iterable[Path | None], **outputs: Path | None) -> None:
    """Refuses outputs, given by flag name, that can't be written or would replace another file."""
    from linkcast.data import table_format

    out = outputs.get("out")
    taken = [(path, f"the input {path}") for path in inputs if path]
    if out == STDOUT:
        leave_stdout_to_data()
        del outputs["out"]
    for flag, path in outputs.items():
        if path is None:
            continue
        for other, owner in taken:
            if _same_file(path, other):
                raise LinkcastError(f"--{flag} {path} would overwrite {owner}. Use another name.")
        if obstacle := _obstacle(path):
            raise LinkcastError(f"Cannot write --{flag} {path}: {obstacle}.")
        if flag != "save":
            check_not_a_model(path)
        taken.append((path, f"--{flag}"))
    if out:
        table_format(out)


class Delivery:
    """Writes a table to `out`, if there is one, and keeps its first rows to show."""

    def __init__(self, chunks: "Iterable[pd.DataFrame]", out: Path | None) -> None:
        from linkcast.data import write_table

        self._out, self._rows = out, 0
        self._room = _SHOWN_ROWS if out else _SHOWN_WITHOUT_A_FILE
        self._first: list[pd.DataFrame] = []
        if out:
            write_table(self._noting(chunks), out)
        else:
            drain(self._noting(chunks))

    def show(self, likeliest: "Callable[[int], pd.DataFrame] | None" = None) -> None:
        """Where there isn't room for all rows, `likeliest` gives that many to show."""
        import pandas as pd

        likeliest = likeliest if self._rows > self._room else None
        if not self._rows:
            say("There are no rows.")
        elif self._out != STDOUT:
            rows = likeliest(self._room) if likeliest else pd.concat(self._first)
            say("\nThe likeliest rows:" if likeliest else "")
            show_table(_labels_beside_ids(rows))
            say()
        if self._out:
            say(f"Wrote {self._rows:,} rows to {'stdout' if self._out == STDOUT else self._out}.")
        elif self._rows > self._room:
            say(f"These are {self._room} of {self._rows:,} rows. Write them all with --out FILE.")

    def _noting(self, chunks: "Iterable[pd.DataFrame]") -> "Iterator[pd.DataFrame]":
        for chunk in chunks:
            if self._rows < self._room:
                self._first.append(chunk.head(self._room - self._rows))
            self._rows += len(chunk)
            yield chunk


def drain(chunks: Iterable[object]) -> None:
    for _ in chunks:
        pass


def _labels_beside_ids(rows: "pd.DataFrame") -> "pd.DataFrame":
    first = [name for name in ("src", "src_label", "dst", "dst_label") if name in rows]
    if not (labels := [name for name in first if name.endswith("_label")]):
        return rows
    return rows[[*first, *rows.columns.drop(first)]].fillna(dict.fromkeys(labels, ""))


def _same_file(one: Path, other: Path) -> bool:
    one, other = resolved(one), resolved(other)
    return one.samefile(other) if one.exists() and other.exists() else one == other


def _obstacle(path: Path) -> str | None:
    folder, path = resolved(path).parent, path.expanduser()
    if path == STDOUT:
        return "only --out can go to stdout. Give a file's name"
    if path.is_char_device() or path.is_fifo():
        return None
    if path.is_dir():
        return "it is a folder. Give a file's name"
    if not folder.is_dir():
        return f"the folder {path.parent} doesn't exist. Create it first"
    if not os.access(folder, os.W_OK):
        return f"you may not write to {folder}. Choose another folder"
    if path.exists() and not os.access(path, os.W_OK):
        return "you may not change that file. Use another name"
    return None
