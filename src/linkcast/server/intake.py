"""Posted records as events: read by the model's rules, checked, and without copies."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from linkcast.arrays import Ints, State
from linkcast.data import Events
from linkcast.data.records import read_records
from linkcast.errors import LinkcastError
from linkcast.history.hashing import hash_events
from linkcast.updating.deduplication import has_features
from linkcast.updating.entries import as_entry
from linkcast.updating.ids import check_ids
from linkcast.updating.matching import is_matched
from linkcast.updating.refusal import refusal
from linkcast.updating.times import check_times


class Posting(NamedTuple):
    """One request to add events."""

    records: list[dict[str, Any]]
    force: bool


@dataclass(frozen=True)
class Receipt:
    """What became of a request's events."""

    added: int
    skipped: int
    filtered: int
    warnings: tuple[str, ...]


class Accepted(NamedTuple):
    """The new events of one posting."""

    entry: State
    """As the journal holds them."""
    hashes: Ints
    """`[2, events]`: without their features, and with them."""
    arrived: float
    """By `time.monotonic`."""

    @property
    def size(self) -> int:
        return self.hashes.shape[1]


def accepted(posting: Posting, held: Events, pending: list[Accepted]) -> tuple[Accepted, Receipt]:
    """The events that are neither `held` nor `pending`, so that a retry adds nothing."""
    events = fresh = read_records(posting.records, held.schema, held.vocabulary.copy())
    if events.summary.skipped:
        raise LinkcastError(f"{events.summary.skipped:,} event(s) have a blank id or time.")
    hashes = np.stack([hash_events(events, with_features) for with_features in (False, True)])
    if len(events):
        if not posting.force:
            _check_not_in_future(held, events)
            check_times(held, events)
            check_ids(held.vocabulary, events)
        span, kind = held.between(events.time[0] - 1, events.time[-1]), int(has_features(events))
        known = [hash_events(span, bool(kind)), *(earlier.hashes[kind] for earlier in pending)]
        is_new = ~is_matched(hashes[kind], np.concatenate(known))
        fresh, hashes = events[is_new], hashes[:, is_new]
    summary = events.summary
    receipt = Receipt(len(fresh), len(events) - len(fresh), summary.filtered, summary.warnings)
    return Accepted(as_entry(fresh), hashes, time.monotonic()), receipt


def _check_not_in_future(held: Events, events: Events) -> None:
    """One such event would move every later answer's window. A simulation's dates may be any."""
    clock = held.schema.clock
    tomorrow = int(time.time()) * clock.scale + (clock.day or 0)
    if clock.day and held.time[-1] <= tomorrow < events.time[-1]:
        early = events[events.time > tomorrow].examples()
        raise refusal(f"Some events are in the future: {early}.", "Correct their times")
