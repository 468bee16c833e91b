"""Attention's two products with its items, each of which is some rows of tables.

On a GPU the rows are gathered and multiplied. On a CPU, thousands of tiny matrix products cost
several times their arithmetic, so kernels read the rows where they lie, and skip padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate, groupby
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from linkcast.nn import sparing
from linkcast.nn.sparing import Rows, Vectors, dense

_kernel = numba.njit(cache=True, nogil=True, fastmath=True)


class Items(ABC):
    """`k` items for each of `n` queries. An item is the concatenation of some parts."""

    present: Tensor

    @staticmethod
    def of(parts: Sequence[Vectors], present: Tensor) -> "Items":
        """Each part holds `n * k` vectors, and `present` is `[n, k]`."""
        return (_Gathered if sparing.keeps_shapes(present) else _InPlace)(parts, present)

    @abstractmethod
    def match(self, probes: Tensor) -> Tensor:
        """`[heads, n, k]`: each item's dot product with its query's `probes[heads, n, width]`."""

    @abstractmethod
    def pool(self, weights: Tensor) -> Tensor:
        """`[heads, n, width]`: the items, summed with `weights[heads, n, k]`."""


class _Gathered(Items):
    def __init__(self, parts: Sequence[Vectors], present: Tensor) -> None:
        shaped = (part.view(*present.shape, part.shape[-1]) for part in map(dense, parts))
        # Parts that need no gradient stay apart from those that do.
        runs = (list(run) for _, run in groupby(shaped, key=lambda part: part.requires_grad))
        self._runs = [torch.cat(run, -1) if run[1:] else run[0] for run in runs]
        self.present = present

    def match(self, probes: Tensor) -> Tensor:
        split = probes.transpose(0, 1).split([run.shape[-1] for run in self._runs], -1)
        products = (probe @ run.mT for probe, run in zip(split, self._runs, strict=True))
        return reduce(torch.add, products).transpose(0, 1)

    def pool(self, weights: Tensor) -> Tensor:
        weights = weights.transpose(0, 1).contiguous()
        return torch.cat([weights @ run for run in self._runs], -1).transpose(0, 1)


class _InPlace(Items):
    def __init__(self, parts: Sequence[Vectors], present: Tensor) -> None:
        self._tables, indices = zip(*map(Rows.of, parts), strict=True)
        self._indices = [torch.where(present, i.view(present.shape), -1).long() for i in indices]
        self.present = present

    def match(self, probes: Tensor) -> Tensor:
        return _Match.apply(probes, self._indices, *self._tables)

    def pool(self, weights: Tensor) -> Tensor:
        return _Pool.apply(weights, self._indices, *self._tables)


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
    for query, head in np.ndindex(len(index), len(weights)):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                total = np.float32(0)
                for column in range(table.shape[1]):
                    total += probe[column] * table[row, column]
                weights[head, query, slot] += total


@_kernel
def _add_to_probes(weights: Any, probes: Any, table: Any, index: Any, start: int) -> None:
    for query, head in np.ndindex(len(index), len(weights)):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                weight = weights[head, query, slot]
                for column in range(table.shape[1]):
                    probe[column] += weight * table[row, column]


@_kernel
def _add_to_table(weights: Any, probes: Any, table: Any, index: Any, start: int) -> None:
    for query, head in np.ndindex(len(index), len(weights)):
        probe = probes[head, query, start:]
        for slot, row in enumerate(index[query]):
            if row >= 0:
                weight = weights[head, query, slot]
                for column in range(table.shape[1]):
                    table[row, column] += weight * probe[column]
