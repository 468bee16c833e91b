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
        ("Quantity.real > 0", "Cannot read the filter"),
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
