"""Nested state to one checksummed file and back.

The state's JSON is stored as a tensor of bytes beside its arrays, and not in the header, which
safetensors caps at 100 MB: the ids of a large log would pass that.
"""

import hashlib
import json
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from linkcast.arrays import State
from linkcast.errors import LinkcastError
from linkcast.files import MODEL_FORMAT, atomic_write, is_model_file, resolved
from linkcast.storage.index_file import IndexFile
from linkcast.storage.migrations import migrated

FORMAT_VERSION = 2
_TREE = "state.json"
_REFERENCE = "$array"

Tensors = dict[str, np.ndarray]


def write_state(path: str | PathLike[str], state: State, index: State | None = None) -> None:
    """Replaces `path` with `state`, or leaves it as it was. `index` goes to its index file."""
    tensors = _flatten(state)
    checksum = _checksum(FORMAT_VERSION, tensors)
    header = {"format": MODEL_FORMAT, "version": str(FORMAT_VERSION), "sha256": checksum}
    with atomic_write(path, is_model=True) as draft:
        draft.write_bytes(save(tensors, header))
        if draft.is_file():
            IndexFile(resolved(path)).replace(index, checksum, draft)


def read_state(path: str | PathLike[str]) -> State:
    """What `write_state` wrote. Any other file is refused by name."""
    if not resolved(path).is_file():
        raise LinkcastError(f"There is no model file {path}. Save one with --save or .save(path).")
    path = Path(path).expanduser()
    modified = path.stat().st_mtime_ns
    try:
        version, tensors = _read_tensors(path)
        return migrated(_unflatten(tensors), version)
    except OSError as error:
        raise LinkcastError(f"Can't read the model file {path}: {error}.") from error
    # NumPy answers an element type that it lacks, such as float8, with the last two.
    except (
        SafetensorError,
        ValueError,
        LookupError,
        RecursionError,
        TypeError,
        AttributeError,
    ) as e:
        if path.stat().st_mtime_ns != modified:  # Another user's save refills the file in place.
            return read_state(path)
        raise _damaged(path, e) if is_model_file(path) else _foreign(path) from e


def saved_checksum(path: str | PathLike[str]) -> str | None:
    """The checksum in a model file's header, which names its contents. None if there is none."""
    with suppress(OSError, SafetensorError):
        if is_model_file(target := resolved(path)):
            with safe_open(target, framework="numpy") as file:
                return file.metadata().get("sha256")
    return None


def _read_tensors(path: Path) -> tuple[int, Tensors]:
    with safe_open(path, framework="numpy") as file:
        header = file.metadata() or {}
        if header.get("format") != MODEL_FORMAT:
            raise _foreign(path)
        if (version := int(header["version"])) > FORMAT_VERSION:
            raise LinkcastError(
                f"{path} has format version {version}, newer than the version {FORMAT_VERSION} "
                "that this linkcast reads. Upgrade linkcast."
            )
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if _checksum(version, tensors) != header["sha256"]:
        raise ValueError("its checksum doesn't match")
    return version, tensors


def _flatten(state: State) -> Tensors:
    tensors: Tensors = {}

    def set_aside(leaf: Any) -> Any:
        if isinstance(leaf, np.generic):
            return leaf.item()
        if not isinstance(leaf, np.ndarray):
            raise TypeError(f"A model file can't hold a {type(leaf).__name__}.")
        name = str(len(tensors))
        tensors[name] = np.asarray(leaf, order="C")
        return {_REFERENCE: name}

    tree = json.dumps(state, default=set_aside, separators=(",", ":"))
    return tensors | {_TREE: np.frombuffer(tree.encode(), np.uint8)}


def _unflatten(tensors: Tensors) -> State:
    def put_back(node: dict[str, Any]) -> Any:
        return tensors[node[_REFERENCE]] if _REFERENCE in node else node

    return dict(json.loads(tensors[_TREE].tobytes(), object_hook=put_back))


def _checksum(version: int, tensors: Tensors) -> str:
    digest = hashlib.sha256(str(version).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        digest.update(tensor.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _foreign(path: Path) -> LinkcastError:
    return LinkcastError(
        f"{path} is not a linkcast model file, or its start is damaged. "
        "Give a file that --save or .save(path) wrote."
    )


def _damaged(path: Path, cause: Exception) -> LinkcastError:
    return LinkcastError(
        f"The model file {path} is truncated or damaged ({cause}). Restore a copy, or fit again."
    )
