"""Attributes of every sort, from several tables and from the log's own columns."""

import numpy as np
import pandas as pd
import pytest

import linkcast as lc
from linkcast.data import Events, node_labels, read_events, read_with_schema
from linkcast.errors import LinkcastError
from linkcast.history import History
from linkcast.history.features.cutoff import Cutoff
from linkcast.storage import read_state, write_state
from linkcast.storage.migrations import _texts_from_format_1
from linkcast.updating import updated

LOG = pd.DataFrame(
    [
        ("ann", "a", 1, None, 2.5, "UK"),
        ("bo", "a", 2, "red mug", 2.0, "France"),
        ("ann", "b", 3, "red cup", 4.0, "UK"),
        ("bo", "b", 3, "red cup", 3.0, "France"),
        ("bo", "a", 4, "crimson mug", 9.0, "Spain"),
        ("cy", "c", 5, "tea towel", None, "UK"),
    ],
    columns=["customer", "product", "time", "name", "price", "country"],
)
OWN = {"dst_attributes": ["name", "price"], "src_attributes": "country"}


def labels(events, column, ids="abc", role="dst"):
    return node_labels(events, column, events.vocabulary.lookup(list(ids), role)).tolist()


def cosines(cells, tmp_path=None):
    """Of the first product with each of the others."""
    columns = cells if isinstance(cells, pd.DataFrame) else pd.DataFrame({"about": cells})
    nodes = columns.rename_axis("product").reset_index()
    if tmp_path:
        nodes.to_csv(nodes := tmp_path / "nodes.csv", index=False)
    history = History(events := read_events(LOG.assign(product=0), nodes=nodes))
    matrix = Cutoff(history, -1, 1).attributes.matrix(history.node_count)
    matrix = matrix[events.vocabulary.lookup(columns.index, "dst")].toarray()
    return matrix[1:] @ matrix[0]


def test_a_node_keeps_its_first_value_in_the_log_from_that_event_on():
    events = read_events(LOG, **OWN)
    assert labels(events, "Name") == ["red mug", "red cup", "tea towel"]
    assert labels(events, "price", "acz") == ["2.5", None, None]
    assert labels(events, "country", ["ann", "bo"], "src") == ["UK", "France"]
    second = events.schema.clock.instant(2)
    rows = events.nodes.rows_at(
        events.vocabulary.lookup(list("aab"), "dst"), second - np.r_[1, 0, 0]
    )
    assert (events.nodes.texts[rows[:2], -1].tolist(), rows[2]) == (["", "red mug"], -1)


@pytest.mark.parametrize("first", [[0, 1, 2, 3], [2, 3, 4], [0, 4, 5]])
def test_attributes_follow_from_the_history_however_it_came(first):
    history = History(read_events(LOG.iloc[first], **OWN))
    history, _ = updated(history, LOG.drop(index=first), force=True)
    whole = read_events(LOG[::-1], **OWN)
    for column in ("name", "price", "country"):
        assert labels(history.events, column) == labels(whole, column)
    assert sorted(history.nodes.since) == sorted(whole.nodes.since)


def test_an_update_that_describes_nothing_new_keeps_the_table():
    history = History(read_events(LOG, **OWN))
    later, counts = updated(history, LOG[1:2].assign(time=6, price=7))
    assert (counts.added, later.nodes) == (1, history.nodes)


def test_a_new_product_leaves_the_keys_of_earlier_windows_alone():
    history = History(read_events(LOG, **OWN))
    later, _ = updated(history, LOG[1:2].assign(time=6, product="d"))
    end = int(history.time[-1])
    assert later.fingerprint(6, end) == history.fingerprint(6, end) != later.fingerprint(6)


def test_tables_are_joined_and_a_later_one_changes_only_its_columns():
    names = pd.DataFrame({"product": ["a", "z"], "name": ["big mug", "saucer"]})
    prices = pd.DataFrame({"product": ["a", "z"], "price": [5, 6]})
    history = History(read_events(LOG, nodes=[names, prices], dst_attributes="name"))
    events = updated(history, None, nodes=prices[1:].assign(price=8))[0].events
    assert labels(events, "name", "abz") == ["big mug", "red cup", "saucer"]
    assert labels(events, "price", "abz") == ["5", None, "8"]


def test_later_events_without_nodes_can_be_read_again():
    model = read_events(LOG, nodes=pd.DataFrame({"product": ["a"], "x": ["p"], "y": ["q"]}))
    later = read_with_schema(LOG, model.schema, model.vocabulary.copy())
    assert len(read_with_schema(later, model.schema, model.vocabulary.copy())) == len(LOG)


def test_texts_are_saved_and_hashed(tmp_path):
    names = pd.DataFrame({"product": range(50), "name": [f"mug {n}" for n in range(50)]})
    events, other = (read_events(LOG, nodes=n) for n in (names, names.replace("mug 7", "cup")))
    assert events.digest() != other.digest()
    assert History(events).fingerprint(0) != History(other).fingerprint(0)
    write_state(tmp_path / "m", {"events": other.to_state()})
    loaded = Events.from_state(read_state(tmp_path / "m")["events"])
    assert (loaded.digest(), labels(loaded, "name", [7])) == (other.digest(), ["cup"])


def test_format_1_gets_its_texts_from_its_indicators():
    nodes = pd.DataFrame({"product": list("abc"), "size": [1, 2, 3], "aisle": ["x", None, "y"]})
    state = read_events(LOG, nodes=nodes).to_state()
    state["nodes"] = {name: state["nodes"][name] for name in ("node", "since", "values")}
    _texts_from_format_1(state)
    assert labels(Events.from_state(state), "aisle") == ["x", None, "y"]


@pytest.mark.parametrize(
    "cells",
    [
        ["Dry CAT food, 2kg", "cat food (wet)", "dog food", "lamp"],
        ["c++;linux;x", "linux;c++", "c#;linux", "c"],
        [["a", "b", "c"], ["b", "a"], ["a", "z"], []],
        [[1, 2, 3], [2, 1], [1, 9], None],
        ["红色猫粮", "猫粮", "狗粮", "台灯"],
    ],
)
def test_texts_and_tags_are_near_by_the_words_that_they_share(cells):
    near, far, unrelated = cosines(cells)
    assert near > far > unrelated == 0


@pytest.mark.parametrize("codes", [np.arange(400) % 200 + 1, [f"b{n % 200}" for n in range(400)]])
def test_a_category_may_have_any_number_of_values(codes):
    assert np.flatnonzero(cosines(codes) > 0.9).tolist() == [199]


@pytest.mark.parametrize("form", ["lists", "printed", "columns"])
def test_vectors_are_near_by_their_angle(form, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(60, 32))
    vectors[7] = vectors[0] + 0.2 * vectors[7]
    cells = pd.DataFrame(vectors).add_prefix("e") if form == "columns" else vectors.tolist()
    alike = cosines(cells, tmp_path if form == "printed" else None)
    assert alike[6] > 2 * np.delete(alike, 6).max()


def test_mistakes_are_named(caplog):
    with pytest.raises(LinkcastError, match="Did you mean 'price'"):
        read_events(LOG, dst_attributes="prize")
    with pytest.raises(LinkcastError, match="one length"):
        cosines([[0.5, 1.0], [0.5]])
    with pytest.raises(LinkcastError, match="dst_attributes="):
        read_events(LOG, nodes=LOG[["product", "name"]])
    with pytest.raises(LinkcastError, match="no attribute 'colour'"):
        labels(read_events(LOG, **OWN), "colour")
    history = History(read_events(LOG, **OWN))
    with pytest.raises(LinkcastError, match="without the model's attribute"):
        updated(history, read_events(LOG))
    updated(history, LOG.iloc[:, :3], nodes=pd.DataFrame({"product": ["a"], "colour": ["red"]}))
    assert "no column 'country'" in caplog.text
    assert "no attribute 'colour'" in caplog.text


def test_a_launch_gets_the_customers_of_similar_products():
    random = np.random.default_rng(0)
    customer, product = random.integers(40, size=1500), random.integers(30, size=1500)
    pet = np.array(["cat", "dog"])[customer % 2]
    log = pd.DataFrame({"customer": customer, "time": random.integers(20, size=1500)})
    product += 3 * log["time"]
    log = log.assign(product=pet + product.astype(str), name=pet + " food " + product.astype(str))
    model = lc.Forecaster(horizon=1).fit(read_events(log, dst_attributes="name"))
    model.update(nodes=pd.DataFrame({"product": ["c", "d"], "name": ["Cat treats", "Dog treats"]}))
    audiences = model.forecast(k=10, destinations=["c", "d"], per="dst")
    assert (audiences["src"] % 2 == (audiences["dst"] == "d")).mean() >= 0.9
