from pathlib import Path

import pytest

import linkcast as lc

HEADER = "customer,product,date\n"


def held():
    return lc.load("shop.linkcast").history


def test_a_mistyped_year_is_refused_until_forced(run):
    before = Path("shop.linkcast").read_bytes()
    Path("new.csv").write_text(HEADER + "Ada,honey,2024-03-04\nBo,honey,2042-03-04\n")
    assert "('Bo', 'honey', 2042-03-04)" in run("update shop.linkcast new.csv", 2).stderr
    assert Path("shop.linkcast").read_bytes() == before
    assert "Added 2 " in run("update shop.linkcast new.csv --force").stdout


def test_replace_counts_what_it_removes(run, orders):
    orders[orders.date > "2024-02-20"].drop(orders.index[-9]).to_csv("new.csv", index=False)
    assert "Removed 1 " in run("update shop.linkcast new.csv --overlap replace").stdout
    assert len(held()) == len(orders) - 1


def test_a_flag_changes_only_its_own_rule_and_only_once(run):
    Path("short.csv").write_text(HEADER + "".join(f"Ada,tea,24-02-{d}\n" for d in range(10, 29)))
    events = lc.read_events("short.csv", time_format="%y-%m-%d")
    lc.Forecaster("counts", horizon="2d").fit(events, calibrate=False).save("shop.linkcast")
    Path("new.csv").write_text("customer,who,product,date\nx,Bo,tea,24-03-01\n")
    run("update shop.linkcast new.csv --src who")
    assert held().events[-1:].examples() == "('Bo', 'tea', 2024-03-01)"
    assert held().schema == events.schema


@pytest.mark.parametrize(("where", "saved"), [("product != 'tea'",) * 2, ("", None)])
def test_a_filter_is_replaced_or_removed(run, where, saved):
    run("update shop.linkcast orders.csv --where \"product != 'honey'\"")
    run(f'update shop.linkcast orders.csv --where "{where}"')
    assert held().schema.where == saved


@pytest.mark.parametrize("log", ["", "empty.csv"])
def test_nodes_need_no_log(run, log):
    Path("empty.csv").write_text(HEADER)
    Path("products.csv").write_text("product\nyuzu\n")
    assert "1 new ids" in run(f"update shop.linkcast {log} --nodes products.csv").stdout
    assert held().vocabulary.lookup(["yuzu"], "dst") >= 0
