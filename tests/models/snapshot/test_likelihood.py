import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from linkcast.models.snapshot.likelihood import Likelihood
from linkcast.models.snapshot.pair_sums import ExactSum
from tests.models.snapshot import logs


@pytest.fixture(scope="module")
def series():
    return logs.series_of(logs.undirected(logs.community_log(snapshots=2, nodes=100)))


@pytest.fixture
def latents(series):
    torch.manual_seed(0)
    return torch.randn(len(series), series.rows, 3, requires_grad=True)


def value_and_gradient(likelihood, latents):
    value = likelihood(latents, latents)
    return value.detach(), torch.autograd.grad(value, latents)[0]


def test_the_exact_likelihood_is_the_balanced_dense_one(series, latents):
    linked = torch.tensor(series.adjacency(range(2)).toarray()).view(2, 101, 2, 101) > 0

    def dense(source, destination):
        logits = (source @ destination.mT)[:, :100, :100]
        masks = [linked[t, :100, t, :100] for t in range(2)]
        parts = zip(logits, masks, strict=True)
        return sum(softplus(-x[m]).mean() + softplus(x[~m]).mean() for x, m in parts) / 4

    exact = Likelihood(series, range(2), False, logs.CPU)
    torch.testing.assert_close(
        value_and_gradient(exact, latents), value_and_gradient(dense, latents)
    )


def test_the_sampled_likelihood_and_its_gradient_are_unbiased(series, latents):
    exact = Likelihood(series, range(2), False, logs.CPU)
    sampled = Likelihood(series, range(2), False, logs.CPU, exact_pairs=0)
    estimates = zip(*(value_and_gradient(sampled, latents) for _ in range(400)), strict=True)
    for truth, draws in zip(
        value_and_gradient(exact, latents), map(torch.stack, estimates), strict=True
    ):
        error = draws.std(0) / np.sqrt(len(draws))
        assert error.max() > 0
        assert ((draws.mean(0) - truth).abs() <= 5 * error).all()


@pytest.mark.parametrize("symmetric", [False, True])
def test_strips_add_up_to_the_whole(symmetric):
    torch.manual_seed(0)
    z = torch.randn(300, 2, requires_grad=True)
    right = z if symmetric else z.cos()
    exact = ExactSum([(np.arange(300), np.arange(300))], 300, symmetric, logs.CPU)
    ours, dense = exact(z[None], right[None])[0], softplus(z @ right.T).sum()
    torch.testing.assert_close(ours, dense, rtol=1e-4, atol=0)
    gradients = (torch.autograd.grad(total, z, retain_graph=True) for total in (ours, dense))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
