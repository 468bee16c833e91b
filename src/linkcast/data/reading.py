"""Reading a new log."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from linkcast.arrays import Floats
from linkcast.data.clock import Clock
from linkcast.data.columns import Columns, check_positional_guess, choose_columns
from linkcast.data.events import Events
from linkcast.data.features import choose_encoding, encode
from linkcast.data.ids import IdColumn
from linkcast.data.kinds import infer_bipartite
from linkcast.data.node_file import read_nodes
from linkcast.data.nodes import NodeTable
from linkcast.data.rows import Rows, read_rows
from linkcast.data.schema import Schema
from linkcast.data.strays import without_strays
from linkcast.data.summary import decisions, doubts, summarise
from linkcast.data.tables import Filter, Table, open_table
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError

Column = str | int


def read_events(
    source: Any,
    src: Column | None = None,
    dst: Column | None = None,
    time: Column | None = None,
    *,
    bipartite: bool | None = None,
    directed: bool = True,
    features: Iterable[Column] | None = None,
    nodes: Any = None,
    time_unit: str | None = None,
    time_format: str | None = None,
    where: str | None = None,
) -> Events:
    """Read a log of who linked with whom and when. Every row is an event.

    Args:
        source: A path ("-" for standard input), a pandas or Polars DataFrame, an Arrow table, a
            NetworkX graph or PyG's TemporalData.
        src, dst, time: Columns, by name or zero-based position. Inferred where that is unambiguous.
        bipartite: Whether sources and destinations are two kinds of node. Inferred if None.
        directed: Whether a link from a to b differs from one from b to a.
        features: Columns of edge features, numeric or categorical.
        nodes: A table of an id, optionally the time from which the row holds, then attributes.
        time_unit: What a column of numbers counts, such as "s" or "d", unless it is Unix time.
        time_format: "day-first", "month-first" or a `strptime` pattern.
        where: Which rows to keep, such as "Quantity > 0". A model applies it to later input too.
    """
    given = tuple(str(key) for key in (src, dst, time) if key is not None)
    table = open_table(source.to_frame() if isinstance(source, Events) else source, names=given)
    if table.head.empty:
        raise LinkcastError(f"{table.origin} is empty. A log has a row for each event.")
    extras = _feature_positions(table, features)
    columns = choose_columns(table, src, dst, time, extras)
    row_filter = Filter(where) if where else None
    rows = read_rows(table, columns, row_filter, time_format, insist=True)
    _check_not_empty(table, rows, where)
    clock = Clock.of(rows.times, time_unit)
    if time is None and not clock.dated:
        check_positional_guess(table, rows.frame, columns)

    directed = directed and table.declared.get("directed", True)
    bipartite, reason = _kinds(table, columns, rows, bipartite, directed)
    feature_columns = [table.column(rows.frame, position) for position in extras]
    schema = Schema(
        clock=clock,
        directed=bool(directed),
        bipartite=bipartite,
        columns=(table.names[columns.src], table.names[columns.dst], table.names[columns.time]),
        time_of_day=None if columns.time_of_day is None else table.names[columns.time_of_day],
        features=tuple(map(choose_encoding, feature_columns)),
        where=where or None,
        header=table.names,
    )
    values = encode(schema.features, feature_columns, len(rows.frame), table.decimal_comma)
    events, notes = _numbered(rows, values, schema, nodes)
    events, strays = without_strays(events)
    notes, warnings = decisions(events, reason) + notes, strays + doubts(events, rows)
    return replace(events, summary=summarise(table, rows, schema, notes, warnings))


def as_events(source: Any) -> Events:
    """Events as they are, or anything else read with the defaults."""
    return source if isinstance(source, Events) else read_events(source)


def _feature_positions(table: Table, features: Iterable[Column] | None) -> list[int]:
    keys = table.declared.get("features", ()) if features is None else features
    return list(dict.fromkeys(map(table.position, [keys] if isinstance(keys, Column) else keys)))


def _check_not_empty(table: Table, rows: Rows, where: str | None) -> None:
    if len(rows.frame):
        return
    if rows.filtered and not rows.skipped:
        raise LinkcastError(f"{table.origin} has no row that passes {where}. Loosen the filter.")
    raise LinkcastError(
        f"{table.origin} has no row with two ids and a time, so the log is empty. Check src, dst "
        f"and time. {table.listing()}"
    )


def _kinds(
    table: Table, columns: Columns, rows: Rows, bipartite: bool | None, directed: bool
) -> tuple[bool, str]:
    if bipartite is not None:
        return bool(bipartite), "as asked"
    if "bipartite" in table.declared:
        return table.declared["bipartite"], "as the file says"
    names = (table.names[columns.src], table.names[columns.dst])
    inferred, reason = infer_bipartite(names, rows.src, rows.dst, directed)
    return inferred, f"{reason} ({'--no-bipartite' if inferred else '--bipartite'} overrides this)"


def _numbered(rows: Rows, features: Floats, schema: Schema, nodes: Any) -> tuple[Events, list[str]]:
    """The events over a new vocabulary, and a note on the node table if there is one."""
    listed = None if nodes is None else read_nodes(nodes, schema, rows.src, rows.dst)
    columns: list[tuple[IdColumn, Role]] = [(rows.src, "src"), (rows.dst, "dst")]
    vocabulary = Vocabulary.of(columns + (listed.by_role() if listed else []), schema.bipartite)
    events = Events(
        vocabulary.lookup(rows.src, "src"),
        vocabulary.lookup(rows.dst, "dst"),
        schema.clock.ticks(rows.times),
        features,
        vocabulary,
        replace(schema, attributes=listed.attributes) if listed else schema,
        listed.numbered(vocabulary) if listed else NodeTable.empty(),
    )
    return events.canonical(), [listed.note] if listed else []
