"""Saving over a model file without losing the events that only it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from linkcast.arrays import Ints
from linkcast.data import Events
from linkcast.data.ids import canonical_texts, hash_texts
from linkcast.errors import LinkcastError
from linkcast.files import is_model_file, resolved
from linkcast.history.hashing import hash_rows
from linkcast.storage import locked, read_state, saved_checksum
from linkcast.updating.matching import is_matched

_WAY_OUT = "save under another name, or pass force=True (--force) to replace it."


def check_nothing_lost(path: str | PathLike[str], events: Events) -> None:
    """Refuses if there is a model file at `path` with events that are not among `events`."""
    if not is_model_file(resolved(path)):
        return
    try:
        stored = Events.from_state(read_state(path)["events"])
    except (LinkcastError, LookupError, TypeError, ValueError) as error:
        raise LinkcastError(
            f"The events in {path} can't be read, and may be the only copy ({error}) "
            f"Keep it and {_WAY_OUT}"
        ) from error
    if len(lost := _lacking(stored, events)):
        raise LinkcastError(
            f"{path} holds {len(lost):,} event(s) that the new model lacks, such as "
            f"{lost[-2:].examples()}. Saving would destroy them. Add the log to that file with "
            f"update, {_WAY_OUT}"
        )


class LoadedFiles:
    """The checksum that each file had when a model last read or wrote it: an optimistic lock."""

    def __init__(self) -> None:
        self._checksums: dict[Path, str | None] = {}

    def note(self, path: str | PathLike[str]) -> None:
        self._checksums[resolved(path)] = saved_checksum(path)

    @contextmanager
    def replacing(self, path: str | PathLike[str], events: Events, force: bool) -> Iterator[None]:
        """Locks `path` for a save, unless that would lose what another writer has added since."""
        target = resolved(path)
        if not is_model_file(target):
            yield
            return
        with locked(path):
            loaded = target in self._checksums
            if loaded and not force and self._checksums[target] != saved_checksum(path):
                check_nothing_lost(path, events)
            yield
            if loaded:
                self.note(path)


def _lacking(old: Events, new: Events) -> Events:
    """Two readings of one log may differ in their clocks, kinds of node and direction."""
    try:
        times = new.schema.clock.converted(old.time, old.schema.clock)
    except LinkcastError:
        return old
    unordered = old.schema.symmetric or new.schema.symmetric
    return old[~is_matched(_links(old, times, unordered), _links(new, new.time, unordered))]


def _links(events: Events, times: Ints, unordered: bool) -> Ints:
    ids = hash_texts(canonical_texts(events.vocabulary.labels(slice(None))), 0)
    ends = np.stack([ids[events.src], ids[events.dst]])
    return hash_rows(*(np.sort(ends, axis=0) if unordered else ends), times)
