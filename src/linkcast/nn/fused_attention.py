"""Attention's logits, softmax and weighted sum as one CPU kernel, and their gradient as another.

Thousands of tiny matrix products cost a CPU several times their arithmetic. These kernels fetch a
query's items once, from the tables in which they lie, and skip padding.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from linkcast.history.compiled import summing_kernel
from linkcast.nn.gather import LazyGather, Vectors, as_array


def fused_attention(
    probes: Tensor, kept: Tensor, parts: Sequence[Vectors], present: Tensor
) -> Tensor:
    """`[heads, n, item]`: each query's items, summed with the weights `softmax(probe·item) * kept`.

    `probes` is `[heads, n, item]`, and the dropout mask `kept` is `[heads, n, k]`. The softmax has
    one more logit, of 0.
    """
    tables, indices = zip(*map(LazyGather.of, parts), strict=True)
    rows = torch.stack([index.reshape(present.shape).long() for index in indices])
    return _FusedAttention.apply(probes, kept, rows, present, *tables)


class _Operands(NamedTuple):
    """What both kernels read."""

    probes: Any
    kept: Any
    rows: Any
    """`[tables, n, k]`"""
    present: Any
    tables: Any
    weights: Any
    """`[heads, n, k]`: the softmax, which the forward pass writes."""
    items: Any
    """`[k, item]`: room for one query's items."""

    @classmethod
    def of(cls, weights: Tensor, *inputs: Tensor) -> "_Operands":
        probes, kept, rows, present, *tables = map(as_array, inputs)
        items = np.empty((present.shape[1], probes.shape[2]), probes.dtype)
        return cls(probes, kept, rows, present, tuple(tables), as_array(weights), items)


class _FusedAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, probes: Tensor, kept: Tensor, *lookup: Tensor) -> Tensor:
        weights, pooled = kept.new_empty(kept.shape), probes.new_empty(probes.shape)
        _attend(_Operands.of(weights, probes, kept, *lookup), as_array(pooled))
        ctx.save_for_backward(weights, probes, kept, *lookup)
        return pooled

    @staticmethod
    def backward(ctx: Any, by_pooled: Tensor) -> tuple[Tensor | None, ...]:
        operands, needed = _Operands.of(*ctx.saved_tensors), ctx.needs_input_grad[4:]
        by_probes = by_pooled.new_empty(by_pooled.shape)
        # A table that needs no gradient gets one without rows, which only holds its place.
        by_tables = [
            by_pooled.new_zeros(len(table) * need, table.shape[1])
            for table, need in zip(operands.tables, needed, strict=True)
        ]
        outputs = as_array(by_probes), tuple(map(as_array, by_tables))
        by_weights = np.empty(len(operands.items), operands.items.dtype)
        _differentiate(operands, as_array(by_pooled), by_weights, *outputs)
        wanted = (table if need else None for table, need in zip(by_tables, needed, strict=True))
        return by_probes, None, None, None, *wanted


@summing_kernel
def _attend(operands: _Operands, pooled: Any) -> None:
    for query in range(len(operands.present)):
        present = operands.present[query]
        _fetch(operands, query)
        for head in range(len(pooled)):
            weights, out = operands.weights[head, query], pooled[head, query]
            _products(operands.probes[head, query], operands.items, present, weights)
            _softmax(weights, present)
            out[:] = 0
            for slot in range(len(present)):
                if present[slot]:
                    _add(
                        out, weights[slot] * operands.kept[head, query, slot], operands.items[slot]
                    )


@summing_kernel
def _differentiate(
    operands: _Operands, by_pooled: Any, by_weights: Any, by_probes: Any, by_tables: Any
) -> None:
    for query in range(len(operands.present)):
        present = operands.present[query]
        _fetch(operands, query)
        for head in range(len(by_pooled)):
            weights, kept = operands.weights[head, query], operands.kept[head, query]
            gradient, probe = by_pooled[head, query], operands.probes[head, query]
            _products(gradient, operands.items, present, by_weights)
            mean = np.float32(0)
            for slot in range(len(present)):
                mean += weights[slot] * kept[slot] * by_weights[slot]
            by_probes[head, query] = 0
            for slot in range(len(present)):
                if not present[slot]:
                    continue
                by_logit, first = weights[slot] * (kept[slot] * by_weights[slot] - mean), 0
                _add(by_probes[head, query], by_logit, operands.items[slot])
                for number, table in enumerate(by_tables):
                    if len(table):
                        row = table[operands.rows[number, query, slot]]
                        _add(row, by_logit, probe[first:])
                        _add(row, weights[slot] * kept[slot], gradient[first:])
                    first += table.shape[1]


@summing_kernel
def _fetch(operands: _Operands, query: int) -> None:
    first = 0
    for number, table in enumerate(operands.tables):
        for slot in range(len(operands.items)):
            if operands.present[query, slot]:
                row, out = table[operands.rows[number, query, slot]], operands.items[slot, first:]
                for column in range(len(row)):
                    out[column] = row[column]
        first += table.shape[1]


@summing_kernel
def _products(vector: Any, items: Any, present: Any, out: Any) -> None:
    """The dot product with each item, or 0 with padding."""
    for slot in range(len(items)):  # numba doesn't vectorise over the rows that iteration gives.
        item, total = items[slot], np.float32(0)
        if present[slot]:
            for column in range(len(item)):
                total += vector[column] * item[column]
        out[slot] = total


@summing_kernel
def _softmax(logits: Any, present: Any) -> None:
    """In place, beside one more logit of 0."""
    largest = np.float32(0)
    for logit in logits:
        largest = max(largest, logit)
    total = math.exp(-largest)
    for slot in range(len(logits)):
        logits[slot] = math.exp(logits[slot] - largest) if present[slot] else 0
        total += logits[slot]
    for slot in range(len(logits)):
        logits[slot] /= total


@summing_kernel
def _add(out: Any, factor: float, vector: Any) -> None:
    for column in range(len(out)):
        out[column] += factor * vector[column]
