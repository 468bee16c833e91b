"""Reading a first log, which decides the schema that a model reads later input with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from linkcast.checks import one_of
from linkcast.data.attributes import log_parts, with_attributes
from linkcast.data.clock import Clock
from linkcast.data.columns import check_positional_guess, choose_columns, lacks_destination
from linkcast.data.events import Events
from linkcast.data.features import choose_encoding, encode
from linkcast.data.kinds import decide_bipartite
from linkcast.data.label_columns import label_columns
from linkcast.data.node_file import table_parts
from linkcast.data.outliers import without_outliers
from linkcast.data.rows import LogRows, read_rows
from linkcast.data.schema import NO_DESTINATION, Schema
from linkcast.data.summary import decisions, summarise, suspicions
from linkcast.data.tables import Filter, Layout, Table, Wanted, listed, open_table
from linkcast.data.targets import check_target, with_target
from linkcast.data.vocabulary import Vocabulary
from linkcast.errors import LinkcastError

Column = str | int
ColumnOrSeveral = Column | Sequence[Column] | None


def read_events(
    source: Any,
    src: ColumnOrSeveral = None,
    dst: ColumnOrSeveral = None,
    time: ColumnOrSeveral = None,
    *,
    bipartite: bool | None = None,
    directed: bool = True,
    features: Iterable[Column] | None = None,
    nodes: Any = None,
    src_attributes: ColumnOrSeveral = None,
    dst_attributes: ColumnOrSeveral = None,
    label: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    time_format: str | None = None,
    where: str | None = None,
    target: str | None = None,
    split: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
    query: str | None = None,
) -> Events:
    """Read a log of who linked with whom and when. A model reads later input by the same rules.

    Args:
        source: A file ("-" for standard input), folder, glob or database URL; a pandas or Polars
            DataFrame, an Arrow table, a NetworkX graph or PyG's TemporalData; or a list of these.
        src, dst, time: Columns, by name or zero-based position. Inferred where that is unambiguous.
            Several id columns give an event each, and several time columns are joined.
            `dst=False` reads only who acted and when, which is enough for `activity`.
        bipartite: Whether sources and destinations are two kinds of node. Inferred if None.
        directed: Whether a link from a to b differs from one from b to a.
        features: Columns of edge features, numeric or categorical.
        nodes: Tables of an id, optionally the time from which the row holds, then attributes.
        src_attributes, dst_attributes: Columns of the log that describe each row's source, or its
            destination, such as a product's description. A node keeps its first value.
        label: Columns of names. Each becomes an attribute of the end that it describes.
        time_unit: What a column of numbers counts, such as "s" or "d", unless it is Unix time.
        time_format: "day-first", "month-first", "year-first" or a `strptime` pattern.
        where: Which rows to keep, such as "Quantity > 0".
        target: Which events to forecast, such as "action == 'buy'". All are learned from.
        split: The text between several ids in one cell, such as ";". Each id makes an event.
        sep, encoding: A text file's separator (" " is any run of blanks) and encoding.
        header: Whether the table has a header, or the header's line, counted from 0.
        sheet: A workbook's sheet, by name or zero-based position.
        query: The SQL that gets the log from a database.

    Returns:
        The events, sorted by time. Their `summary.lines()` says what was decided and skipped.
    """
    one_of([True, False]).or_none.check("bipartite", bipartite)
    one_of([True, False]).check("directed", directed)
    layout, keys = Layout(sep, encoding, header, sheet, query), (src, dst, time)
    wanted = Wanted(3, tuple(map(str, listed(*keys))), layout)
    table = open_table(source.to_frame() if isinstance(source, Events) else source, wanted)
    if table.head.empty:
        raise LinkcastError(f"{table.origin} is empty. A log has a row for each event.")

    features = table.declared.get("features", ()) if features is None else features
    positions = _positions(table, [features] if isinstance(features, Column) else features)
    if dst is None and lacks_destination(table, keys, positions):
        keys = src, False, time
    columns = choose_columns(table, keys, positions)
    rules = Schema(
        Clock(format=time_format), header=table.names, split=split, target=target or None
    )
    rows = read_rows(table, columns, rules, Filter(where) if where else None, insist=True)
    _check_not_empty(table, rows, where)
    clock = Clock.of(rows.times, time_unit)
    if time is None and not clock.dated:
        check_positional_guess(table, rows.frame, columns)

    u, v, t = (_names(table, group) or (NO_DESTINATION,) for group in columns)
    directed = bool(directed and table.declared.get("directed", True))
    bipartite, reason = decide_bipartite(table, (u[0], v[0]), rows, directed, bipartite)
    values = [table.column(rows.frame, position) for position in positions]
    described = zip(
        (src_attributes, dst_attributes), label_columns(table, rows, label), strict=True
    )
    schema = replace(
        rules,
        clock=clock,
        directed=directed,
        bipartite=bipartite,
        columns=(u[0], v[0], t[0]),
        more_columns=(u[1:], v[1:], t[1:]),
        features=tuple(map(choose_encoding, values)),
        where=where or None,
        layout=table.layout | layout,
        own_attributes=tuple(
            _names(table, [*_positions(table, listed(given)), *labels])
            for given, labels in described
        ),
    )

    vocabulary = Vocabulary.of([(rows.src, "src"), (rows.dst, "dst")], bipartite)
    ends = vocabulary.lookup(rows.src, "src"), vocabulary.lookup(rows.dst, "dst")
    encoded = encode(schema.features, values, len(rows.frame), table.decimal_comma)
    ticks, encoded = clock.ticks(rows.times), with_target(encoded, table, rows.frame, rules)
    events = Events(*ends, ticks, encoded, vocabulary, schema).canonical()
    events, warnings = without_outliers(events)
    check_target(events)
    if parts := [*log_parts(table, rows, ticks, events), *table_parts(nodes, events)]:
        events = with_attributes(events, parts, fitted=False).compact()
    notes, warnings = [*decisions(events, table, reason)], [*warnings, *suspicions(events, rows)]
    return replace(events, summary=summarise(table, rows, schema, notes, warnings))


def as_events(source: Any) -> Events:
    """`source` itself if it is `Events`, and otherwise what `read_events` makes of it."""
    return source if isinstance(source, Events) else read_events(source)


def _positions(table: Table, keys: Iterable[Column]) -> list[int]:
    return list(dict.fromkeys(map(table.position, keys)))


def _names(table: Table, positions: list[int]) -> tuple[str, ...]:
    return tuple(table.names[position] for position in dict.fromkeys(positions))


def _check_not_empty(table: Table, rows: LogRows, where: str | None) -> None:
    if not len(rows.frame):
        cause = "has two ids and a time, so the log is empty. Check src, dst and time"
        if where and not rows.skipped:
            cause = f"passes {where}. Check the filter's spelling and letter case, or loosen it"
        raise LinkcastError(f"{table.origin} has no row that {cause}. {table.listing()}")
