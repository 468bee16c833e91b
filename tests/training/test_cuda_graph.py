from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from linkcast.training import captured

needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class RecordedGraph(TorchDispatchMode):
    """A CUDA graph's rules on a CPU: capture runs no in-place work, and replay runs no Python."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = args[0] if operator._schema.is_mutable else operator(*args, **kwargs or {})
        self.calls.append((operator, args, kwargs or {}, result))
        return result

    def replay(self):
        for operator, args, kwargs, result in self.calls:
            result.copy_(operator(*args, **kwargs))


@contextmanager
def capturing(graph, **options):
    with graph:
        yield


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_a_gpu)])
def device(request, monkeypatch):
    if request.param == "cpu":
        stand_ins = {"CUDAGraph": RecordedGraph, "graph": capturing}
        stand_ins |= {"device": nullcontext, "stream": nullcontext}
        for name, stand_in in (stand_ins | {"Stream": Mock(), "current_stream": Mock()}).items():
            monkeypatch.setattr(torch.cuda, name, stand_in)
    return request.param


@pytest.mark.parametrize("inputs", [0, 2])
def test_every_call_of_a_captured_step_takes_effect_once(device, inputs):
    total, python_calls = torch.zeros((), device=device), []

    def step(batch):
        python_calls.append(None)
        total.add_(1 + sum(batch))
        return 2 * total

    graphed = captured(step, torch.device("cuda"))
    for call in range(8):
        batch = tuple(torch.tensor(float(call), device=device) for _ in range(inputs))
        assert graphed(batch).item() == 2 * (call + 1 + inputs * sum(range(call + 1)))
        assert [part.item() for part in batch] == [call] * inputs
    assert len(python_calls) == 4
