import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from linkcast import LinkcastError, distributed
from linkcast.training.all_reduce import average
from tests.training.worker import results


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_two_processes_train_as_one_does(tmp_path):
    """The processes get the environment that torchrun would give them."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "WORLD_SIZE": "2"}
    quiet = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "tests.training.worker", tmp_path / "results.json"]
    alone, root = results(), Path(__file__).parents[2]
    workers = [
        subprocess.Popen(command, cwd=root, env={**os.environ, **shared, **quiet, "RANK": rank})
        for rank in "01"
    ]
    try:
        assert [worker.wait(240) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    first, second = json.loads((tmp_path / "results.json").read_text())
    assert first == second
    for name, expected in alone.items():
        assert first[name]["events"] == expected["events"]
        assert first[name]["nll"] == pytest.approx(expected["nll"], rel=1e-3)
        assert first[name]["scores"] == pytest.approx(expected["scores"], abs=0.02)


def test_a_lost_peer_is_named(monkeypatch):
    def hang_up(*_):
        raise RuntimeError("Connection closed by peer")

    monkeypatch.setattr(distributed, "world", lambda: (0, 2))
    monkeypatch.setattr(torch.distributed, "all_gather_object", hang_up)
    monkeypatch.setattr(torch.distributed, "all_reduce", hang_up)
    for exchange in (distributed.gather, average):
        with pytest.raises(LinkcastError, match="Lost contact with another process"):
            exchange([torch.zeros(1)])
