"""Saving a fit to a model file and loading it, with the journal and the index file beside it."""

import logging
from os import PathLike
from typing import Any

from linkcast.arrays import DAMAGE, State
from linkcast.errors import LinkcastError
from linkcast.files import resolved
from linkcast.fitting.changes import with_entries
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.state import from_state, index_state, to_state
from linkcast.storage import IndexFile, read_with_journal
from linkcast.updating import LoadedFiles

log = logging.getLogger(__name__)

INDEXED_EVENTS = 500_000
"""A history of this many gets an index file. A shorter one is indexed in a fraction of a second."""


def save_fit(fitted: Fitted, path: str | PathLike[str], files: LoadedFiles, force: bool) -> None:
    """`files` knows which revision was loaded, so that no other writer's change is undone."""
    index = index_state(fitted) if len(fitted.history) >= INDEXED_EVENTS else None
    try:
        files.write(path, to_state(fitted), fitted.history.events, force, index)
    except (TypeError, ValueError) as error:
        raise LinkcastError(
            f"Cannot save to {path} ({error}). Give a path, and only JSON values in extras."
        ) from error


def load_fit(path: str | PathLike[str], files: LoadedFiles, encoder: Any, device: str) -> Fitted:
    """With the journal's events. `files` is told which revision this is."""
    state, entries, revision = read_with_journal(path)
    try:
        fitted = None
        if len(state["events"]["time"]) >= INDEXED_EVENTS:
            fitted = _indexed(IndexFile(resolved(path)), revision.checksum, state, encoder, device)
        fitted = with_entries(fitted or from_state(state, encoder, device), entries)
        files.note(path, revision, state)
    except DAMAGE as error:
        raise LinkcastError(
            f"{path} is damaged ({error}). Restore it from a copy, or fit again."
        ) from error
    return fitted


def _indexed(
    file: IndexFile, checksum: str | None, state: State, encoder: Any, device: str
) -> Fitted | None:
    """None if the index file is of no use. Nothing is lost then, since the events give it again."""
    try:
        return from_state(state, encoder, device, file.read(checksum))
    except (OSError, *DAMAGE) as error:
        log.warning(
            f"{file.path} can't be used ({getattr(error, 'strerror', None) or error}), so the "
            "index is built again, which is slower. The next update or save writes that file anew."
        )
        return None
