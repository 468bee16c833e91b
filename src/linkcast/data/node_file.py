"""Reading tables of nodes: an id, optionally the time from which the row holds, attributes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools
from linkcast.data.attributes import Part
from linkcast.data.ends import meaningful_columns
from linkcast.data.events import Events
from linkcast.data.ids import IdColumn
from linkcast.data.names import ACTOR, INSTANT, ITEM, NODE, mentions, stem
from linkcast.data.nodes import FROM_TABLE, NodeTable
from linkcast.data.schema import Schema
from linkcast.data.tables import Table, Wanted, listed, open_table
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

_SINCE = INSTANT | {"from", "valid from", "as of", "created at"}  # But not a birth year.
_KIND = ("kind", "type", "role", "side", "bipartite")


def table_parts(sources: Any, events: Events) -> Iterator[Part]:
    """The attributes in these node tables. New ids extend the events' vocabulary."""
    wanted = Wanted(1, (schema := events.schema).columns, usual=schema.layout.hint)
    for table in (open_table(source, wanted) for source in listed(sources)):
        yield from (
            Part(frame, FROM_TABLE, table.decimal_comma) for frame in _frames(table, events)
        )


def _frames(table: Table, events: Events) -> Iterator[pd.DataFrame]:
    """For each id column and kind, the attributes under an index of node and tick."""
    if not (keys := meaningful_columns(table, fewest=1)[:1]):
        raise LinkcastError(f"The node table is empty: {table.origin} has no column of ids.")
    names, schema, own_time = table.names, events.schema, events.schema.columns[2]
    if {_named_kind(name, schema) for name in names[keys[0] : keys[0] + 2]} == {False, True}:
        keys.append(keys[0] + 1)  # A column for each kind: customer, product.
    rest = [p for p in range(keys[-1] + 1, len(names)) if names.index(names[p]) == p]
    time = [p for p in rest[:1] if table.named and stem(names[p]) in {*_SINCE, stem(own_time)}]
    kind = [p for p in rest if stem(names[p]) in _KIND and len(table.sample(p)) <= 2][:1]
    whole, rest = table.load(keys + time + kind), rest[len(time) :]
    groups = list(whole.groupby(kind[0], dropna=False)) if kind and len(whole) else [("", whole)]
    for key, (name, frame) in product(keys, groups):
        ids = table.ids(frame, key)
        frame, ids = frame[ids.codes >= 0], ids[ids.codes >= 0]
        since, node = np.full(len(frame), NodeTable.ALWAYS), np.zeros(len(frame), np.int32)
        for column in (table.column(frame, position) for position in time):
            times = read_times(column, schema.clock.format, comma=table.decimal_comma)
            since[times.present] = schema.clock.ticks(times)
        is_dst = _destinations(ids, [names[key], str(name)], events)
        node[is_dst] = events.vocabulary.extend(ids[is_dst], "dst")
        node[~is_dst] = events.vocabulary.extend(ids[~is_dst], "src")
        yield frame[rest].set_axis([names[p] for p in rest], axis=1).set_index([node, since])


def _destinations(ids: IdColumn, names: list[str], events: Events) -> Bools:
    """Which rows are of the destinations' kind, going by these names or else by the log's ids."""
    schema, vocabulary = events.schema, events.vocabulary
    said = [kind for name in names if (kind := _named_kind(name, schema)) is not None]
    is_src, is_dst = vocabulary.lookup(ids, "src") >= 0, vocabulary.lookup(ids, "dst") >= 0
    if said or not schema.bipartite or is_src.any() != is_dst.any():
        return np.full(len(is_dst), said[0] if said else schema.bipartite and is_dst.any())
    if len(unclear := ids.texts[ids.codes[is_src == is_dst]]):
        raise LinkcastError(
            f"The log has two kinds of node, and the node table doesn't say which {unclear[0]!r} "
            f"is. Name its id column {' or '.join(map(repr, schema.columns[:2]))}, or put those "
            "names in a column 'kind'. Give bipartite=False if there is one kind."
        )
    return is_dst


def _named_kind(name: str, schema: Schema) -> bool | None:
    """Whether a name stands for the destinations of a log of two kinds. None if it doesn't say."""

    def means(column: str, role: str) -> bool:
        alike = any(mentions(name, kind) and mentions(column, kind) for kind in (ACTOR, ITEM))
        return alike or stem(name).removesuffix("s") in (stem(column).removesuffix("s"), role)

    src, dst = map(means, schema.columns, ("src", "dst"))
    vague = name.isdigit() or stem(name) in NODE or src == dst
    return dst if schema.bipartite and not vague else None
