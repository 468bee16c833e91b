"""Attention's two products with its items, each of which is some rows of tables.

On a GPU the rows are gathered and multiplied. On a CPU, thousands of tiny matrix products cost
several times their arithmetic, so kernels read the rows where they lie, and skip padding.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from linkcast.nn import sparing
from linkcast.nn.sparing import Rows, Vectors, dense

_kernel = numba.njit(cache=True, nogil=True, fastmath=True)


class Items:
    """`k` items for each of `n` queries. An item is the concatenation of its `parts`."""

    def __init__(self, parts: Sequence[Vectors], present: Tensor) -> None:
        """Each part holds `n * k` vectors, and `present` is `[n, k]`."""
        self.present, self._dense = present, None
        if sparing.keeps_shapes(present):
            shaped = (values.view(*present.shape, values.shape[-1]) for values in map(dense, parts))
            self._dense = torch.cat(list(shaped), -1)
        else:
            self._tables, indices = zip(*map(Rows.of, parts), strict=True)
            self._indices = [
                torch.where(present, i.view(present.shape), -1).long() for i in indices
            ]

    def match(self, probes: Tensor) -> Tensor:
        """`[heads, n, k]`: each item's dot product with its query's `probes[heads, n, width]`."""
        if self._dense is None:
            return _Match.apply(probes, self._indices, *self._tables)
        return torch.einsum("hnw,nkw->hnk", probes, self._dense)

    def pool(self, weights: Tensor) -> Tensor:
        """`[heads, n, width]`: the items, summed with `weights[heads, n, k]`."""
        if self._dense is None:
            return _Pool.apply(weights, self._indices, *self._tables)
        return torch.einsum("hnk,nkw->hnw", weights, self._dense)


# Both products are derivatives of one form, Σ weights[h, n, k] · probes[h, n, :] · item[n, k, :].
# So each is the other's gradient, and the third derivative is the tables' gradient.


class _Match(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, probes: Tensor, indices: list[Tensor], *tables: Tensor) -> Tensor:
        ctx.save_for_backward(probes, *tables)
        ctx.indices = indices
        weights = probes.new_zeros(len(probes), *indices[0].shape)
        _run(_add_to_weights, weights, probes, indices, tables)
        return weights

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        probes, *tables = ctx.saved_tensors
        return _Pool.apply(weights, ctx.indices, *tables), None, *_by_tables(ctx, weights, probes)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, indices: list[Tensor], *tables: Tensor) -> Tensor:
        ctx.save_for_backward(weights, *tables)
        ctx.indices = indices
        probes = weights.new_zeros(*weights.shape[:2], sum(table.shape[1] for table in tables))
        _run(_add_to_probes, weights, probes, indices, tables)
        return probes

    @staticmethod
    def backward(ctx: Any, probes: Tensor) -> tuple[Tensor | None, ...]:
        weights, *tables = ctx.saved_tensors
        return _Match.apply(probes, ctx.indices, *tables), None, *_by_tables(ctx, weights, probes)


def _by_tables(ctx: Any, weights: Tensor, probes: Tensor) -> list[Tensor | None]:
    tables, needed = ctx.saved_tensors[1:], ctx.needs_input_grad[2:]
    # A table that needs no gradient gets one without rows, which only holds its place.
    gradients = [t.new_zeros(len(t) * n, t.shape[1]) for t, n in zip(tables, needed, strict=True)]
    _run(_add_to_table, weights, probes, ctx.indices, gradients)
    return [gradient if n else None for gradient, n in zip(gradients, needed, strict=True)]


def _run(
    kernel: Callable[..., None], weights: Tensor, probes: Tensor, indices: Sequence[Tensor],
    tables: Sequence[Tensor],
) -> None:  # fmt: skip
    shared = _array(weights), _array(probes)
    starts = accumulate((table.shape[1] for table in tables), initial=0)
    for index, table, start in zip(indices, tables, starts, strict=False):
        if table.numel():
            kernel(*shared, _array(table), _array(index), start)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


@_kernel
def _add_to_weights(weights: Any, probes: Any, table: Any, index: Any, start: int) -> None:
    for head, query in np.ndindex(weights.shape[:2]):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                total = np.float32(0)
                for column in range(table.shape[1]):
                    total += probe[column] * table[row, column]
                weights[head, query, slot] += total


@_kernel
def _add_to_probes(weights: Any, probes: Any, table: Any, index: Any, start: int) -> None:
    for head, query in np.ndindex(weights.shape[:2]):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                weight = weights[head, query, slot]
                for column in range(table.shape[1]):
                    probe[column] += weight * table[row, column]


@_kernel
def _add_to_table(weights: Any, probes: Any, table: Any, index: Any, start: int) -> None:
    for head, query in np.ndindex(weights.shape[:2]):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                weight = weights[head, query, slot]
                for column in range(table.shape[1]):
                    table[row, column] += weight * probe[column]
