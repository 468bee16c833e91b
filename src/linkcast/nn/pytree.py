"""Pytrees: nested tuples of arrays or tensors, handled as one value."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

Tree = TypeVar("Tree")


def map_leaves(function: Callable[..., Any], tree: Tree, *others: Any) -> Tree:
    """`tree` with `function` applied to each leaf, and to its peers in `others`. None stays."""
    if tree is None:
        return tree
    if not isinstance(tree, tuple):
        return function(tree, *others)
    branches = (map_leaves(function, *peers) for peers in zip(tree, *others, strict=True))
    make: Any = getattr(tree, "_make", tuple)
    return make(branches)


def leaves(tree: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_leaves(found.append, tree)
    return found


def to_device(arrays: Any, device: torch.device) -> Any:
    """Tensors for NumPy arrays. On the CPU they share memory."""
    return map_leaves(lambda array: torch.as_tensor(array).to(device, non_blocking=True), arrays)


def take(tree: Tree, rows: Tensor | slice) -> Tree:
    """These rows of every leaf."""
    if isinstance(rows, slice):
        return map_leaves(lambda leaf: leaf[rows], tree)
    return map_leaves(lambda leaf: leaf.index_select(0, rows), tree)
