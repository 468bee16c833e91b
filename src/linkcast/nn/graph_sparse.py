"""A constant sparse matrix that multiplies dense tensors, with gradients, on any device."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from linkcast.arrays import Ints


class _Rows(NamedTuple):
    """Compressed sparse rows."""

    columns: Tensor
    offsets: Tensor
    values: Tensor

    @classmethod
    def of(cls, matrix: sp.sparray, device: torch.device) -> Self:
        rows = sp.csr_array(matrix)
        return cls(
            torch.tensor(rows.indices, dtype=torch.int32, device=device),
            torch.tensor(rows.indptr, dtype=torch.int32, device=device),
            torch.tensor(rows.data, dtype=torch.float32, device=device),
        )

    def times(self, dense: Tensor) -> Tensor:
        # Unlike torch.sparse and index_add, this is deterministic and never waits for the host.
        return embedding_bag(
            self.columns,
            dense.detach().contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )


@dataclass(frozen=True)
class SparseMatrix:
    """A sparse matrix with its transpose, so that the backward pass costs what the forward does."""

    rows: _Rows
    columns: _Rows

    @classmethod
    def of(cls, matrix: sp.sparray, device: torch.device) -> Self:
        return cls(_Rows.of(matrix, device), _Rows.of(matrix.T, device))

    @classmethod
    def selecting(cls, rows: Ints, count: int, device: torch.device) -> Self:
        """Picks `rows` out of `count`. Row -1 is zeros."""
        (kept,) = np.nonzero(rows >= 0)
        entries = np.ones(len(kept), np.float32), (kept, rows[kept])
        return cls.of(sp.csr_array(entries, shape=(len(rows), count)), device)

    def with_values(self, values: Tensor, transposed: Tensor) -> Self:
        """The same entries with other values: its own and its transpose's, each in row order."""
        return type(self)(
            self.rows._replace(values=values), self.columns._replace(values=transposed)
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        """`dense` is `[columns, width]`."""
        return _Product.apply(dense, self.rows, self.columns)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, rows: _Rows, columns: _Rows) -> Tensor:
        ctx.transposed = columns
        return rows.times(dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed.times(gradient), None, None
