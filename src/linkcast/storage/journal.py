"""A model file's write-ahead log: entries that are durable before the file is next rewritten.

It is a hidden file beside the model, with a line of JSON for each entry, after the line's CRC. The
first line is the checksum of the model file that it extends. A save includes the entries and
changes that checksum, so a journal that a crash leaves behind is never applied twice.
"""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from linkcast.arrays import State
from linkcast.errors import LinkcastError
from linkcast.files import copy_access, resolved, sync_folder, writing
from linkcast.storage.container import read_state, saved_checksum

_ARRAY = "$array"


class Revision(NamedTuple):
    """Names the contents of a model file and its journal."""

    checksum: str | None
    length: int = 0
    """Of the journal's whole lines, in bytes."""


@dataclass(frozen=True)
class Journal:
    """The journal of one model file. Writers must hold the model's lock; readers need none."""

    model: Path

    @classmethod
    def of(cls, model: str | os.PathLike[str]) -> Self:
        return cls(resolved(model))

    @property
    def path(self) -> Path:
        return self.model.parent / f".{self.model.name}.journal"

    def read(self) -> tuple[Revision, list[State]]:
        """The present revision, and its entries. A last line that is cut short is left out."""
        checksum = saved_checksum(self.model)
        try:
            lines = self.path.read_bytes().splitlines(keepends=True) if checksum else []
        except FileNotFoundError:
            lines = []
        except OSError as error:
            raise LinkcastError(
                f"Can't read {self.path}, which holds the model's latest events: {error.strerror}. "
                "Give it the model file's permissions."
            ) from error
        whole = [line == _line(line[9:-1]) for line in lines]
        if not all(whole[:-1]):
            raise LinkcastError(
                f"Line {whole.index(False) + 1} of {self.path}, which holds the model's latest "
                "events, is damaged. Delete that line, and send its events again."
            )
        lines = lines[: sum(whole)]
        if not lines or json.loads(lines[0][9:]) != checksum:
            return Revision(checksum), []
        entries = [json.loads(line[9:], object_hook=_with_arrays) for line in lines[1:]]
        return Revision(checksum, sum(map(len, lines))), entries

    def append(self, revision: Revision, entries: list[State]) -> Revision:
        """Adds entries after `revision`, the present one, and returns once they are on the disk."""
        values = entries if revision.length else [revision.checksum, *entries]
        text = b"".join(_line(json.dumps(x, default=_as_json).encode()) for x in values)
        with writing(self.path):
            if not revision.length:
                self.discard()
                self.path.touch(0o600, exist_ok=False)
                copy_access(self.model, self.path)
                sync_folder(self.path)
            with self.path.open("rb+") as file:
                file.truncate(file.seek(revision.length))
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        return revision._replace(length=revision.length + len(text))

    def discard(self) -> None:
        """Deletes the journal, once the model file has its entries."""
        if os.path.lexists(self.path):
            sync_folder(self.model)  # The file that has its entries must outlast a power cut.
            self.path.unlink()


def read_with_journal(path: str | os.PathLike[str]) -> tuple[State, list[State], Revision]:
    """A model file's state and its journal's entries, as they stood together at one moment."""
    while True:
        revision, entries = Journal.of(path).read()
        state = read_state(path)
        if saved_checksum(path) == revision.checksum:
            return state, entries, revision


def _line(payload: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(payload), payload)


def _as_json(array: np.ndarray) -> State:
    return {_ARRAY: array.ravel().tolist(), "dtype": array.dtype.name, "shape": array.shape}


def _with_arrays(node: State) -> Any:
    return np.array(node[_ARRAY], node["dtype"]).reshape(node["shape"]) if _ARRAY in node else node
