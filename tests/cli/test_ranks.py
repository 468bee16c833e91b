"""Two processes on loopback, in the environment that torchrun gives them."""

import os
import signal
import socket
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import linkcast as lc
from linkcast import distributed
from tests.cli.processes import exit_status, signal_during, start


def become_rank(rank, port, twist):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", CUDA_VISIBLE_DEVICES="")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    if twist:
        twist(rank)


def second_is_killed(rank):
    if rank:
        signal_during("Forecasting", signal.SIGKILL)


def no_rows_are_sent(rank):
    """A part's excerpt may be, which is bounded."""
    from linkcast.fitting import lists

    def only_alone(value):
        assert distributed.world() == (0, 1)
        return [value]

    lists.gather = lists.gather_on_first = only_alone


def second_has_other_disks(rank):
    is_dir = Path.is_dir
    if rank:
        Path.is_dir = lambda path: path.suffix != ".tmp" and is_dir(path)


def nobody_waits_under_the_lock(rank):
    import torch

    exchange = torch.distributed.all_gather_object

    def checked(*arguments):
        assert not FileLock(
            Path(".two.linkcast.lock").resolve(), mode=0o666, is_singleton=True
        ).is_locked
        exchange(*arguments)

    torch.distributed.all_gather_object = checked


def run_on_two_ranks(line, twist=None, started=(0, 1)):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ranks = [start(line.format(rank=rank), become_rank, rank, port, twist) for rank in started]
    return [exit_status(rank) for rank in ranks]


def succeeds(line, twist=None):
    assert run_on_two_ranks(line, twist) == [0, 0], Path(".stderr").read_text()


def test_one_rank_writes_the_forecast_that_one_process_would(run):
    fit = "forecast orders.csv --horizon 7d --no-backtest --save two.linkcast"
    succeeds(f"{fit} --out two.csv", nobody_waits_under_the_lock)
    assert Path(".stdout").read_text().count("Wrote") == 1
    run("forecast two.linkcast --out one.csv")
    pd.testing.assert_frame_equal(pd.read_csv("two.csv"), pd.read_csv("one.csv"), rtol=1e-4)


def test_each_rank_writes_its_own_part_of_a_parquet_forecast(run, orders):
    alone = run("forecast shop.linkcast --out two.parquet").stdout
    wanted, folder = pd.read_parquet("two.parquet"), Path("two.parquet")
    folder.chmod(0o600)
    succeeds("forecast shop.linkcast --out two.parquet --report r.html", no_rows_are_sent)
    assert [len(pd.read_parquet(part)) for part in sorted(folder.iterdir())] == [200, 190]
    assert {part.stat().st_mode & 0o777 for part in folder.iterdir()} == {0o600}
    pd.testing.assert_frame_equal(pd.read_parquet(folder), wanted, rtol=1e-4)
    assert Path(".stdout").read_text().count(alone.partition("The likeliest")[2]) == 1
    assert not list(Path().glob("*.tmp"))

    later = lc.load("shop.linkcast").update(orders.assign(date=orders.date + pd.Timedelta("63D")))
    assert later.check(folder) == pytest.approx(later.check(wanted), rel=1e-4)
    run("forecast shop.linkcast -k 1 --out two.parquet")
    assert len(pd.read_parquet(folder)) == 39
    (folder / "notes.txt").write_text("precious")
    assert "folder" in run("forecast shop.linkcast --out two.parquet", status=2).stderr


@pytest.mark.parametrize("twist", [None, second_has_other_disks])
def test_a_rank_without_rows_or_without_the_folder_writes_no_part(shop, orders, twist):
    sources = orders.customer.unique()[: 2 if twist else 1]
    Path("ids.txt").write_text("\n".join(["customer", *sources]))
    succeeds("forecast shop.linkcast --sources ids.txt --out two.parquet", twist)
    assert [part.name for part in Path("two.parquet").iterdir()] == ["part-00000.parquet"]
    assert pd.read_parquet("two.parquet").src.unique().tolist() == list(sources)


@pytest.mark.parametrize("name", ["two.csv", "two.parquet"])
def test_a_killed_rank_ends_the_job_with_an_error_and_no_partial_file(shop, name):
    first, second = run_on_two_ranks(f"forecast shop.linkcast --out {name}", second_is_killed)
    assert first > 0
    assert second == -signal.SIGKILL
    assert not list(shop.glob("*two*"))


def test_ranks_that_hold_different_logs_are_refused(shop, orders):
    for rank in (0, 1):
        orders[rank:].to_csv(f"log{rank}.csv", index=False)
    assert run_on_two_ranks("forecast log{rank}.csv --horizon 7d --out two.csv") == [2, 2]
    assert "different events" in Path(".stderr").read_text()


def test_only_the_first_rank_needs_the_output_folder(shop):
    Path("folder0").mkdir()
    assert run_on_two_ranks("forecast shop.linkcast --out folder{rank}/two.csv") == [0, 0]
    assert Path("folder0/two.csv").exists()


def test_the_first_rank_alone_runs_other_commands(shop):
    assert run_on_two_ranks("update shop.linkcast orders.csv --overlap append") == [0, 0]
    assert Path(".stdout").read_text().count("Added") == 1


def test_an_update_waits_for_no_peer(shop):
    assert run_on_two_ranks("update shop.linkcast orders.csv", started=[0]) == [0]
