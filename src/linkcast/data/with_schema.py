"""Reading with a fitted schema: later input, by the rules of a model's first log."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from linkcast.data.attributes import log_parts, with_attributes
from linkcast.data.columns import Columns, choose_columns
from linkcast.data.converting import converted
from linkcast.data.durations import unit_named
from linkcast.data.events import Events
from linkcast.data.features import encode
from linkcast.data.names import folded
from linkcast.data.node_file import table_parts
from linkcast.data.nodes import NodeTable
from linkcast.data.rows import read_rows
from linkcast.data.schema import ROLES, Schema
from linkcast.data.summary import summarise
from linkcast.data.tables import Filter, Layout, Table, Wanted, listed, open_table
from linkcast.data.targets import check_target_columns, with_target
from linkcast.data.vocabulary import Vocabulary
from linkcast.errors import LinkcastError


def read_with_schema(source: Any, schema: Schema, vocabulary: Vocabulary, **rules: Any) -> Events:
    """Reads later input by a model's schema. New ids are added to `vocabulary`.

    `source` may be empty or None. `rules` are keywords of `read_events`, and each replaces that one
    rule of the schema.
    """
    rules = {name: value for name, value in rules.items() if value is not None}
    events = _read(source, _changed(schema, rules), vocabulary, rules).canonical()
    return with_attributes(events, table_parts(rules.get("nodes"), events), fitted=True)


def read_unsorted(source: Any, schema: Schema, vocabulary: Vocabulary) -> Events:
    """Reads later input in the caller's order, with an undirected event's ends as given."""
    return _read(source, schema, vocabulary, {})


def read_every_row(log: Any, schema: Schema, vocabulary: Vocabulary) -> Events:
    """Reads later input in the caller's order, with no filter. A blank id or time is an error."""
    events = _read(log, replace(schema, where=None), vocabulary, {})
    if (skipped := events.summary.skipped) and not isinstance(log, Events):
        raise LinkcastError(f"{skipped:,} row(s) have no id or time. Fill or drop them.")
    return replace(events, schema=schema)


def _changed(schema: Schema, rules: dict[str, Any]) -> Schema:
    """The schema with these rules in place of its own. Those that the model rests on must stay."""

    def adds(rule: str, known: Iterable[str]) -> bool:
        return not {folded(str(name)) for name in listed(rules.get(rule))} <= {*map(folded, known)}

    breaks = {
        "bipartite": rules.get("bipartite", schema.bipartite) != schema.bipartite,
        "directed": rules.get("directed", schema.directed) != schema.directed,
        "features": adds("features", (feature.column for feature in schema.features)),
        "src_attributes": adds("src_attributes", schema.own_attributes[0]),
        "dst_attributes": adds("dst_attributes", schema.own_attributes[1]),
        "target": (rules.get("target", schema.target) or None) != schema.target,
        "time_unit": "time_unit" in rules and not schema.clock.dated,
    }
    if rule := next(filter(breaks.get, breaks), None):
        raise LinkcastError(f"An update can't change {rule}=. Leave it out, or fit again.")
    clock = replace(schema.clock, format=rules.get("time_format", schema.clock.format))
    if "time_unit" in rules:
        clock = replace(clock, unit=unit_named(rules["time_unit"]), unit_stated=True)
    where, split = rules.get("where", schema.where) or None, rules.get("split", schema.split)
    return replace(schema, clock=clock, where=where, split=split)


def _read(source: Any, schema: Schema, vocabulary: Vocabulary, rules: dict[str, Any]) -> Events:
    if isinstance(source, Events):
        return converted(source, schema, vocabulary)
    given, keys = Layout(*map(rules.get, vars(schema.layout))), list(map(rules.get, ROLES))
    wanted = Wanted(3, (*schema.columns, *map(str, listed(*keys))), given, schema.layout)
    table = open_table(pd.DataFrame() if source is None else source, wanted)
    if table.head.empty:
        origin = "The update" if source is None else table.origin
        nothing = pd.DataFrame({name: [] for name in (*ROLES, *schema.header)}, dtype=object)
        table, keys = replace(open_table(nothing, wanted), origin=origin), [0, 1, 2]
    elif not table.named and len(table.names) == len(schema.header):
        table = replace(table, names=schema.header)
    columns, where = _columns(table, schema, keys), _filter(table, schema, "where" in rules)
    check_target_columns(table, schema)
    rows = read_rows(table, columns, schema, where, insist="time_format" in rules)
    if rows.skipped and not len(rows.frame):
        raise LinkcastError(f"{table.origin} has only rows with no id or time. Check its columns.")
    ticks = schema.clock.ticks(rows.times)
    found = {feature: table.find(feature.column) for feature in schema.features}
    values = [None if p is None else table.column(rows.frame, p) for p in found.values()]
    features = encode(schema.features, values, len(ticks), table.decimal_comma)
    features = with_target(features, table, rows.frame, schema)
    absent = [feature.column for feature, position in found.items() if position is None]
    warnings = [f"{table.origin} has no feature {name!r}, so it is zero." for name in absent[:1]]
    absent = [name for end in schema.own_attributes for name in end if table.find(name) is None]
    warnings += [
        f"{table.origin} has no column {name!r} to describe new ids." for name in absent[:1]
    ]
    summary = summarise(table, rows, schema, [], warnings)
    src, dst = vocabulary.extend(rows.src, "src"), vocabulary.extend(rows.dst, "dst")
    nodes = NodeTable.empty(len(schema.attribute_names), len(schema.text_attributes))
    schema = replace(schema, layout=schema.layout | given)
    events = Events(src, dst, ticks, features, vocabulary, schema, nodes, summary)
    return with_attributes(events, log_parts(table, rows, ticks, events), fitted=True)


def _columns(table: Table, schema: Schema, given: list[Any]) -> Columns:
    """The columns to read: those given, else the model's, else `src, dst, time`, else inferred."""
    comparable = table.names == schema.header or (table.named and schema.named)
    own = [g if comparable and table.find(g[0]) is not None else None for g in schema.column_groups]
    roles = ROLES if schema.has_destinations else ROLES[::2]
    lacks_own = any(own[ROLES.index(role)] is None for role in roles)
    if lacks_own and None not in map(table.find, roles):
        own = [(role,) for role in ROLES]
    keys = [group if key is None else key for key, group in zip(given, own, strict=True)]
    if not schema.has_destinations:
        keys[1] = False
    elif keys[1] is False:
        raise LinkcastError(
            "This model's events have destinations. Leave out dst=False (--no-dst)."
        )
    if None not in keys:
        return [[] if key is False else list(map(table.position, listed(key))) for key in keys]
    unused = set(map(folded, schema.header)) - set(map(folded, schema.columns))
    with suppress(LinkcastError):
        columns = choose_columns(table, keys)
        guessed = {folded(table.names[columns[n][0]]) for n in range(3) if keys[n] is None}
        if not (comparable and guessed & unused):
            return columns
    raise LinkcastError(
        f"{table.origin} lacks the model's column {schema.columns[keys.index(None)]!r}. "
        f"{table.listing()} Name three of them {', '.join(schema.columns)}, or src, dst, time."
    )


def _filter(table: Table, schema: Schema, given: bool) -> Filter | None:
    """The filter to apply. A table of `src, dst, time` without its columns is taken as filtered."""
    if not schema.where or table.head.empty:
        return None
    where = Filter(schema.where, table.names if given else schema.header)
    absent = [name for name in where.columns if table.find(name) is None]
    if given or not absent or table.names == schema.header:
        return where
    if None in map(table.find, ROLES):
        raise LinkcastError(
            f"The model keeps rows where {schema.where}, but {table.origin} has no column "
            f"{absent[0]!r}. Add it, or name the columns src, dst, time to take every row."
        )
    return None
