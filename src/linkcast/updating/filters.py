"""Detecting a saved filter that would keep new events out, as one with an end date does."""

import logging

from linkcast.data import Events
from linkcast.data.tables import Filter
from linkcast.updating.refusal import refusal

log = logging.getLogger(__name__)

_FIX = "Give a new filter with where= (--where), which replaces the saved one"
_NEAR_DAYS = 28


def check_filter(held: Events, export: Events) -> None:
    """Refuses an update of which the filter keeps nothing, or only what is already past."""
    schema, filtered = export.schema, export.summary.filtered
    if not (schema.where and filtered):
        return
    if not len(export):
        cause = f"The filter {schema.where} leaves out all {filtered:,} row(s) of the update."
        raise refusal(cause, _FIX)
    ends = Filter(schema.where, schema.header).upper_bounds(schema.columns[2])
    if not ends or schema.where != held.schema.where:
        return
    last = max(int(held.time[-1]), int(export.time[-1]))
    near = _NEAR_DAYS * day if (day := schema.clock.day) else (last - int(held.time[0])) // 4
    if min(map(schema.clock.instant, ends)) - last > near:
        return  # Such a bound is there to keep placeholders out.
    cause = f"The saved filter {schema.where} has an end, and leaves out {filtered:,} row(s)"
    if export.time[-1] <= held.time[-1]:
        raise refusal(f"{cause}, so that the update has no later events.", _FIX)
    log.warning(f"{cause}. {_FIX}.")
