"""A model file that takes events while it answers, and that other processes may change too."""

import time
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from linkcast.arrays import State
from linkcast.data.ids import canonical_text
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.saving import load_fit, save_fit
from linkcast.fitting.upkeep import with_entries
from linkcast.server.answering import Answering, Asked
from linkcast.server.intake import Accepted, Posting, Receipt, accepted
from linkcast.storage import Journal, Revision, locked
from linkcast.updating import LoadedFiles

_SAVE_SECONDS, _SAVE_SHARE = 60.0, 0.02


class Snapshot(NamedTuple):
    answering: Answering
    pending: tuple[Accepted, ...] = ()
    """In the journal, and not yet in the answers."""

    @property
    def fitted(self) -> Fitted:
        return self.answering.fitted


class LiveModel:
    """Any thread may read `snapshot` and call `apply`. The other methods are for one writer."""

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
            answering = _ready(load_fit(self._path, LoadedFiles(), None, self._device))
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

    def apply(self) -> None:
        """Swaps in a fit that has the pending events, and has learned from them."""
        with self._applying:
            answering, applied = self.snapshot
            if applied:
                answering = _ready(with_entries(answering.fitted, [x.entry for x in applied]))
                with self._swapping:
                    self.snapshot = Snapshot(answering, self.snapshot.pending[len(applied) :])

    def tend(self, closing: bool = False) -> None:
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


def _ready(fitted: Fitted) -> Answering:
    """With the learning done, and the tables made, that its first question would wait for."""
    answering, history = Answering(fitted.advanced()), fitted.history
    answering.forecasts([Asked(canonical_text(history.vocabulary.labels(history.src[-1:])[0]))])
    return answering
