import pytest
import torch

from linkcast.training import captured

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("inputs", [0, 2])
def test_every_call_of_a_captured_step_takes_effect_once(device, inputs):
    total = torch.zeros((), device=device)
    step = captured(lambda batch: total.add_(1 + sum(batch)), torch.device(device))
    for call in range(8):
        step(tuple(torch.tensor(float(call), device=device) for _ in range(inputs)))
    assert total.item() == 8 + inputs * sum(range(8))
