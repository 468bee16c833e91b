"""Deduplication: which rows of an export are new, and which held events it lacks."""

import logging

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Events
from linkcast.history.hashing import hash_events
from linkcast.updating.matching import hash_links, is_matched
from linkcast.updating.orders import continues_with_other_orders
from linkcast.updating.refusal import refusal
from linkcast.updating.rewrites import resolution

log = logging.getLogger(__name__)

_COVERAGE, _FEWEST = 0.8, 5
_FEWEST_TO_TELL_RESOLUTION = 10


def new_rows(history: Events, export: Events) -> Events:
    """The export's rows that the history lacks, for `overlap="skip"`.

    Corrections and deletions get a warning, and are not applied.
    """
    held = history.between(export.time[0] - 1, export.time[-1])
    is_copy, is_repeated = _copies(held, export)
    renumbered = len(held) >= _FEWEST and is_repeated.all()
    if continues_with_other_orders(history, export) and not renumbered:
        return export
    rest, missing = export[~is_copy], held[~is_repeated]
    if not len(missing):
        return rest
    is_corrected = is_matched(hash_links(rest), hash_links(missing))
    # The first time may be cut in two by exports that only touch, so it shows nothing.
    inner = held.time > export.time[0]
    gone = ~is_matched(hash_links(held), hash_links(export))
    judged = gone[inner] if inner.any() else gone
    if len(judged) < _FEWEST or judged.mean() > 1 - _COVERAGE:
        return rest  # It isn't a full export of that span: late rows, or another source's.
    changes = {"changes the features of": is_corrected.sum(), "lacks": gone[inner].sum()}
    if told := " and ".join(f"{change} {count:,}" for change, count in changes.items() if count):
        log.warning(
            f"The update {told} of the events held in its span. The model keeps them as they "
            "were; overlap='replace' (--overlap replace) applies corrections and deletions."
        )
    return rest[~is_corrected]


def differences(history: Events, export: Events, force: bool) -> tuple[Events, Ints]:
    """For `overlap="replace"`: the export's new rows, and the positions of the events to delete.

    Those are the history's events in the export's span that the export lacks.
    """
    first, last = export.time[[0, -1]]
    if len(export) >= _FEWEST_TO_TELL_RESOLUTION:  # A date stands for its whole day.
        unit = resolution(export)
        if unit > resolution(history.between(first - 1, last + unit)[-1000:] or export):
            last += unit - 1
    start, stop = history.time.searchsorted([first, last + 1])
    held = history[start:stop]
    is_copy, is_repeated = _copies(held, export)
    if not force:
        _check_complete(held, export)
    return export[~is_copy], start + np.flatnonzero(~is_repeated)


def has_features(export: Events) -> bool:
    """Whether an export has its features. One without has zeros, and is matched without them."""
    return bool(export.schema.target or export.features.any())


def _copies(held: Events, export: Events) -> tuple[Bools, Bools]:
    """Which rows of the export are held, and which held events are in it."""
    compared = has_features(export)
    old, new = hash_events(held, compared), hash_events(export, compared)
    return is_matched(new, old), is_matched(old, new)


def _check_complete(held: Events, export: Events) -> None:
    """Refuses an export that is only part of its span, since the rest would be deleted."""
    gone = held[~is_matched(hash_links(held), hash_links(export))]
    if len(gone) < _FEWEST:
        return
    show = held.schema.clock.format_instant
    within = len(export.until(held.time[-1]))
    # One late row stretches an export's span over weeks that it says nothing about.
    early = export.time[: len(export) // 10 + 3]
    between = held.time.searchsorted(early[1:]) - held.time.searchsorted(early[:-1], "right")
    if 2 * within < len(held) or between.max(initial=0) > max(4 * _FEWEST, len(held) // 20):
        raise refusal(
            f"The update runs from {show(export.time[0])} to {show(export.time[-1])}, but lacks "
            f"{len(gone):,} of the {len(held):,} events held in that span, such as "
            f"{gone.examples(2)}. overlap='replace' would delete them.",
            "Give a whole export of the span, add late rows with overlap='skip'",
        )
