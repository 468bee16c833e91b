"""Saving over a model file without losing the events that only it holds."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path

import numpy as np

from linkcast.arrays import Ints, State
from linkcast.data import Events
from linkcast.data.ids import canonical_texts, hash_texts
from linkcast.errors import LinkcastError
from linkcast.files import is_model_file, remove_drafts, resolved
from linkcast.history import joined
from linkcast.history.hashing import hash_rows
from linkcast.storage import (
    Journal,
    Revision,
    locked,
    read_state,
    read_with_journal,
    saved_checksum,
    write_state,
)
from linkcast.updating.entries import from_entries
from linkcast.updating.matching import is_matched

_WAY_OUT = "save under another name, or pass force=True (--force) to replace it."


def check_nothing_lost(path: str | PathLike[str], events: Events) -> None:
    """Refuses if there is a model file at `path` with events that are not among `events`."""
    if not is_model_file(resolved(path)):
        return
    try:
        state, entries, _ = read_with_journal(path)
        stored = Events.from_state(state["events"])
        if entries:
            stored = joined(from_entries(entries, stored), stored)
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
    """An optimistic lock: the revision that each file had when a model last read or wrote it."""

    def __init__(self) -> None:
        self._seen: dict[Path, tuple[Revision, int]] = {}

    def note(self, path: str | PathLike[str], revision: Revision, state: State) -> None:
        self._seen[resolved(path)] = revision, _erasures(state)

    def write(
        self,
        path: str | PathLike[str],
        state: State,
        events: Events,
        force: bool,
        index: State | None = None,
    ) -> None:
        """Saves, unless that would undo what another writer has added or forgotten since."""
        target, journal = resolved(path), Journal.of(path)
        replaces = is_model_file(target)
        with locked(path) if replaces else nullcontext():
            seen = self._seen.get(target)
            if replaces and seen and not force and seen[0] != journal.read()[0]:
                check_nothing_lost(path, events)
                if _erasures(read_state(path)) != seen[1]:
                    raise LinkcastError(
                        f"Events were forgotten in {path} since this model was loaded, and saving "
                        f"would bring them back. Load it again, {_WAY_OUT}"
                    )
            write_state(path, state, index)
            try:  # Both hold ids, which this model may have forgotten.
                journal.discard()
                if replaces:
                    remove_drafts(target)
            except OSError as error:
                raise LinkcastError(
                    f"{path} is saved, but {error.filename}, an old copy of some of its events, "
                    f"can't be removed: {error.strerror}. Delete it."
                ) from error
            if seen:
                self.note(path, Revision(saved_checksum(path)), state)


def _erasures(state: State) -> int:
    return int(state.get("erasures", 0))


def _lacking(old: Events, new: Events) -> Events:
    """The events of `old` that `new` lacks, though their clocks, kinds or direction may differ."""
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
