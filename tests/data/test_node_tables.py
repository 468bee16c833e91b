"""Node tables of two kinds, several tables, and tables that come with an update."""

import pandas as pd
import pytest

from linkcast.data import read_events, read_with_schema

LOG = pd.DataFrame({"customer": [1, 2], "product": [1, 5], "time": [0, 1]})
CUSTOMERS = pd.DataFrame({"customer": [1, 9], "age": [30, 40]})
PRODUCTS = pd.DataFrame({"product": [1, 9], "price": [2, 3]})
BOTH = pd.concat([CUSTOMERS, PRODUCTS])[["customer", "product", "age", "price"]]


def attributes(events, role):
    values = events.nodes.at(events.vocabulary.lookup([1, 9], role), 0)
    return pd.DataFrame(values, columns=events.schema.attribute_names)[
        ["age", "price"]
    ].values.tolist()


def with_kinds(*kinds):
    return pd.DataFrame({"id": [1, 9, 1, 9], "kind": kinds}).join(
        BOTH.iloc[:, 2:].reset_index(drop=True)
    )


@pytest.mark.parametrize(
    "nodes",
    [
        [CUSTOMERS, PRODUCTS],
        BOTH,
        with_kinds("customer", "customer", "product", "product"),
        with_kinds("User", "User", "items", "items"),
        with_kinds("src", "src", "dst", "dst"),
    ],
)
def test_both_kinds_keep_their_attributes(nodes):
    events = read_events(LOG, nodes=nodes)
    assert attributes(events, "src") == [[30, 0], [40, 0]]
    assert attributes(events, "dst") == [[0, 2], [0, 3]]


def test_a_kind_of_another_name_is_told_by_its_ids():
    nodes = pd.DataFrame({"id": [2, 7, 5, 8], "type": ["person", "person", "thing", "thing"]})
    vocabulary = read_events(LOG, nodes=nodes).vocabulary
    assert (vocabulary.lookup([7, 8], "dst") >= 0).tolist() == [False, True]


@pytest.mark.parametrize("log", [None, LOG[:0]])
def test_later_nodes_need_no_events_and_take_the_models_categories(log):
    model = read_events(LOG, nodes=PRODUCTS.assign(aisle=["dry", "cold"]))
    later = pd.DataFrame({"Product": [4], "Aisle": ["dry"], "price": [7]})
    events = read_with_schema(log, model.schema, model.vocabulary, nodes=later)
    assert events.nodes.at(model.vocabulary.lookup([4], "dst"), 0).tolist() == [[7, 0, 1]]
