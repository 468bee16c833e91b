import pandas as pd
import pytest

import linkcast as lc
from linkcast.evaluation.splits import by_count, by_span, three_periods


@pytest.fixture(scope="module")
def squares():
    return lc.read_events(
        pd.DataFrame({"src": "a", "dst": "b", "time": [t * t for t in range(101)]})
    )


@pytest.mark.parametrize("split", [(0.7, 0.15, 0.15), (0.7, 0.85), (0.7, 0.15), (4900, 7225)])
def test_shares_ends_and_times_name_the_same_periods(squares, split):
    assert list(map(len, three_periods(squares, split, by_count, "test"))) == [71, 15, 15]


def test_a_split_by_span_goes_by_time(squares):
    assert list(map(len, three_periods(squares, (0.25, 0.24, 0.51), by_span, "test"))) == [
        51,
        20,
        30,
    ]


def test_events_of_one_time_stay_together(events):
    train, validation, test = three_periods(events, (0.7, 0.85), by_count, "test")
    assert train.time[-1] < validation.time[0]
    assert validation.time[-1] < test.time[0]
    assert len(train) + len(validation) + len(test) == len(events)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (0.7, "three periods"),
        ((0.7, 0.4), "more than 1"),
        ("70%", "takes fractions"),
        ((900, 100), "out of order"),
        ((100, 20000), "no events for test"),
    ],
)
def test_a_bad_split_is_explained(squares, split, message):
    with pytest.raises(lc.LinkcastError, match=message):
        three_periods(squares, split, by_count, "test")
