"""Node attributes, from node tables and from the log's own columns, joined into one `NodeTable`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.data.events import Events
from linkcast.data.features import choose_encoding, encode
from linkcast.data.ids import IdColumn
from linkcast.data.list_cells import plain_columns
from linkcast.data.names import folded
from linkcast.data.nodes import FROM_LOG, FROM_TABLE, NodeTable
from linkcast.data.numbers import GAPS, Texts
from linkcast.data.rows import LogRows
from linkcast.data.schema import Feature, Schema
from linkcast.data.tables import Table
from linkcast.errors import LinkcastError

log = logging.getLogger(__name__)

_RAREST_INDICATOR = 0.001
"""As a share of the rows. Without it, a million distinct names would get 32 empty columns."""


class Part(NamedTuple):
    """Some attributes of some nodes, from one source. `frame` is indexed by node and tick."""

    frame: pd.DataFrame
    origin: int
    decimal_comma: bool


def log_parts(table: Table, rows: LogRows, ticks: Ints, events: Events) -> Iterator[Part]:
    """The attributes in the log's own columns: each node's earliest cells that aren't blank."""
    if not any(events.schema.own_attributes) or not len(events):
        return
    kept = (events.time.min() <= ticks) & (ticks <= events.time.max())  # Not the outliers.
    ends = events.vocabulary.lookup(rows.src, "src"), events.vocabulary.lookup(rows.dst, "dst")
    for nodes, names in zip(ends, events.schema.own_attributes, strict=True):
        for position in (found for found in map(table.find, names) if found is not None):
            cells = table.column(rows.frame, position)
            at = np.flatnonzero(kept & _is_filled(cells))
            at = at[pd.Series(ticks[at]).groupby(nodes[at]).transform("min") == ticks[at]]
            at = at[cells.iloc[at].astype(str).argsort()]  # Ties must not go by the rows' order.
            first = cells.iloc[at].to_frame().set_index([nodes[at], ticks[at]])
            yield Part(first, FROM_LOG, table.decimal_comma)


def _is_filled(cells: pd.Series) -> Bools:
    filled = cells.notna()
    if pd.api.types.infer_dtype(cells) == "string":
        filled &= ~cells.str.strip().str.lower().isin(GAPS - {"na"})  # NA is also a region.
    return filled.to_numpy()


def with_attributes(events: Events, parts: Iterable[Part], fitted: bool) -> Events:
    """The events with these parts merged into their node table.

    A `fitted` schema says what the attributes are. Otherwise they are the parts' columns.
    """
    schema = events.schema
    known = {folded(attribute.column) for attribute in schema.attributes} if fitted else None
    if not (parts := [part._replace(frame=_plain(part.frame, known)) for part in parts]):
        return events
    columns: dict[str, list[pd.Series]] = {}
    for name, column in (item for part in parts for item in part.frame.items()):
        columns.setdefault(folded(name), []).append(column)
    if known is None:
        chosen = (_encoding(pd.concat(same).rename(same[0].name)) for same in columns.values())
        schema = replace(schema, attributes=tuple(chosen))
    elif unknown := [same[0].name for name, same in columns.items() if name not in known]:
        log.warning(f"The model has no attribute {unknown[0]!r}. To use it, fit again with it.")
    table = NodeTable.stacked(*(_encoded(part, schema) for part in parts))
    _check_agreement(table, events)
    return replace(events, schema=schema, nodes=events.nodes.merged(table.resolved()))


def node_labels(events: Events, column: str, nodes: Ints) -> Texts:
    """An attribute of these nodes as text, by their latest rows. None where there is none."""
    schema, table = events.schema, events.nodes
    by_name = {folded(attribute.column): attribute.column for attribute in schema.attributes}
    if (name := by_name.get(folded(str(column)))) is None:
        held = ", ".join(map(repr, list(by_name.values())[:20])) or "none"
        raise LinkcastError(
            f"The nodes have no attribute {column!r} (they have {held}). Read the log with it in "
            "dst_attributes= (--dst-attributes), in src_attributes= or in a table of nodes=."
        )
    rows = table.rows_at(nodes, np.iinfo(np.int64).max)
    labels, listed = np.full(rows.shape, None, object), rows[rows >= 0]
    if name in schema.text_attributes:
        cells = table.texts[listed, schema.text_attributes.index(name)]
    else:  # A gap is held as 0.
        numbers = table.values[listed, schema.attribute_names.index(name)]
        cells = [np.format_float_positional(x, trim="-") if x else "" for x in numbers]
    labels[rows >= 0] = [cell or None for cell in cells]
    return labels


def _plain(frame: pd.DataFrame, known: set[str] | None) -> pd.DataFrame:
    if not len(frame.columns):
        return frame
    columns = [
        plain_columns(column, None if known is None else folded(f"{name}[0]") in known)
        for name, column in frame.reset_index(drop=True).items()
    ]
    return pd.concat(columns, axis=1).set_axis(frame.index)


def _encoding(column: pd.Series) -> Feature:
    return choose_encoding(column, fewest=int(_RAREST_INDICATOR * len(column)))


def _encoded(part: Part, schema: Schema) -> NodeTable:
    frame, attributes = part.frame, schema.attributes
    by_name = {folded(name): column for name, column in frame.items()}
    columns = {attribute.column: by_name.get(folded(attribute.column)) for attribute in attributes}
    values = encode(attributes, list(columns.values()), len(frame), part.decimal_comma)
    texts = np.full((len(frame), len(schema.text_attributes)), "", object)
    for n, column in enumerate(map(columns.get, schema.text_attributes)):
        if column is not None:
            cells = IdColumn.of(column)
            texts[:, n] = np.append(cells.texts, "")[cells.codes]
    owners = [*(a.column for a in attributes for _ in a.names), *schema.text_attributes]
    origins = np.array([part.origin * (columns[name] is not None) for name in owners], np.int8)
    node, since = (frame.index.get_level_values(level).to_numpy() for level in (0, 1))
    origins = np.tile(origins, (len(frame), 1))
    return NodeTable(node.astype(np.int32), since.astype(np.int64), values, texts, origins)


def _check_agreement(table: NodeTable, events: Events) -> None:
    """Refuses rows of node tables that say different things of one node and time."""
    twice = pd.DataFrame({"node": table.node, "since": table.since}).duplicated(keep=False)
    table = table[twice.to_numpy() & (table.origins == FROM_TABLE).any(axis=1)]
    joined = table.resolved()
    joined = joined[joined.rows_at(table.node, table.since)]
    differs = np.hstack([table.values != joined.values, table.texts != joined.texts])
    clash = (differs & (table.origins == FROM_TABLE)).any(axis=1)
    if clash.any():
        raise LinkcastError(
            f"The node table gives {events.vocabulary.labels(table.node[clash]).tolist()[0]!r} "
            "two different rows. Keep one, or give each its time in a second column, 'since'. For "
            "columns of the log itself, use dst_attributes= (--dst-attributes) or src_attributes=."
        )
