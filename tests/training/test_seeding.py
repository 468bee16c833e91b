import time
from concurrent.futures import ThreadPoolExecutor

import torch

from linkcast.training import seeded

CPU = torch.device("cpu")


def draws(seed):
    with seeded(seed, CPU):
        return [(torch.rand(1).item(), time.sleep(0.002)) for _ in range(10)]


def test_threads_get_their_own_seeds_draws_and_leave_the_callers():
    before = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(draws, range(3))) == list(map(draws, range(3)))
    assert torch.equal(torch.get_rng_state(), before)


def test_seeding_the_cpu_leaves_other_devices_alone(monkeypatch):
    reseeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    monkeypatch.setattr(torch.mps, "manual_seed", reseeded.append)
    draws(0)
    assert not reseeded
