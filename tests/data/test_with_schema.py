"""Later input takes on the model's columns, ids, clock and filter."""

from dataclasses import replace

import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import read_events, read_every_row, read_with_schema

HEADER = "Order,Customer,Product,Label,Quantity,Channel,Date\n"
FIRST = (
    HEADER + "1,7,7,tea,1,web,13/02/2024\n2,8,9,jam,2,app,14/02/2024\n3,8,7,tea,-1,web,14/02/2024\n"
)
NEXT = pd.DataFrame(
    {"src": [7, 5], "dst": [9, 7], "time": pd.to_datetime(["2024-03-01", "2024-03-02"])}
)
NEXT_ROWS = [["7", "9", "2024-03-01"], ["5", "7", "2024-03-02"]]


@pytest.fixture
def fitted(file):
    return read_events(file(FIRST), features=["Channel"], where="Quantity > 0")


def read_like(source, events):
    return read_with_schema(source, events.schema, events.vocabulary)


def rows_of(events):
    return events.to_frame().astype(str).to_numpy().tolist()


@pytest.mark.parametrize("header", [HEADER, HEADER.upper(), ""])
def test_a_later_export_is_read_as_the_first(fitted, file, header):
    rows = "4,7,9,jam,1,app,01/03/2024\n5,5,7,tea,3,shop,02/03/2024\n6,6,7,tea,0,web,02/03/2024\n"
    events = read_like(file(header + rows), fitted)
    assert rows_of(events) == NEXT_ROWS
    assert events.features.tolist() == [[1, 0], [0, 0]]
    assert (events.summary.filtered, len(fitted.vocabulary)) == (1, 5)


@pytest.mark.parametrize(
    "source",
    [
        NEXT,
        NEXT.assign(time=[1709251200, 1709337600]),
        read_events(NEXT),
        read_events(NEXT.assign(time=[1709251200000, 1709337600000])),
    ],
)
def test_src_dst_time_can_always_be_read(fitted, source):
    events = read_like(source, fitted)
    assert rows_of(events) == NEXT_ROWS
    assert events.to_frame().src.tolist() == ["7", "5"]
    assert fitted.vocabulary.kinds[events.dst].all() and events.features.shape == (2, 2)


def test_its_own_frame_gives_the_same_events(file):
    for content, unit in [("1 2 0.5\n2 1 7\n", None), ("1 2 0.5\n2 1 7\n", "h"), (FIRST, None)]:
        events = read_events(file(content), time_unit=unit)
        assert read_like(events.to_frame(), events).digest() == events.digest()


def test_the_models_time_unit_overrules_what_numbers_look_like():
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 1], "time": [1_500_000_000, 1_600_000_000]})
    for model in (read_events(frame, time_unit="ms"), read_events(frame.assign(time=[0, 1]))):
        direct = read_like(frame, model)
        assert direct.time[0] == 1_500_000_000 * model.schema.clock.duration(1)
        assert read_like(read_events(frame), model).digest() == direct.digest()


def test_other_names_are_inferred_but_a_lookalike_column_is_refused(file):
    model = read_events(file(FIRST), dst="Label")
    assert len(read_like(NEXT.set_axis(["user", "item", "ts"], axis=1), model)) == 2
    with pytest.raises(LinkcastError, match="lacks the model's column 'Label'"):
        read_like(NEXT.set_axis(["Customer", "Product", "Date"], axis=1), model)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features": ["Channel"]}, "filter"),
        ({"where": "Quantity > 0"}, "feature 'Channel'"),
        ({"where": "Quantity > 0", "dst": "Label"}, "other columns"),
    ],
)
def test_events_read_without_what_the_model_needs_are_refused(fitted, file, options, cause):
    with pytest.raises(LinkcastError, match=cause):
        read_like(read_events(file(FIRST), **options), fitted)


def test_a_failed_read_adds_no_ids(fitted):
    lacking_filter = NEXT.set_axis(["Customer", "Product", "Date"], axis=1)
    for source in (NEXT.assign(time=[1, 2]), NEXT.assign(dst=[{1}, {2}]), lacking_filter):
        with pytest.raises(LinkcastError):
            read_like(source, fitted)
    assert len(fitted.vocabulary) == 4


def test_empty_input_is_fine(fitted, file):
    returns_only = file(HEADER + "9,1,1,tea,-1,web,01/03/2024\n")
    for source in (
        file(""),
        file(HEADER),
        returns_only,
        NEXT[:0],
        pd.DataFrame(),
        fitted[:0].compact(),
    ):
        events = read_like(source, fitted)
        assert (len(events), events.features.shape) == (0, (0, 2))


def test_node_tables_come_along():
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 1], "time": [0, 1]})
    model = read_events(frame, nodes=pd.DataFrame({"id": [1], "age": [30]}))
    events = read_like(
        read_events(frame, nodes=pd.DataFrame({"id": [4], "x": [1], "age": [9]})), model
    )
    assert events.nodes.at(model.vocabulary.lookup([4], "src"), 0).tolist() == [[9]]


def test_every_row_is_read_in_the_callers_order_and_orientation():
    frame = pd.DataFrame({"src": [1, 2, 3], "dst": [2, 1, 1], "time": [5, 0, 3]})
    model = read_events(frame, directed=False, where="time > 0")
    rows = read_every_row(frame, model.schema, model.vocabulary)
    events, src, time = rows.canonical(), rows.src, rows.time
    assert model.vocabulary.labels(src).tolist() == [1, 2, 3]
    assert sorted(time) == events.time.tolist() != time.tolist()
    with pytest.raises(LinkcastError, match="no id or time"):
        read_every_row(frame.assign(dst=[2, None, 1]), model.schema, model.vocabulary)


def test_a_stated_time_format_carries_over_to_numbers():
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 1], "time": [202403, 202404]})
    model = read_events(frame, time_format="%Y%m")
    assert read_like(frame, model).digest() == read_like(model.to_frame(), model).digest()
    assert read_like(frame, model).to_frame().time[1] == pd.Timestamp("2024-04-01")


def test_a_filter_by_position_holds(file):
    frame = NEXT.assign(quantity=[1, -1])
    model = read_events(frame, where="`3` > 0")
    for source in (frame, frame.iloc[:, ::-1], file(frame.to_csv(header=False, index=False))):
        assert read_like(source, model).summary.filtered == 1


def test_every_rule_holds_and_a_given_one_changes_only_itself(file):
    head = "who~whom~cc~day~hour~n\n"
    first = file(head + "Анна~Борис;Вера~~24-03-04~9:00~1\n", "cp1251")
    rules = {"sep": "~", "split": ";", "time_format": "%y-%m-%d %H:%M", "where": "n > 0"}
    model = read_events(first, "who", ["whom", "cc"], ["day", "hour"], **rules)
    later = file(head + "Я~a;b~c~24-03-05~10:00~1\nЯ~d~~24-03-05~10:00~0\n", "cp1251")
    expected = [["Я", name, "2024-03-05 10:00:00"] for name in "abcd"]
    assert sorted(rows_of(read_like(later, model))) == expected[:3]
    changed = read_with_schema(later, model.schema, model.vocabulary, where="n >= 0")
    assert sorted(rows_of(changed)) == expected
    assert changed.schema == replace(model.schema, where="n >= 0")
    own = file("src,dst,time\nЯ,a,2024-03-05 10:00\n")
    assert rows_of(read_like(own, model)) == expected[:1]


@pytest.mark.parametrize(
    ("content", "rule", "value"),
    [
        ("Zoë,b,13/03/2024".encode("cp1252"), "encoding", "cp1252"),
        ("Zoë,b,03/13/2024".encode(), "time_format", "month-first"),
    ],
)
def test_input_that_breaks_a_rule_needs_its_own(file, content, rule, value):
    model, later = read_events(file("u,v,date\nZoë,b,13/02/2024\n")), file(b"u,v,date\n" + content)
    with pytest.raises(LinkcastError, match=rule):
        read_like(later, model)
    events = read_with_schema(later, model.schema, model.vocabulary, **{rule: value})
    assert rows_of(events) == [["Zoë", "b", "2024-03-13"]]


@pytest.mark.parametrize(
    "rule", [{"bipartite": False}, {"directed": False}, {"features": ["Label"]}]
)
def test_what_shaped_the_model_cannot_change(fitted, rule):
    with pytest.raises(LinkcastError, match="fit again"):
        read_with_schema(NEXT, fitted.schema, fitted.vocabulary, **rule)
