"""Where a command's results go: checked before the work starts, and written as they come."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from linkcast.cli.parts import is_folder_of_parts
from linkcast.cli.terminal import leave_stdout_to_data, say, show_table
from linkcast.errors import LinkcastError
from linkcast.files import check_not_a_model, resolved

if TYPE_CHECKING:
    import pandas as pd

STDOUT = Path("-")
_SHOWN_ROWS = 10
_SHOWN_WITHOUT_A_FILE = 30


def check_outputs(
    inputs: Iterable[Path | None], in_parts: bool = False, **outputs: Path | None
) -> None:
    """Refuses outputs, given by flag name, that can't be written or would replace another file.

    With `in_parts`, `out` may be the folder of an earlier table's parts.
    """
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
            if _same_file(path, other) or (is_folder_of_parts(path) and _is_in(path, other)):
                raise LinkcastError(f"--{flag} {path} would overwrite {owner}. Use another name.")
        if obstacle := _obstacle(path, in_parts and flag == "out"):
            raise LinkcastError(f"Cannot write --{flag} {path}: {obstacle}.")
        if flag != "save":
            check_not_a_model(path)
        taken.append((path, f"--{flag}"))
    if out:
        table_format(out)


@dataclass
class Delivery:
    """A table that was written to `out`, if there is one, and its first rows, to show."""

    out: Path | None
    rows: int = 0
    first: "list[pd.DataFrame]" = field(default_factory=list)

    @classmethod
    def of(cls, chunks: "Iterable[pd.DataFrame]", out: Path | None) -> Self:
        """Writes the chunks as they come."""
        from linkcast.data import write_table

        delivery = cls(out)
        if out:
            write_table(delivery._noting(chunks), out)
        else:
            deque(delivery._noting(chunks), maxlen=0)
        return delivery

    @property
    def room(self) -> int:
        """How many rows are shown at most."""
        return _SHOWN_ROWS if self.out else _SHOWN_WITHOUT_A_FILE

    def show(self, likeliest: "Callable[[int], pd.DataFrame] | None" = None) -> None:
        """Prints the table's first rows, or if there isn't room for all, its `likeliest`."""
        import pandas as pd

        likeliest = likeliest if self.rows > self.room else None
        if not self.rows:
            say("There are no rows.")
        elif self.out != STDOUT:
            rows = likeliest(self.room) if likeliest else pd.concat(self.first)
            say("\nThe likeliest rows:" if likeliest else "")
            show_table(_labels_beside_ids(rows))
            say()
        if self.out:
            say(f"Wrote {self.rows:,} rows to {'stdout' if self.out == STDOUT else self.out}.")
        elif self.rows > self.room:
            say(f"These are {self.room} of {self.rows:,} rows. Write them all with --out FILE.")

    def _noting(self, chunks: "Iterable[pd.DataFrame]") -> "Iterator[pd.DataFrame]":
        for chunk in chunks:
            if self.rows < self.room:
                self.first.append(chunk.head(self.room - self.rows))
            self.rows += len(chunk)
            yield chunk


def _labels_beside_ids(rows: "pd.DataFrame") -> "pd.DataFrame":
    first = [name for name in ("src", "src_label", "dst", "dst_label") if name in rows]
    if not (labels := [name for name in first if name.endswith("_label")]):
        return rows
    return rows[[*first, *rows.columns.drop(first)]].fillna(dict.fromkeys(labels, ""))


def _same_file(one: Path, other: Path) -> bool:
    one, other = resolved(one), resolved(other)
    return one.samefile(other) if one.exists() and other.exists() else one == other


def _is_in(folder: Path, file: Path) -> bool:
    return resolved(file).parent == resolved(folder)


def _obstacle(path: Path, in_parts: bool) -> str | None:
    folder, path = resolved(path).parent, path.expanduser()
    if path == STDOUT:
        return "only --out can go to stdout. Give a file's name"
    if path.is_char_device() or path.is_fifo():
        return None
    if path.is_dir() and not (in_parts and is_folder_of_parts(path)):
        return "it is a folder. Give a file's name"
    if not folder.is_dir():
        return f"the folder {path.parent} doesn't exist. Create it first"
    if not os.access(folder, os.W_OK):
        return f"you may not write to {folder}. Choose another folder"
    if path.exists() and not os.access(path, os.W_OK):
        return "you may not change that file. Use another name"
    return None
