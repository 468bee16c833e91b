"""Telling apart two exports that meet within one time, such as a day, by their order numbers."""

from linkcast.data import Events
from linkcast.data.schema import References


def continues_with_other_orders(history: Events, export: Events) -> bool:
    """Whether `export` starts at the history's last time, with none of the orders held there."""
    last = int(history.time[-1])
    old, new = _at(history, last), _at(export, last)
    if export.time[0] != last or not (old and new and old.column == new.column):
        return False
    return set(old.hashes).isdisjoint(new.hashes)


def last_references(history: Events, export: Events, added: Events) -> tuple[References, ...]:
    """The order numbers at the last time once `added` is merged, if all its rows have one."""
    if not len(added) or added.time[-1] < history.time[-1]:
        return history.summary.references
    last = int(added.time[-1])
    old, new = _at(history, last), _at(export, last)
    if new and last > history.time[-1]:
        return (new,)
    if old and new and old.column == new.column:
        return (new._replace(hashes=tuple(sorted({*old.hashes, *new.hashes}))),)
    return ()


def _at(events: Events, time: int) -> References | None:
    return next((found for found in events.summary.references if found.time == time), None)
