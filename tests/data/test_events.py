"""Events, their ids, their features and their node table."""

import json

import numpy as np
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import Events, NodeTable, read_events, shop_log
from linkcast.data.ids import IdColumn


def log(src, dst, **options):
    return read_events(pd.DataFrame({"src": src, "dst": dst, "time": range(len(src))}), **options)


def test_spellings_of_one_id():
    events = log([17850, "17850", "17850.0", 17850.0, "007", 7, "é", "e\u0301"], ["x"] * 8)
    assert events.to_frame().src.astype(str).tolist() == ["17850"] * 4 + ["007", "7", "é", "é"]


def test_ids_come_back_in_their_own_type():
    frame = log([2_000_000_000, 5], [10**20, 10**20 + 1]).to_frame()
    assert frame.src.dtype == np.int64
    assert frame.dst.tolist() == [10**20, 10**20 + 1]
    assert log([1, 2], [2.0, 3.0]).to_frame().dst.dtype == np.int64


def test_unknown_ids_and_the_other_kind_are_cold():
    vocabulary = log(["ann", "bob"], ["tea", "tea"]).vocabulary
    assert (vocabulary.lookup(["ann", "tea", "cy", None], "src") >= 0).tolist() == [1, 0, 0, 0]
    assert vocabulary.lookup(np.array([["tea", "ann"]]), "dst").shape == (1, 2)


def test_the_vocabulary_grows_at_its_end_and_a_copy_stays():
    vocabulary = log([1, 2], [2, 3]).vocabulary
    before, copy = vocabulary.lookup([1, 2, 3], "src"), vocabulary.copy()
    added = [vocabulary.extend(IdColumn.of([str(n), 1]), "dst")[0] for n in range(10, 30)]
    assert added == list(range(3, 23)) and len(copy) == 3
    assert (vocabulary.lookup([1, 2, 3], "src") == before).all()
    assert vocabulary.copy().lookup(range(10, 30), "src").tolist() == added
    assert vocabulary.labels(np.array(added)).tolist() == list(range(10, 30))


def test_hashes_never_change():
    """Saved histories are in order of these hashes."""
    assert log(["alice"], ["alice"], bipartite=True).vocabulary.hashes.tolist() == [
        12817557674795233834,
        16525323465915038299,
    ]


def test_undirected_links_have_one_orientation():
    assert (
        log([1, 2], [2, 3], directed=False).digest() == log([2, 3], [1, 2], directed=False).digest()
    )


def test_slices_and_compact_forget_the_future():
    orders = shop_log(customers=30, days=40)
    events, past = read_events(orders), read_events(orders[orders.date <= "2024-01-15"])
    cut = events.until(events.schema.clock.instant("2024-01-15"))
    assert len(cut.vocabulary) > len(past.vocabulary)
    assert cut.digest() == past.digest() != events.digest()
    assert (cut.compact().src == past.src).all() and (cut.compact().dst == past.dst).all()
    assert len(events.between(cut.time[-1], events.time[-1])) == len(events) - len(cut)


def test_state_is_json_and_arrays_and_restores_everything():
    frame = pd.DataFrame({"u": ["a", "b"], "v": [1, 2], "t": [1, 2], "how": ["web", "app"]})
    nodes = pd.DataFrame({"id": ["a", "c"], "age": [30, 40]})
    events = read_events(frame, features=["how"], nodes=nodes, where="t > 0")
    text = json.dumps(
        events.to_state(), default=lambda array: {"a": [array.dtype.str, array.tolist()]}
    )
    state = json.loads(text, object_hook=lambda d: np.array(*d["a"][::-1]) if "a" in d else d)
    restored = Events.from_state(state)
    assert (restored.schema, restored.summary) == (events.schema, events.summary)
    assert restored.digest() == events.digest()
    assert restored.to_frame().equals(events.to_frame())


def test_events_print_usefully():
    events = log(["<b>"] * 12, ["x"] * 12)
    assert repr(events) == "<Events: 12 directed links among 1 'src' and 1 'dst', 0 to 11>"
    assert "&lt;b&gt;" in events._repr_html_()
    assert repr(events[:0]) == "<Events: 0 directed links>"


def test_features_are_numbers_or_indicators(file):
    path = file("u,v,t,price,how\na,b,1,2.5,web\nb,a,2,,app\na,b,3,NA,\n")
    events = read_events(path, features=["price", "how"])
    assert events.schema.feature_names == ("price", "how=app", "how=web")
    assert events.features.tolist() == [[2.5, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_a_stray_word_does_not_turn_numbers_into_categories():
    frame = pd.DataFrame({"u": 1, "v": 2, "t": range(20), "w": [*map(str, range(19)), "ten"]})
    with pytest.raises(LinkcastError, match="'ten'"):
        read_events(frame, features="w")


def test_a_node_table_holds_from_its_time_and_may_list_nodes_without_links(file):
    nodes = file("id,since,size,kind\n1,1,10,a\n1,2,20,b\n9,,5,a\n")
    events = log([1, 2, 1], [2, 1, 2], nodes=nodes)
    node = events.vocabulary.lookup([1, 1, 1, 9, 2, 77], "src")
    values = events.nodes.at(node, np.array([0, 1, 5, 0, 5, 5]) * events.schema.clock.scale)
    assert events.schema.attribute_names == ("size", "kind=a", "kind=b")
    assert values[:, 0].tolist() == [0, 10, 20, 5, 0, 0]
    assert sorted(events.vocabulary.labels(slice(None))) == [1, 2, 9]


@pytest.mark.parametrize(
    "content", ["id\n1\n2\n3\n", "1\n2\n3\n", "paper\n1\n2\n3\n", ",n\n0,1\n1,2\n2,3\n"]
)
def test_a_plain_list_of_nodes(file, content):
    assert len(log([1, 2], [2, 1], nodes=file(content)).vocabulary) == 3


def test_a_node_table_says_its_kind_by_name():
    frame = pd.DataFrame({"user": [1, 2], "item": [1, 2], "t": [0, 1]})
    events = read_events(frame, nodes=pd.DataFrame({"item_id": [1, 3], "price": [5, 6]}))
    assert events.vocabulary.kinds[events.nodes.node].tolist() == [1, 1]
    with pytest.raises(LinkcastError, match="Name its id column"):
        read_events(frame, nodes=pd.DataFrame({"id": [1, 3], "price": [5, 6]}))


def test_contradicting_node_rows_are_refused():
    with pytest.raises(LinkcastError, match="two different rows"):
        log([1, 2], [2, 1], nodes=pd.DataFrame({"id": [1, 1], "age": [5, 6]}))


def test_merged_node_tables_prefer_the_newer():
    def table(nodes, values):
        return NodeTable(np.array(nodes), np.zeros(2, dtype=int), np.array(values)[:, None])

    merged = table([0, 1], [1.0, 2.0]).merged(table([1, 2], [3.0, 4.0]))
    assert merged.at(np.arange(3), 0).ravel().tolist() == [1, 3, 4]


def test_the_shop_log_is_believable():
    orders = shop_log()
    assert orders.equals(shop_log()) and not orders.equals(shop_log(seed=1))
    assert 12_000 < len(orders) < 18_000
    assert 0.5 < orders.duplicated(["customer", "product"]).mean() < 0.85
    by_weekday = orders.date.dt.day_name().value_counts()
    assert by_weekday["Saturday"] > 1.5 * by_weekday["Tuesday"]
    assert (orders.groupby("customer").date.min() > "2024-06-01").any()


def test_full_width_digits_are_numbers():
    frame = pd.DataFrame({"u": 1, "v": 2, "t": [0, 1], "w": ["１．５", "2"]})
    assert read_events(frame, features="w").features.ravel().tolist() == [1.5, 2]
