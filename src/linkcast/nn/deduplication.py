"""Deduplication: skipping rows that are padding or repeats, where that pays.

A CPU is short of arithmetic, so it computes only the rows that matter. A GPU would have to wait
for the host to learn how many there are, and couldn't replay the step as a CUDA graph, so it
computes them all. The results are the same, and no other code needs to know the device.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from linkcast.nn.gather import LazyGather, Vectors, dense
from linkcast.nn.pytree import take


def keeps_shapes(tensor: Tensor) -> bool:
    """Whether work on this tensor must have shapes that don't depend on its values."""
    return tensor.device.type != "cpu"


def present_only(present: Tensor, compute: Callable[..., Tensor], *inputs: Any) -> Vectors:
    """`compute(*inputs)`, `[rows, width]`, with zeros in the rows that aren't `present`."""
    if keeps_shapes(present):
        return compute(*inputs) * present[:, None]
    if present.all():
        return compute(*inputs)
    values = compute(*take(inputs, present.nonzero().squeeze(1)))
    return LazyGather(F.pad(values, (0, 0, 1, 0)), present.cumsum(0) * present)


def deduplicated(keys: Tensor, compute: Callable[..., Tensor], *inputs: Any) -> Vectors:
    """`compute(*inputs)`, given that rows with equal `keys` have equal results."""
    if keeps_shapes(keys):
        return compute(*inputs)
    inverse, distinct = map(torch.from_numpy, pd.factorize(keys.numpy()))
    if len(distinct) == len(keys):
        return compute(*inputs)
    rows = inverse.new_empty(len(distinct)).scatter_(0, inverse, torch.arange(len(keys)))
    return LazyGather(compute(*take(inputs, rows)), inverse)


def memoized(
    compute: Callable[[Tensor], Vectors], keys: Tensor, below: int
) -> Callable[[Tensor], Vectors]:
    """`compute`, to be called any number of times on some of these `keys`, from 0 to `below`."""
    if keeps_shapes(keys):
        if len(keys) <= below:
            return compute
        return partial(F.embedding, weight=dense(compute(torch.arange(below, device=keys.device))))
    distinct = fewer_repeats(keys)
    values, position = LazyGather.of(compute(distinct)), torch.empty(below, dtype=torch.long)
    position[distinct] = values.index
    return lambda wanted: LazyGather(values.table, position.index_select(0, wanted))


def fewer_repeats(values: Tensor) -> Tensor:
    """`values` in some order, for work that may be repeated without harm."""
    return values if keeps_shapes(values) else torch.from_numpy(pd.unique(values.numpy()))
