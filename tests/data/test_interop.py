import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from linkcast.data import read_events

FRAME = pd.DataFrame({"src": [1, 2, 1], "dst": [2, 3, 2], "time": [0, 5, 5], "w": [0.5, 1, 2]})


def test_polars_and_arrow():
    for table in (pl.from_pandas(FRAME), pl.from_pandas(FRAME).lazy(), pa.table(FRAME)):
        assert read_events(table).digest() == read_events(FRAME).digest()


def test_large_ids_survive_a_gap():
    table = pa.table({"src": [2**60 + 1, None], "dst": [1, 1], "time": [0, 1]})
    assert read_events(table).to_frame().src.tolist() == [2**60 + 1]


def test_networkx_both_ways():
    for directed in (True, False):
        events = read_events(FRAME, directed=directed, features=["w"])
        graph = events.to_networkx()
        assert (graph.is_directed(), graph.number_of_edges(1, 2)) == (directed, 2)
        assert read_events(graph, features=["w"]).digest() == events.digest()


def test_networkx_keeps_two_kinds_apart():
    graph = read_events(FRAME, bipartite=True).to_networkx()
    assert nx.get_node_attributes(graph, "bipartite") == {
        ("src", 1): 0, ("src", 2): 0, ("dst", 2): 1, ("dst", 3): 1
    }  # fmt: skip


def test_temporal_data_both_ways():
    events = read_events(FRAME.assign(time=FRAME.time + 1_700_000_000), features=["w"])
    data = events.to_temporal_data()
    assert events.vocabulary.labels(data.src.numpy()).tolist() == events.to_frame().src.tolist()
    back = read_events(data)
    assert back.to_frame().src.tolist().count(data.src[0]) == 2
    assert (back.time == events.time).all()
    assert np.sort(back.features.ravel()).tolist() == [0.5, 1, 2]


def test_an_undirected_graph_of_two_kinds_keeps_its_sides():
    events = read_events(FRAME, bipartite=True, directed=False)
    assert read_events(events.to_networkx()).digest() == events.digest()
    graph = nx.Graph()
    graph.add_nodes_from([("tea", {"bipartite": 1}), ("ann", {"bipartite": 0})])
    graph.add_edge("ann", "tea", time=1)
    assert read_events(graph).to_frame().src.tolist() == ["ann"]
