"""Serialising events as entries of a model file's journal. Ids are text there, and times ticks."""

from dataclasses import replace

import numpy as np

from linkcast.arrays import Ints, State
from linkcast.data import Events, NodeTable, Role, Summary, Vocabulary
from linkcast.data.ids import IdColumn, canonical_texts


def as_entry(events: Events) -> State:
    """The events, with any rows of nodes that came with them, as one entry."""
    vocabulary, table = events.vocabulary, events.nodes

    def texts(nodes: Ints) -> list[str]:
        return canonical_texts(vocabulary.labels(nodes)).tolist()

    entry = {"src": texts(events.src), "dst": texts(events.dst)}
    listed = {"ids": texts(table.node), "kinds": vocabulary.kinds[table.node]}
    nodes = {"nodes": table.to_state(), **listed} if len(table) else {}
    return entry | {"time": events.time, "features": events.features} | nodes


def from_entries(entries: list[State], held: Events) -> Events:
    """The events of one entry or more, over a copy of the vocabulary of `held`."""
    vocabulary = held.vocabulary.copy()

    def nodes(role: Role) -> Ints:
        return vocabulary.extend(IdColumn.of(x for entry in entries for x in entry[role]), role)

    src, dst = nodes("src"), nodes("dst")
    time, features = (np.concatenate([x[name] for x in entries]) for name in ("time", "features"))
    tables = [_node_table(entry, vocabulary) for entry in entries if "nodes" in entry]
    table = NodeTable.stacked(*tables).resolved() if tables else held.nodes[np.zeros(0, np.int64)]
    return Events(src, dst, time, features, vocabulary, held.schema, table, Summary()).canonical()


def _node_table(entry: State, vocabulary: Vocabulary) -> NodeTable:
    ids, is_dst = IdColumn.of(entry["ids"]), entry["kinds"] == 1
    node = np.where(is_dst, vocabulary.lookup(ids, "dst"), vocabulary.lookup(ids, "src"))
    return replace(NodeTable.from_state(entry["nodes"]), node=node)
