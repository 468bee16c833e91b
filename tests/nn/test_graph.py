import numpy as np
import pytest
import scipy.sparse as sp
import torch

from linkcast.nn.graph import GCN, GIN, LAYERS, SAGE, Graphs, propagate

CPU = torch.device("cpu")
NODES = 30


def random_graph(seed):
    upper = np.triu(np.random.default_rng(seed).random((NODES, NODES)) < 0.1, 1)
    return (upper | upper.T).astype(np.float32)


def graphs_for(layer):
    return Graphs(
        sp.csr_array(sp.block_diag([sp.csr_array(random_graph(s)) for s in (0, 1)])), 2, layer, CPU
    )


def as_defined(layer, links):
    degree = links.sum(1, keepdim=True)
    looped = (links + torch.eye(NODES)) / ((degree + 1) * (degree + 1).T).sqrt()
    return {GCN: looped, SAGE: links / degree.clamp_min(1), GIN: links}[layer]


@pytest.mark.parametrize("layer", LAYERS.values())
def test_products_and_gradients_match_the_dense_definitions(layer):
    stacked, each = graphs_for(layer).whole
    dense = torch.stack([as_defined(layer, torch.tensor(random_graph(seed))) for seed in (0, 1)])
    x, upstream = torch.randn(2, NODES, 3, requires_grad=True), torch.randn(2, NODES, 3)
    expected = dense @ x
    for product in (propagate(stacked, x), torch.stack([each[0] @ x[0], each[1] @ x[1]])):
        torch.testing.assert_close(product, expected)
        torch.testing.assert_close(
            torch.autograd.grad(product, x, upstream)[0], dense.mT @ upstream
        )


def test_a_thinned_graph_is_weighed_as_if_the_links_were_never_there():
    torch.manual_seed(0)
    graphs = graphs_for(GCN)
    views = [graphs.with_link_dropout(0.3).each[0] @ torch.eye(NODES) for _ in range(40)]
    kept = [(view > 0).float().fill_diagonal_(0) for view in views]
    for view, links in zip(views, kept, strict=True):
        assert torch.equal(links, links.T)
        torch.testing.assert_close(view, as_defined(GCN, links))
    assert torch.stack(kept).mean(0).sum() / random_graph(0).sum() == pytest.approx(0.7, abs=0.04)
