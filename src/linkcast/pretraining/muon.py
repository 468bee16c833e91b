"""Muon, which steps along a matrix's orthogonalised momentum.

torch's own computes in bfloat16, which on most CPUs takes longer than the rest of a step.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            direction = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            # At this size a step's entries are as large as AdamW's.
            size = 0.2 * max(matrix.shape) ** 0.5
            matrix -= group["lr"] * (
                size * _orthogonalised(direction) + group["weight_decay"] * matrix
            )


def _orthogonalised(matrix: Tensor) -> Tensor:
    first, third, fifth = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = first * matrix + matrix @ (third * gram + fifth * gram @ gram)
    return matrix
