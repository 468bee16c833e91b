"""Reading a table of nodes: an id, optionally the time from which the row holds, attributes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data.columns import meaningful_columns
from linkcast.data.features import choose_encoding, encode
from linkcast.data.ids import IdColumn
from linkcast.data.names import ACTOR, CALENDAR, ITEM, NODE, TIME, folded, mentions, stem, words
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Feature, Schema
from linkcast.data.tables import Table, open_table
from linkcast.data.times import read_times
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError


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


def read_nodes(source: Any, schema: Schema, src: IdColumn, dst: IdColumn) -> ListedNodes:
    """`src` and `dst` are the log's ids, which tell a bipartite log's two kinds apart."""
    table = open_table(source, 1, schema.columns)
    positions = meaningful_columns(table, fewest=1)
    if not positions:
        raise LinkcastError(f"The node table is empty: {table.origin} has no column of ids.")
    key, rest = positions[0], list(range(positions[0] + 1, len(table.names)))
    time = rest.pop(0) if rest and _names_time(table.names[rest[0]], schema) else None
    frame = table.load({key} if time is None else {key, time})
    ids = table.ids(frame, key)
    frame, ids = frame[ids.codes >= 0], ids[ids.codes >= 0]
    columns = [table.column(frame, position) for position in rest]
    attributes = tuple(map(choose_encoding, columns))
    dated = "" if time is None else f", each row from its {table.names[time]!r} on"
    return ListedNodes(
        ids,
        _destinations(table.names[key], ids, schema, src, dst),
        _since(table, frame, time, schema),
        encode(attributes, columns, len(frame), table.decimal_comma),
        attributes,
        f"The node table lists {len(ids.labels):,} nodes with {len(rest):,} attribute(s){dated}.",
    )


def _names_time(name: str, schema: Schema) -> bool:
    """A birth year or an active day count is an attribute, so the name must be plain."""
    plain = stem(name) in TIME - CALENDAR or stem(name) == "from"
    like_log = folded(name) == folded(schema.columns[2]) and not name.isdigit()
    return plain or like_log or words(name) in (["valid", "from"], ["as", "of"], ["created", "at"])


def _since(table: Table, frame: pd.DataFrame, position: int | None, schema: Schema) -> Ints:
    since = np.full(len(frame), NodeTable.ALWAYS)
    if position is not None:
        column = table.column(frame, position)
        times = read_times(column, schema.clock.format, decimal_comma=table.decimal_comma)
        since[times.present] = schema.clock.ticks(times)
    return since


def _destinations(name: str, ids: IdColumn, schema: Schema, src: IdColumn, dst: IdColumn) -> Bools:
    """`[rows]`: which rows describe the destination kind, by the id column's name or by the ids."""
    if not schema.bipartite:
        return np.zeros(len(ids.codes), dtype=bool)
    sides = [_names_kind(name, column) for column in schema.columns[:2]]
    if sides[0] != sides[1]:
        return np.full(len(ids.codes), sides[1])
    texts = pd.Index(ids.texts, dtype=object)
    is_src, is_dst = texts.isin(src.texts), texts.isin(dst.texts)
    if is_src.any() != is_dst.any():
        return np.full(len(ids.codes), is_dst.any())
    if (unclear := is_src == is_dst).any():
        raise LinkcastError(
            f"The log has two kinds of node, and the node table doesn't say which "
            f"{ids.texts[unclear][0]!r} is. Name its id column {schema.columns[0]!r} or "
            f"{schema.columns[1]!r}, or give bipartite=False if there is one kind."
        )
    return is_dst[ids.codes]


def _names_kind(name: str, column: str) -> bool:
    alike = any(mentions(name, kind) and mentions(column, kind) for kind in (ACTOR, ITEM))
    return not name.isdigit() and stem(name) not in NODE and (alike or stem(name) == stem(column))
