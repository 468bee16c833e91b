"""A model's later life, through the command line."""

import re
from pathlib import Path

import pandas as pd

import linkcast as lc
from linkcast.data import shop_log


def test_update_tells_of_the_last_forecast_what_check_does(run, orders):
    for day in ("02-25", "02-28"):
        orders[orders.date <= f"2024-{day}"].to_csv(f"{day}.csv", index=False)
    run("forecast 02-25.csv --horizon 7d -k 4 --save auto.linkcast --out offers.csv")
    assert "can't be checked until" in run("update auto.linkcast 02-28.csv").stdout
    assert "Update the model" in run("check auto.linkcast offers.csv", 2).stderr
    Path("whole.linkcast").write_bytes(Path("auto.linkcast").read_bytes())
    told = run("update auto.linkcast orders.csv --keep 42d").stdout
    run("update whole.linkcast orders.csv")
    assert re.search("Its .* came true.*", run("check whole.linkcast offers.csv").stdout)[0] in told
    assert f"Forgot {(orders.date <= '2024-01-21').sum():,} from before the last 42d" in told
    assert "No refit is due" in told


def test_a_refit_falls_due_and_renews_the_backtest(run):
    log = shop_log(customers=20, days=84)
    log[log.date < "2024-01-20"].to_csv("first.csv", index=False)
    log.to_csv("all.csv", index=False)
    run("forecast first.csv --horizon 2d --save auto.linkcast")
    assert "A refit is due: it was last back-tested" in run("update auto.linkcast all.csv").stdout
    assert "horizon 7d" in run("refit auto.linkcast --horizon 7d").stdout
    assert "No refit is due" in run("update auto.linkcast all.csv").stdout


def test_forget_takes_ids_and_files_and_events_shows_the_rest(run, orders):
    first, *others = orders.customer.unique()[:3]
    Path("requests.txt").write_text("\n".join(others))
    told = run(f"forget shop.linkcast --sources '{first}' --sources requests.txt").stdout
    left = orders[~orders.customer.isin([first, *others])]
    assert f"Forgot {len(orders) - len(left):,} events" in told
    assert "none of those" in run(f"forget shop.linkcast --sources '{first}'", 2).stderr
    run(f"forget shop.linkcast --sources '{first}' --missing-ok")
    run("events shop.linkcast --out held.csv")
    assert set(pd.read_csv("held.csv").src) == set(left.customer)
    assert lc.load("shop.linkcast").update("held.csv").last_update[:2] == (0, len(left))
