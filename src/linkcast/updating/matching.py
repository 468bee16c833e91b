"""Multiset intersection of rows, by their hashes."""

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Events
from linkcast.history.hashing import hash_events


def hash_links(events: Events) -> Ints:
    """A hash of each row's source, destination and time, which leaves out its features."""
    return hash_events(events, with_features=False)


def is_matched(rows: Ints, others: Ints) -> Bools:
    """Which rows have a copy of their own in `others`. If that has two, a third has none."""
    order, others = np.argsort(rows, kind="stable"), np.sort(others)
    ranked = rows[order]
    earlier_copies = np.arange(len(rows)) - ranked.searchsorted(ranked)
    available = others.searchsorted(ranked, "right") - others.searchsorted(ranked)
    matched = np.empty(len(rows), bool)
    matched[order] = earlier_copies < available
    return matched
