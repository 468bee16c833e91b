"""Events that were read on their own, in a model's ids, clock and features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data.events import Events
from linkcast.data.features import realigned
from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Schema
from linkcast.data.tables import Filter
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError


def converted(events: Events, schema: Schema, vocabulary: Vocabulary) -> Events:
    """New ids are added to `vocabulary`."""
    given, nodes, old = events.schema, events.nodes, events.vocabulary
    if old is vocabulary and replace(given, where=schema.where) == schema:
        return events
    _check_read_alike(given, schema)
    ticks = schema.clock.converted(events.time, given.clock)
    since, dated = nodes.since.copy(), nodes.since != NodeTable.ALWAYS
    since[dated] = schema.clock.converted(since[dated], given.clock)
    features = realigned(events.features, given.feature_names, schema.feature_names)
    attributes = realigned(nodes.values, given.attribute_names, schema.attribute_names)

    def renumbered(nodes: Ints, role: Role) -> Ints:
        codes, distinct = pd.factorize(nodes)
        return vocabulary.extend(IdColumn.of(old.labels(distinct)), role)[codes]

    src, dst = renumbered(events.src, "src"), renumbered(events.dst, "dst")
    is_dst, node = old.kinds[nodes.node] == 1, np.empty_like(nodes.node)
    if not old.bipartite:
        labels = old.labels(nodes.node)
        is_dst = (vocabulary.lookup(labels, "dst") >= 0) & (vocabulary.lookup(labels, "src") < 0)
    node[is_dst] = renumbered(nodes.node[is_dst], "dst")
    node[~is_dst] = renumbered(nodes.node[~is_dst], "src")
    table = NodeTable(node, since, attributes)
    return Events(src, dst, ticks, features, vocabulary, schema, table, events.summary)


def _check_read_alike(given: Schema, schema: Schema) -> None:
    """Refuse events whose table had what the model needs, but was read without it."""
    named = not all(name.isdigit() for name in schema.header) or given.header == schema.header
    had = set(map(folded, given.header)) if named else set()
    columns, read = list(map(folded, schema.columns)), {f.column for f in given.features}
    unread = [f.column for f in schema.features if folded(f.column) in had and f.column not in read]
    compared = Filter(schema.where, schema.header).columns if schema.where else None
    if compared and given.where != schema.where and had.issuperset(map(folded, compared)):
        difference = f"without the model's filter ({schema.where})"
    elif had.issuperset(columns) and columns != list(map(folded, given.columns)):
        difference = f"from other columns than the model's ({', '.join(schema.columns)})"
    elif unread:
        difference = f"without the model's feature {unread[0]!r}"
    elif given.symmetric and not schema.symmetric:
        difference = "as undirected, which forgets which end is the source"
    else:
        return
    raise LinkcastError(
        f"These events were read {difference}. Pass the path or DataFrame itself, and the model "
        "reads it as it read its own log."
    )
