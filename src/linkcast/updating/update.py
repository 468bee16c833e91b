"""An update of a history: which rows are new, and what became of the others."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Bools
from linkcast.checks import one_of
from linkcast.data import Events, adopt
from linkcast.history.hashing import hash_events
from linkcast.history.history import History

log = logging.getLogger(__name__)


class Update(NamedTuple):
    """What became of the rows of an `update`."""

    added: int
    skipped: int
    late: int
    new_ids: int


def updated(history: History, source: Any, overlap: str = "skip") -> tuple[History, Update]:
    """A history that also has the events of `source`."""
    one_of(["skip", "append"]).check("overlap", overlap)
    events = adopt(source, history.schema, history.vocabulary.copy())
    fresh = events[~_is_held(events, history)] if overlap == "skip" and len(events) else events
    late = int(np.count_nonzero(fresh.time < history.time[-1]))
    new_ids = len(events.vocabulary) - history.node_count
    counts = Update(len(fresh), len(events) - len(fresh), late, new_ids)
    log.info("Added %d events, skipped %d copies; %d came late, %d ids are new.", *counts)
    return history.merged(fresh), counts


def _is_held(events: Events, history: History) -> Bools:
    """Which rows are copies. If the history has a row twice, a third copy is a new event."""
    start, stop = history.count_before([events.time[0], events.time[-1] + 1])
    # Input that lacks the feature columns has zeros there, and is matched without them.
    compared = bool(events.features.any())
    held = np.sort(hash_events(history.events[start:stop], compared))
    rows = hash_events(events, compared)
    copies = np.searchsorted(held, rows, "right") - np.searchsorted(held, rows)
    if not copies.any():
        return copies > 0
    return pd.Series(rows).groupby(rows).cumcount().to_numpy() < copies
