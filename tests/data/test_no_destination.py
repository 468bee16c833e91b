"""A log that says only who acted and when."""

import pandas as pd
import pytest

from linkcast import LinkcastError, read_events
from linkcast.data import read_with_schema


def log(*columns):
    rows = range(30)
    values = {
        "customer": [f"c{n % 7}" for n in rows],
        "date": [f"2024-01-{n + 1:02}" for n in rows],
        "kind": [f"k{n % 3}" for n in rows],
    }
    return pd.DataFrame({name: values.get(name, [n % 4 for n in rows]) for name in columns})


@pytest.mark.parametrize(
    "columns", [("customer", "date"), ("date", "customer"), ("customer", "date", "amount")]
)
@pytest.mark.parametrize("sep", [",", "\t", " "])
def test_it_is_recognised(columns, sep, tmp_path):
    log(*columns).to_csv(tmp_path / "log.csv", index=False, sep=sep)
    events = read_events(tmp_path / "log.csv")
    assert not events.schema.has_destinations
    assert events.to_frame()["src"].tolist() == log("customer")["customer"].tolist()
    assert not events.summary.warnings
    assert "no destinations" in " ".join(events.summary.read)


@pytest.mark.parametrize("column", ["product", "kind", "x", "sales_item"])
def test_a_column_that_could_be_the_destination_is_one(column):
    assert read_events(log("customer", column, "date", "amount")).schema.columns[1] == column


def test_doubt_is_an_error_that_names_the_way_out():
    frame = log("customer", "x", "y", "date")
    with pytest.raises(LinkcastError, match="dst=False"):
        read_events(frame)
    assert read_events(frame, dst=False).schema.columns[::2] == ("customer", "date")
    with pytest.raises(LinkcastError, match="needs three"):
        read_events(log("customer", "product"))


def test_later_input_is_read_the_same_way():
    first = read_events(log("customer", "date"))
    renamed = log("customer", "date").set_axis(["src", "time"], axis=1)
    for later in (
        log("customer", "date"),
        log("customer", "kind", "date"),
        renamed,
        first.to_frame(),
    ):
        assert (
            read_with_schema(later, first.schema, first.vocabulary.copy()).digest()
            == first.digest()
        )


def test_a_model_with_destinations_refuses_a_log_without():
    first, later = read_events(log("customer", "product", "date")), log("customer", "date")
    for source, rules in (later, {}), (later, {"dst": False}), (read_events(later), {}):
        with pytest.raises(LinkcastError, match=r"product|destinations"):
            read_with_schema(source, first.schema, first.vocabulary.copy(), **rules)
