"""Record linkage between an export and the history: rows that are held, but were rewritten.

Late rows and other sources' rows match nothing either, and must pass. So each way of rewriting is
a hypothesis, accepted only if undoing it matches far more rows than chance would.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from linkcast.arrays import Bools, Ints
from linkcast.data import Events
from linkcast.history.hashing import hash_rows
from linkcast.updating.matching import hash_links, is_matched
from linkcast.updating.refusal import refusal
from linkcast.updating.rewrites import Rewrite, rewrites

_MOST_ROWS, _CONTROL_ROWS = 20_000, 1000
_LAST_LINKS = 3
_SIGNIFICANCE, _EFFECT = 1e-3, 0.15
_COVERAGE, _FEWEST_BASKETS = 0.8, 3


class _Side(NamedTuple):
    """One side of the comparison, and which of its rows have no exact copy on the other."""

    events: Events
    unmatched: Bools


def check_overlap(history: Events, whole: Events, known: int, corrections: bool) -> None:
    """Refuses an export, `whole`, that repeats held rows in another spelling.

    Nodes from `known` on are new. With `corrections`, a minority of rows may differ.
    """
    reach = history.schema.clock.day or int(history.time[-1] - history.time[0]) // 20
    export = whole.between(history.time[0] - reach - 1, history.time[-1] + reach)
    if not len(export) or not _may_overlap(history, export):
        return
    export = export.between(export.time[-_MOST_ROWS:][0] - 1, export.time[-1])
    start, stop = history.time.searchsorted([export.time[0] - reach, export.time[-1] + reach + 1])
    held = history[max(start - _CONTROL_ROWS, 0) : stop]
    old_keys, new_keys = hash_links(held), hash_links(export)
    old = _Side(held, ~is_matched(old_keys, new_keys))
    new = _Side(export, ~is_matched(new_keys, old_keys))
    if not (old.unmatched.any() and new.unmatched.any()):
        return
    copies = np.count_nonzero(~new.unmatched)
    for rewrite in rewrites(held[old.unmatched], export[new.unmatched], whole, known):
        rows, originals = _explained(rewrite, old, new, known)
        if len(rows) > (copies if corrections else 0):
            raise refusal(
                f"{len(rows):,} row(s) of the update look like events that the model holds, "
                f"{rewrite.cause}: it has {rows.examples(1)} where the model has "
                f"{originals.examples(1)}. They would count twice.",
                "Export them as before"
                + ("" if corrections else ", apply a few corrections with overlap='replace'"),
            )


def _may_overlap(history: Events, export: Events) -> bool:
    """A quick test that spares live updates the full check.

    Copies that were shifted past the history's end would include its last links.
    """
    if export.time[0] <= history.time[-1]:
        return True
    same_src = export.src[:, None] == history.src[-_LAST_LINKS:]
    return bool((same_src & (export.dst[:, None] == history.dst[-_LAST_LINKS:])).any())


def _explained(rewrite: Rewrite, old: _Side, new: _Side, known: int) -> tuple[Events, Events]:
    """The export's rows that `rewrite` explains beyond chance, and their originals."""
    held, export = old.events, new.events
    old_times, new_times = rewrite.held_times(held), rewrite.export_times(export)
    start, stop = max(old_times.min(), new_times.min()), min(old_times.max(), new_times.max())
    shared = (start <= old_times) & (old_times <= stop)
    # A shifted row may land on another row of its pair, so an exact match proves nothing then.
    sought = np.flatnonzero(shared & (old.unmatched | bool(rewrite.shift)))
    suspect = new.unmatched & (start <= new_times) & (new_times <= stop)
    for end in rewrite.renamed:
        suspect &= getattr(export, end) >= known
    rows = np.flatnonzero(suspect)
    old_keys, new_keys = _keys(held, old_times, rewrite), _keys(export, new_times, rewrite)[rows]
    found = rows[matched := is_matched(new_keys, old_keys[sought])]
    none = export[:0], held[:0]
    if not len(found) or (rewrite.shift and new_times[found[0]] == new_times[found[-1]]):
        return none  # One snapshot may well equal the one before.
    # Any new customer's late row matches some purchase of that item on that day. But then the
    # export lacks that day's other events. And one basket may arrive in two parts.
    if rewrite.renamed and (
        len(sought) - len(found) > (1 - _COVERAGE) * shared.sum()
        or len(np.unique(old_keys[shared])) < _FEWEST_BASKETS
    ):
        return none
    chance = _chance(held, old_times, rewrite)
    trials = min(len(rows), len(sought)) if rewrite.renamed else len(rows)
    # Rows are not independent trials, so the effect must be large as well as significant: a half
    # of the rows where chance gives a hundredth, and 98% where it gives 90%.
    if len(found) < trials * chance**_EFFECT:
        return none
    if bdtrc(len(found) - 1, trials, chance) * rewrite.tries > _SIGNIFICANCE:
        return none
    return export[found], held[sought[old_keys[sought] == new_keys[matched][0]]]


def _chance(held: Events, times: Ints, rewrite: Rewrite) -> float:
    """The share of held rows that match other held rows one step away: the autocorrelation."""
    steps = np.diff(np.unique(times))
    lag = abs(rewrite.shift) or (int(np.sort(steps)[len(steps) // 2]) if len(steps) else 0)
    inside = times + lag <= times.max()
    if not lag or not inside.any():
        return 0.5
    hits = is_matched(_keys(held, times + lag, rewrite)[inside], _keys(held, times, rewrite))
    return (int(hits.sum()) + 0.5) / (len(hits) + 1)


def _keys(events: Events, times: Ints, rewrite: Rewrite) -> Ints:
    kept = [getattr(events, end) for end in ("src", "dst") if end not in rewrite.renamed]
    return hash_rows(times, *kept)
