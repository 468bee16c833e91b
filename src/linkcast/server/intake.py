"""Posted records as events: read by the model's rules, checked, and without copies."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from linkcast.data import Events, adopt
from linkcast.errors import LinkcastError
from linkcast.history import History
from linkcast.updating.copies import is_held
from linkcast.updating.doubts import doubt
from linkcast.updating.ids import check_ids
from linkcast.updating.times import check_times


class Posting(NamedTuple):
    records: list[dict[str, Any]]
    force: bool


@dataclass(frozen=True)
class Receipt:
    """What became of a request's events."""

    added: int
    skipped: int
    filtered: int
    warnings: tuple[str, ...]


def accepted(posting: Posting, history: History, pending: list[Events]) -> tuple[Events, Receipt]:
    """The events that neither the history nor `pending` holds, so a retry adds nothing."""
    held, table = history.events, pd.DataFrame(posting.records, dtype=object)
    events = fresh = adopt(table, held.schema, held.vocabulary.copy())
    if events.summary.skipped:
        raise LinkcastError(f"{events.summary.skipped:,} event(s) have a blank id or time.")
    if len(events):
        if not posting.force:
            _check_not_in_future(held, events)
            check_times(held, events)
            check_ids(held.vocabulary, events)
        fresh = events[~is_held(events, held, *pending)]
    summary = events.summary
    return fresh, Receipt(len(fresh), len(events) - len(fresh), summary.filtered, summary.warnings)


def _check_not_in_future(held: Events, events: Events) -> None:
    """One such event would move every later answer's window. A simulation's dates may be any."""
    clock = held.schema.clock
    tomorrow = int(time.time()) * clock.scale + (clock.day or 0)
    if clock.day and held.time[-1] <= tomorrow < events.time[-1]:
        early = events[events.time > tomorrow].examples()
        raise doubt(f"Some events are in the future: {early}.", "Correct their times")
