"""The diagonal Gaussian that every latent follows."""

from typing import NamedTuple

import torch
from torch import Tensor


class Gaussian(NamedTuple):
    """A diagonal Gaussian."""

    mean: Tensor
    std: Tensor

    def sample(self, noise: Tensor | None = None) -> Tensor:
        """A reparameterised draw, from fresh noise or from standard `noise`, which broadcasts."""
        return self.mean + self.std * (torch.randn_like(self.std) if noise is None else noise)

    def log_density(self, value: Tensor) -> Tensor:
        """Summed over the last axis, and without the constant."""
        return -(0.5 * ((value - self.mean) / self.std).square() + self.std.log()).sum(-1)

    def kl(self, prior: "Gaussian") -> Tensor:
        """KL(self ‖ prior) in nats, summed over the last axis."""
        ratio, shift = self.std / prior.std, (self.mean - prior.mean) / prior.std
        return (0.5 * (ratio.square() + shift.square() - 1) - ratio.log()).sum(-1)
