"""An update of a history: read by its rules, checked against it, and merged."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from linkcast.arrays import Ints
from linkcast.checks import one_of
from linkcast.data import Events, read_with_schema
from linkcast.errors import LinkcastError
from linkcast.history import History
from linkcast.updating.deduplication import differences, new_rows
from linkcast.updating.filters import check_filter
from linkcast.updating.ids import check_ids
from linkcast.updating.orders import last_references
from linkcast.updating.overlap import check_overlap
from linkcast.updating.times import check_times, name_gap

log = logging.getLogger(__name__)

Overlap = Literal["skip", "append", "replace"]


class _Counts(NamedTuple):
    added: int
    skipped: int
    late: int
    new_ids: int


class Update(_Counts):
    """What became of the rows of an `update`. It unpacks as `added, skipped, late, new_ids`."""

    removed: int = 0
    """The held events that `overlap="replace"` deleted, or replaced by their corrections."""
    expired: int = 0
    """The events that `keep` then dropped."""


@dataclass(frozen=True)
class Export:
    """The log of an update, once it is read with the history's schema and vocabulary."""

    events: Events

    @classmethod
    def read(cls, history: History, source: Any, **rules: Any) -> "Export":
        """Reads `source`. `rules` are keywords of `read_events`, of which only a filter is kept."""
        if source is None and rules.get("nodes") is None:
            raise LinkcastError("There is nothing to add. Give events, or nodes= (--nodes).")
        if isinstance(source, Events) and source.schema.where:
            rules = {"where": source.schema.where} | rules
        events = read_with_schema(source, history.schema, history.vocabulary.copy(), **rules)
        return cls(replace(events, schema=replace(history.schema, where=events.schema.where)))


def updated(
    history: History, source: Any, overlap: Overlap = "skip", nodes: Any = None, force: bool = False
) -> tuple[History, Update]:
    """The history that `Forecaster.update` swaps in, and its counts."""
    one_of(list(get_args(Overlap))).check("overlap", overlap)
    one_of([True, False]).check("force", force)
    if not isinstance(source, Export):
        source = Export.read(history, source, nodes=nodes)
    held, export = history.events, source.events
    if not force:
        _check(held, export, overlap)
    fresh = export
    removed: Ints = np.zeros(0, np.int64)
    if len(export) and overlap == "replace":
        fresh, removed = differences(held, export, force)
    elif len(export) and overlap == "skip":
        fresh = new_rows(held, export)
    if not force:
        name_gap(held, fresh)
    late = int(np.count_nonzero(fresh.time < history.time[-1]))
    new_ids = len(export.vocabulary) - history.node_count
    counts = Update(len(fresh), len(export) - len(fresh), late, new_ids)
    counts.removed = len(removed)
    log.info("Added %d events, skipped %d copies; %d came late, %d ids are new.", *counts)
    if (where := export.schema.where) != history.schema.where:
        log.warning(f"From now on, the model's filter is {where or 'none'}.")
    summary = replace(held.summary, references=last_references(held, export, fresh))
    return history.merged(replace(fresh, summary=summary), removed), counts


def _check(held: Events, export: Events, overlap: Overlap) -> None:
    check_filter(held, export)
    if len(export):
        check_times(held, export)
        check_ids(held.vocabulary, export)
        if overlap != "append":
            check_overlap(held, export, len(held.vocabulary), corrections=overlap == "replace")
