"""No command destroys a model file's events unless it is told to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import linkcast as lc
from linkcast.cli import forecast

FIT = "forecast orders.csv --model counts --no-backtest"
TODAY = "customer,product,date\nAda,honey,2024-03-04\n"


@pytest.fixture
def updated(run):
    """The bytes of `shop.linkcast`, once it holds an event that `orders.csv` lacks."""
    Path("today.csv").write_text(TODAY)
    run("update shop.linkcast today.csv")
    return Path("shop.linkcast").read_bytes()


@pytest.mark.parametrize("flag", ["--out", "--report", "--checkpoint"])
def test_another_output_never_replaces_a_model(run, flag):
    shutil.copy("shop.linkcast", "model.csv")
    assert "is a model file" in run(f"{FIT} {flag} model.csv --force", 2).stderr
    assert Path("model.csv").read_bytes() == Path("shop.linkcast").read_bytes()


@pytest.mark.parametrize("line", [FIT, "missing orders.csv --model counts"])
def test_save_refuses_to_lose_events_before_it_fits(run, updated, line, monkeypatch):
    monkeypatch.delattr(lc.Forecaster, "fit")
    told = run(f"{line} --save shop.linkcast", 2).stderr
    assert "1 event(s) that the new model lacks, such as ('Ada', 'honey', 2024-03-04)" in told
    assert Path("shop.linkcast").read_bytes() == updated


def test_force_replaces_it(run, updated, orders):
    run(f"{FIT} --save shop.linkcast --force")
    assert len(lc.load("shop.linkcast").history) == len(orders)


@pytest.mark.parametrize("flags", ["", "--no-bipartite --undirected"])
def test_a_refit_that_holds_every_event_may_replace_it(run, updated, flags):
    with Path("orders.csv").open("a") as log:
        log.write("Ada,honey,2024-03-04\nBo,honey,2024-03-05\n")
    run(f"{FIT} {flags} --save shop.linkcast")
    assert lc.load("shop.linkcast").label == "counts"


def test_a_model_that_cannot_be_read_is_kept(run):
    Path("shop.linkcast").write_bytes(Path("shop.linkcast").read_bytes()[:-9])
    assert "may be the only copy" in run(f"{FIT} --save shop.linkcast", 2).stderr


def test_an_update_during_a_fit_is_not_lost(run, orders, monkeypatch):
    Path("today.csv").write_text(TODAY)

    def update_meanwhile(_):
        lc.load("shop.linkcast").update("today.csv").save("shop.linkcast")

    monkeypatch.setattr(forecast, "_announce", update_meanwhile)
    run(f"{FIT} --save shop.linkcast", 2)
    assert len(lc.load("shop.linkcast").history) == len(orders) + 1


def test_a_loaded_model_does_not_undo_another_writers_update(run, orders):
    mine = lc.load("shop.linkcast")
    mine.save("shop.linkcast")
    Path("today.csv").write_text(TODAY)
    run("update shop.linkcast today.csv")
    with pytest.raises(lc.LinkcastError, match="Ada"):
        mine.save("shop.linkcast")
    mine.save("shop.linkcast", force=True)
    assert len(lc.load("shop.linkcast").history) == len(orders)


def test_ids_survive_a_cp1252_stdout(orders, shop):
    log = orders.assign(customer="佐藤" + orders.customer)
    lc.Forecaster("counts", horizon="7d").fit(log).save("shop.linkcast")
    command = [sys.executable, "-m", "linkcast", "forecast", "shop.linkcast"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u4f50\u85e4" in shown
