import numpy as np
import pytest
import torch

from linkcast.forecasting.network import Network
from linkcast.forecasting.shipped import WEIGHTS_FILE
from linkcast.pretraining import logs
from linkcast.pretraining.tasks import make_tasks
from linkcast.pretraining.training import Batch, train


@pytest.fixture(scope="module")
def tasks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logs, "GENERATED_SHARE", 1)
        patch.setattr(logs, "MOST_EVENTS", 1500)
        return [x["link"] for seed in range(12) if (x := make_tasks(seed, None))]


@pytest.fixture(scope="module")
def weights(tasks):
    return train(tasks, (16, 8), steps=80, seed=0)


def logits(network, batch, convert):
    features, covariates = convert(batch.features), convert(batch.covariates)
    hidden = network.encode(features, covariates)
    return network.context_free(features, hidden) + network.horizon_shift(
        hidden, convert(batch.rungs)
    )


def test_training_lowers_the_loss(tasks, weights):
    batch = Batch.of(tasks)
    hits, trials, offset, _ = batch.outcomes.numpy().transpose(1, 0, 2)

    def loss(trained):
        x = logits(Network(trained), batch, torch.Tensor.numpy) + offset
        return (trials * np.logaddexp(0, x) - hits * x).sum()

    assert loss(weights) < 0.7 * loss(train(tasks, (16, 8), steps=1, seed=0))


def test_numpy_and_torch_run_the_same_network(tasks, weights):
    batch, tensors = Batch.of(tasks[:2]), {name: torch.tensor(x) for name, x in weights.items()}
    ours = logits(Network(weights), batch, torch.Tensor.numpy)
    np.testing.assert_allclose(ours, logits(Network(tensors), batch, torch.clone), atol=1e-3)


def test_no_window_is_forecast_from_itself_or_a_later_one(tasks):
    for task in tasks:
        assert task.seen[: task.context].tolist() == list(range(task.context))
        assert (task.elapsed[task.seen > 0] > 0.9).all()


def test_the_shipped_weights_are_small():
    assert WEIGHTS_FILE.stat().st_size < 1_000_000
