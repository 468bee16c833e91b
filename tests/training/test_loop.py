from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from torch import nn

from linkcast import LinkcastError
from linkcast.distributed import gather, world
from linkcast.training import Loss, Schedule, resolve_device, seeded, train
from linkcast.training.optimizer import AdamW

SCHEDULE = Schedule(epochs=6, learning_rate=0.05, patience=2, rate_decay=0.9, identity="line")


class Line:
    """Fits `y = 3x` on random batches, with dropout, so that the random state matters."""

    metric = "fit"

    def __init__(self, metrics=None, fail_at=None):
        self.network = nn.Sequential(nn.Linear(1, 8), nn.Dropout(0.1), nn.Linear(8, 1))
        self.metrics, self.fail_at, self.seen = metrics, fail_at, []

    def batches(self, epoch):
        if epoch == self.fail_at:
            raise KeyboardInterrupt
        return torch.randn(5, 16, 1)

    def loss(self, x):
        return Loss((self.network(x) - 3 * x).square().mean(), torch.zeros(()), len(x))

    def validate(self):
        self.seen.append(self.at_one())
        return self.metrics[len(self.seen) - 1] if self.metrics else -abs(self.seen[-1] - 3)

    def at_one(self):
        return self.network(torch.ones(1, 1)).item()


def run(schedule=SCHEDULE, seed=0, **options):
    with seeded(seed, torch.device("cpu")):
        learner = Line(**options)
        return learner, train(learner, schedule)


def test_it_learns_and_logs():
    learner, log = run()
    assert learner.at_one() == pytest.approx(3, abs=0.3)
    assert [row["events"] for row in log] == [80] * len(log)
    assert log[-1]["nll"] < log[0]["nll"]


def test_it_stops_early_with_the_best_weights():
    learner, log = run(metrics=[0.1, 0.5, 0.3, 0.4, 0.9, 0.9])
    assert len(log) == 4
    assert learner.at_one() == learner.seen[1]


def test_an_annealed_rate_falls_in_a_line():
    schedule = Schedule(epochs=2, learning_rate=1, patience=1, anneal_steps=2)
    assert [*schedule.rates(1), *schedule.rates(2)] == [1, 0.75, 0.5, 0.25]


def test_the_optimizer_is_torchs_adamw_with_clipping():
    ours, x = nn.Linear(3, 2), torch.randn(8, 3)
    theirs = deepcopy(ours)
    optimizer, oracle = (
        AdamW(ours.parameters(), 0.1, 0.5),
        torch.optim.AdamW(theirs.parameters(), 0.05, weight_decay=0.1),
    )
    optimizer.rate.fill_(0.05)
    for _ in range(20):
        optimizer.descend(ours(x).square().mean())
        oracle.zero_grad()
        theirs(x).square().mean().backward()
        nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        oracle.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_divergence_stops_with_advice():
    with pytest.raises(LinkcastError, match="Lower learning_rate"):
        run(replace(SCHEDULE, learning_rate=1e30))


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    schedule = replace(SCHEDULE, patience=9, checkpoint=tmp_path / "fit.checkpoint")
    unbroken, full_log = run(replace(schedule, checkpoint=None))
    with pytest.raises(KeyboardInterrupt):
        run(schedule, fail_at=4)
    resumed, log = run(schedule)
    assert len(resumed.seen) == 3
    assert resumed.at_one() == unbroken.at_one()
    assert [row["nll"] for row in log] == [row["nll"] for row in full_log]
    finished, _ = run(schedule)
    assert (finished.seen, finished.at_one()) == ([], unbroken.at_one())


@pytest.mark.parametrize("change", [{"identity": "other"}, {"learning_rate": 0.1}, {"seed": 1}])
def test_another_fits_checkpoint_is_refused(tmp_path, change):
    schedule = replace(SCHEDULE, epochs=1, checkpoint=tmp_path / "fit.checkpoint")
    run(schedule)
    before, settings = schedule.checkpoint.read_bytes(), dict(change)
    seed = settings.pop("seed", 0)
    with pytest.raises(LinkcastError, match="other data or settings"):
        run(replace(schedule, **settings), seed)
    assert schedule.checkpoint.read_bytes() == before


def test_a_foreign_file_is_not_overwritten(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("customer,product,date\n")
    with pytest.raises(LinkcastError, match="isn't a linkcast checkpoint"):
        run(replace(SCHEDULE, checkpoint=path))
    assert path.read_text() == "customer,product,date\n"


@pytest.mark.parametrize("name", ["cuda:99", "tpu", "cuda:x"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(LinkcastError, match=name):
        resolve_device(name)


def test_alone_the_world_is_one_process():
    assert (world(), gather("x")) == ((0, 1), ["x"])
