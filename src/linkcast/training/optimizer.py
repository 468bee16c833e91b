"""AdamW on PyTorch's fused kernel."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from linkcast.training.all_reduce import average


class AdamW:
    """Adam with decoupled weight decay. `torch.optim`'s would import the compiler, for seconds.

    All of its state is tensors on the weights' device, as a CUDA graph and a checkpoint need.
    """

    def __init__(
        self, weights: Iterable[Tensor], weight_decay: float, largest_gradient: float | None
    ) -> None:
        self.weights = [weight for weight in weights if weight.requires_grad]
        self.weight_decay, self.largest_gradient = weight_decay, largest_gradient
        self.rate = torch.zeros((), device=self.weights[0].device)
        self._means = [torch.zeros_like(weight) for weight in self.weights]
        self._squares = [torch.zeros_like(weight) for weight in self.weights]
        self._steps = [torch.zeros_like(self.rate) for _ in self.weights]

    def descend(self, loss: Tensor, shared: bool = False) -> None:
        """One step down the gradient of `loss`, or of its mean over the processes if `shared`."""
        found = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        # The kernel walks memory in order, so a gradient must be laid out as its weight is.
        gradients = [
            gradient
            if gradient.stride() == weight.stride()
            else torch.empty_like(weight).copy_(gradient)
            for gradient, weight in zip(found, self.weights, strict=True)
        ]
        if shared:
            gradients = average(gradients)
        if self.largest_gradient:
            excess = nn.utils.get_total_norm(gradients, foreach=True) / self.largest_gradient
            gradients = list(torch._foreach_div(gradients, excess.clamp_min(1)))
        with torch.no_grad():
            adamw(
                self.weights, gradients, self._means, self._squares, [], self._steps, fused=True,
                lr=self.rate, weight_decay=self.weight_decay, beta1=0.9, beta2=0.999, eps=1e-8,
                amsgrad=False, maximize=False,
            )  # fmt: skip

    def tensors(self) -> dict[str, Tensor]:
        """The state itself, not a copy."""
        return {
            str(i): tensor for i, tensor in enumerate(self._means + self._squares + self._steps)
        }
