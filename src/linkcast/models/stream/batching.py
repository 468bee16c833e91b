"""Choosing the training events, and dividing them into microbatches of one size."""

import numpy as np

from linkcast.arrays import Ints
from linkcast.distributed import world
from linkcast.history import History

_SLACK = 1.04
"""Shared times give some blocks a few events more than a microbatch. That needn't split them."""


def distinct_events(history: History, rows: range) -> Ints:
    """The rows that differ from the one before in an end or in time.

    Thirty lines of one mail are one example. Counted as thirty, they would be learned by heart.
    """
    return _run_starts(rows, history.src, history.dst, history.time)


def count_baskets(history: History, limit: int) -> int:
    """Among the first `limit` events. A basket is a source's events at one time."""
    return len(_run_starts(range(limit), history.src, history.time))


def _run_starts(rows: range, *columns: Ints) -> Ints:
    changes = [np.diff(column[rows.start : rows.stop]) != 0 for column in columns]
    return rows.start + np.flatnonzero(np.append(True, np.logical_or.reduce(changes)))


def sample(rows: Ints, most: int, random: np.random.Generator) -> Ints:
    """Up to `most` of the rows, in order."""
    if len(rows) <= most:
        return rows
    return np.sort(random.choice(rows, most, replace=False, shuffle=False))


def make_microbatches(
    rows: Ints, seen: Ints, batch: int, mix: int, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each microbatch's block, and its events `[microbatches, _]`, shuffled and padded with -1.

    A microbatch is events that see the same blocks; `seen` says how many each row sees, and
    ascends. `mix` of them make a step of about `batch` events. Processes share each one.
    """
    rows = rows[np.argsort(seen + random.random(len(rows)))]
    blocks, first, count = np.unique(seen, return_index=True, return_counts=True)
    shares = np.ceil(count / (np.ceil(batch / mix) * _SLACK)).astype(int)
    slot, share = np.divmod(np.arange(len(rows)) - first.repeat(count), shares.repeat(count))
    rank, ranks = world()
    microbatches = np.full((_round_up(shares.sum(), mix), _round_up(slot.max() + 1, ranks)), -1)
    microbatches[(shares.cumsum() - shares).repeat(count) + share, slot] = rows
    blocks = np.pad(blocks.repeat(shares), (0, len(microbatches) - shares.sum()), "edge")
    return blocks, microbatches[:, rank::ranks]


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
