"""Gathering rows of tables, as late and as few times as possible."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


class LazyGather(NamedTuple):
    """`table[index]`, not yet gathered."""

    table: Tensor
    index: Tensor  # type: ignore[assignment]

    @classmethod
    def of(cls, vectors: "Vectors") -> "LazyGather":
        if isinstance(vectors, LazyGather):
            return vectors
        table = vectors.flatten(0, -2)
        return cls(table, torch.arange(len(table), device=table.device))


Vectors = Tensor | LazyGather


def dense(vectors: Vectors) -> Tensor:
    if isinstance(vectors, Tensor):
        return vectors
    return vectors.table.index_select(0, vectors.index.flatten()).unflatten(0, vectors.index.shape)


def sum_of_rows(values: Tensor, rows: Tensor) -> Tensor:
    """`values[:, rows].sum(2)` in one pass, which is several times as fast."""
    firsts = torch.arange(len(values), device=rows.device)[:, None, None] * values.shape[1]
    sums = F.embedding_bag((firsts + rows).flatten(0, 1), values.flatten(0, 1), mode="sum")
    return sums.unflatten(0, (len(values), len(rows)))


def row_by_row(compute: Callable[[Tensor], Tensor], vectors: Vectors) -> Tensor:
    """`compute(dense(vectors))`, done on the table where that is the shorter."""
    if isinstance(vectors, LazyGather) and len(vectors.table) < vectors.index.numel():
        return dense(LazyGather(compute(vectors.table), vectors.index))
    return compute(dense(vectors))


def as_array(tensor: Tensor) -> np.ndarray:
    """A CPU tensor as a kernel takes it. A contiguous one shares its memory."""
    return tensor.detach().contiguous().numpy()
