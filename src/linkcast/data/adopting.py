"""Later input, in the columns, ids, clock and filter that a model was fitted with."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data.columns import Columns, choose_columns
from linkcast.data.events import Events
from linkcast.data.features import encode, realigned
from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.node_file import read_nodes
from linkcast.data.nodes import NodeTable
from linkcast.data.rows import read_rows
from linkcast.data.schema import Schema
from linkcast.data.summary import summarise
from linkcast.data.tables import Filter, Table, open_table
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError

_OWN_COLUMNS = ("src", "dst", "time")


def adopt(source: Any, schema: Schema, vocabulary: Vocabulary, **rules: Any) -> Events:
    """Read `source` with a fitted schema. Only on success are new ids added to `vocabulary`.

    `rules` are keywords of `read_events`. Each replaces that one rule, and the result's schema
    holds it. With `nodes`, the source may be None. There may be no events.
    """
    nodes = rules.pop("nodes", None)
    source = pd.DataFrame() if source is None else source
    events = _adopted(source, _changed(schema, rules), vocabulary, every_row=False).canonical()
    if nodes is None:
        return events
    known = [IdColumn.of(vocabulary.labels(np.flatnonzero(vocabulary.kinds == k))) for k in (0, 1)]
    listed = read_nodes(nodes, schema, *known)
    for ids, role in listed.by_role():
        vocabulary.extend(ids, role)
    table = listed.numbered(vocabulary)
    names = replace(schema, attributes=listed.attributes).attribute_names
    values = realigned(table.values, names, schema.attribute_names)
    return replace(events, nodes=replace(table, values=values))


def _changed(schema: Schema, rules: dict[str, Any]) -> Schema:
    src, dst, time = map(str, map(rules.get, _OWN_COLUMNS, schema.columns))
    clock = replace(schema.clock, format=rules.get("time_format", schema.clock.format))
    where = rules.get("where", schema.where) or None
    return replace(schema, columns=(src, dst, time), clock=clock, where=where)


def adopt_in_order(
    source: Any, schema: Schema, vocabulary: Vocabulary
) -> tuple[Events, Ints, Ints]:
    """As `adopt` but with every row, and also each row's source and tick in the caller's order."""
    events = _adopted(source, schema, vocabulary, every_row=True)
    return events.canonical(), events.src, events.time


def _adopted(source: Any, schema: Schema, vocabulary: Vocabulary, every_row: bool) -> Events:
    if not isinstance(source, Events):
        return _from_table(source, schema, vocabulary, every_row)
    if source.vocabulary is vocabulary and source.schema == schema:
        return source
    _check_read_alike(source.schema, replace(schema, where=None) if every_row else schema)
    return _from_events(source, schema, vocabulary)


def _from_table(source: Any, schema: Schema, vocabulary: Vocabulary, every_row: bool) -> Events:
    table = _with_header(open_table(source, names=schema.columns), schema)
    no_nodes = NodeTable.empty(len(schema.attribute_names))
    if table.head.empty:
        nobody, never = np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.int64)
        features = np.zeros((0, len(schema.feature_names)), dtype=np.float32)
        return Events(nobody, nobody, never, features, vocabulary, schema, no_nodes)
    columns = _model_columns(table, schema)
    where = None if every_row else _model_filter(table, schema)
    extras = {feature: table.find(feature.column) for feature in schema.features}
    as_text = [p for feature, p in extras.items() if p is not None and feature.categories]
    rows = read_rows(table, columns, where, schema.clock.format, as_text=as_text)
    if rows.skipped and (every_row or not len(rows.frame)):
        raise LinkcastError(
            f"{table.origin} has {rows.skipped:,} row(s) with no id or time. Fill or drop them."
        )
    ticks = schema.clock.ticks(rows.times)
    given = [None if p is None else table.column(rows.frame, p) for p in extras.values()]
    features = encode(schema.features, given, len(ticks), table.decimal_comma)
    absent = [feature.column for feature, position in extras.items() if position is None]
    warnings = [f"{table.origin} has no feature {name!r}, so it is zero." for name in absent[:1]]
    summary = summarise(table, rows, schema, [], warnings)
    src, dst = vocabulary.extend(rows.src, "src"), vocabulary.extend(rows.dst, "dst")
    return Events(src, dst, ticks, features, vocabulary, schema, no_nodes, summary)


def _with_header(table: Table, schema: Schema) -> Table:
    """A file without a header is laid out as the model's log was, if it is as wide."""
    bare = not table.named and len(table.names) == len(schema.header)
    return replace(table, names=schema.header) if bare else table


def _model_columns(table: Table, schema: Schema) -> Columns:
    """The model's own columns, or `src, dst, time`, or what reading a new log would choose."""
    by_position = all(name.isdigit() for name in schema.header)
    comparable = table.names == schema.header or (table.named and not by_position)
    own = [table.find(name) if comparable else None for name in schema.columns]
    for found in (own, [table.find(name) for name in _OWN_COLUMNS]):
        if len(positions := [position for position in found if position is not None]) == 3:
            clock = table.find(schema.time_of_day) if schema.time_of_day and found is own else None
            return Columns(positions[0], positions[1], positions[2], clock)
    keys = [None if position is None else table.names[position] for position in own]
    lacking = LinkcastError(
        f"{table.origin} lacks the model's column {schema.columns[own.index(None)]!r}. "
        f"{table.listing()} Name three of them {', '.join(schema.columns)}, or src, dst, time."
    )
    try:
        columns = choose_columns(table, keys[0], keys[1], keys[2])
    except LinkcastError as error:
        raise lacking from error
    unused = set(map(folded, schema.header)) - set(map(folded, schema.columns))
    if comparable and any(folded(table.names[position]) in unused for position in columns[:3]):
        raise lacking
    return columns


def _model_filter(table: Table, schema: Schema) -> Filter | None:
    if not schema.where:
        return None
    where = Filter(schema.where)
    absent = [name for name in where.columns if table.find(name) is None]
    if absent and any(table.find(name) is None for name in _OWN_COLUMNS):
        raise LinkcastError(
            f"The model keeps rows where {schema.where}, but {table.origin} has no column "
            f"{absent[0]!r}. Add it, or name the columns src, dst, time to take every row."
        )
    return None if absent else where


def _check_read_alike(given: Schema, schema: Schema) -> None:
    """Refuse events whose table had what the model needs, but was read without it."""
    header, columns = set(map(folded, given.header)), list(map(folded, given.columns))
    named = not all(name.isdigit() for name in schema.header) or given.header == schema.header

    def had(names: Any) -> bool:
        return named and header.issuperset(map(folded, names))

    unread = [f.column for f in schema.features if had([f.column])]
    unread = [name for name in unread if all(f.column != name for f in given.features)]
    if schema.where and given.where != schema.where and had(Filter(schema.where).columns):
        difference = f"without the model's filter ({schema.where})"
    elif had(schema.columns) and columns != list(map(folded, schema.columns)):
        difference = f"from other columns than the model's ({', '.join(schema.columns)})"
    elif unread:
        difference = f"without the model's feature {unread[0]!r}"
    elif not (given.directed or given.bipartite) and (schema.directed or schema.bipartite):
        difference = "as undirected, which forgets which end is the source"
    else:
        return
    raise LinkcastError(
        f"These events were read {difference}. Pass the path or DataFrame itself, and the model "
        "reads it as it read its own log."
    )


def _from_events(events: Events, schema: Schema, vocabulary: Vocabulary) -> Events:
    given, nodes = events.schema, events.nodes
    ticks = schema.clock.converted(events.time, given.clock)
    since, dated = nodes.since.copy(), nodes.since != NodeTable.ALWAYS
    since[dated] = schema.clock.converted(since[dated], given.clock)
    features = realigned(events.features, given.feature_names, schema.feature_names)
    attributes = realigned(nodes.values, given.attribute_names, schema.attribute_names)
    src = _renumbered(events.src, events.vocabulary, vocabulary, "src")
    dst = _renumbered(events.dst, events.vocabulary, vocabulary, "dst")
    listed = _listed_nodes(nodes.node, events.vocabulary, vocabulary)
    table = NodeTable(listed, since, attributes)
    return Events(src, dst, ticks, features, vocabulary, schema, table, events.summary)


def _renumbered(nodes: Ints, old: Vocabulary, new: Vocabulary, role: Role) -> Ints:
    if not len(nodes):
        return nodes
    codes, distinct = pd.factorize(nodes)
    return new.extend(IdColumn.of(old.labels(distinct)), role)[codes]


def _listed_nodes(nodes: Ints, old: Vocabulary, new: Vocabulary) -> Ints:
    if not len(nodes):
        return nodes
    is_destination = old.kinds[nodes] == 1
    if not old.bipartite:
        labels = old.labels(nodes)
        is_destination = (new.lookup(labels, "dst") >= 0) & (new.lookup(labels, "src") < 0)
    numbers = np.empty_like(nodes)
    numbers[is_destination] = _renumbered(nodes[is_destination], old, new, "dst")
    numbers[~is_destination] = _renumbered(nodes[~is_destination], old, new, "src")
    return numbers
