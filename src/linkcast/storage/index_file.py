"""A large model's index file: a cache beside the model file, which readers map into memory.

It is a file of its own so that the model file stays small enough to copy, and may be overwritten by
any means while a process uses it. An index file is only ever replaced, and never changed.

    checksum of the rest (16 bytes) | where the JSON starts (8) | arrays, aligned | JSON
"""

import hashlib
import json
import logging
import mmap
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

from linkcast.arrays import Appendable, State, require
from linkcast.files import copy_access, draft_beside

log = logging.getLogger(__name__)

_CHECKSUM_BYTES, _HEAD_BYTES, _ALIGNMENT = 16, 24, 64
_ARRAY = "$array"
_ROWS_PER_SPARE = 16
"""An update that fits in the spare rows copies only the pages that it writes to."""
_MAPS = os.name == "posix"
"""Windows can't replace a file that any process has mapped, so there it is read."""


@dataclass(frozen=True)
class IndexFile:
    """The index file of one model file. It is valid only for the `checksum` that it names."""

    model: Path

    @property
    def path(self) -> Path:
        return self.model.with_name(f"{self.model.name}.lcindex")

    def replace(self, state: State | None, checksum: str, access_of: Path) -> None:
        """Writes `state`, with the permissions of the file `access_of`. None writes nothing.

        The old file goes in any case, since it may tell of events that were forgotten.
        """
        is_written = state and self._write({"model": checksum, "state": state}, access_of)
        if not is_written and os.path.lexists(self.path):
            self.path.unlink()

    def read(self, checksum: str | None) -> State:
        """The state, in arrays that are shared with other readers until they are written to."""
        with self.path.open("rb") as file:
            require(file.read(_CHECKSUM_BYTES) == _checksum(file), "checksum")
            file.seek(0)
            if _MAPS:
                data = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
            else:
                data = np.fromfile(file, np.uint8)

        def with_arrays(node: State) -> Any:
            if _ARRAY not in node:
                return node
            dtype = np.dtype(node["dtype"])
            require(dtype.kind in "biuf" and node[_ARRAY] % _ALIGNMENT == 0, "array")
            return np.ndarray(node["shape"], dtype, data, node[_ARRAY])

        start = int.from_bytes(data[_CHECKSUM_BYTES:_HEAD_BYTES].tobytes(), "little")
        tree = json.loads(data[start:].tobytes(), object_hook=with_arrays)
        if tree["model"] != checksum:
            raise ValueError("it belongs to another version of the model")
        return tree["state"]

    def _write(self, tree: State, access_of: Path) -> bool:
        """Says if it could. It isn't synced: what a power cut leaves of it fails its checksum."""
        draft = draft_beside(self.model)
        try:
            draft.touch(0o600, exist_ok=False)
            copy_access(access_of, draft)
            with draft.open("rb+") as file:
                _write_tree(file, tree)
            draft.replace(self.path)
        except OSError as error:
            log.warning(
                f"Cannot write {self.path}: {error.strerror or error}. The model is whole without "
                "it, but loads more slowly."
            )
            return False
        finally:
            draft.unlink(missing_ok=True)
        return True


def _write_tree(file: BinaryIO, tree: State) -> None:
    def written(leaf: np.ndarray | Appendable) -> State:
        array = np.ascontiguousarray(leaf.array if isinstance(leaf, Appendable) else leaf)
        spare = len(array) // _ROWS_PER_SPARE if isinstance(leaf, Appendable) else 0
        start = file.seek(-file.tell() % _ALIGNMENT, os.SEEK_CUR)
        file.write(array.reshape(-1).data)
        file.seek(array[:spare].nbytes, os.SEEK_CUR)
        shape = len(array) + spare, *array.shape[1:]
        return {_ARRAY: start, "dtype": array.dtype.str, "shape": shape}

    file.seek(_HEAD_BYTES)
    text, start = json.dumps(tree, default=written).encode(), file.tell()
    file.write(text)
    file.seek(_CHECKSUM_BYTES)
    file.write(start.to_bytes(_HEAD_BYTES - _CHECKSUM_BYTES, "little"))
    checksum = _checksum(file)
    file.seek(0)
    file.write(checksum)


def _checksum(file: Any) -> bytes:
    """XXH3, which keeps up with memory where SHA-256 would take as long as building the index."""
    file.seek(_CHECKSUM_BYTES)
    return hashlib.file_digest(file, xxhash.xxh3_128).digest()
