"""The inner-product decoder's likelihood (Eq. 5), without ever holding nodes × nodes logits."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, pad, softplus

from linkcast.models.snapshot.series import Series
from linkcast.nn.graph_sparse import SparseMatrix

EXACT_PAIRS = 2000**2
"""A snapshot with more pairs than this has its non-links sampled."""

_BLOCK = 64
_CELLS_IN_CACHE = 1 << 18
_SMALLEST = 1e-37


class Likelihood:
    """Over a run of snapshots. In each, the links weigh as much together as the non-links do."""

    def __init__(
        self,
        series: Series,
        steps: range,
        present_only: bool,
        device: torch.device,
        exact_pairs: int = EXACT_PAIRS,
    ) -> None:
        arcs, rows = series.arcs.during(steps), series.rows
        ends = [series.ends(step, present_only) for step in steps]
        pairs = np.array([len(sources) * len(destinations) for sources, destinations in ends])
        links = np.bincount(arcs.step, minlength=len(steps))
        link_weight = 0.5 / len(steps) / np.maximum(links, 1)
        other_weight = 0.5 / len(steps) / np.maximum(pairs - links, 1)

        self.links = len(series.links.during(steps))
        self._exact = pairs <= exact_pairs
        self._ends = [[SparseMatrix.selecting(end, rows, device) for end in both] for both in ends]
        self._arc_ends = [
            SparseMatrix.selecting(arcs.step * rows + end, len(steps) * rows, device)
            for end in (arcs.src, arcs.dst)
        ]
        self._other_weight, self._arc_as_link, self._arc_as_other = (
            torch.tensor(weight, dtype=torch.float32, device=device)
            for weight in (other_weight, link_weight[arcs.step], other_weight[arcs.step])
        )

    def __call__(self, source: Tensor, destination: Tensor) -> Tensor:
        """The mean negative log-likelihood, from the two sides' `[steps, rows, latent]`."""
        pick_source, pick_destination = self._arc_ends
        logits = torch.linalg.vecdot(
            pick_source @ source.flatten(0, 1), pick_destination @ destination.flatten(0, 1)
        )
        # Every pair is first counted as a non-link; then the links' terms are exchanged.
        exchange = self._arc_as_link @ softplus(-logits) - self._arc_as_other @ softplus(logits)
        as_others = [
            (all_pairs if exact else sampled_pairs)(sources @ left, destinations @ right)
            for exact, (sources, destinations), left, right in zip(
                self._exact, self._ends, source, destination, strict=True
            )
        ]
        return self._other_weight @ torch.stack(as_others) + exchange


def all_pairs(left: Tensor, right: Tensor) -> Tensor:
    """`Σ softplus(left_i · right_j)` over every i and j."""
    return _SoftplusSum.apply(left[None], right[None])


def sampled_pairs(left: Tensor, right: Tensor) -> Tensor:
    """An unbiased estimate of `all_pairs`: each block of rows meets its own draw of columns."""
    padding = -len(left) % _BLOCK
    blocks = pad(left, (0, 0, 0, padding)).unflatten(0, (-1, _BLOCK))
    columns = torch.randint(len(right), blocks.shape[:2], device=right.device)
    total = _SoftplusSum.apply(blocks, embedding(columns, right))
    return (total - padding * _BLOCK * math.log(2)) * (len(right) / _BLOCK)


class _SoftplusSum(torch.autograd.Function):
    """Takes `[blocks, n, latent]` and `[blocks, m, latent]`.

    The sum is a scalar, so its gradients are found along with it, a strip of logits at a time,
    and no logit is kept for the backward pass.
    """

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        strip = max(_CELLS_IN_CACHE // max(right.shape[1], 1), _BLOCK)
        total, to_left, to_right = left.new_zeros(()), [], torch.zeros_like(right)
        for rows in left.split(strip if left.is_cpu else 64 * strip, 1):
            unlinked = torch.bmm(-rows, right.mT).sigmoid_()
            linked = 1 - unlinked
            total -= unlinked.clamp_min_(_SMALLEST).log_().sum()
            to_left.append(linked @ right)
            to_right.baddbmm_(linked.mT, rows)
        ctx.save_for_backward(torch.cat(to_left, 1), to_right)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        to_left, to_right = ctx.saved_tensors
        return gradient * to_left, gradient * to_right
