import pandas as pd

import linkcast as lc


def test_activity_from_a_log_without_products_and_then_from_its_model(run, orders):
    spent = orders.assign(amount=2.5, note="x")[["customer", "date", "amount", "note"]]
    is_late = spent["date"] == spent["date"].max()
    spent[~is_late].to_csv("spent.csv", index=False)
    spent[is_late].to_csv("late.csv", index=False)
    said = run("activity spent.csv --no-dst --value amount --horizon 7d --save m -o a.csv").output
    assert "no destinations" in said and "a total amount of" in said
    run("update m late.csv")
    run("activity m --value amount --horizon 14d -o b.csv")
    expected = lc.load("m").activity(horizon="14d", value="amount").set_index("id")
    written = pd.read_csv("b.csv", index_col="id")
    pd.testing.assert_frame_equal(written.loc[expected.index], expected)
    assert written["expected"].is_monotonic_decreasing
    assert "linkcast activity" in run("forecast m", status=2).output
    assert "contradict" in run("activity spent.csv --no-dst --dst note", status=2).output


def test_surprises_shows_alarms_and_writes_every_event(run, shop, orders):
    new = orders[-30:].assign(date=pd.Timestamp(orders["date"].max()) + pd.Timedelta("1D"))
    new.iloc[0, new.columns.get_loc("product")] = "\x1b[2Jnew"
    new.to_csv("new.csv", index=False)
    saved = (shop / "shop.linkcast").read_bytes()
    said = run("surprises shop.linkcast new.csv --false-alarms 0.3 -o judged.csv").output
    assert "nobody has linked with" in said and "\x1b[2J" not in said
    assert pd.read_csv("judged.csv")["src"].tolist() == new["customer"].tolist()
    assert (shop / "shop.linkcast").read_bytes() == saved
    assert "before you update" in run("surprises shop.linkcast orders.csv", status=2).output
    assert "overwrite" in run("surprises shop.linkcast new.csv -o new.csv", status=2).output
