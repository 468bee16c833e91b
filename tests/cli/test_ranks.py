"""Two processes on loopback, in the environment that torchrun gives them."""

import os
import signal
import socket
from pathlib import Path

import pandas as pd

from tests.cli.processes import exit_status, signal_during, start


def become_rank(rank, port, doomed):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", CUDA_VISIBLE_DEVICES="")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    if rank == doomed:
        signal_during("Forecasting", signal.SIGKILL)


def run_on_two_ranks(line, doomed=None):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ranks = [start(line.format(rank=rank), become_rank, rank, port, doomed) for rank in (0, 1)]
    return [exit_status(rank) for rank in ranks]


def test_one_rank_writes_the_forecast_that_one_process_would(run):
    fit = "forecast orders.csv --horizon 7d --no-backtest --save two.linkcast"
    assert run_on_two_ranks(f"{fit} --out two.csv") == [0, 0], Path(".stderr").read_text()
    assert Path(".stdout").read_text().count("Wrote") == 1
    run("forecast two.linkcast --out one.csv")
    pd.testing.assert_frame_equal(pd.read_csv("two.csv"), pd.read_csv("one.csv"), rtol=1e-4)


def test_a_killed_rank_ends_the_job_with_an_error_and_no_partial_file(shop):
    first, second = run_on_two_ranks("forecast shop.linkcast --out two.csv", doomed=1)
    assert first > 0
    assert second == -signal.SIGKILL
    assert not list(shop.glob("*two.csv*"))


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
