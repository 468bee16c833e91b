"""Converting `Events` that were read on their own to a model's ids, clock and features."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from linkcast.arrays import Ints
from linkcast.data.events import Events
from linkcast.data.ids import IdColumn
from linkcast.data.names import folded
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Schema
from linkcast.data.tables import Filter
from linkcast.data.vocabulary import Role, Vocabulary
from linkcast.errors import LinkcastError

Names = tuple[str, ...]


def converted(events: Events, schema: Schema, vocabulary: Vocabulary) -> Events:
    """The events under a model's `schema`. Their new ids are added to `vocabulary`."""
    given, nodes, old = events.schema, events.nodes, events.vocabulary
    if old is vocabulary and replace(given, where=schema.where) == schema:
        return events
    _check_read_alike(given, schema)
    ticks = schema.clock.converted(events.time, given.clock)
    since, dated = nodes.since.copy(), nodes.since != NodeTable.ALWAYS
    since[dated] = schema.clock.converted(since[dated], given.clock)
    features = _realigned(events.features, given.feature_names, schema.feature_names)
    attributes = _realigned(nodes.values, given.attribute_names, schema.attribute_names)

    def renumbered(nodes: Ints, role: Role) -> Ints:
        codes, distinct = pd.factorize(nodes)
        return vocabulary.extend(IdColumn.of(old.labels(distinct)), role)[codes]

    src, dst = renumbered(events.src, "src"), renumbered(events.dst, "dst")
    labels, node = old.labels(nodes.node), np.empty_like(nodes.node)
    only_dst = (vocabulary.lookup(labels, "dst") >= 0) & (vocabulary.lookup(labels, "src") < 0)
    is_dst = old.kinds[nodes.node] == 1 if old.bipartite else only_dst
    node[is_dst] = renumbered(nodes.node[is_dst], "dst")
    node[~is_dst] = renumbered(nodes.node[~is_dst], "src")
    texts = _realigned(nodes.texts, given.text_attributes, schema.text_attributes, "")
    columns = ((*one.attribute_names, *one.text_attributes) for one in (given, schema))
    table = NodeTable(node, since, attributes, texts, _realigned(nodes.origins, *columns))
    return Events(src, dst, ticks, features, vocabulary, schema, table, events.summary)


def _realigned(values: np.ndarray, names: Names, wanted: Names, gap: object = 0) -> np.ndarray:
    """The columns called `wanted`, with `gap` for those that `names` lacks."""
    place = {name: position for position, name in enumerate(names)}
    padded = np.hstack([values, np.full((len(values), 1), gap, values.dtype)])
    return padded[:, [place.get(name, -1) for name in wanted]]


def _check_read_alike(given: Schema, schema: Schema) -> None:
    """Refuse events whose table had what the model needs, but was read without it."""
    had = set(map(folded, given.header)) if schema.named or given.header == schema.header else set()
    columns, read = list(map(folded, schema.columns)), {f.column for f in given.features}
    unread = [f.column for f in schema.features if folded(f.column) in had and f.column not in read]
    own = {*chain(*schema.own_attributes)} - {*chain(*given.own_attributes)}
    undescribed = sorted(column for column in own if folded(column) in had)
    compared = Filter(schema.where, schema.header).columns if schema.where else None
    if compared and given.where != schema.where and had.issuperset(map(folded, compared)):
        difference = f"without the model's filter ({schema.where})"
    elif schema.target and given.target != schema.target:
        difference = f"without the model's target ({schema.target})"
    elif had.issuperset(columns) and columns != list(map(folded, given.columns)):
        difference = f"from other columns than the model's ({', '.join(schema.columns)})"
    elif unread:
        difference = f"without the model's feature {unread[0]!r}"
    elif given.has_destinations != schema.has_destinations:
        difference = f"{'with' if given.has_destinations else 'without'} destinations"
    elif undescribed:
        difference = f"without the model's attribute {undescribed[0]!r}"
    elif given.symmetric and not schema.symmetric:
        difference = "as undirected, which forgets which end is the source"
    else:
        return
    raise LinkcastError(f"These events were read {difference}. Pass the path or DataFrame itself.")
