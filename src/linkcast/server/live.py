"""A model file that takes events while it answers, and that other processes may change too."""

import time
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from linkcast.arrays import State
from linkcast.errors import LinkcastError
from linkcast.fitting.changes import with_entries
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.saving import load_fit, save_fit
from linkcast.server.answering import Answering
from linkcast.server.intake import Accepted, Posting, Receipt, accepted
from linkcast.storage import Journal, Revision, locked
from linkcast.updating import LoadedFiles

_SAVE_SECONDS, _SAVE_SHARE = 60.0, 0.02
"""The least time between two saves, and the greatest share of the time that saving may take."""
_TIE_SECONDS = 1.25
"""How long events wait for others of the same time. Many logs count whole seconds."""


class Snapshot(NamedTuple):
    """What the service knows at one moment."""

    answering: Answering
    pending: tuple[Accepted, ...] = ()
    """In the journal, and not yet in the answers."""

    @property
    def fitted(self) -> Fitted:
        return self.answering.fitted


class LiveModel:
    """A served model. Any thread may read `snapshot` and call `apply`; one writer does the rest."""

    def __init__(self, path: Path, device: str = "auto") -> None:
        self._journal, self._device = Journal.of(path), device
        self._path = self._journal.model
        self._applying, self._swapping = Lock(), Lock()
        self._revision: Revision | None = None
        self._stamp: Any = None
        self._save_at = time.monotonic() + _SAVE_SECONDS
        self.refresh()

    def refresh(self) -> None:
        """Loads the file if another process has changed it or its journal."""
        if (stamp := self._stamp_now()) != self._stamp:
            answering = Answering.warmed(load_fit(self._path, LoadedFiles(), None, self._device))
            with self._applying, self._swapping:
                self.snapshot, self._stamp, self._revision = Snapshot(answering), stamp, None

    def add(self, postings: list[Posting]) -> list[Receipt | LinkcastError]:
        """Takes or refuses each posting whole. Those taken are on the disk when it returns."""
        with locked(self._path):
            self.refresh()
            before, fresh = self.snapshot, list[Accepted]()
            held = before.fitted.history.events
            results: list[Receipt | LinkcastError] = []
            for posting in postings:
                try:
                    events, receipt = accepted(posting, held, [*before.pending, *fresh])
                except LinkcastError as refusal:
                    results.append(refusal)
                else:
                    fresh += [events] if events.size else []
                    results.append(receipt)
            if fresh:
                self._write([events.entry for events in fresh])
                with self._swapping:
                    answering, pending = self.snapshot
                    self.snapshot = Snapshot(answering, (*pending, *fresh))
        return results

    def apply(self, everything: bool = True) -> None:
        """Swaps in a fit that has the pending events, or else those that are due."""
        with self._applying:
            answering, pending = self.snapshot
            if applied := pending if everything else _due(pending):
                fitted = with_entries(answering.fitted, [events.entry for events in applied])
                answering = Answering.warmed(fitted, like=answering)
                with self._swapping:
                    self.snapshot = Snapshot(answering, self.snapshot.pending[len(applied) :])

    def maintain(self, closing: bool = False) -> None:
        """Follows other writers, and now and then folds the journal into the model file."""
        if not closing:
            self.refresh()
        if (closing or time.monotonic() > self._save_at) and self._journal.path.exists():
            self._save_at = time.monotonic() + _SAVE_SECONDS
            with locked(self._path):
                self.refresh()
                self.apply()
                fitted, started = self.snapshot.fitted, time.monotonic()
                save_fit(fitted, self._path, LoadedFiles(), force=False)
                self._stamp, self._revision = self._stamp_now(), None
            self._save_at += (time.monotonic() - started) / _SAVE_SHARE

    def _write(self, entries: list[State]) -> None:
        # After a failed write the stamp differs, so the next one starts from what is on the disk.
        self._revision = self._journal.append(self._revision or self._journal.read()[0], entries)
        self._stamp = self._stamp_now()

    def _stamp_now(self) -> list[tuple[int, ...] | None]:
        return [_stamp(self._path), _stamp(self._journal.path)]


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _due(pending: tuple[Accepted, ...]) -> tuple[Accepted, ...]:
    """Those before the watermark, which is the newest time, unless that has stood for long.

    Later events are appended to the index. One that shares the time of its last costs a copy of it.
    """
    ends = [int(events.entry["time"][-1]) for events in pending]
    if not ends or time.monotonic() - pending[cut := ends.index(max(ends))].arrived > _TIE_SECONDS:
        return pending
    return pending[:cut]
