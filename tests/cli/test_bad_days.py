"""Signals, full disks and rival processes leave the old files whole."""

import os
import signal
import time
from pathlib import Path

import pytest

import linkcast as lc
from tests.cli.processes import PROCESSES, exit_status, signal_during, start

FIT = "forecast orders.csv --horizon 7d --epochs 1 --no-backtest --save shop.linkcast --out f.csv"
FORECAST = "forecast shop.linkcast --out f.csv"
UPDATE = "update shop.linkcast today.csv"


def signal_while_writing(number):
    os.fsync = lambda _: signal.raise_signal(number)


def signal_while_training(number):
    signal_during("Learning", number)


def fill_the_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def stop_listening():
    reader, writer = os.pipe()
    os.dup2(writer, 1)
    os.close(reader)


def dawdle_before_saving(barrier):
    """Without the lock, each process would load the file before the other had saved it."""
    save = lc.Forecaster.save
    lc.Forecaster.save = lambda *arguments: (time.sleep(0.5), save(*arguments))
    barrier.wait()


@pytest.fixture
def old_files(run):
    run(FORECAST + " -k 1")
    Path("today.csv").write_text("customer,product,date\nAda,honey,2024-03-04\n")
    return {path: path.read_bytes() for path in Path().glob("[!.]*")}


def assert_untouched(old_files):
    assert {path: path.read_bytes() for path in Path().glob("[!.]*")} == old_files
    assert "Traceback" not in Path(".stderr").read_text()


@pytest.mark.parametrize(
    ("line", "moment", "number"),
    [
        (FIT, signal_while_training, signal.SIGINT),
        (UPDATE, signal_while_writing, signal.SIGINT),
        (FORECAST, signal_while_writing, signal.SIGTERM),
    ],
)
def test_an_interrupt_leaves_no_trace(old_files, line, moment, number):
    assert exit_status(start(line, moment, number)) == 128 + number
    assert_untouched(old_files)
    assert not list(Path().glob("*.tmp"))


@pytest.mark.parametrize("line", [UPDATE, FORECAST])
def test_kill_9_leaves_the_old_files_and_no_lock(old_files, run, line):
    assert exit_status(start(line, signal_while_writing, signal.SIGKILL)) == -signal.SIGKILL
    assert_untouched(old_files)
    assert "Added 1 " in run(UPDATE).stdout


@pytest.mark.parametrize(("line", "name"), [(UPDATE, "shop.linkcast"), (FORECAST, "f.csv")])
def test_a_full_disk_is_named_and_leaves_the_old_files(old_files, line, name):
    lc.load("shop.linkcast").update("today.csv")  # Compiles kernels while their cache has room.
    assert exit_status(start(line, fill_the_disk)) == 2
    assert f"Cannot write {name}" in Path(".stderr").read_text()
    assert_untouched(old_files)
    assert not list(Path().glob("*.tmp"))


def test_a_reader_that_stops_early_does_not_cost_the_files(shop):
    assert exit_status(start(f"{FORECAST} --save copy.linkcast", stop_listening)) == 0
    assert Path("f.csv").exists()
    assert Path("copy.linkcast").exists()


def test_two_updates_at_once_lose_no_events(shop, orders):
    barrier, processes = PROCESSES.Barrier(2), []
    for name in ["Ada", "Bo"]:
        Path(f"{name}.csv").write_text(f"customer,product,date\n{name},honey,2024-03-04\n")
        processes.append(start(f"update shop.linkcast {name}.csv", dawdle_before_saving, barrier))
    assert [exit_status(process) for process in processes] == [0, 0]
    assert len(lc.load("shop.linkcast").history) == len(orders) + 2
