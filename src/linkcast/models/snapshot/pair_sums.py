"""`Σ softplus(source_i · destination_j)` over all pairs of each snapshot: exact, or estimated.

Both take the two sides as `[steps, rows, latent]` and return `[steps]`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding

from linkcast.arrays import Ints
from linkcast.nn.graph_sparse import SparseMatrix

Ends = Sequence[tuple[Ints, Ints]]
"""For each snapshot, the rows that count as sources and those that count as destinations."""

_BLOCK = 32
_STRIP = 128
_SMALLEST = 1e-37


class ExactSum:
    """The exact sum. If the logits are `symmetric`, only half of them are computed."""

    def __init__(self, ends: Ends, rows: int, symmetric: bool, device: torch.device) -> None:
        self._ends = [[SparseMatrix.selecting(end, rows, device) for end in both] for both in ends]
        self._symmetric = symmetric

    def __call__(self, source: Tensor, destination: Tensor) -> Tensor:
        sums = [
            _SoftplusSum.apply(
                (sources @ left)[None], (destinations @ right)[None], self._symmetric
            )
            for (sources, destinations), left, right in zip(
                self._ends, source, destination, strict=True
            )
        ]
        return torch.cat(sums)


class SampledSum:
    """An unbiased Monte Carlo estimate: each block of sources meets its own destinations."""

    def __init__(self, ends: Ends, rows: int, device: torch.device) -> None:
        sources, destinations = np.full((2, len(ends), math.ceil(rows / _BLOCK) * _BLOCK), -1)
        for step, both in enumerate(ends):
            for padded, end in zip((sources, destinations), both, strict=True):
                padded[step, : len(end)] = step * rows + end
        self._sources = SparseMatrix.selecting(sources.ravel(), len(ends) * rows, device)
        self._destinations = torch.tensor(destinations.clip(0), device=device)
        self._choices = torch.tensor((destinations >= 0).sum(1), device=device)
        # A row of padding is zeros, so each of its logits adds log 2.
        self._padding = torch.tensor((sources < 0).sum(1), device=device) * (_BLOCK * math.log(2))

    def __call__(self, source: Tensor, destination: Tensor) -> Tensor:
        shape = -1, _BLOCK, source.shape[-1]
        places = (
            torch.randint_like(self._destinations, 1 << 48) % self._choices.clamp_min(1)[:, None]
        )
        drawn = embedding(self._destinations.gather(1, places), destination.flatten(0, 1))
        blocks = self._sources @ source.flatten(0, 1)
        sums = _SoftplusSum.apply(blocks.view(shape), drawn.view(shape), False)
        return (sums.view(len(source), -1).sum(1) - self._padding) * self._choices / _BLOCK


class _SoftplusSum(torch.autograd.Function):
    """Takes `[blocks, n, latent]` and `[blocks, m, latent]`, and sums within each block.

    The gradients are found along with the sums, a strip of logits at a time, so
    no logit is kept for the backward pass.
    """

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, symmetric: bool) -> Tensor:
        strip = _STRIP if left.is_cpu else 16 * _STRIP
        total = left.new_zeros(len(left))
        to_left, to_right = torch.empty_like(left), torch.zeros_like(right)
        for start in range(0, left.shape[1], strip):
            rows, columns = slice(start, start + strip), slice(start * symmetric, None)
            unlinked = torch.bmm(-left[:, rows], right[:, columns].mT).sigmoid_()
            linked, logs = 1 - unlinked, unlinked.clamp_min_(_SMALLEST).log_()
            if symmetric:  # The block on the diagonal has no mirror image elsewhere.
                linked[..., :strip] /= 2
                logs[..., :strip] /= 2
            total -= logs.sum([1, 2])
            to_left[:, rows] = linked @ right[:, columns]
            to_right[:, columns] += linked.mT @ left[:, rows]
        ctx.copies = 1 + symmetric
        ctx.save_for_backward(to_left, to_right)
        return ctx.copies * total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        to_left, to_right = ctx.saved_tensors
        scale = ctx.copies * gradient[:, None, None]
        return scale * to_left, scale * to_right, None
