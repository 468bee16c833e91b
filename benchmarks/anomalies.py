"""Logs with anomalies put into their later part: `(history, later, is_anomaly)`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import SpectralClustering

from benchmarks.logs import read_log
from linkcast import Events, read_events

_CLUSTERS = 42


class Injected(NamedTuple):
    history: Events
    later: pd.DataFrame
    is_anomaly: np.ndarray


def split(events: Events, start: float, stop: float) -> tuple[Events, pd.DataFrame]:
    """The events up to one share of the log, and those from there to another."""
    cut, end = (int(events.time[int(share * (len(events) - 1))]) for share in (start, stop))
    return events.until(cut), events.between(cut, end).to_frame()


def replaced_recipients(events: Events, start: float, stop: float, seed: int) -> Injected:
    """One later event in fifty goes to another destination, drawn uniformly from the history's."""
    (history, later), random = split(events, start, stop), np.random.default_rng(seed)
    others = random.choice(history.to_frame()["dst"].unique(), len(later))
    chosen = (
        (random.random(len(later)) < 0.02) & (others != later["dst"]) & (others != later["src"])
    )
    return Injected(history, later.assign(dst=later["dst"].mask(chosen, others)), chosen.to_numpy())


def taddy(data: Path, start: float, stop: float, seed: int) -> Injected:
    """Bitcoin OTC under TADDY's protocol, with 10% injected. Time is the position in the stream.

    Links are undirected, and each pair keeps its first. An anomaly is a pair of nodes from
    different spectral clusters that never links, put at a random position.
    """
    frame, random = read_log("bitcoin", data).to_frame(), np.random.default_rng(seed)
    links = pd.DataFrame(
        np.sort(pd.factorize(frame[["src", "dst"]].to_numpy().ravel())[0].reshape(-1, 2))
    )
    links = links[links[0] != links[1]].drop_duplicates().to_numpy()
    links = links[: int(stop * len(links))]
    known, nodes = int(start / stop * len(links)), links.max() + 1
    graph = sparse.coo_matrix((np.ones(len(links)), links.T), (nodes, nodes)).tocsr()
    graph += graph.T
    clustering = SpectralClustering(
        _CLUSTERS, affinity="precomputed", assign_labels="discretize", random_state=0
    )
    cluster = clustering.fit_predict(graph)
    u, v = random.integers(nodes, size=(2, len(links)))
    fake = np.column_stack([u, v])[(cluster[u] != cluster[v]) & (graph[u, v].A1 == 0)]
    count = (len(links) - known) // 10
    is_anomaly = random.permutation(len(links) - known + count) < count
    later = np.empty((len(is_anomaly), 2), int)
    later[is_anomaly], later[~is_anomaly] = fake[:count], links[known:]
    log = pd.DataFrame(np.vstack([links[:known], later]), columns=["src", "dst"])
    log["time"] = np.arange(len(log))
    return Injected(read_events(log[:known], directed=False), log[known:], is_anomaly)


def bursts(events: Events, start: float, stop: float, seed: int) -> Injected:
    """Five sources each add 40 events within half an hour, to their own earlier destinations."""
    (history, later), random = split(events, start, stop), np.random.default_rng(seed)
    past, added = history.to_frame(), []
    sources = random.choice(past["src"].unique(), 5, replace=False)
    for source, time in zip(sources, random.choice(later["time"], 5), strict=True):
        own = past[past["src"] == source].sample(40, replace=True, random_state=random)
        added.append(own.assign(time=time + pd.to_timedelta(45 * np.arange(40), "s")))
    return _with_added(history, later, pd.concat(added))


def quiet_hours(events: Events, start: float, stop: float, seed: int) -> Injected:
    """Twenty later events are copied to the log's quietest hour of the next day."""
    history, later = split(events, start, stop)
    hour = np.bincount(history.to_frame()["time"].dt.hour, minlength=24).argmin()
    added = later.sample(20, random_state=seed)
    time = added["time"].dt.ceil("D") + pd.Timedelta(hours=hour, minutes=30)
    return _with_added(history, later, added.assign(time=time))


def _with_added(history: Events, later: pd.DataFrame, added: pd.DataFrame) -> Injected:
    both = pd.concat([later, added], ignore_index=True)
    return Injected(history, both, both.index >= len(later))
