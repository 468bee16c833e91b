"""Which columns are read, and as how many kinds of node."""

import numpy as np
import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import read_events

DAYS = ["2024-03-04", "2024-03-05", "2024-03-06"]


def table(header):
    """Dates under names with a *, and otherwise small numbers that every column shares."""
    names = header.split(",")
    return pd.DataFrame({name.strip("*"): DAYS if "*" in name else [1, 2, 3] for name in names})


@pytest.mark.parametrize(
    ("header", "columns", "bipartite"),
    [
        ("dst,time,src", "src,dst,time", False),
        ("u,i,ts,label", "u,i,ts", False),
        ("user_id,item_id,timestamp", "user_id,item_id,timestamp", True),
        ("userId,movieId,rating,timestamp", "userId,movieId,timestamp", True),
        ("PRODUCTID,CUSTOMERID,ORDERDATE*", "CUSTOMERID,PRODUCTID,ORDERDATE", True),
        (
            "InvoiceNo,StockCode,Quantity,InvoiceDate*,CustomerID",
            "CustomerID,StockCode,InvoiceDate",
            True,
        ),
        ("customer_name,customer_id,sku,source,year,date*", "customer_id,sku,date", True),
        ("to_user,from_user,sent*,subject", "from_user,to_user,sent", False),
        ("item,similar_item,day", "item,similar_item,day", False),
        ("user,friend,weight,t", "user,friend,t", False),
        ("a,b,c", "a,b,c", False),
    ],
)
def test_inferred_columns(header, columns, bipartite):
    schema = read_events(table(header)).schema
    assert (",".join(schema.columns), schema.bipartite) == (columns, bipartite)


@pytest.mark.parametrize(
    ("header", "flag"),
    [
        ("from,to,date_x*,date_y*", "--time"),
        ("a,b,c,date*", "--src"),
        ("sender,receiver,user,item,date*", "--dst"),
        ("a,b,c,d", "--time"),
    ],
)
def test_ambiguous_columns_are_refused(header, flag):
    with pytest.raises(LinkcastError, match=flag):
        read_events(table(header))


def test_columns_by_name_in_any_case_or_by_position():
    frame = table("a,b,c,Order Date*")
    assert read_events(frame, "C", 0, "order_date").schema.columns == ("c", "a", "Order Date")
    assert read_events(frame, "1", "2").schema.columns == ("b", "c", "Order Date")


def test_wrong_columns_are_named():
    frame = table("customer,product,date*")
    with pytest.raises(LinkcastError, match="Did you mean 'customer'"):
        read_events(frame, src="custmer")
    with pytest.raises(LinkcastError, match="different columns"):
        read_events(frame, src="product", dst=1)
    with pytest.raises(LinkcastError, match="2 columns named 'a'"):
        read_events(frame.set_axis(["a", "a", "t"], axis=1), src="a")


def test_time_in_the_index_or_split_over_two_columns(file):
    frame = table("customer,product,date*").astype({"date": "datetime64[us]"})
    assert read_events(frame.set_index("date")).digest() == read_events(frame).digest()
    events = read_events(file("from,to,Date,Time\na,b,2024-03-04,9:30 pm\nb,a,2024-03-05,10:00\n"))
    assert events.to_frame().time[0] == pd.Timestamp("2024-03-04 21:30")


def test_a_duration_is_no_time_of_day(file):
    events = read_events(file("from,to,date,duration\na,b,2024-03-04,9:30\n"))
    assert events.to_frame().time[0] == pd.Timestamp("2024-03-04")


def test_a_headerless_log_with_the_time_first_is_not_misread(file):
    ends = np.random.default_rng(0).integers(100, 130, (200, 3))
    path = file("".join(f"{n // 20},{u},{v},{w}\n" for n, (u, v, w) in enumerate(ends)))
    with pytest.raises(LinkcastError, match="--time 0"):
        read_events(path)
    assert read_events(path, time=0).schema.columns == ("1", "2", "0")


def test_a_headerless_log_with_the_weight_last_is_not_misread(file):
    with pytest.raises(LinkcastError, match="--time 2"):
        read_events(file("".join(f"{n % 5} {n % 7} {n} {n % 3}\n" for n in range(40))))


def test_a_headerless_index_column_is_passed_over(file):
    path = file("".join(f"{n},{n % 3},{n % 4},{2 * n}\n" for n in range(20)))
    assert read_events(path).schema.columns == ("1", "2", "3")


def test_kinds_follow_from_disjoint_ids_unless_overridden():
    frame = pd.DataFrame({"src": [1, 2], "dst": [3, 4], "time": [0, 1]})
    events = read_events(frame)
    assert events.schema.bipartite
    assert any("no id is on both sides" in line for line in events.summary.lines())
    assert not read_events(frame, bipartite=False).schema.bipartite
    assert not read_events(frame, directed=False).schema.bipartite
    assert len(read_events(table("user,item,t"), bipartite=False).vocabulary) == 3


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({"src": range(100)}, "nearly unique"),
        ({"time": 5}, "same time"),
        ({"time": [*range(99), 10**6]}, "far from the rest"),
        ({"dst": ["1.23457E+11", "7"] * 50}, "rounded"),
    ],
)
def test_choices_that_cannot_be_meant_are_said_so(change, doubt, caplog):
    frame = pd.DataFrame({"src": np.arange(100) % 7, "dst": np.arange(100) % 5, "time": range(100)})
    assert not read_events(frame).summary.warnings
    (warning,) = read_events(frame.assign(**change)).summary.warnings
    assert doubt in warning and doubt in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "2000000000 2000000001 5\n2000000001 2000000002 6\n",
        "a,b,c\n2000000000,1,5\n2000000001,2,6\n",
        "src,dst,t\n2024-01,b,5\n2024-02,a,6\n",
    ],
)
def test_ids_that_look_like_times_stay_ids(file, content):
    assert read_events(file(content)).to_frame().time.tolist() == [5, 6]


def test_unix_times_are_found_third_but_not_guessed_first(file):
    assert read_events(file("1 2 1082040961 1\n2 3 1082155839 1\n")).schema.columns[2] == "2"
    with pytest.raises(LinkcastError, match="--time"):
        read_events(file("1082040961 1 2\n1082155839 2 3\n"))
