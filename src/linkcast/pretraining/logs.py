"""Logs to pretrain on: random slices and variants of public ones, and generated ones."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from linkcast.arrays import Ints
from linkcast.data import Events, NodeTable, read_events
from linkcast.pretraining.generated import Generated, generate, log_uniform


class Public(NamedTuple):
    file: str
    share: float
    """How often it is drawn, beside the others."""
    options: dict[str, Any]


# No figure in the docs may come from these. docs/default-model.md credits them.
PUBLIC = (
    Public("streams/coop100.csv.gz", 3, {"bipartite": True}),
    Public("streams/foursquare_nyc.csv.gz", 3, {"bipartite": True, "time_unit": "min"}),
    Public("streams/sx-mathoverflow.txt.gz", 4, {"bipartite": False}),
    Public("streams/email_dnc.csv.gz", 2, {"bipartite": False}),
    Public("streams/football.csv.gz", 1.5, {"src": 1, "dst": 2, "time": 0, "directed": False}),
    Public("streams/out.topology.gz", 1, {"directed": False}),
    Public(
        "streams/hospital_contacts.dat.gz",
        1,
        {"src": 1, "dst": 2, "time": 0, "directed": False, "time_unit": "s"},
    ),
    Public(
        "snapshots/LegisEdgelist.txt.gz", 0.3, {"src": 1, "dst": 2, "time": 0, "directed": False}
    ),
)
GENERATED_SHARE = 0.45
MOST_EVENTS = 80_000
_MONDAY, _DAY = 1_704_067_200, 86_400


class Sample(NamedTuple):
    events: Events
    horizon: int
    finds_missing: bool


class _Table(NamedTuple):
    """Rows of `src, dst, time`, with times and the horizon in seconds."""

    rows: pd.DataFrame
    horizon: float
    two_kinds: bool
    directed: bool
    tags: tuple[Ints, Ints] | None = None


def draw_log(random: Generator, data: Path) -> Sample:
    events, horizons = int(log_uniform(random, 400, MOST_EVENTS)), log_uniform(random, 3, 60)
    if random.random() < GENERATED_SHARE:
        table = _generated(random, min(events, MOST_EVENTS // 2), horizons)
    else:
        shares = np.array([log.share for log in PUBLIC])
        log = _public(data, random.choice(len(PUBLIC), p=shares / shares.sum()))
        table = _varied(random, log, events, horizons)
    return _timed(random, table)


@cache
def _public(data: Path, number: int) -> _Table:
    events = read_events(data / PUBLIC[number].file, **PUBLIC[number].options)
    unit = events.schema.clock.scale / (1 if events.schema.clock.dated else 7 * _DAY)
    rows = pd.DataFrame({"src": events.src, "dst": events.dst, "time": events.time // unit})
    return _Table(rows, 0, events.schema.bipartite, events.schema.directed)


def _generated(random: Generator, events: int, horizons: float) -> _Table:
    horizon = random.choice([0.25, 1, 1, 3, 7, 7, 7, 14, 30, 91])
    log: Generated = generate(random, events, horizon * horizons, horizon)
    time = _MONDAY + np.round(log.day * _DAY)
    rows = pd.DataFrame({"src": log.src, "dst": log.dst, "time": time}).sort_values("time")
    tags = log.tags if random.random() < 0.5 else None
    return _Table(rows, horizon * _DAY, log.two_kinds, log.two_kinds or random.random() < 0.6, tags)


def _varied(random: Generator, log: _Table, events: int, horizons: float) -> _Table:
    """A slice, perhaps reversed, thinned or without its repeats."""
    rows = log.rows
    if log.directed and random.random() < 0.15:
        rows = rows.rename(columns={"src": "dst", "dst": "src"})
    share = max(log_uniform(random, 0.02, 3), events / len(rows))
    if share < 1:
        lots = random.random(max(rows["src"].max(), rows["dst"].max()) + 1)
        by_source, by_both = (
            lots[rows["src"]],
            np.maximum(lots[rows["src"]], lots[rows["dst"]]) ** 2,
        )
        by_row = random.random(len(rows))
        rows = rows[[by_source, by_source, by_both, by_row][random.integers(4)] < share]
    if random.random() < 0.25:
        rows = rows.drop_duplicates(["src", "dst"])
    start = random.integers(max(len(rows) - events, 0) + 1) * (random.random() < 0.85)
    rows = rows[start : start + events]
    if len(rows) > 100:  # A few stray times would leave all windows but one empty.
        rows = rows[len(rows) // 100 :]
    span = rows["time"].max() - rows["time"].min() if len(rows) else 1
    directed = log.directed and (log.two_kinds or random.random() < 0.7)
    return log._replace(rows=rows, horizon=span / horizons, directed=directed)


def _timed(random: Generator, table: _Table) -> Sample:
    """With times as they are, as dates, as snapshots, or as each source's positions."""
    rows, horizon = table.rows, max(table.horizon, 1)
    way = random.choice(["times", "dates", "snapshots", "positions"], p=[0.55, 0.15, 0.2, 0.1])
    if way == "dates" and horizon >= _DAY:
        rows = rows.assign(time=rows["time"] // _DAY * _DAY)
    elif way == "snapshots":
        rows, horizon = rows.assign(time=rows["time"] // horizon).drop_duplicates(), 0
    elif way == "positions" and table.directed:
        position = -rows.groupby("src")["time"].rank(method="dense", ascending=False)
        rows, horizon = rows.assign(time=position)[position > -50], 0
    events = read_events(
        rows.astype(np.int64),
        *("src", "dst", "time"),
        bipartite=table.two_kinds,
        directed=table.directed,
        time_unit="s" if horizon else None,
    )
    clock = events.schema.clock
    ticks = clock.round_duration(int(horizon * clock.scale)) if horizon else clock.duration(1)
    if table.tags or random.random() < 0.1:
        events = replace(events, nodes=_listed(random, events, table.tags))
    return Sample(events, ticks, way == "snapshots" and random.random() < 0.3)


def _listed(random: Generator, events: Events, tags: tuple[Ints, Ints] | None) -> NodeTable:
    """Every node from the start, or those of one kind, with their tags as indicators."""
    vocabulary = events.vocabulary
    kinds = [(0, 1), (1,), (1,), (0,)][random.integers(4)] if vocabulary.bipartite else (0,)
    nodes = np.flatnonzero(np.isin(vocabulary.kinds, kinds)).astype(np.int32)
    columns = [np.zeros((len(nodes), 0), np.float32)]
    for kind in kinds if tags else ():
        own = vocabulary.kinds[nodes] == kind
        ids = vocabulary.labels(nodes[own]).astype(int)
        for category in tags[kind or not vocabulary.bipartite][ids].T:  # type: ignore[index]
            columns.append(np.zeros((len(nodes), category.max() + 1), np.float32))
            columns[-1][own, category] = 1
    return NodeTable(nodes, np.full(len(nodes), NodeTable.ALWAYS), np.hstack(columns))
