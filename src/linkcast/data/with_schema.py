"""Reading with a fitted schema: later input, by the rules of a model's first log."""

from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data.columns import Columns, choose_columns, listed
from linkcast.data.converting import converted
from linkcast.data.durations import unit_named
from linkcast.data.events import Events
from linkcast.data.features import encode
from linkcast.data.ids import canonical_texts
from linkcast.data.names import folded
from linkcast.data.node_file import read_nodes
from linkcast.data.nodes import NodeTable
from linkcast.data.rows import read_rows
from linkcast.data.schema import Schema
from linkcast.data.summary import summarise
from linkcast.data.tables import Filter, Layout, Table, Wanted, open_table
from linkcast.data.vocabulary import Vocabulary
from linkcast.errors import LinkcastError

_ROLES = ("src", "dst", "time")


def adopt(source: Any, schema: Schema, vocabulary: Vocabulary, **rules: Any) -> Events:
    """The events of `source`, possibly none. New ids are added to `vocabulary`.

    `rules` are keywords of `read_events`. Each replaces that one rule, and the result's schema
    holds it. With `nodes`, the source may be None.
    """
    rules = {name: value for name, value in rules.items() if value is not None}
    source = pd.DataFrame() if source is None else source
    events = _read(source, _changed(schema, rules), vocabulary, rules).canonical()
    if "nodes" not in rules:
        return events
    texts = canonical_texts(vocabulary.labels(slice(None)))
    src, dst = (texts[vocabulary.kinds == kind] for kind in (0, 1))
    listing = read_nodes(rules["nodes"], events.schema, src, dst, fitted=True)
    for ids, role in listing.by_role():
        vocabulary.extend(ids, role)
    summary = replace(events.summary, read=(*events.summary.read, listing.note))
    return replace(events, nodes=events.nodes.merged(listing.numbered(vocabulary)), summary=summary)


def adopt_in_order(
    source: Any, schema: Schema, vocabulary: Vocabulary
) -> tuple[Events, Ints, Ints]:
    """As `adopt` but with every row, and also each row's source and tick in the caller's order."""
    events = _read(source, replace(schema, where=None), vocabulary, {})
    if events.summary.skipped and not isinstance(source, Events):
        raise LinkcastError(
            f"{events.summary.skipped:,} row(s) have no id or time. Fill or drop them."
        )
    return replace(events, schema=schema).canonical(), events.src, events.time


def _changed(schema: Schema, rules: dict[str, Any]) -> Schema:
    """The schema with the rules that need no table. Those that shaped the model can't change."""
    known = {folded(feature.column) for feature in schema.features} | {
        *map(str, range(len(schema.header)))
    }
    fixed = {
        "bipartite": rules.get("bipartite", schema.bipartite) != schema.bipartite,
        "directed": rules.get("directed", schema.directed) != schema.directed,
        "features": not known >= {folded(str(key)) for key in listed(rules.get("features"))},
        "time_unit": "time_unit" in rules and not schema.clock.dated,
    }
    if name := next(filter(fixed.get, fixed), None):
        raise LinkcastError(
            f"The model was fitted with another {name}. Leave it out, or fit again."
        )
    clock = replace(schema.clock, format=rules.get("time_format", schema.clock.format))
    if "time_unit" in rules:
        clock = replace(clock, unit=unit_named(rules["time_unit"]), unit_stated=True)
    where, split = rules.get("where", schema.where) or None, rules.get("split", schema.split)
    return replace(schema, clock=clock, where=where, split=split)


def _read(source: Any, schema: Schema, vocabulary: Vocabulary, rules: dict[str, Any]) -> Events:
    if isinstance(source, Events):
        return converted(source, schema, vocabulary)
    given = Layout(*(rules.get(field.name) for field in fields(Layout)))
    names = (*schema.columns, *(str(key) for role in _ROLES for key in listed(rules.get(role))))
    table = open_table(source, Wanted(3, names, given, schema.layout))
    schema = replace(schema, layout=Layout(encoding=table.layout.encoding) | schema.layout | given)
    no_nodes = NodeTable.empty(len(schema.attribute_names))
    if table.head.empty:
        nobody, never = np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.int64)
        features = np.zeros((0, len(schema.feature_names)), dtype=np.float32)
        return Events(nobody, nobody, never, features, vocabulary, schema, no_nodes)
    if not table.named and len(table.names) == len(schema.header):
        table = replace(table, names=schema.header)
    columns = _columns(table, schema, rules)
    where = _filter(table, schema, "where" in rules)
    if rules.keys() & _ROLES:
        groups = [tuple(table.names[position] for position in group) for group in columns]
        schema = replace(schema, header=table.names).with_columns(groups)
    extras = {feature: table.find(feature.column) for feature in schema.features}
    as_text = [p for feature, p in extras.items() if p is not None and feature.categories]
    insist = "time_format" in rules
    rows = read_rows(table, columns, where, schema.split, schema.clock.format, insist, as_text)
    if rows.skipped and not len(rows.frame):
        raise LinkcastError(f"{table.origin} has only rows with no id or time. Check its columns.")
    ticks = schema.clock.ticks(rows.times)
    values = [None if p is None else table.column(rows.frame, p) for p in extras.values()]
    features = encode(schema.features, values, len(ticks), table.decimal_comma)
    absent = [feature.column for feature, position in extras.items() if position is None]
    warnings = [f"{table.origin} has no feature {name!r}, so it is zero." for name in absent[:1]]
    summary = summarise(table, rows, schema, [], warnings)
    src, dst = vocabulary.extend(rows.src, "src"), vocabulary.extend(rows.dst, "dst")
    return Events(src, dst, ticks, features, vocabulary, schema, no_nodes, summary)


def _columns(table: Table, schema: Schema, rules: dict[str, Any]) -> Columns:
    """Those given, then the model's own, or `src, dst, time`, or what a new log would have."""
    by_position = all(name.isdigit() for name in schema.header)
    comparable = table.names == schema.header or (table.named and not by_position)
    groups, given = schema.column_groups, [rules.get(role) for role in _ROLES]
    absent = [
        name
        for key, group in zip(given, groups, strict=True)
        for name in group
        if key is None and not (comparable and table.find(name) is not None)
    ]
    own = [None if group[0] in absent else group for group in groups]
    if absent and all(table.find(role) is not None for role in _ROLES):
        own = [(role,) for role in _ROLES]
    keys = [group if key is None else key for key, group in zip(given, own, strict=True)]
    if None not in keys:
        return [list(map(table.position, listed(key))) for key in keys]
    unused = set(map(folded, schema.header)) - {folded(name) for group in groups for name in group}
    with suppress(LinkcastError):
        columns = choose_columns(table, keys)
        guessed = {
            folded(table.names[group[0]])
            for group, key in zip(columns, keys, strict=True)
            if key is None
        }
        if not (comparable and guessed & unused):
            return columns
    raise LinkcastError(
        f"{table.origin} lacks the model's column {absent[0]!r}. {table.listing()} Name three of "
        f"them {', '.join(schema.columns)}, or src, dst, time, or give --src, --dst and --time."
    )


def _filter(table: Table, schema: Schema, given: bool) -> Filter | None:
    """The filter. A table of `src, dst, time` that lacks its columns has been filtered before."""
    where = Filter(schema.where, table.names if given else schema.header) if schema.where else None
    if given or not where or not (absent := [n for n in where.columns if table.find(n) is None]):
        return where
    if table.names != schema.header and any(table.find(role) is None for role in _ROLES):
        raise LinkcastError(
            f"The model keeps rows where {schema.where}, but {table.origin} has no column "
            f"{absent[0]!r}. Add it, or name the columns src, dst, time to take every row."
        )
    return where if table.names == schema.header else None
