"""Gradient checkpointing: activations are dropped, and computed again for the backward pass."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import torch
from torch.utils.checkpoint import checkpoint

Result = TypeVar("Result")

LARGE_GRAPH = 30_000
"""With this many nodes, memory runs short before time does."""

_MALLOC_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def recomputed(nodes: int, part: Callable[..., Result], *inputs: Any) -> Result:
    """`part(*inputs)`, which on a large graph keeps only its inputs. The gradients are the same."""
    if nodes < LARGE_GRAPH:
        return part(*inputs)
    if not torch.is_grad_enabled():
        return _on_a_trimmed_heap(part, *inputs)
    return checkpoint(partial(_on_a_trimmed_heap, part), *inputs, use_reentrant=False)


def _on_a_trimmed_heap(part: Callable[..., Result], *inputs: Any) -> Result:
    """glibc keeps freed tensors of under 32 MB, and often can't fit new ones into the holes."""
    if _MALLOC_TRIM:
        _MALLOC_TRIM(0)
    return part(*inputs)
