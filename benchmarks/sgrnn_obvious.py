"""SGRNN for link detection, written the obvious way: PyG's GCNConv and a dense loss."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import binary_cross_entropy_with_logits, elu, softplus
from torch_geometric.nn import GCNConv


class Snapshot(NamedTuple):
    x: Tensor
    edge_index: Tensor
    present: Tensor
    """The nodes that exist by now."""
    target: Tensor
    """The dense adjacency among them."""
    link_weight: Tensor


class ObviousSGRNN(nn.Module):
    def __init__(self, features: int, width: int, latent: int, gamma: float) -> None:
        super().__init__()
        self.width, self.latent, self.gamma = width, latent, gamma
        self.inputs = nn.Linear(features, width, bias=False)
        self.embed = GCNConv(width, width)
        self.from_input = nn.ModuleList(GCNConv(width, width) for _ in range(3))
        self.from_state = nn.ModuleList(GCNConv(width, width) for _ in range(3))
        self.backward_rnn = GCNConv(2 * width, width)
        self.prior = nn.Linear(latent + width, width)
        self.prior_mean, self.prior_std = nn.Linear(width, latent), nn.Linear(width, latent)
        self.encoder = GCNConv(latent + width, width)
        self.mean, self.std = GCNConv(width, latent), GCNConv(width, latent)
        self.norm = nn.BatchNorm1d(latent, affine=False)
        self.beta = nn.Parameter(torch.zeros(latent))

    def forward(self, snapshots: list[Snapshot]) -> Tensor:
        blank = snapshots[0].x.new_zeros(len(snapshots[0].x), self.width)
        states, summaries = [blank], [blank]
        for snapshot in snapshots:
            x = self.embed(self.inputs(snapshot.x), snapshot.edge_index)
            states.append(self._recur(x, states[-1], snapshot.edge_index))
        for snapshot, h in zip(snapshots[::-1], states[:0:-1], strict=True):
            both = torch.cat([summaries[-1], h], 1)
            summaries.append(self.backward_rnn(both, snapshot.edge_index).tanh())
        z, loss = blank[:, : self.latent], 0
        for snapshot, h, a in zip(snapshots, states[1:], summaries[:0:-1], strict=True):
            prior, posterior = self._distributions(z.tanh(), h, a, snapshot.edge_index)
            z = posterior.rsample()
            loss += kl_divergence(posterior, prior).mean() + _nll(z[snapshot.present], snapshot)
        return loss / len(snapshots)

    def _recur(self, x: Tensor, h: Tensor, edges: Tensor) -> Tensor:
        new = [conv(x, edges) for conv in self.from_input]
        old = [conv(h, edges) for conv in self.from_state]
        reset, keep = (new[0] + old[0]).sigmoid(), (new[1] + old[1]).sigmoid()
        return keep * h + (1 - keep) * (new[2] + reset * old[2]).tanh()

    def _distributions(
        self, z: Tensor, h: Tensor, a: Tensor, edges: Tensor
    ) -> tuple[Normal, Normal]:
        hidden = elu(self.prior(torch.cat([z, h], 1)))
        prior = _normal(self.prior_mean(hidden), self.prior_std(hidden))
        hidden = elu(self.encoder(torch.cat([z, a], 1), edges))
        shift = self.gamma * self.norm(self.mean(hidden, edges)) + self.beta
        return prior, _normal(prior.mean + prior.stddev * shift, self.std(hidden, edges))


def _normal(mean: Tensor, spread: Tensor) -> Normal:
    return Normal(mean, softplus(spread) + 0.01, validate_args=False)


def _nll(z: Tensor, snapshot: Snapshot) -> Tensor:
    weight = snapshot.link_weight
    loss = binary_cross_entropy_with_logits(z @ z.T, snapshot.target, pos_weight=weight)
    return loss * (1 + weight) / (2 * weight)
