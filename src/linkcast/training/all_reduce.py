"""The all-reduce of data-parallel training."""

import torch
from torch import Tensor

from linkcast.distributed import collective, world


def average(tensors: list[Tensor]) -> list[Tensor]:
    """Each tensor's mean over the processes, in one message. All of them must call this."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    with collective():
        torch.distributed.all_reduce(flat)
    means = (flat / world()[1]).split([tensor.numel() for tensor in tensors])
    return [mean.view_as(tensor) for mean, tensor in zip(means, tensors, strict=True)]
