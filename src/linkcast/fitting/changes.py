"""The changes to a fit's history: adding events, and forgetting some."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from linkcast.arrays import Ints, State
from linkcast.data import Clock, Role, read_with_schema
from linkcast.data.dates import has_time_of_day
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.fitting.horizon import Ticks
from linkcast.fitting.lookup import named_nodes
from linkcast.fitting.refitting import erased
from linkcast.history import History
from linkcast.updating import Erasure, Export, Overlap, updated
from linkcast.updating.entries import from_entries

_NO_NODES = np.zeros(0, np.int32)


def with_update(
    fitted: Fitted, source: Any, overlap: Overlap, nodes: Any, force: bool, keep: Any
) -> Fitted:
    """The fit with a log's events added. The arguments are `Forecaster.update`'s."""
    held = fitted.history
    export = source if isinstance(source, Export) else Export.read(held, source, nodes=nodes)
    history, counts = updated(held, recent_part(held, export, keep), overlap, None, force)
    lineage = fitted.lineage.after_update(int(held.time[-1]), int(history.time[-1]))
    fitted = replace(fitted, history=history, lineage=lineage)
    if keep is not None:
        fitted = erased(fitted, Erasure(history.events, _NO_NODES, first_kept(history, keep)))
        counts.expired = len(history) - len(fitted.history)
    return replace(fitted, last_update=counts)


def with_entries(fitted: Fitted, entries: list[State]) -> Fitted:
    """The fit with a journal's events added. They were checked before they were written."""
    if not entries:
        return fitted
    export = Export(from_entries(entries, fitted.history.events))
    return replace(fitted, history=updated(fitted.history, export, "append", force=True)[0])


def without(
    fitted: Fitted, sources: Any, destinations: Any, before: Any, after: Any, missing_ok: bool
) -> Fitted:
    """The fit with ids or a span of time erased. The arguments are `Forecaster.forget`'s."""
    history, clock = fitted.history, fitted.history.schema.clock
    if all(given is None for given in (sources, destinations, before, after)):
        raise LinkcastError("There is nothing to forget. Give sources, destinations or a time.")
    asked = np.append(_nodes(history, sources, "src"), _nodes(history, destinations, "dst"))
    if len(asked) and asked.max() < 0 and not missing_ok:
        raise LinkcastError(
            "The model holds none of those ids, so nothing was forgotten. Check their spelling, "
            "and whether they are sources or destinations. missing_ok (--missing-ok) allows it."
        )
    erasure = Erasure(history.events, asked[asked >= 0])
    if before is not None:
        erasure = replace(erasure, first=_opening(clock, before))
    if after is not None:
        erasure = replace(erasure, last=clock.instant(after))
    return erased(fitted, erasure)


def first_kept(history: History, keep: Any) -> Ticks:
    """The earliest time within the history's last `keep`."""
    clock = history.schema.clock
    return Ticks(clock.after(int(history.time[-1]), clock.duration(keep), -1) + 1)


def recent_part(history: History, export: Export, keep: Any) -> Export:
    """The export without the rows that `keep` has dropped already, and it would bring back."""
    events = export.events
    if keep is None or (recent := events.time >= first_kept(history, keep)).all():
        return export
    return Export(read_with_schema(events[recent], events.schema, history.vocabulary.copy()))


def _opening(clock: Clock, time: Any) -> int:
    """The first tick of `time`. A date stands for its whole day, whose last tick is `instant`."""
    if isinstance(time, Ticks):
        return time
    tick = clock.instant(time)
    is_date = clock.day and clock.all_midnights(np.array([tick + 1]))
    return int(clock.utc(clock.dates(tick))) if is_date and not has_time_of_day(str(time)) else tick


def _nodes(history: History, ids: Any, role: Role) -> Ints:
    if isinstance(ids, str) and not os.path.isfile(ids):  # noqa: PTH113
        ids = [ids]
    return _NO_NODES if ids is None else named_nodes(history, ids, role).nodes
