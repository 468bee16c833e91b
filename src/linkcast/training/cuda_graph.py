"""Replaying a step of fixed shapes as a CUDA graph, which spares the host each kernel's launch."""

from collections.abc import Callable
from typing import Any

import torch

from linkcast.nn.pytree import leaves, map_leaves

_WARM_UP_CALLS = 3


def captured(step: Callable[..., Any], device: torch.device) -> Callable[..., Any]:
    """`step`, as a graph if the device has them.

    Its arguments are tensors, or tuples of them, whose shapes never change. It must not wait for
    the device, and any other tensor that it uses must stay where it is. The next call overwrites
    what it returned.
    """
    return _Graph(step, device) if device.type == "cuda" else step


class _Graph:
    def __init__(self, step: Callable[..., Any], device: torch.device) -> None:
        self._step, self._device, self._calls = step, device, 0
        self._stream = torch.cuda.Stream(device)

    def __call__(self, *arguments: Any) -> Any:
        self._calls += 1
        with torch.cuda.device(self._device):
            if self._calls <= _WARM_UP_CALLS:
                return self._warm_up(arguments)
            if self._calls == _WARM_UP_CALLS + 1:
                self._capture(arguments)
            if self._inputs:
                torch._foreach_copy_(self._inputs, leaves(arguments))
            self._graph.replay()
        return self._result

    def _warm_up(self, arguments: tuple[Any, ...]) -> Any:
        """A real step, in which libraries and the optimiser allocate what they keep."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            result = self._step(*arguments)
        torch.cuda.current_stream().wait_stream(self._stream)
        return result

    def _capture(self, arguments: tuple[Any, ...]) -> None:
        fixed = map_leaves(torch.clone, arguments)
        self._inputs, self._graph = leaves(fixed), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
            self._result = self._step(*fixed)
