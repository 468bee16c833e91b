import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from linkcast.nn import deduplication
from linkcast.nn.attention import Attention, Items
from linkcast.nn.fused_gru import fused_gru
from linkcast.nn.gather import LazyGather, dense, row_by_row
from linkcast.nn.gaussian import Gaussian
from linkcast.nn.ode import SOLVERS
from linkcast.nn.time_codes import AgeCode


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_the_kl_is_torchs():
    first, second = (Gaussian(torch.randn(5, 7), torch.rand(5, 7) + 0.1) for _ in range(2))
    expected = kl_divergence(Normal(*first), Normal(*second)).sum(-1)
    torch.testing.assert_close(first.kl(second), expected)


def test_draws_have_the_gaussians_moments():
    draws = Gaussian(torch.full((20_000,), 3.0), torch.full((20_000,), 0.5)).sample()
    assert (draws.mean().item(), draws.std().item()) == pytest.approx((3, 0.5), abs=0.02)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("field", "solution"),
    [
        (lambda t, r: torch.ones_like(r), lambda t, r: r + t),
        (lambda t, r: -r, lambda t, r: r * torch.exp(-t)),
        (lambda t, r: torch.cos(t)[..., None] + 0 * r, lambda t, r: r + torch.sin(t)),
    ],
    ids=["constant", "decay", "forced"],
)
def test_solvers_match_closed_forms(solver, field, solution):
    state = torch.tensor([[1.0, -0.5], [0.0, 0.25]])
    times = torch.tensor([[0.0, 0.5, 0.3], [0.4, 0.4, 0.1]])
    expected = solution(times[..., None], state[:, None])
    torch.testing.assert_close(SOLVERS[solver](field, state, times), expected, atol=4e-4, rtol=0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_unit_slope_from_one_to_two_gives_one(solver):
    path = SOLVERS[solver](
        lambda t, r: torch.ones_like(r), torch.zeros(1, 1), torch.tensor([[1.0, 2.0]])
    )
    assert (path[0, 1] - path[0, 0]).item() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_no_time_leaves_the_state(solver):
    state = torch.randn(1, 3)
    torch.testing.assert_close(SOLVERS[solver](lambda t, r: r, state, torch.zeros(1, 1))[0], state)


@pytest.mark.parametrize("inputs", [1, 5])
def test_attention_equals_the_textbook_form(inputs):
    attention = Attention(query=inputs, item=7, width=6, heads=2)
    query, items, present = torch.randn(9, inputs), torch.randn(9, 4, 7), torch.rand(9, 4) < 0.6
    present[0] = False
    keys = torch.einsum("nki,hdi->nhkd", items, attention.key)
    values = torch.einsum("nki,hid->nhkd", items, attention.value)
    logits = torch.einsum("nhd,nhkd->nhk", attention.query(query).view(9, 2, 3), keys)
    odds = (logits / math.sqrt(3)).exp() * present[:, None]
    expected = torch.einsum("nhk,nhkd->nhd", odds / (1 + odds.sum(-1, keepdim=True)), values)
    torch.testing.assert_close(
        attention(query, Items(items.split([3, 4], -1), present)), expected.flatten(1)
    )


def test_equal_queries_share_their_work_and_change_nothing():
    attention, keys = Attention(query=5, item=7, width=6, heads=2), torch.randint(3, (9,))
    query, items = torch.randn(3, 5)[keys], Items([torch.randn(9, 4, 7)], torch.rand(9, 4) < 0.6)
    torch.testing.assert_close(attention(query, items, keys), attention(query, items))


@pytest.mark.parametrize("fixed", [False, True])
def test_skipping_rows_changes_no_result(fixed, monkeypatch):
    monkeypatch.setattr(deduplication, "keeps_shapes", lambda tensor: fixed)
    keys, table = torch.tensor([3, 0, 3, 1, 0]), torch.randn(4, 2)
    look_up = table.__getitem__
    present = deduplication.present_only(keys > 0, look_up, keys)
    assert dense(deduplication.deduplicated(keys, look_up, keys)).equal(table[keys])
    assert dense(deduplication.memoized(look_up, keys, 4)(keys[1:])).equal(table[keys[1:]])
    assert row_by_row(torch.neg, LazyGather(table, keys)).equal(-table[keys])
    assert dense(present).equal(table[keys] * (keys > 0)[:, None])


@pytest.mark.parametrize(("dropout", "scale"), [(0, 1), (0.4, 1), (0, 100)])
def test_fused_attention_gives_the_batched_products_and_gradients(monkeypatch, dropout, scale):
    attention, present = Attention(5, 7, 6, heads=2, dropout=dropout), torch.rand(9, 4) < 0.6
    query, table = torch.randn(9, 5, requires_grad=True), torch.randn(6, 3, requires_grad=True)
    parts = [torch.randn(9, 4, 4), LazyGather(table, torch.randint(6, (9, 4)))]

    def compute():
        torch.manual_seed(1)
        result = attention(scale * query, Items(parts, present))
        inputs = [query, table, *attention.parameters()]
        return result, torch.autograd.grad(result.square().sum(), inputs)

    by_kernels = compute()
    monkeypatch.setattr(deduplication, "keeps_shapes", lambda tensor: True)
    torch.testing.assert_close(by_kernels, compute(), atol=1e-5 * scale**2, rtol=1e-4)


def test_the_fused_gru_is_torchs_cell_and_has_its_gradients():
    cell, target = torch.nn.GRUCell(7, 3), torch.randn(9, 3)
    parts = [LazyGather(torch.randn(4, 5), torch.randint(4, (9,))), torch.randn(9, 2)]
    inputs = torch.cat([dense(part) for part in parts], 1)
    fused, plain = (
        (state, torch.autograd.grad((state * target).sum(), list(cell.parameters())))
        for state in (fused_gru(cell, parts), cell(inputs, inputs[:, :3]))
    )
    torch.testing.assert_close(fused, plain)


def test_the_age_code_is_the_cosine_of_a_slightly_rounded_age():
    ages, frequencies = torch.tensor([0, 1e-5, 0.003, 0.4, 1]), torch.logspace(5, 0, 6)
    phases = ages[:, None] * frequencies
    assert ((dense(AgeCode(6)(ages)) - phases.cos()).abs() <= phases / 128 + 1e-3).all()
