"""First reader."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linkcast.data.events import Events
from linkcast.data.ids import IdColumn
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Feature, Schema, Summary
from linkcast.data.times import read_times
from linkcast.data.vocabulary import Vocabulary


def _table(source):
    if isinstance(source, pd.DataFrame):
        return source
    first = pd.read_csv(source, comment="%", sep="\0", header=None, nrows=1, dtype=str).iloc[0, 0]
    header = 0 if any(c.isalpha() for c in first) else None
    sep = "," if "," in first else r"\s+"
    frame = pd.read_csv(source, comment="%", sep=sep, header=header, dtype=str)
    return frame.drop(columns="Unnamed: 0", errors="ignore")


def _column(frame, key):
    return frame[key] if key in frame.columns else frame.iloc[:, int(key)]


def read_events(source, src=None, dst=None, time=None, *, bipartite=None, directed=True,
                features=None, nodes=None, time_unit=None, time_format=None, where=None):
    frame = _table(source)
    if time is None:
        time = next((c for c in ("time", "ts", "date", "date_x") if c in frame), frame.columns[-1])
    src, dst = (frame.columns[0] if src is None else src), (frame.columns[1] if dst is None else dst)
    names = [_column(frame, key).name for key in (src, dst, time)]
    frame = frame.dropna(subset=names)
    a, b = IdColumn.of(frame[names[0]]), IdColumn.of(frame[names[1]])
    ticks, clock = read_times(frame[names[2]], unit=time_unit)
    if bipartite is None:
        bipartite = directed and (names[1] == "item_id" or not set(a.texts) & set(b.texts))
    columns, features = [(a, "src"), (b, "dst")], list(features or [])
    if nodes is not None:
        listed = _table(nodes)
        columns.append((IdColumn.of(listed.iloc[:, 0]), "src"))
    vocabulary = Vocabulary.of(columns, bipartite)
    table, attributes = NodeTable.empty(), ()
    if nodes is not None:
        dated = names[2] in listed
        since = read_times(listed[names[2]], clock)[0] if dated else np.full(len(listed), NodeTable.ALWAYS)
        rest = listed.iloc[:, 1 + dated:]
        table = NodeTable(vocabulary.lookup(columns[2][0], "src"), since, rest.to_numpy(np.float32))
        attributes = tuple(Feature(str(c)) for c in rest)
    schema = Schema(clock, directed, bipartite, tuple(map(str, names)), tuple(map(Feature, features)), attributes)
    return Events(vocabulary.lookup(a, "src"), vocabulary.lookup(b, "dst"), ticks,
                  frame[features].to_numpy(np.float32), vocabulary, schema, table,
                  Summary((f"{len(ticks):,} events",))).canonical()


def as_events(source):
    return source if isinstance(source, Events) else read_events(source)


def adopt(source, schema, vocabulary):
    frame = source.to_frame() if isinstance(source, Events) else _table(source)
    names = ("src", "dst", "time") if "time" in frame and "src" in frame else schema.columns
    a, b, t = (_column(frame, name) for name in names)
    ticks = read_times(t, schema.clock)[0] if len(t) else np.zeros(0, np.int64)
    features = source.features if isinstance(source, Events) else frame.reindex(columns=list(schema.feature_names), fill_value=0).to_numpy(np.float32)
    return Events(vocabulary.extend(IdColumn.of(a), "src"), vocabulary.extend(IdColumn.of(b), "dst"), ticks,
                  features, vocabulary, schema, NodeTable.empty(len(schema.attribute_names))).canonical()
