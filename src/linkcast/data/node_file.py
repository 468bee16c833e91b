"""Reading tables of nodes: an id, optionally the time from which the row holds, attributes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data.columns import listed, meaningful_columns
from linkcast.data.features import choose_encoding, encode
from linkcast.data.ids import IdColumn, Labels
from linkcast.data.kinds import is_destination, named_kind
from linkcast.data.names import CALENDAR, TIME, folded, stem
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Feature, Schema
from linkcast.data.tables import Table, Wanted, open_table
from linkcast.data.times import read_times
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError

_SINCE = TIME - CALENDAR | {"from", "valid from", "as of", "created at"}  # But not a birth year.
_KIND = ("kind", "type", "role", "side", "bipartite")


@dataclass(frozen=True)
class ListedNodes:
    """A node table whose ids have no numbers yet."""

    ids: IdColumn
    is_destination: Bools
    since: Ints
    values: Floats
    attributes: tuple[Feature, ...]
    note: str

    def by_role(self) -> list[tuple[IdColumn, Role]]:
        return [(self.ids[~self.is_destination], "src"), (self.ids[self.is_destination], "dst")]

    def numbered(self, vocabulary: Vocabulary) -> NodeTable:
        as_src, as_dst = vocabulary.lookup(self.ids, "src"), vocabulary.lookup(self.ids, "dst")
        node = np.where(self.is_destination, as_dst, as_src)
        table = NodeTable(node, self.since, self.values)[np.lexsort((self.since, node))]
        again = np.flatnonzero((np.diff(table.node) == 0) & (table.since[1:] == table.since[:-1]))
        if len(clash := again[(table.values[again] != table.values[again + 1]).any(axis=1)]):
            raise LinkcastError(
                f"The node table gives {vocabulary.labels(table.node[clash[:1]]).tolist()[0]!r} "
                "two different rows. Keep one, or give each its time in a second column, 'since'."
            )
        return table[np.delete(np.arange(len(table)), again)]


def read_nodes(
    sources: Any, schema: Schema, src: Labels, dst: Labels, fitted: bool = False
) -> ListedNodes:
    """`src` and `dst` are the log's ids as text. A `fitted` schema says what the attributes are."""
    wanted = Wanted(1, schema.columns, usual=schema.layout.for_others())
    tables = [open_table(source, wanted) for source in listed(sources) or [[]]]
    labels, kinds, times, frames = zip(
        *(p for t in tables for p in _parts(t, schema, src, dst)), strict=True
    )
    frame, ids, since = (
        pd.concat(frames),
        IdColumn.of(np.concatenate(labels)),
        np.concatenate(times),
    )
    attributes = (
        schema.attributes if fitted else tuple(choose_encoding(c) for _, c in frame.items())
    )
    by_name = {folded(name): column for name, column in frame.items()}
    columns = [by_name.get(folded(attribute.column)) for attribute in attributes]
    values = encode(attributes, columns, len(frame), any(table.decimal_comma for table in tables))
    dated = ", each row from its time on" if (since != NodeTable.ALWAYS).any() else ""
    note = f"The node table has {len(frame):,} row(s) with {len(attributes):,} attribute(s){dated}."
    return ListedNodes(ids, np.concatenate(kinds), since, values, attributes, note)


def _parts(table: Table, schema: Schema, src: Labels, dst: Labels) -> Iterator[tuple]:
    """For each id column: its ids, which are destinations, their times and their attributes."""
    if not (positions := meaningful_columns(table, fewest=1)):
        raise LinkcastError(f"The node table is empty: {table.origin} has no column of ids.")
    names, keys = table.names, positions[:1]
    if {named_kind(name, schema) for name in names[keys[0] : keys[0] + 2]} == {False, True}:
        keys.append(keys[0] + 1)  # A column for each kind: customer, product.
    rest = list(range(keys[-1] + 1, len(names)))
    like_log = rest and folded(names[rest[0]]) == folded(schema.columns[2]) and table.named
    time = rest.pop(0) if like_log or (rest and stem(names[rest[0]]) in _SINCE) else None
    kind = next((p for p in rest if stem(names[p]) in _KIND and len(table.sample(p)) <= 2), None)
    whole = table.load({*keys, time, kind} - {None})  # type: ignore[arg-type]
    for key in keys:
        ids = table.ids(whole, key)
        frame, ids = whole[ids.codes >= 0], ids[ids.codes >= 0]
        since = np.full(len(frame), NodeTable.ALWAYS)
        if time is not None:
            column = table.column(frame, time)
            times = read_times(column, schema.clock.format, decimal_comma=table.decimal_comma)
            since[times.present] = schema.clock.ticks(times)
        sides = is_destination(
            ids, names[key], None if kind is None else frame[kind], schema, src, dst
        )
        attributes = frame[rest].set_axis([names[position] for position in rest], axis=1)
        yield (
            ids.labels[ids.codes],
            sides,
            since,
            attributes.loc[:, ~attributes.columns.duplicated()],
        )
