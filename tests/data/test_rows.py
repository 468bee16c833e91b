"""Rows that hold several events, times in several columns, and rows that only look like events."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from linkcast import LinkcastError
from linkcast.cli import app
from linkcast.data import read_events

MAILS = [("a", "b", "1"), ("a", "c", "1"), ("b", "a", "2"), ("c", "a", "3"), ("c", "b", "3")]


def mails(to, **more):
    return pd.DataFrame({"from": ["a", "b", "c"], "to": to, "time": [1, 2, 3], **more})


def test_list_cells_are_split(rows, tmp_path):
    (frame := mails([["b", "c"], ["a"], ["a", "b"]])).to_parquet(tmp_path / "log")
    assert rows(frame) == rows(tmp_path / "log") == MAILS
    assert read_events(mails([["b"], [], None])).summary.skipped == 2
    assert rows(frame, where="to != 'a'") == [MAILS[0], MAILS[1], MAILS[4]]


@pytest.mark.parametrize(
    ("to", "mark"), [(["b; c;", "a", "a;b"], ";"), (["['b', 'c']", "['a']", "['a', 'b']"], ",")]
)
def test_text_that_lists_ids_needs_split(rows, to, mark):
    with pytest.raises(LinkcastError, match=f"split='{mark}'"):
        read_events(mails(to))
    assert rows(mails(to), split=mark) == MAILS
    assert len(read_events(mails(to), split="")) == 3


def test_a_split_that_parts_nothing_does_not_hide_the_right_one():
    with pytest.raises(LinkcastError, match="split=','"):
        read_events(mails(["b, c", "a", "a, b"]), split=";")


def test_lists_without_a_lone_id_and_addresses_with_names(rows):
    with pytest.raises(LinkcastError, match=r"split='\|'"):
        read_events(mails(["x|y", "y|z|x", "z|y"]))
    frame = mails(['"Doe, Jo" <j@x>, a@x', "a@x", '"Roe, Al" <r@x>'])
    with pytest.raises(LinkcastError, match="split=','"):
        read_events(frame)
    assert [row[1] for row in rows(frame, split=",")][:2] == ['"Doe, Jo" <j@x>', "a@x"]


@pytest.mark.parametrize("wrong", [{"split": True}, {"sep": 5}, {"header": "yes"}])
def test_arguments_of_the_wrong_type(wrong):
    with pytest.raises(LinkcastError, match=f"{next(iter(wrong))} takes"):
        read_events(mails(["a", "b", "c"]), **wrong)


@pytest.mark.parametrize("name", ["bipartite", "directed"])
def test_text_is_no_switch(name):
    with pytest.raises(LinkcastError, match=f"{name} must be True or False"):
        read_events(mails(["a", "b", "c"]), **{name: "False"})


@pytest.mark.parametrize("key", ["src", 0])
def test_events_taken_for_a_table_point_to_one(key):
    with pytest.raises(LinkcastError, match="to_frame"):
        read_events(mails(["a", "b", "c"]))[key]


def test_unnamed_parts_of_a_time(file, rows):
    assert rows(file("a,b,2024,3,4,9,5\n"), 0, 1, [2, 3, 4, 5, 6])[0][2] == "2024-03-04 09:05:00"


def test_names_with_commas_are_ids():
    assert len(read_events(mails(["Doe, Jo", "Roe, Al", "Doe"]))) == 3


def test_several_destination_columns(rows, file):
    frame = mails(["b", None, "a"], cc=["c", "a", "b"])
    assert rows(frame, dst=["to", "cc"]) == MAILS
    path = str(file(frame.to_csv(index=False)))
    result = CliRunner().invoke(app, ["describe", path, "--dst", "to", "--dst", "cc"])
    assert "Read 5 events" in result.output


def test_the_fields_of_listed_records_stay_together(file):
    items = [{"sku": "tea", "n": 2}, {"sku": "jam", "n": -1}, {"sku": "oats", "n": 5}]
    path = file(json.dumps({"user": "a", "items": items, "time": 1}))
    events = read_events(path, dst="items.sku", features="items.n", where="items.n > 0")
    assert dict(zip(events.to_frame().dst, events.features[:, 0], strict=True)) == {
        "tea": 2,
        "oats": 5,
    }


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("year,month,day,hour", "2024,3,4,9"),
        ("day,month,year,hour,minute", "4,3,2024,9,0"),
        ("date,note,time", "2024-03-04,x,09:00"),
        ("date,time", "20240304,9:00"),
        ("date,hour", "2024-03-04,9"),
        ("date", "2024030409"),
        ("日期", "2024年3月4日 9:00"),
    ],
)
def test_times_in_parts(file, rows, names, cells):
    path = file(f"from,to,{names}\na,b,{cells}\n")
    given = [name for name in names.split(",") if name != "note"]
    assert rows(path) == rows(path, time=given) == [("a", "b", "2024-03-04 09:00:00")]


def test_a_price_is_never_the_time(file):
    path = file("".join(f"{n % 3} {n % 4} 202403{n * 7 % 28 + 1:02} 1 {n}.99\n" for n in range(24)))
    assert read_events(path, 0, 1).schema.columns[2] == "2"
    for content in (
        "user,item,price\na,b,5\n",
        "".join(f"1 2 {n % 7} {n * 7 % 9}.5\n" for n in range(24)),
    ):
        with pytest.raises(LinkcastError, match="--time"):
            read_events(file(content))


ORDERS = pd.DataFrame(
    [
        (n, f"{n % 3}@x.org", f"name {n % 3}", item, f"2024-03-{n + 1:02}")
        for n in range(6)
        for item in "ab"
    ],
    columns=["order", "email", "name", "item", "date"],
)


def test_rows_that_continue_an_order_are_not_lost():
    frame = ORDERS.assign(name=ORDERS.name.where(ORDERS.item == "a"))
    with pytest.raises(LinkcastError, match=r"'name' is blank.*'email'"):
        read_events(frame, "name", "item")
    assert len(read_events(frame, "name", "item", where="name != ''")) == 6
    merged_cells = frame.assign(date=frame.date.where(frame.item == "a"))[["name", "item", "date"]]
    with pytest.raises(LinkcastError, match="Fill it down"):
        read_events(merged_cells, "name", "item")


def test_whole_orders_of_guests_are_only_skipped():
    frame = ORDERS.assign(name=ORDERS.name.where(ORDERS.order % 2 == 0))
    assert read_events(frame, "name", "item").summary.skipped == 6


def test_a_column_of_labels_is_pointed_out():
    frame = pd.DataFrame({"user": [1, 2], "item": [3, 4], "label": [0, 1], "time": [1, 2]})
    assert "`label` == 1" in read_events(frame).summary.lines()[-1]
    assert "where=" not in "".join(read_events(frame, where="label == 1").summary.lines())


@pytest.mark.parametrize(
    ("names", "step", "two_kinds"),
    [("person_id org_id", 0, True), ("winner loser", 1, False), ("from_id to_id", 0, False)],
)
def test_numbers_that_overlap_by_chance(names, step, two_kinds):
    ends = [(n % 8, (n + step) % (8 if step else 3), n) for n in range(24)]
    frame = pd.DataFrame(ends, columns=[*names.split(), "time"])
    assert read_events(frame).schema.bipartite == two_kinds
