"""Erasing ids or spans of time from a log, without leaving a trace of them."""

import json
import logging
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import Events, NodeTable, Summary
from linkcast.data.ids import canonical_texts
from linkcast.data.nodes import FROM_TABLE
from linkcast.data.schema import Feature

log = logging.getLogger(__name__)

_EARLIEST, _LATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


@dataclass(frozen=True)
class Erasure:
    """What to erase from `events`: `nodes` with their events, and all outside `[first, last]`."""

    events: Events
    nodes: Ints
    first: int = _EARLIEST
    last: int = _LATEST

    def remainder(self) -> Events:
        """The log that is left, over a vocabulary of its own; or the same log, if nothing goes."""
        old, erased = self.events, np.zeros(len(self.events.vocabulary), bool)
        erased[self.nodes] = True
        within = (self.first <= old.time) & (old.time <= self.last)
        left = old[within & ~erased[old.src] & ~erased[old.dst]]
        listed = old.nodes[~erased[old.nodes.node] & (old.nodes.since <= self.last)]
        listed = _as_introduced_by(left, listed)
        if len(left) == len(old) and len(listed) == len(old.nodes) and not len(self.nodes):
            return old
        left = replace(left, nodes=listed, summary=_summary(old, left))
        if self.is_named_in(old.schema.where, old.schema.layout.query):
            log.warning(
                "The model's saved filter or query names an id that was forgotten. Replace the "
                "filter with update's where= (--where), or fit again with another query."
            )
        # A category that has merely aged out of the history may well come back.
        return (_without_lost_categories(old, left) if len(self.nodes) else left).compact()

    def is_named_in(self, *values: Any) -> bool:
        """Whether these JSON values hold an erased id, as a whole word."""
        text = json.dumps(values, ensure_ascii=False, default=str)
        ids = canonical_texts(self.events.vocabulary.labels(self.nodes))
        spellings = (json.dumps(one, ensure_ascii=False)[1:-1] for one in ids)
        return any(
            re.search(rf"(?:(?<!\w)|(?<=\\[nrt])){re.escape(one)}(?!\w)", text)
            for one in spellings
            if one in text
        )


def _as_introduced_by(events: Events, table: NodeTable) -> NodeTable:
    """The node table, with what the log said of a node dated to its first remaining event.

    If no event of the node remains, those rows go.
    """
    if not (logged := table.from_log).any():
        return table
    first = np.full(len(events.vocabulary), _LATEST)
    for nodes in (events.src, events.dst):
        np.minimum.at(first, nodes, events.time)
    logged &= (table.origins != FROM_TABLE).all(axis=1)
    since = np.where(logged, np.maximum(table.since, first[table.node]), table.since)
    return replace(table, since=since)[since < _LATEST].resolved()


def _summary(old: Events, left: Events) -> Summary:
    """A summary with no trace of erased events. The old one may hold their ids and orders."""
    ends = [events.between(old.time[-1] - 1, old.time[-1]) for events in (old, left)]
    references = old.summary.references if len(ends[0]) == len(ends[1]) else ()
    told = f"The model kept {len(left):,} events when others were last removed from its history."
    return Summary((told,), references=tuple(x for x in references if x.time == old.time[-1]))


def _without_lost_categories(old: Events, left: Events) -> Events:
    """The log without the categories that only erased rows had, such as a name or a street."""
    schema, table = left.schema, left.nodes
    features, of_events = _still_used(schema.features, old.features, left.features)
    attributes, of_nodes = _still_used(schema.attributes, old.nodes.values, table.values)
    origins = np.delete(table.origins, np.flatnonzero(~of_nodes), axis=1)
    return replace(
        left,
        features=np.ascontiguousarray(left.features[:, of_events]),
        nodes=replace(
            table, values=np.ascontiguousarray(table.values[:, of_nodes]), origins=origins
        ),
        schema=replace(schema, features=features, attributes=attributes),
    )


def _still_used(
    encodings: tuple[Feature, ...], before: Floats, after: Floats
) -> tuple[tuple[Feature, ...], Bools]:
    """The encodings without the categories that lost their last row, and which columns stay."""
    lost = np.asarray(before.any(axis=0) & ~after.any(axis=0))
    stays = np.ones(len(lost), bool)
    kept, start = [], 0
    for encoding in encodings:
        own = slice(start, start := start + len(encoding.names))
        if encoding.categories is not None:
            stays[own] = ~lost[own]
            used = np.array(encoding.categories, object)[stays[own]]
            encoding = replace(encoding, categories=tuple(used))
        kept.append(encoding)
    return tuple(kept), stays
