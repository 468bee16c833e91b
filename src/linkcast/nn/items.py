"""Attention's two products with its items, each of which is some rows of tables.

On a GPU the rows are gathered and multiplied. On a CPU, thousands of tiny matrix products cost
several times their arithmetic, so kernels read the rows where they lie, and skip padding.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.nn import deduplication
from linkcast.nn.deduplication import LazyGather, Vectors, dense

_kernel = numba.njit(cache=True, nogil=True, fastmath=True)


class Items(ABC):
    """`k` items for each of `n` queries. An item is the concatenation of some parts."""

    present: Tensor

    @staticmethod
    def of(parts: Sequence[Vectors], present: Tensor) -> "Items":
        """Each part holds `n * k` vectors, and `present` is `[n, k]`."""
        return (_Gathered if deduplication.keeps_shapes(present) else _InPlace)(parts, present)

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


class _Slots(NamedTuple):
    """The items that are present, query by query."""

    present: Tensor
    """`[n, k]`"""
    places: Tensor
    """`[items]`: positions in the flattened `present`."""
    starts: Tensor
    """`[n + 1]`: each query's first item."""
    rows: list[Tensor]
    """`[items]` for each table."""


class _InPlace(Items):
    def __init__(self, parts: Sequence[Vectors], present: Tensor) -> None:
        self._tables, indices = zip(*map(LazyGather.of, parts), strict=True)
        places = present.flatten().nonzero().squeeze(1)
        rows = [index.flatten().index_select(0, places).long() for index in indices]
        self._slots = _Slots(present, places, F.pad(present.sum(1).cumsum(0), (1, 0)), rows)
        self.present = present

    def match(self, probes: Tensor) -> Tensor:
        return _Match.apply(probes, self._slots, *self._tables)

    def pool(self, weights: Tensor) -> Tensor:
        return _Pool.apply(weights, self._slots, *self._tables)


# Both products are derivatives of one form, Σ weights[h, n, k] · probes[h, n, :] · item[n, k, :].
# So each is the other's gradient, and the third derivative is the tables' gradient.


class _Match(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, probes: Tensor, slots: _Slots, *tables: Tensor) -> Tensor:
        ctx.save_for_backward(probes, *tables)
        ctx.slots = slots
        weights = probes.new_zeros(len(probes), *slots.present.shape)
        _run(_add_to_weights, weights, probes, slots, tables)
        return weights

    @staticmethod
    def backward(ctx: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        probes, *tables = ctx.saved_tensors
        return _Pool.apply(weights, ctx.slots, *tables), None, *_by_tables(ctx, weights, probes)


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, slots: _Slots, *tables: Tensor) -> Tensor:
        ctx.save_for_backward(weights, *tables)
        ctx.slots = slots
        pooled = weights.new_empty(*weights.shape[:2], sum(table.shape[1] for table in tables))
        for head, shares in enumerate(weights.flatten(1).index_select(1, slots.places)):
            add_up = partial(
                F.embedding_bag, offsets=slots.starts[:-1], mode="sum", per_sample_weights=shares
            )
            parts = map(add_up, slots.rows, (table.detach() for table in tables))
            torch.cat(list(parts), 1, out=pooled[head])
        return pooled

    @staticmethod
    def backward(ctx: Any, probes: Tensor) -> tuple[Tensor | None, ...]:
        weights, *tables = ctx.saved_tensors
        return _Match.apply(probes, ctx.slots, *tables), None, *_by_tables(ctx, weights, probes)


def _by_tables(ctx: Any, weights: Tensor, probes: Tensor) -> list[Tensor | None]:
    tables, needed = ctx.saved_tensors[1:], ctx.needs_input_grad[2:]
    # A table that needs no gradient gets one without rows, which only holds its place.
    gradients = [t.new_zeros(len(t) * n, t.shape[1]) for t, n in zip(tables, needed, strict=True)]
    _run(_add_to_table, weights, probes, ctx.slots, gradients)
    return [gradient if n else None for gradient, n in zip(gradients, needed, strict=True)]


def _run(
    kernel: Callable[..., None], weights: Tensor, probes: Tensor, slots: _Slots,
    tables: Sequence[Tensor],
) -> None:  # fmt: skip
    shared = [_array(part) for part in (weights.flatten(1), probes, slots.places, slots.starts)]
    columns = accumulate((table.shape[1] for table in tables), initial=0)
    for rows, table, column in zip(slots.rows, tables, columns, strict=False):
        if table.numel():
            kernel(*shared, _array(table), _array(rows), column)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


@_kernel
def _add_to_weights(
    weights: Any, probes: Any, places: Any, starts: Any, table: Any, rows: Any, first: int
) -> None:
    for query, head in np.ndindex(len(starts) - 1, len(weights)):
        probe = probes[head, query, first:]
        for item in range(starts[query], starts[query + 1]):
            vector, total = table[rows[item]], np.float32(0)
            for column in range(len(vector)):
                total += probe[column] * vector[column]
            weights[head, places[item]] += total


@_kernel
def _add_to_table(
    weights: Any, probes: Any, places: Any, starts: Any, table: Any, rows: Any, first: int
) -> None:
    for query, head in np.ndindex(len(starts) - 1, len(weights)):
        probe = probes[head, query, first:]
        for item in range(starts[query], starts[query + 1]):
            vector, weight = table[rows[item]], weights[head, places[item]]
            for column in range(len(vector)):
                vector[column] += weight * probe[column]
