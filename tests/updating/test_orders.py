"""With dates alone, order numbers tell a second order from a copy of the first."""

import linkcast as lc
from tests.updating.logs import by_day, fitted, orders

LOG = by_day(orders()).assign(order_id=lambda log: log.index + 1000)
COLUMNS = {"src": "user", "dst": "item", "time": "time"}


def added(model, export):
    return model.update(export).last_update.added


def test_a_second_order_is_added_once(tmp_path):
    fitted(LOG, **COLUMNS).save(tmp_path / "m")
    model = lc.load(tmp_path / "m")
    second, third = (LOG[-1:].assign(order_id=number) for number in (9001, 9002))
    exports = [LOG[-1:], second, second, third, second, LOG]
    assert [added(model, export) for export in exports] == [0, 1, 0, 1, 0, 0]


def test_rows_that_are_numbered_anew_are_still_copies():
    model, renumbered = fitted(LOG, **COLUMNS), LOG.assign(order_id=LOG.order_id + 5000)
    assert added(model, renumbered[-100:]) == 0
    assert added(model, renumbered[LOG.time == LOG.time.max()]) == 0


def test_a_row_without_a_number_may_be_any_later_order():
    model, row = fitted(LOG, **COLUMNS), LOG[-1:].assign(item=99, order_id=9001)
    assert [added(model, row.drop(columns="order_id")), added(model, row)] == [1, 0]
