"""Skipping rows that are padding or repeats, where that pays.

A CPU is short of arithmetic, so it computes only the rows that matter. A GPU would have to wait
for the host to learn how many there are, and couldn't replay the step as a CUDA graph, so it
computes them all. The results are the same, and no other code needs to know the device.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from linkcast.nn.trees import take


def keeps_shapes(tensor: Tensor) -> bool:
    return tensor.device.type != "cpu"


def present_only(present: Tensor, compute: Callable[..., Tensor], *inputs: Any) -> Tensor:
    """`compute(*inputs)`, `[rows, width]`, with zeros in the rows that aren't `present`."""
    if keeps_shapes(present) or present.all():
        return compute(*inputs) * present[:, None]
    rows = present.nonzero().squeeze(1)
    values = compute(*take(inputs, rows))
    return values.new_zeros(len(present), values.shape[1]).index_copy_(0, rows, values)


def once_each(keys: Tensor, compute: Callable[..., Tensor], *inputs: Any) -> Tensor:
    """`compute(*inputs)`, given that rows with equal `keys` have equal results."""
    if keeps_shapes(keys):
        return compute(*inputs)
    distinct, inverse = keys.unique(return_inverse=True)
    rows = inverse.new_empty(len(distinct)).scatter_(0, inverse, torch.arange(len(keys)))
    return compute(*take(inputs, rows)).index_select(0, inverse)


def memoized(compute: Callable[[Tensor], Tensor], keys: Tensor) -> Callable[[Tensor], Tensor]:
    """`compute`, to be called any number of times on some of these non-negative `keys`."""
    if keeps_shapes(keys):
        return compute
    distinct = keys.unique()
    values = compute(distinct)
    position = torch.empty(int(distinct[-1]) + 1, dtype=torch.long)
    position[distinct] = torch.arange(len(distinct))
    return lambda wanted: values.index_select(0, position[wanted])


def fewer_repeats(values: Tensor) -> Tensor:
    """`values` in some order, for work that may be repeated without harm."""
    return values if keeps_shapes(values) else values.unique()
