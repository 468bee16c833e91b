import pandas as pd
import pytest

from linkcast import LinkcastError
from linkcast.data import read_events

LOG = """from;to;date;Quantity;Unit Price;Country
a;x;2024-03-04 10:00;5;2,50;France
b;x;2024-03-05 10:00;-1;1,00;Côte d'Ivoire
c;x;2024-03-06 10:00;;0,10;Spain
007;x;2024-03-07 10:00;12;9,99;
"""


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("Quantity > 0", "a 007"),
        ("0 < quantity <= 5", "a"),
        ("Quantity >= -1 AND NOT Country = 'France'", "b 007"),
        ("(Quantity > 0) & (Country == 'France') | Quantity < 0", "a b"),
        ("Quantity > 0 && Country != 'A & B' || Country == 'Spain'", "a c 007"),
        ("Quantity != 5", "b c 007"),
        ("`Unit Price` == 2.5 or unit_price < .5", "a c"),
        ("""Country in ["Côte d'Ivoire", 'Spain']""", "b c"),
        ("Country not in ('', 'Spain')", "a b"),
        ("from == '007'", "007"),
        ("date >= '2024-03-05' and date <= '2024-03-06'", "b c"),
        ("date > '2024-03-06'", "007"),
    ],
)
def test_filters(file, where, kept):
    events = read_events(file(LOG), where=where)
    assert " ".join(events.to_frame().src) == kept
    assert events.summary.filtered == 4 - len(events)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("Quantity >", "Cannot read the filter"),
        ("Country == France", "in quotes"),
        ("Quantity.real > 0", "no column 'Quantity.real'"),
        ("print('hello') == 1", "Cannot read the filter"),
        ("Quantity + 1 > 0", "Cannot read the filter"),
        ("Qantity > 0", "Did you mean 'Quantity'"),
        ("Country > 3", "should hold numbers"),
        ("Quantity > 100", "no row that passes"),
    ],
)
def test_bad_filters(file, where, cause, capsys):
    with pytest.raises(LinkcastError, match=cause):
        read_events(file(LOG), where=where)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-04 10:00", "2024-03-05 10:00", "2024-03-15 00:00"],
        ["04/03/2024", "05/03/2024", "15/03/2024"],
        [1709546400, 1709632800, 1710460800],
        [20240304, 20240305, 20240315],
        pd.to_datetime(["2024-03-04 00:30", "2024-03-05 00:30", "2024-03-15 00:30"]).tz_localize(
            "Asia/Tokyo"
        ),
    ],
)
def test_dates_are_compared_as_dates(times):
    frame = pd.DataFrame({"src": ["a", "b", "c"], "dst": "x", "date": times})
    kept = {
        "== '2024-03-05'": "b",
        "!= '2024-03-05'": "ac",
        "in ['4 Mar 2024', '2024-03-15']": "ac",
    }
    for test, sources in kept.items():
        assert "".join(read_events(frame, where=f"date {test}").to_frame().src) == sources


def test_a_compact_date_is_a_date(file):
    assert len(read_events(file(LOG), where="date != 20240305")) == 3


def test_a_long_list_of_values(file):
    assert len(read_events(file(LOG), where=f"from not in {[*map(str, range(5000)), 'a']}")) == 3
